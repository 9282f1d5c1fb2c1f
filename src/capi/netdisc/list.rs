//! Linked lists with a sentence for each item, which a program frees with one call.

use std::ffi::{c_char, c_int};
use std::fmt::Display;
use std::ptr;

use crate::capi::memory;
use crate::sys::Errno;

/// Puts the items and their sentences into one block from `malloc`. `convert` is also given the
/// item's successor and its text. It returns the first item, or NULL, and the number of items.
pub(super) fn publish<I: Display, T>(
    items: &[I],
    convert: impl Fn(&I, *mut T, *const c_char) -> T,
) -> Result<(*mut T, c_int), Errno> {
    let count = c_int::try_from(items.len()).map_err(|_| Errno::ENOMEM)?;
    if items.is_empty() {
        return Ok((ptr::null_mut(), 0));
    }
    let sentences: Vec<String> = items.iter().map(|item| format!("{item}\0")).collect();
    let text_size: usize = sentences.iter().map(String::len).sum();
    let first = memory::allocate::<T>(items.len() * size_of::<T>() + text_size)?.as_ptr();
    let mut text = first.wrapping_add(items.len()).cast::<u8>();
    for (index, (item, sentence)) in items.iter().zip(&sentences).enumerate() {
        let is_last = index + 1 == items.len();
        let next = if is_last { ptr::null_mut() } else { first.wrapping_add(index + 1) };
        // SAFETY: the block is aligned for any C type, and has room for each item and, after
        // those, for each sentence.
        unsafe {
            first.add(index).write(convert(item, next, text.cast()));
            ptr::copy_nonoverlapping(sentence.as_ptr(), text, sentence.len());
            text = text.add(sentence.len());
        }
    }
    Ok((first, count))
}

/// Hands a list to the program, and returns its length. On failure it stores NULL, sets errno and
/// returns -1.
///
/// # Safety
/// `out` is valid for writing.
pub(super) unsafe fn deliver<T>(list: Result<(*mut T, c_int), Errno>, out: *mut *mut T) -> c_int {
    let (first, count) = list.inspect_err(|errno| errno.set()).unwrap_or((ptr::null_mut(), -1));
    // SAFETY: the caller promises that `out` is valid for writing.
    unsafe { out.write(first) };
    count
}
