//! Fields: runs of bits in an attribute, a record or a MAD.
//!
//! Every field of libibmad is a constant here, under the name that C programs know it by. It can
//! also be found by that name, or by the label that tools print.
//!
//! ```
//! use ibmad::attribute::PortInfo;
//! use ibmad::field::{Field, IB_PORT_LID_F};
//!
//! let mut info = PortInfo::default();
//! IB_PORT_LID_F.set(&mut info, 7)?;
//! assert_eq!(info.lid(), 7);
//! assert_eq!(Field::named("IB_PORT_LID_F"), Some(IB_PORT_LID_F));
//! assert_eq!(Field::labelled("PortInfo", "Lid"), Some(IB_PORT_LID_F));
//! // The low byte of the LID, as a field of one's own.
//! assert_eq!(Field::new(136, 8).get(&info), Some(7));
//! # Ok::<(), ibmad::field::FieldError>(())
//! ```

mod named;
#[cfg(test)]
mod tests;
mod value;

use std::fmt;
use std::ops::Range;

use super::bytes::copy_prefix;
use named::Names;
pub use named::*;
pub use value::Value;

/// Where a value lies. Bits count from the top of the first byte, as in the InfiniBand
/// specification, and numbers are big-endian.
///
/// A field does not know what it is read from: any attribute, record, MAD or slice will do.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Field {
    first_bit: usize,
    bits: usize,
    names: Option<&'static Names>,
}

/// Why a field was not set. Nothing was changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FieldError {
    /// The bytes end before the field does.
    Outside,
    /// The value is too large for the field.
    TooLarge,
    /// A number was given for a field of more than 64 bits, or bytes for one that is not whole bytes.
    WrongKind,
}

impl Field {
    /// The field of `bits` bits that starts at `first_bit`.
    pub const fn new(first_bit: usize, bits: usize) -> Self {
        Self { first_bit, bits, names: None }
    }

    /// This field of an attribute that starts `bytes` bytes into something larger, such as a record.
    #[must_use]
    pub const fn after(self, bytes: usize) -> Self {
        Self::new(self.first_bit.saturating_add(bytes.saturating_mul(8)), self.bits)
    }

    /// Where the field starts.
    pub const fn first_bit(self) -> usize {
        self.first_bit
    }

    /// How wide it is.
    pub const fn bits(self) -> usize {
        self.bits
    }

    /// The bytes that hold any of its bits.
    #[inline]
    pub const fn range(self) -> Range<usize> {
        self.first_bit / 8..self.end_bit().div_ceil(8)
    }

    /// The field's number. It is `None` if `source` is too short, or the field has over 64 bits.
    #[inline]
    pub fn get(self, source: &(impl AsRef<[u8]> + ?Sized)) -> Option<u64> {
        let bytes = source.as_ref().get(self.range())?;
        let highest = self.highest()?;
        Some((big_endian(bytes) >> self.bits_after()) as u64 & highest)
    }

    /// Sets the field to a number, and leaves all other bits alone.
    ///
    /// # Errors
    ///
    /// It fails if `target` is too short, `value` is too large, or the field has over 64 bits.
    #[inline]
    pub fn set(
        self,
        target: &mut (impl AsMut<[u8]> + ?Sized),
        value: u64,
    ) -> Result<(), FieldError> {
        let bytes = target.as_mut().get_mut(self.range()).ok_or(FieldError::Outside)?;
        let highest = self.highest().ok_or(FieldError::WrongKind)?;
        if value > highest {
            return Err(FieldError::TooLarge);
        }
        let others = big_endian(bytes) & !(u128::from(highest) << self.bits_after());
        let merged = others | u128::from(value) << self.bits_after();
        let merged = merged.to_be_bytes();
        copy_prefix(bytes, merged.split_at(merged.len() - bytes.len()).1);
        Ok(())
    }

    /// The field's bytes. They are `None` if `source` is too short, or the field is not whole bytes.
    #[inline]
    pub fn get_bytes(self, source: &(impl AsRef<[u8]> + ?Sized)) -> Option<&[u8]> {
        source.as_ref().get(self.range()).filter(|_| self.is_whole_bytes())
    }

    /// Sets the field to `value`, followed by zeros.
    ///
    /// # Errors
    ///
    /// It fails if `target` is too short, `value` is too long, or the field is not whole bytes.
    #[inline]
    pub fn set_bytes(
        self,
        target: &mut (impl AsMut<[u8]> + ?Sized),
        value: &[u8],
    ) -> Result<(), FieldError> {
        let bytes = target.as_mut().get_mut(self.range()).ok_or(FieldError::Outside)?;
        if !self.is_whole_bytes() {
            return Err(FieldError::WrongKind);
        }
        let (start, rest) = bytes.split_at_mut_checked(value.len()).ok_or(FieldError::TooLarge)?;
        start.copy_from_slice(value);
        rest.fill(0);
        Ok(())
    }

    /// As `get`, for bytes that are known to hold the field.
    #[inline]
    pub(crate) fn read(self, source: &[u8]) -> u64 {
        self.get(source).unwrap_or(0)
    }

    /// As `set`, for bytes that are known to hold the field. It drops the bits that do not fit.
    #[inline]
    pub(crate) fn write(self, target: &mut [u8], value: u64) {
        let _ = self.set(target, value & self.highest().unwrap_or(0));
    }

    /// As `set_bytes`, for bytes that are known to hold the field. It drops those that do not fit.
    #[inline]
    pub(crate) fn write_bytes(self, target: &mut [u8], value: &[u8]) {
        let _ = self.set_bytes(target, value.get(..self.bits / 8).unwrap_or(value));
    }

    /// The highest number that the field holds, if it is a number.
    #[inline]
    pub(crate) fn highest(self) -> Option<u64> {
        (self.bits <= 64).then(|| ((1_u128 << self.bits) - 1) as u64)
    }

    const fn end_bit(self) -> usize {
        self.first_bit.saturating_add(self.bits)
    }

    /// How many bits of the last byte follow the field.
    fn bits_after(self) -> usize {
        self.end_bit().wrapping_neg() % 8
    }

    fn is_whole_bytes(self) -> bool {
        self.first_bit % 8 == 0 && self.bits % 8 == 0
    }
}

/// A field of 64 bits may touch nine bytes.
#[inline]
fn big_endian(bytes: &[u8]) -> u128 {
    bytes.iter().fold(0, |number, &byte| number << 8 | u128::from(byte))
}

impl fmt::Debug for Field {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.name() {
            Some(name) => out.write_str(name),
            None => out.debug_tuple("Field").field(&self.first_bit).field(&self.bits).finish(),
        }
    }
}

impl fmt::Display for FieldError {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::Outside => "the bytes end before the field does",
            Self::TooLarge => "the value is too large for the field",
            Self::WrongKind => "the field does not hold this kind of value",
        })
    }
}

impl std::error::Error for FieldError {}
