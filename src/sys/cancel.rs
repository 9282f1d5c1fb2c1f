//! Holding `pthread_cancel` back.

use std::ffi::c_int;
use std::marker::PhantomData;

const PTHREAD_CANCEL_DISABLE: c_int = 1;

unsafe extern "C" {
    fn pthread_setcancelstate(state: c_int, previous: *mut c_int) -> c_int;
}

/// While this lives, its thread has no cancellation point. Whatever calls the system under a lock
/// needs one, since even `close` and a new `HashMap` could end the thread with the lock held.
pub(crate) struct Uncancellable {
    previous: c_int,
    /// The state belongs to one thread.
    thread: PhantomData<*const ()>,
}

impl Uncancellable {
    pub(crate) fn begin() -> Self {
        let mut previous = 0;
        // SAFETY: `previous` is valid for writing.
        unsafe { pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &mut previous) };
        Self { previous, thread: PhantomData }
    }
}

impl Drop for Uncancellable {
    fn drop(&mut self) {
        // SAFETY: `previous` is valid for writing, and holds a state that the C library gave.
        unsafe { pthread_setcancelstate(self.previous, &mut self.previous) };
    }
}
