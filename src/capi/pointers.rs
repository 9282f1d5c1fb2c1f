//! C's pointers as references. Each function gives `None` for NULL.
//!
//! # Safety
//! A pointer that is not NULL must be valid for the size given, for as long as the result lives.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::mem::MaybeUninit;
use std::{ptr, slice};

use crate::capi::text::Text;

#[inline]
pub unsafe fn bytes<'a, T>(start: *const T, size: usize) -> Option<&'a [u8]> {
    // SAFETY: `start` is not NULL, so it has `size` bytes that nothing changes meanwhile.
    (!start.is_null()).then(|| unsafe { slice::from_raw_parts(start.cast(), size) })
}

#[inline]
pub unsafe fn bytes_mut<'a, T>(start: *mut T, size: usize) -> Option<&'a mut [u8]> {
    // SAFETY: `start` is NULL or has `size` bytes that nothing else uses meanwhile.
    unsafe { items_mut(start.cast(), size) }
}

#[inline]
pub unsafe fn array<'a, T, const N: usize>(start: *const T) -> Option<&'a [u8; N]> {
    // SAFETY: `start` is NULL or has `N` bytes that nothing changes meanwhile.
    unsafe { start.cast::<[u8; N]>().as_ref() }
}

#[inline]
pub unsafe fn array_mut<'a, T, const N: usize>(start: *mut T) -> Option<&'a mut [u8; N]> {
    // SAFETY: `start` is NULL or has `N` bytes that nothing else uses meanwhile.
    unsafe { start.cast::<[u8; N]>().as_mut() }
}

/// An empty array may be NULL. One larger than any memory is refused.
#[inline]
pub unsafe fn items_mut<'a, T>(start: *mut T, count: usize) -> Option<&'a mut [T]> {
    if start.is_null() || count > isize::MAX as usize / size_of::<T>() {
        return (count == 0).then_some(&mut []);
    }
    // SAFETY: `start` is not NULL, so it has `count` items that nothing else uses meanwhile.
    Some(unsafe { slice::from_raw_parts_mut(start, count) })
}

/// An array that C hands in to be filled. An empty one may be NULL.
#[inline]
pub unsafe fn outputs<'a, T>(start: *mut T, count: usize) -> Option<&'a mut [MaybeUninit<T>]> {
    // SAFETY: `start` is NULL or has room for `count` items, which need not be initialised.
    unsafe { items_mut(start.cast(), count) }
}

/// An object that C hands in to be filled.
#[inline]
pub unsafe fn output<'a, T>(start: *mut T) -> Option<&'a mut MaybeUninit<T>> {
    // SAFETY: `start` is NULL or has room for a `T`, which need not be initialised.
    unsafe { start.cast::<MaybeUninit<T>>().as_mut() }
}

/// Writes as much of `text` as fits in `size` bytes with a terminator, and touches no more.
pub unsafe fn store_string(target: *mut c_char, size: usize, text: &[u8]) -> Option<()> {
    let target = (!target.is_null()).then_some(target.cast::<u8>())?;
    if let Some(room) = size.checked_sub(1) {
        let length = text.len().min(room);
        // SAFETY: `target` has room for `size` bytes, and `length` is less.
        unsafe {
            ptr::copy(text.as_ptr(), target, length);
            target.add(length).write(0);
        }
    }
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

#[inline]
pub unsafe fn text<'a>(start: *mut c_char, size: usize) -> Option<Text<'a>> {
    // SAFETY: `start` is NULL or has `size` bytes. No buffer is as large as the `SIZE_MAX` that
    // some pass.
    unsafe { bytes_mut(start, size.min(c_int::MAX as usize)) }.map(Text::new)
}

/// Copies `data` to `target`, unless that is NULL.
#[inline]
pub unsafe fn store<T>(target: *mut T, data: &[u8]) {
    // SAFETY: `target` is NULL or has room for `data`, and does not overlap it.
    if let Some(target) = unsafe { bytes_mut(target, data.len()) } {
        target.copy_from_slice(data);
    }
}

/// A size from C, where a negative one means no room.
#[inline]
pub fn size(size: c_int) -> usize {
    size.try_into().unwrap_or(0)
}

/// Whether `other` shares memory with the `size` bytes at `start`.
#[inline]
pub fn overlaps<T>(start: *const T, size: usize, other: &[u8]) -> bool {
    let other = other.as_ptr_range();
    other.start.addr() < start.addr().saturating_add(size) && start.addr() < other.end.addr()
}

/// A caller's buffer for a request's data or its reply's. It is only ever copied from and to, so it
/// may be uninitialised, and two may be the same.
#[derive(Clone, Copy)]
pub struct Buffer {
    start: *mut u8,
    size: usize,
}

impl Buffer {
    /// What NULL gives: nothing is copied.
    pub const NONE: Self = Self { start: ptr::null_mut(), size: 0 };

    /// # Safety
    /// `start` is NULL, or has `size` bytes for as long as the result is used.
    pub unsafe fn new(start: *const c_void, size: usize) -> Self {
        if start.is_null() { Self::NONE } else { Self { start: start.cast_mut().cast(), size } }
    }

    /// A buffer of our own.
    pub fn of<T>(bytes: &mut [u8], work: impl FnOnce(Self) -> T) -> T {
        work(Self { start: bytes.as_mut_ptr(), size: bytes.len() })
    }

    pub fn start(self) -> Option<*mut u8> {
        (!self.start.is_null()).then_some(self.start)
    }

    /// Copies as much as `target` holds.
    #[inline]
    pub fn read(self, target: &mut [u8]) {
        if let Some(start) = self.start() {
            // SAFETY: `new` was promised `size` bytes, and no more than that or `target` is copied.
            unsafe { ptr::copy(start, target.as_mut_ptr(), self.size.min(target.len())) };
        }
    }

    /// Copies as much as the buffer holds.
    #[inline]
    pub fn write(self, source: &[u8]) {
        if let Some(start) = self.start() {
            // SAFETY: `new` was promised `size` bytes, and no more than that or `source` is copied.
            unsafe { ptr::copy(source.as_ptr(), start, self.size.min(source.len())) };
        }
    }
}
