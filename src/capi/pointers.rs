//! Turns C's pointers into Rust's references. Each function gives `None` for NULL. Any other
//! pointer must be valid for the size that is given, for as long as the result lives.
//!
//! An output buffer from C may be uninitialised, and programs often state a larger size than it
//! has. A `&mut [u8]` over it would be undefined behaviour, so it is written through [`Buffer`],
//! [`Text`] or `MaybeUninit`.

use std::cell::Cell;
use std::ffi::{CStr, c_char, c_int, c_void};
use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::ops::Range;
use std::{ptr, slice};

use crate::capi::text::Text;

pub unsafe fn bytes<'a, T>(start: *const T, size: usize) -> Option<&'a [u8]> {
    // SAFETY: `start` is not NULL, so it has `size` bytes that nothing changes meanwhile.
    (!start.is_null()).then(|| unsafe { slice::from_raw_parts(start.cast(), size) })
}

pub unsafe fn array<'a, T, const N: usize>(start: *const T) -> Option<&'a [u8; N]> {
    // SAFETY: `start` is NULL or has `N` bytes that nothing changes meanwhile.
    unsafe { start.cast::<[u8; N]>().as_ref() }
}

/// An array that C hands in to be filled, all of it. An empty one may be NULL, and one larger than
/// any memory is refused.
pub unsafe fn outputs<'a, T>(start: *mut T, count: usize) -> Option<&'a mut [MaybeUninit<T>]> {
    if start.is_null() || count > isize::MAX as usize / size_of::<T>() {
        return (count == 0).then_some(&mut []);
    }
    // SAFETY: `start` is not NULL, so it has room for `count` items, which need not be initialised.
    unsafe { ptr::slice_from_raw_parts_mut(start.cast::<MaybeUninit<T>>(), count).as_mut() }
}

/// An object that C hands in to be filled.
pub unsafe fn output<'a, T>(start: *mut T) -> Option<&'a mut MaybeUninit<T>> {
    // SAFETY: `start` is NULL or has room for a `T`, which need not be initialised.
    unsafe { start.cast::<MaybeUninit<T>>().as_mut() }
}

/// Writes as much of `text` as fits in `size` bytes with a terminator, and touches no more.
pub unsafe fn store_string(target: *mut c_char, size: usize, text: &[u8]) -> Option<()> {
    // SAFETY: `target` is NULL or has room for `size` bytes, which `text` does not share.
    let mut target = unsafe { self::text(target, size) }?;
    target.push(text);
    target.finish();
    Some(())
}

pub unsafe fn string<'a>(start: *const c_char) -> Option<&'a [u8]> {
    // SAFETY: `start` is not NULL, so it is a terminated string.
    (!start.is_null()).then(|| unsafe { CStr::from_ptr(start) }.to_bytes())
}

/// A string that ends at a NUL or after `limit` bytes.
pub unsafe fn bounded_string<'a, T>(start: *const T, limit: usize) -> Option<&'a [u8]> {
    // SAFETY: `start` is NULL, terminated or `limit` bytes long, and strnlen reads no further.
    unsafe { bytes(start, if start.is_null() { 0 } else { libc::strnlen(start.cast(), limit) }) }
}

pub unsafe fn text<'a>(start: *mut c_char, size: usize) -> Option<Text<'a>> {
    // SAFETY: `start` is not NULL, so it has room for what is written, up to `size` bytes.
    (!start.is_null()).then(|| unsafe { Text::from_raw(start.cast(), size) })
}

/// A size from C, where a negative one means no room.
pub fn size(size: c_int) -> usize {
    size.try_into().unwrap_or(0)
}

/// A caller's buffer for a request's data or its reply's. It is only ever copied from and to, so it
/// may be uninitialised, and two may be the same.
///
/// It cannot outlive its bytes:
///
/// ```compile_fail,E0597
/// # use ibmad::capi::pointers::Buffer;
/// let buffer = {
///     let mut bytes = [0; 4];
///     Buffer::of(&mut bytes)
/// };
/// buffer.write(b"gone");
/// ```
#[derive(Clone, Copy)]
pub struct Buffer<'a> {
    start: *mut u8,
    size: usize,
    bytes: PhantomData<&'a [Cell<u8>]>,
}

impl<'a> Buffer<'a> {
    /// The buffer of a NULL pointer. Nothing is copied to or from it.
    pub const NONE: Self = Self { start: ptr::null_mut(), size: 0, bytes: PhantomData };

    /// # Safety
    /// `start` is NULL, or has `size` bytes for as long as the result is used.
    pub unsafe fn new(start: *const c_void, size: usize) -> Self {
        let start = start.cast_mut().cast::<u8>();
        if start.is_null() { Self::NONE } else { Self { start, size, bytes: PhantomData } }
    }

    /// A buffer of our own.
    pub fn of(bytes: &'a mut [u8]) -> Self {
        Self { start: bytes.as_mut_ptr(), size: bytes.len(), bytes: PhantomData }
    }

    pub fn start(self) -> Option<*mut u8> {
        (!self.start.is_null()).then_some(self.start)
    }

    pub fn size(self) -> usize {
        self.size
    }

    /// Whether it shares memory with the `size` bytes at `start`.
    pub fn overlaps<T>(self, start: *const T, size: usize) -> bool {
        let (own, other) = (self.start.addr(), start.addr());
        own < other.saturating_add(size) && other < own.saturating_add(self.size)
    }

    /// The bytes of `range` that lie within the buffer.
    pub fn part(self, range: Range<usize>) -> Self {
        let size = range.end.min(self.size).saturating_sub(range.start);
        if size == 0 {
            return Self::NONE;
        }
        Self { start: self.start.wrapping_add(range.start), size, ..self }
    }

    /// # Safety
    /// All its bytes are set, and nothing changes them while the result lives.
    pub unsafe fn as_slice(self) -> &'a [u8] {
        // SAFETY: the buffer has `size` bytes, and the caller promises the rest.
        unsafe { bytes(self.start, self.size) }.unwrap_or_default()
    }

    /// Copies as much as `target` holds.
    pub fn read(self, target: &mut [u8]) {
        if let Some(start) = self.start() {
            // SAFETY: the buffer has `size` bytes, and no more than that or `target` is copied.
            unsafe { ptr::copy(start, target.as_mut_ptr(), self.size.min(target.len())) };
        }
    }

    /// Copies as much as the buffer holds.
    pub fn write(self, source: &[u8]) {
        if let Some(start) = self.start() {
            // SAFETY: the buffer has `size` bytes, and no more than that or `source` is copied.
            unsafe { ptr::copy(source.as_ptr(), start, self.size.min(source.len())) };
        }
    }

    /// Copies these bytes of `source` to the same place, if both have them.
    pub fn write_part(self, source: &[u8], range: Range<usize>) {
        if let Some(part) = source.get(range.clone()).filter(|_| range.end <= self.size) {
            // SAFETY: the buffer has `size` bytes, and the range lies within them.
            unsafe { ptr::copy(part.as_ptr(), self.start.add(range.start), part.len()) };
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_part_stays_inside() {
        let mut bytes = [0; 6];
        let buffer = Buffer::of(&mut bytes[..4]);
        buffer.part(2..6).write(b"abcd");
        buffer.part(5..6).write(b"e");
        buffer.write_part(b"ABCDEF", 0..1);
        buffer.write_part(b"ABCDEF", 3..5);
        assert_eq!(&bytes, b"A\0ab\0\0");
    }
}
