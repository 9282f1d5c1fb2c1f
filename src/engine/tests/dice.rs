//! Seeded choices. `PROPERTY_SEED` starts from another seed, and `PROPERTY_SCALE` runs more.

use std::hash::{DefaultHasher, Hasher};
use std::ops::RangeInclusive;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

pub(crate) struct Dice(DefaultHasher);

impl Dice {
    pub(crate) fn new(seed: u64) -> Self {
        let mut hasher = DefaultHasher::new();
        // A seed means the same case on every machine.
        hasher.write(&seed.to_le_bytes());
        Self(hasher)
    }

    pub(crate) fn number(&mut self) -> u64 {
        self.0.write_u8(0);
        self.0.finish()
    }

    pub(crate) fn within(&mut self, range: RangeInclusive<usize>) -> usize {
        range.start() + (self.number() % (range.end() - range.start() + 1) as u64) as usize
    }

    pub(crate) fn chance(&mut self, percent: u8) -> bool {
        percent > 0 && self.within(1..=100) <= percent.into()
    }

    pub(crate) fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.within(0..=items.len() - 1)]
    }

    pub(crate) fn up_to(&mut self, limit: Duration) -> Duration {
        limit * self.within(0..=255) as u32 / 255
    }
}

/// Runs `case` on `count` seeds in a row, and names the one that fails.
pub(crate) fn for_seeds(count: u64, mut case: impl FnMut(&mut Dice)) {
    let setting = |name| std::env::var(name).map_or(1, |text| text.parse::<u64>().expect(name));
    for seed in (setting("PROPERTY_SEED")..).take((count * setting("PROPERTY_SCALE")) as usize) {
        let outcome = catch_unwind(AssertUnwindSafe(|| case(&mut Dice::new(seed))));
        assert!(outcome.is_ok(), "to start with this case: PROPERTY_SEED={seed}");
    }
}
