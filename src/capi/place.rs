//! Reading and writing a field's bits. Only the field's own bytes are touched, because
//! programs pass buffers that end with it.

use std::ops::Range;

use crate::wire::place::copy_prefix;

/// Where a field lies. The methods take just the bytes of its [`range`](Self::range).
#[derive(Clone, Copy, Debug)]
pub struct Place {
    mask: u32,
    offset: u16,
    size: u8,
    /// How many bits of the last byte follow the field.
    shift: u8,
}

impl Place {
    pub const MARKER: Self = Self { mask: 0, offset: 0, size: 0, shift: 0 };

    /// The table calls this at compile time, so a bad row fails the build.
    pub(super) const fn new(first_bit: usize, bits: usize) -> Self {
        let end = first_bit + bits;
        assert!(bits > 0 && end <= 256 * 8, "the field lies outside a MAD");
        let is_in_one_word = first_bit / 32 == (end - 1) / 32;
        let is_whole_bytes = first_bit % 8 == 0 && bits % 8 == 0 && bits >= 64;
        assert!(is_in_one_word || is_whole_bytes, "the field is neither a number nor whole bytes");
        Self {
            mask: if bits < 32 { (1 << bits) - 1 } else { u32::MAX },
            offset: (first_bit / 8) as u16,
            size: (end.div_ceil(8) - first_bit / 8) as u8,
            shift: (end.next_multiple_of(8) - end) as u8,
        }
    }

    #[inline(always)]
    pub fn offset(&self) -> usize {
        self.offset.into()
    }

    #[inline(always)]
    pub fn size(&self) -> usize {
        self.size.into()
    }

    #[inline(always)]
    pub fn range(&self) -> Range<usize> {
        self.offset()..self.offset() + self.size()
    }

    #[inline]
    pub fn bits(&self) -> usize {
        if self.size() > 4 { self.size() * 8 } else { self.mask.trailing_ones() as usize }
    }

    pub fn first_bit(&self) -> usize {
        self.range().end * 8 - usize::from(self.shift) - self.bits()
    }

    /// Of a wider field, the first 32 bits.
    #[inline(always)]
    pub fn get(&self, bytes: &[u8]) -> u32 {
        let word = match *bytes {
            [a] => u32::from(a),
            [a, b] => u16::from_be_bytes([a, b]).into(),
            [a, b, c, d, ..] => u32::from_be_bytes([a, b, c, d]),
            [a, b, c] => u32::from_be_bytes([0, a, b, c]),
            [] => 0,
        };
        word >> self.shift & self.mask
    }

    /// Drops the bits that do not fit. A wider field gets them first, and then zeros.
    #[inline(always)]
    pub fn set(&self, bytes: &mut [u8], value: u32) {
        match bytes {
            [a] => *a = self.merge((*a).into(), value) as u8,
            [a, b] => {
                let old = u16::from_be_bytes([*a, *b]);
                [*a, *b] = (self.merge(old.into(), value) as u16).to_be_bytes();
            }
            [a, b, c, d] => {
                let old = u32::from_be_bytes([*a, *b, *c, *d]);
                [*a, *b, *c, *d] = self.merge(old, value).to_be_bytes();
            }
            [a, b, c] => {
                let old = u32::from_be_bytes([0, *a, *b, *c]);
                [_, *a, *b, *c] = self.merge(old, value).to_be_bytes();
            }
            _ => set_wide(bytes, value),
        }
    }

    #[inline(always)]
    fn merge(&self, old: u32, value: u32) -> u32 {
        old ^ ((old >> self.shift ^ value) & self.mask) << self.shift
    }

    /// Of a wider field, the first 64 bits.
    #[inline(always)]
    pub fn get64(&self, bytes: &[u8]) -> u64 {
        bytes.first_chunk().map_or_else(|| self.get(bytes).into(), |word| u64::from_be_bytes(*word))
    }

    #[inline(always)]
    pub fn set64(&self, bytes: &mut [u8], value: u64) {
        match bytes.first_chunk_mut() {
            Some(word) => *word = value.to_be_bytes(),
            None => self.set(bytes, value as u32),
        }
    }
}

#[cold]
#[inline(never)]
fn set_wide(bytes: &mut [u8], value: u32) {
    bytes.fill(0);
    copy_prefix(bytes, &value.to_be_bytes());
}
