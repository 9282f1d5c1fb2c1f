//! A hash table for the engine's small keys.
//!
//! The standard one points into the middle of its memory, so valgrind would report it as possibly
//! lost in every program that leaves a port open. B-trees are the main cost of a batch.

use std::hash::{Hash, Hasher};

use crate::wire::place::copy_prefix;

/// Open addressing with linear probing. The size is a power of two, and at most half is in use.
pub(super) struct Table<K, V> {
    slots: Vec<Option<(K, V)>>,
    len: usize,
}

impl<K, V> Default for Table<K, V> {
    fn default() -> Self {
        Self { slots: Vec::new(), len: 0 }
    }
}

impl<K: Copy + Eq + Hash, V> Table<K, V> {
    pub(super) fn contains(&self, key: K) -> bool {
        self.get(key).is_some()
    }

    pub(super) fn get(&self, key: K) -> Option<&V> {
        self.slots.get(self.find(key))?.as_ref().map(|(_, value)| value)
    }

    pub(super) fn get_mut(&mut self, key: K) -> Option<&mut V> {
        let index = self.find(key);
        self.slots.get_mut(index)?.as_mut().map(|(_, value)| value)
    }

    /// The key's value. If it has none yet, `make` gives it one.
    #[allow(clippy::indexing_slicing)] // `find` stays within a table that has slots.
    pub(super) fn get_or_insert_with(&mut self, key: K, make: impl FnOnce() -> V) -> &mut V {
        if self.len >= self.slots.len() / 2 {
            self.grow();
        }
        let index = self.find(key);
        self.len += usize::from(self.slots[index].is_none());
        &mut self.slots[index].get_or_insert_with(|| (key, make())).1
    }

    pub(super) fn remove(&mut self, key: K) -> Option<V> {
        let mut gap = self.find(key);
        let (_, value) = self.slots.get_mut(gap)?.take()?;
        self.len -= 1;
        // A search stops at an empty slot, so keys that were pushed past the gap move back.
        let mut index = self.wrap(gap + 1);
        while let Some(Some((later, _))) = self.slots.get(index) {
            let behind = |start: usize| self.wrap(index.wrapping_sub(start));
            if behind(self.home(*later)) >= behind(gap) {
                self.slots.swap(gap, index);
                gap = index;
            }
            index = self.wrap(index + 1);
        }
        Some(value)
    }

    /// The keys, in no particular order.
    pub(super) fn keys(&self) -> impl Iterator<Item = K> {
        self.slots.iter().flatten().map(|&(key, _)| key)
    }

    /// The slot that holds the key, or else the one that would.
    fn find(&self, key: K) -> usize {
        let mut index = self.home(key);
        while matches!(self.slots.get(index), Some(Some((other, _))) if *other != key) {
            index = self.wrap(index + 1);
        }
        index
    }

    fn home(&self, key: K) -> usize {
        let mut hasher = Fibonacci(0);
        key.hash(&mut hasher);
        self.wrap(hasher.finish() as usize)
    }

    fn wrap(&self, index: usize) -> usize {
        index & self.slots.len().wrapping_sub(1)
    }

    #[cold]
    fn grow(&mut self) {
        let empty = std::iter::repeat_with(|| None).take((2 * self.slots.len()).max(4)).collect();
        let old = std::mem::replace(self, Self { slots: empty, len: 0 });
        for (key, value) in old.slots.into_iter().flatten() {
            self.get_or_insert_with(key, || value);
        }
    }
}

/// Fibonacci hashing. The keys are counters, LIDs and hashes of routes, so it need not be keyed.
struct Fibonacci(u64);

impl Hasher for Fibonacci {
    fn write(&mut self, bytes: &[u8]) {
        for chunk in bytes.chunks(8) {
            let mut word = [0; 8];
            copy_prefix(&mut word, chunk);
            self.0 = (self.0.rotate_left(5) ^ u64::from_le_bytes(word)).wrapping_mul(GOLDEN);
        }
    }

    /// The high bits are the best mixed.
    fn finish(&self) -> u64 {
        self.0.rotate_left(26)
    }
}

/// 2^64 divided by the golden ratio.
const GOLDEN: u64 = 0x9e37_79b9_7f4a_7c15;

#[cfg(test)]
mod tests {
    use std::collections::{BTreeMap, BTreeSet};

    use super::*;

    #[test]
    fn a_table_behaves_as_a_map() {
        for keys in [3, 16, 200] {
            let (mut table, mut map, mut random) = (Table::default(), BTreeMap::new(), 1_u64);
            for step in 0..20_000 {
                random = random.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
                let key = ((random >> 33) % keys).pow(7);
                if random >> 63 == 0 {
                    let expected = map.entry(key).or_insert(step);
                    assert_eq!(table.get_or_insert_with(key, || step), expected);
                } else {
                    assert_eq!(table.remove(key), map.remove(&key));
                }
                assert_eq!((table.get(key), table.len), (map.get(&key), map.len()));
            }
            assert_eq!(table.keys().collect::<BTreeSet<_>>(), map.into_keys().collect());
        }
    }
}
