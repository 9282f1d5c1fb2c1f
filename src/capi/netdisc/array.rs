//! Arrays of C structures that point at each other.

use std::ops::{Index, IndexMut};
use std::ptr::NonNull;

/// An array that never moves. Unlike a `Box`, it lets C keep pointers to its items and write
/// through them.
pub(super) struct Array<T>(NonNull<[T]>);

impl<T> Array<T> {
    /// # Safety
    /// All zeros is a valid `T`.
    pub(super) unsafe fn zeroed(length: usize) -> Self {
        // SAFETY: the caller promises that zeros are valid.
        let items: Box<[T]> = (0..length).map(|_| unsafe { std::mem::zeroed() }).collect();
        Self(Box::leak(items).into())
    }

    pub(super) fn pointer(&self, index: usize) -> *mut T {
        assert!(index < self.0.len(), "the arrays have an item for each id of the graph");
        self.0.cast::<T>().as_ptr().wrapping_add(index)
    }
}

impl<T> Index<usize> for Array<T> {
    type Output = T;

    fn index(&self, index: usize) -> &T {
        // SAFETY: `pointer` stays in the array, and C does not write during one of our calls.
        unsafe { &*self.pointer(index) }
    }
}

impl<T> IndexMut<usize> for Array<T> {
    fn index_mut(&mut self, index: usize) -> &mut T {
        // SAFETY: `pointer` stays in the array, and C has no access while we build it.
        unsafe { &mut *self.pointer(index) }
    }
}

impl<T> Drop for Array<T> {
    fn drop(&mut self) {
        // SAFETY: `zeroed` leaked this box, and the program has given up its pointers.
        drop(unsafe { Box::from_raw(self.0.as_ptr()) });
    }
}
