//! The ways in which a thread waits: a semaphore, an eventfd, epoll and `poll`.
//!
//! The standard library's condition variables will not do, because a signal or `pthread_cancel`
//! must be able to end the wait. Waking another thread is never a cancellation point here, so a
//! thread that has decided to wake another always does so.

use std::cell::UnsafeCell;
use std::ffi::{CStr, c_int, c_void};
use std::mem::{self, MaybeUninit};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, FromRawFd, OwnedFd, RawFd};
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};
use std::time::Duration;

use nix::sys::time::TimeSpec;
use nix::time::ClockId;
use once_cell::race::OnceNonZeroUsize;

use super::{Errno, last_errno};

/// Every sleep has a timeout, because with `SA_RESTART` the C library resumes a sleep without one
/// after a signal, and we would never see EINTR.
const LONGEST_SLEEP: Duration = Duration::from_secs(3600);

/// The address of a symbol that older C libraries lack.
fn optional_symbol(cache: &OnceNonZeroUsize, name: &CStr) -> Option<*mut c_void> {
    // The cache cannot hold 0, so it holds the address inverted. That lets it remember a missing
    // symbol too.
    let inverted = cache.get_or_try_init(|| {
        // SAFETY: `name` is terminated.
        let address = unsafe { libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr()) };
        (!address.expose_provenance()).try_into()
    });
    let address = !inverted.ok()?.get();
    (address != 0).then(|| std::ptr::with_exposed_provenance_mut(address))
}

/// Whether it is certain that the process has no other thread. glibc tells from 2.32 on.
pub(crate) fn is_single_threaded() -> bool {
    static FLAG: OnceNonZeroUsize = OnceNonZeroUsize::new();
    optional_symbol(&FLAG, c"__libc_single_threaded").is_some_and(|flag| {
        // SAFETY: it is a `char` that lives as long as the process.
        unsafe { AtomicU8::from_ptr(flag.cast()) }.load(Relaxed) != 0
    })
}

/// Where one thread sleeps until another wakes it. A wake that comes first is not lost.
pub(crate) struct Semaphore(Box<UnsafeCell<MaybeUninit<libc::sem_t>>>);

// SAFETY: a POSIX semaphore is made for use by several threads, and its box keeps it in place.
unsafe impl Sync for Semaphore {}

impl Default for Semaphore {
    fn default() -> Self {
        let semaphore = Self(Box::new(UnsafeCell::new(MaybeUninit::uninit())));
        // SAFETY: the box has room for a `sem_t`. With these arguments the call cannot fail.
        unsafe { libc::sem_init(semaphore.as_ptr(), 0, 0) };
        semaphore
    }
}

impl Semaphore {
    fn as_ptr(&self) -> *mut libc::sem_t {
        self.0.get().cast()
    }

    pub(crate) fn post(&self) {
        // SAFETY: `default` has initialised it.
        unsafe { libc::sem_post(self.as_ptr()) };
    }

    /// Sleeps until a post, or for at most `timeout`. It fails with EINTR after a signal.
    pub(crate) fn wait(&self, timeout: Option<Duration>) -> Result<(), Errno> {
        type ClockWait = unsafe extern "C" fn(*mut libc::sem_t, c_int, &libc::timespec) -> c_int;
        static CLOCK_WAIT: OnceNonZeroUsize = OnceNonZeroUsize::new();
        let timeout = TimeSpec::from(timeout.unwrap_or(LONGEST_SLEEP).min(LONGEST_SLEEP));
        let result = if let Some(function) = optional_symbol(&CLOCK_WAIT, c"sem_clockwait") {
            let end = ClockId::CLOCK_MONOTONIC.now()? + timeout;
            // SAFETY: this is `sem_clockwait`'s signature, and `default` has initialised the
            // semaphore.
            unsafe {
                let wait = mem::transmute::<*mut c_void, ClockWait>(function);
                wait(self.as_ptr(), libc::CLOCK_MONOTONIC, end.as_ref())
            }
        } else {
            // Before glibc 2.30 there is only the wall clock.
            let end = ClockId::CLOCK_REALTIME.now()? + timeout;
            // SAFETY: `default` has initialised the semaphore.
            unsafe { libc::sem_timedwait(self.as_ptr(), end.as_ref()) }
        };
        match Errno::result(result) {
            Ok(_) | Err(Errno::ETIMEDOUT) => Ok(()),
            Err(errno) => Err(errno),
        }
    }
}

