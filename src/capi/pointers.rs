//! C's pointers as references. Each function gives `None` for NULL.
//!
//! # Safety
//! A pointer that is not NULL must be valid for the size given, for as long as the result lives.

use std::ffi::{CStr, c_char, c_int};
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
