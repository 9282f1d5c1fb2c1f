//! Builds the linked lists of `ibnd_problems` and `ibnd_diff`. A list and its sentences lie in one
//! block, so that the program frees them with one call of `free`.

use std::ffi::{c_char, c_int};
use std::ptr;

use super::mirror::Mirror;
use super::report;
use crate::capi::abi::netdisc::NetFabric;
use crate::capi::cancel::without_cancellation;
use crate::capi::errno::setting_errno;
use crate::capi::memory;
use crate::discovery::group::{self, Alike};
use crate::sys::Errno;

/// The first item of a list, or NULL, and the number of items.
pub(super) type List<T> = Result<(*mut T, c_int), Errno>;

/// The members of an item that point into its own list.
pub(super) struct Pointers<T> {
    pub(super) next: *mut T,
    pub(super) next_alike: *mut T,
    pub(super) text: *const c_char,
    pub(super) summary: *const c_char,
    /// The item's arrays of LIDs, each ended by 0. One that is empty is NULL.
    pub(super) lids: [*const u16; 2],
}

/// What follows the items in their block. Each method returns the offset of what it has added.
#[derive(Default)]
struct Tail(Vec<u8>);

impl Tail {
    fn text(&mut self, text: &str) -> usize {
        let offset = self.0.len();
        self.0.extend(text.bytes().chain([0]));
        offset
    }

    fn lids(&mut self, lids: &[u16]) -> usize {
        let offset = self.0.len().next_multiple_of(align_of::<u16>());
        self.0.resize(offset, 0);
        self.0.extend(lids.iter().chain(&[0]).flat_map(|lid| lid.to_ne_bytes()));
        offset
    }
}

/// Puts the items, and all that they point to, into one block from `malloc`.
pub(super) fn publish<I: Alike, T>(
    items: &[I],
    lids_of: impl Fn(&I) -> [&[u16]; 2],
    convert: impl Fn(&I, Pointers<T>) -> T,
) -> List<T> {
    let count = c_int::try_from(items.len()).map_err(|_| Errno::ENOMEM)?;
    if items.is_empty() {
        return Ok((ptr::null_mut(), 0));
    }
    let (mut tail, mut entries) = (Tail::default(), Vec::new());
    for group in group::places(items) {
        let mut summary = Some(tail.text(&group.summary));
        let successors = group.members.iter().copied().skip(1).map(Some).chain([None]);
        for (&place, next_alike) in group.members.iter().zip(successors) {
            let Some(item) = items.get(place) else { continue };
            let lids = lids_of(item).map(|lids| (!lids.is_empty()).then(|| tail.lids(lids)));
            let text = tail.text(&item.to_string());
            entries.push((place, item, next_alike, text, summary.take(), lids));
        }
    }
    let first = memory::allocate::<T>(items.len() * size_of::<T>() + tail.0.len())?.as_ptr();
    let start = first.wrapping_add(items.len()).cast::<u8>();
    // SAFETY: the block has room for the tail after the items.
    unsafe { ptr::copy_nonoverlapping(tail.0.as_ptr(), start, tail.0.len()) };
    let item_at = |place: Option<usize>| place.map_or(ptr::null_mut(), |at| first.wrapping_add(at));
    let in_tail = |offset: Option<usize>| offset.map_or(ptr::null(), |at| start.wrapping_add(at));
    for (place, item, next_alike, text, summary, lids) in entries {
        let pointers = Pointers {
            next: item_at(Some(place + 1).filter(|&next| next < items.len())),
            next_alike: item_at(next_alike),
            text: in_tail(Some(text)).cast(),
            summary: in_tail(summary).cast(),
            lids: lids.map(|offset| in_tail(offset).cast()),
        };
        // SAFETY: the block is aligned for any C type, and has room for each item.
        unsafe { first.add(place).write(convert(item, pointers)) };
    }
    Ok((first, count))
}

/// Hands the list that `make` gives for a fabric to the program, and returns its length. On failure
/// it stores NULL, sets errno and returns -1.
///
/// # Safety
/// `fabric` is NULL or one of ours that has not been destroyed. `out` is NULL or valid for writing.
pub(super) unsafe fn deliver<T>(
    fabric: *mut NetFabric,
    out: *mut *mut T,
    make: impl FnOnce(&Mirror) -> List<T>,
) -> c_int {
    if out.is_null() {
        return report::null("list", -1);
    }
    // SAFETY: the caller promises the same of `fabric`.
    let mirror = unsafe { Mirror::of(fabric) }.ok_or(Errno::EINVAL);
    // A new hash table can be a cancellation point.
    let list = setting_errno(|| without_cancellation(|| make(mirror?)));
    let (first, count) = list.unwrap_or((ptr::null_mut(), -1));
    // SAFETY: `out` is not NULL, so the caller promises that it is valid for writing.
    unsafe { out.write(first) };
    count
}