/// Takes ownership of a new descriptor. If the program has closed a standard stream, the descriptor
/// may be 0, 1 or 2, where a warning would be written into it, so it is moved.
fn own(result: c_int) -> Result<OwnedFd, Errno> {
    // SAFETY: a descriptor that was just made has no other owner.
    let fd = unsafe { OwnedFd::from_raw_fd(Errno::result(result)?) };
    match fd.as_raw_fd() {
        // The standard library's duplicates start at 3.
        0..=2 => fd.try_clone().map_err(|_| Errno::EMFILE),
        _ => Ok(fd),
    }
}

/// A descriptor that is readable from `set` until `clear`.
pub(crate) struct EventFd(OwnedFd);

impl EventFd {
    pub(crate) fn new() -> Result<Self, Errno> {
        // SAFETY: the call takes no pointer.
        own(unsafe { libc::eventfd(0, libc::EFD_CLOEXEC | libc::EFD_NONBLOCK) }).map(Self)
    }

    pub(crate) fn set(&self) {
        // SAFETY: the pointer is to eight live bytes.
        unsafe { libc::syscall(libc::SYS_write, self.descriptor(), &1u64, size_of::<u64>()) };
    }

    pub(crate) fn clear(&self) {
        let mut count = 0u64;
        // SAFETY: the pointer is to eight live bytes.
        unsafe { libc::syscall(libc::SYS_read, self.descriptor(), &mut count, size_of::<u64>()) };
    }

    pub(crate) fn descriptor(&self) -> RawFd {
        self.0.as_raw_fd()
    }
}

/// One descriptor that is readable while any of several is.
pub(crate) struct Epoll(OwnedFd);

impl Epoll {
    pub(crate) fn new() -> Result<Self, Errno> {
        // SAFETY: the call takes no pointer.
        own(unsafe { libc::epoll_create1(libc::EPOLL_CLOEXEC) }).map(Self)
    }

    pub(crate) fn add(&self, fd: RawFd) -> Result<(), Errno> {
        self.control(libc::EPOLL_CTL_ADD, fd, libc::EPOLLIN)
    }

    /// A descriptor's errors count for as long as it is in the set, whatever events are asked for.
    pub(crate) fn remove(&self, fd: RawFd) -> Result<(), Errno> {
        self.control(libc::EPOLL_CTL_DEL, fd, 0)
    }

    fn control(&self, operation: c_int, fd: RawFd, events: c_int) -> Result<(), Errno> {
        let mut event = libc::epoll_event { events: events as u32, u64: 0 };
        // SAFETY: `event` is valid for the call.
        let result = unsafe { libc::epoll_ctl(self.0.as_raw_fd(), operation, fd, &mut event) };
        Errno::result(result).map(drop)
    }
}

impl AsFd for Epoll {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }
}

/// Waits until one of the descriptors is readable or has failed, and tells which.
pub(crate) fn poll<const N: usize>(
    descriptors: [Option<RawFd>; N],
    timeout: Option<Duration>,
) -> Result<[bool; N], Errno> {
    // `poll` skips a negative descriptor.
    let mut watched = descriptors.map(|fd| libc::pollfd {
        fd: fd.unwrap_or(-1),
        events: libc::POLLIN,
        revents: 0,
    });
    // SAFETY: the pointer and count are those of a live array.
    match unsafe { libc::poll(watched.as_mut_ptr(), N as libc::nfds_t, in_whole_ms(timeout)) } {
        ..0 => Err(last_errno()),
        _ => Ok(watched.map(|entry| entry.revents != 0)),
    }
}

/// A timeout as `poll` takes it. It is rounded up, so that a wait does not end early and spin.
pub(crate) fn in_whole_ms(timeout: Option<Duration>) -> c_int {
    timeout.map_or(-1, |time| {
        let whole = time.as_secs().saturating_mul(1000);
        let ms = whole.saturating_add(time.subsec_nanos().div_ceil(1_000_000).into());
        ms.try_into().unwrap_or(c_int::MAX)
    })
}

/// A number that differs from call to call and from process to process.
pub(crate) fn random_seed() -> u32 {
    let time = ClockId::CLOCK_REALTIME.now().map_or(0, |time| time.tv_nsec() as u32);
    (time ^ std::process::id().rotate_left(16)).wrapping_mul(0x9e37_79b1)
}
