//! Surviving what C programs do to a library: `fork` and `pthread_cancel`.

use std::ffi::{c_int, c_void};
use std::mem::MaybeUninit;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::time::{SystemTime, UNIX_EPOCH};

use once_cell::race::OnceBox;

const PTHREAD_CANCEL_DISABLE: c_int = 1;

/// Room for the C library's `struct _pthread_cleanup_buffer`.
type CleanupBuffer = MaybeUninit<[usize; 4]>;

unsafe extern "C" {
    fn pthread_setcancelstate(state: c_int, previous: *mut c_int) -> c_int;
    // The function forms of the pthread_cleanup_push and pthread_cleanup_pop macros.
    fn _pthread_cleanup_push(
        buffer: *mut CleanupBuffer,
        routine: unsafe extern "C" fn(*mut c_void),
        argument: *mut c_void,
    );
    fn _pthread_cleanup_pop(buffer: *mut CleanupBuffer, execute: c_int);
}

static NONCE: AtomicU32 = AtomicU32::new(0);

/// An arbitrary number that stays the same in a process and changes in its forked children.
#[inline]
pub fn nonce() -> u32 {
    match NONCE.load(Relaxed) {
        0 => first_nonce(),
        nonce => nonce,
    }
}

#[cold]
fn first_nonce() -> u32 {
    extern "C" fn in_child() {
        NONCE.store(new_nonce(NONCE.load(Relaxed)), Relaxed);
    }
    // Threads that race here register twice, which does no harm.
    // SAFETY: the handler is async-signal-safe, and the C library drops it on dlclose.
    unsafe { libc::pthread_atfork(None, None, Some(in_child)) };
    let nonce = new_nonce(0);
    NONCE.compare_exchange(0, nonce, Relaxed, Relaxed).err().unwrap_or(nonce)
}

/// Neither 0 nor `previous`. It leaves the program's `random()` alone.
fn new_nonce(previous: u32) -> u32 {
    let time = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
    let mixed =
        (time.subsec_nanos() ^ std::process::id().rotate_left(16)).wrapping_mul(0x9e37_79b1);
    match mixed | 1 {
        same if same == previous => same ^ 1 << 31,
        nonce => nonce,
    }
}

/// A value of which a forked child gets a new one. The parent's may be locked or half changed
/// by a thread that the child does not have.
pub struct PerProcess<T>(OnceBox<Generation<T>>);

struct Generation<T> {
    nonce: u32,
    value: T,
    child: PerProcess<T>,
}

impl<T> PerProcess<T> {
    pub const fn empty() -> Self {
        Self(OnceBox::new())
    }
}

impl<T: Default> PerProcess<T> {
    pub fn get(&self) -> &T {
        let nonce = nonce();
        let mut link = self;
        loop {
            let generation = link.0.get_or_init(|| {
                Box::new(Generation { nonce, value: T::default(), child: Self::empty() })
            });
            if generation.nonce == nonce {
                return &generation.value;
            }
            link = &generation.child;
        }
    }
}

impl<T> Drop for PerProcess<T> {
    fn drop(&mut self) {
        // A value from before a fork is not safe even to drop.
        if self.0.get().is_some_and(|first| first.nonce != nonce()) {
            std::mem::forget(std::mem::take(&mut self.0));
        }
    }
}

/// Runs `body`, then `cleanup`, also if the thread is cancelled in `body`. Cancellation runs no
/// Rust destructor.
#[inline]
pub fn with_cleanup<T, F: Fn()>(body: impl FnOnce() -> T, cleanup: F) -> T {
    unsafe extern "C" fn call<F: Fn()>(cleanup: *mut c_void) {
        // SAFETY: this is the pointer registered below, whose frame is still there.
        unsafe { (*cleanup.cast::<F>())() }
    }
    struct Registered(*mut CleanupBuffer);
    impl Drop for Registered {
        fn drop(&mut self) {
            // SAFETY: this is the thread's most recent cleanup buffer.
            unsafe { _pthread_cleanup_pop(self.0, 1) };
        }
    }

    let mut buffer = CleanupBuffer::uninit();
    let buffer = &raw mut buffer;
    // SAFETY: `buffer` and `cleanup` stay in place until `Registered` pops them.
    unsafe { _pthread_cleanup_push(buffer, call::<F>, (&raw const cleanup).cast_mut().cast()) };
    let _registered = Registered(buffer);
    body()
}

/// Runs `body` with the thread's cancellation held back.
pub fn without_cancellation<T>(body: impl FnOnce() -> T) -> T {
    let mut previous = 0;
    // SAFETY: `previous` is valid for writing.
    unsafe { pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &mut previous) };
    let result = body();
    // SAFETY: as above.
    unsafe { pthread_setcancelstate(previous, &mut previous) };
    result
}
