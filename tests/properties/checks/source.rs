//! Where a property's choices come from.

use std::ops::RangeInclusive;

#[allow(dead_code)] // The tests use one kind.
pub enum Source<'a> {
    /// The state of SplitMix64.
    Seeded(u64),
    /// A fuzzer's input. After its end, every choice is the first or the mildest.
    Given(&'a [u8]),
}

impl Source<'_> {
    pub fn byte(&mut self) -> u8 {
        match self {
            Self::Seeded(state) => {
                *state = state.wrapping_add(0x9e37_79b9_7f4a_7c15);
                let mixed = (*state ^ *state >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
                ((mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb) >> 56) as u8
            }
            Self::Given([]) => 0,
            Self::Given(bytes) => {
                let first = bytes[0];
                *bytes = &bytes[1..];
                first
            }
        }
    }

    pub fn bytes(&mut self, count: usize) -> Vec<u8> {
        (0..count).map(|_| self.byte()).collect()
    }

    fn bits(&mut self, count: u32) -> u64 {
        (0..count.div_ceil(8)).fold(0, |value, _| value << 8 | u64::from(self.byte()))
    }

    pub fn within(&mut self, range: RangeInclusive<usize>) -> usize {
        let span = (range.end() - range.start()) as u64;
        range.start() + (self.bits(u64::BITS - span.leading_zeros()) % (span + 1)) as usize
    }

    pub fn chance(&mut self, percent: u8) -> bool {
        u32::from(!self.byte()) * 100 < u32::from(percent) * 256
    }

    pub fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.within(0..=items.len() - 1)]
    }

    /// Of any magnitude, and often next to a power of two.
    pub fn number(&mut self) -> u64 {
        let shift = self.within(0..=63);
        match self.within(0..=3) {
            0 => 1 << shift,
            1 => u64::MAX >> shift,
            _ => self.bits(64) >> shift,
        }
    }

    /// Leaves `text` alone, or adds, drops or changes a few bytes. It never adds a NUL.
    pub fn mistype(&mut self, text: impl Into<Vec<u8>>) -> Vec<u8> {
        let mut text = text.into();
        while self.chance(40) {
            let start = self.within(0..=text.len());
            let end = text.len().min(start + self.within(0..=1));
            let typo = match self.within(0..=3) {
                0 => None,
                1 => Some(self.byte().max(1)),
                _ => Some(self.pick(b"0189afxXz,,:.+- \t\r\n")),
            };
            text.splice(start..end, typo);
        }
        text
    }
}
