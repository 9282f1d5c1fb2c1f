//! The storage of a fabric's C structures, which point at each other and so must never move.

use std::alloc::{Layout, alloc_zeroed, handle_alloc_error};
use std::ops::{Index, IndexMut};
use std::ptr::NonNull;

/// An array that never moves. Unlike a `Box`, it lets C keep pointers to its items and write
/// through them.
pub(super) struct Array<T>(NonNull<[T]>);

impl<T> Array<T> {
    /// # Safety
    /// All zeros is a valid `T`.
    pub(super) unsafe fn zeroed(length: usize) -> Self {
        // The allocator's own zeros cost nothing until they are touched.
        let start = match Layout::array::<T>(length) {
            Ok(layout) if layout.size() == 0 => NonNull::dangling(),
            // SAFETY: the layout has a size.
            Ok(layout) => NonNull::new(unsafe { alloc_zeroed(layout) }.cast())
                .unwrap_or_else(|| handle_alloc_error(layout)),
            Err(_) => handle_alloc_error(Layout::new::<T>()),
        };
        Self(NonNull::slice_from_raw_parts(start, length))
    }

    pub(super) fn len(&self) -> usize {
        self.0.len()
    }

    pub(super) fn pointer(&self, index: usize) -> *mut T {
        assert!(index < self.len(), "the arrays have an item for each id of the graph");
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
        // SAFETY: `zeroed` allocated it as a box would, and the program has given up its pointers.
        drop(unsafe { Box::from_raw(self.0.as_ptr()) });
    }
}
