//! How a libibmad export ends: with its return value and `errno`, the thread's last error for
//! `mad_last_error`, and on a terminal a line that explains a failure.

use std::cell::Cell;
use std::ffi::{c_int, c_uint};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering::Relaxed};

use super::error::{CallError, Explanation, Mistake};
use super::settings;
use crate::capi::cancel::without_cancellation;
use crate::capi::errno::{keeping_errno, setting_errno};
use crate::capi::stdio::Stream;
use crate::sys::Errno;

/// How many causes are remembered, so that a terminal does not see them twice.
const REMEMBERED: usize = 256;

// Neither has a destructor, which would keep the library loaded after `dlclose`.
thread_local! {
    static LAST_ERROR: Cell<Option<CallError>> = const { Cell::new(None) };
    static HAS_WARNED: Cell<bool> = const { Cell::new(false) };
}

/// Runs an export's body. A failure sets `errno`, and becomes the thread's last error.
pub(super) fn attempt<T, E: Copy + Into<CallError>>(
    body: impl FnOnce() -> Result<T, E>,
) -> Option<T> {
    let failed = |error: E| {
        let error = error.into();
        record(&error);
        error.errno()
    };
    setting_errno(|| body().map_err(failed)).ok()
}

/// Runs the body of an export that sends nothing, and gives `failed` if it fails.
pub(super) fn local<T>(failed: T, body: impl FnOnce() -> Result<T, Mistake>) -> T {
    attempt(body).unwrap_or(failed)
}

/// Runs the body of an export that uses a port, and gives `failed` if it fails. A success clears
/// `errno`, because that is how callers of `mad_rpc` without a buffer recognise it.
pub(super) fn call<T>(failed: T, body: impl FnOnce() -> Result<T, CallError>) -> T {
    let Some(result) = attempt(body) else { return failed };
    HAS_WARNED.set(false);
    Errno::clear();
    result
}

/// As [`call`], for a function that returns 0 or -1.
pub(super) fn call_for_code(function: impl FnOnce() -> Result<(), CallError>) -> c_int {
    call(-1, || function().map(|()| 0))
}

/// As [`call`], for a function that returns its buffer or NULL.
pub(super) fn call_into<T, U>(
    buffer: *mut T,
    function: impl FnOnce() -> Result<(), CallError>,
) -> *mut U {
    call(std::ptr::null_mut(), || function().map(|()| buffer.cast()))
}

/// Writes a request's MAD status to `place`, unless that is NULL.
///
/// # Safety
/// `place` is NULL or has room for an `int`.
pub(super) unsafe fn with_status(
    outcome: Result<(), CallError>,
    place: *mut c_int,
) -> Result<(), CallError> {
    if !place.is_null() {
        // SAFETY: `place` has room for an `int`.
        unsafe { place.write(outcome.as_ref().err().map_or(0, CallError::mad_status).into()) };
    }
    outcome
}

pub(super) fn note_warning() {
    HAS_WARNED.set(true);
}

/// Makes this the thread's last error. It also prints the cause if `LIBIBMAD_EXPLAIN` asks for that,
/// or by default if the call has printed a warning to a terminal.
#[cold]
pub(crate) fn record(error: &CallError) {
    LAST_ERROR.set(Some(*error));
    let has_warned = HAS_WARNED.replace(false);
    let setting = settings::switch(c"LIBIBMAD_EXPLAIN");
    if setting.unwrap_or_else(|| has_warned && Stream::stderr().is_terminal()) {
        without_cancellation(|| {
            let Explanation { sentence, shared } = error.explain();
            if setting.is_some() || is_new(shared.as_ref().unwrap_or(&sentence)) {
                Stream::stderr().write(format!("libibmad: {sentence}\n").as_bytes());
            }
        });
    }
}

/// Records the failure of an entry, if it has one, and gives the entry's `error` and `status`.
pub(super) fn entry_codes(failure: Option<&CallError>) -> (c_int, c_uint) {
    let Some(error) = failure else { return (0, 0) };
    record(error);
    (error.errno() as c_int, error.mad_status().into())
}

/// Whether this cause has not been printed before.
fn is_new(cause: &str) -> bool {
    static SEEN: [AtomicU32; REMEMBERED] = [const { AtomicU32::new(0) }; REMEMBERED];
    static COUNT: AtomicUsize = AtomicUsize::new(0);
    let mut hasher = DefaultHasher::new();
    cause.hash(&mut hasher);
    let digest = (hasher.finish() as u32).max(1);
    if SEEN.iter().any(|seen| seen.load(Relaxed) == digest) {
        return false;
    }
    let oldest = SEEN.get(COUNT.fetch_add(1, Relaxed) % REMEMBERED);
    oldest.is_none_or(|place| place.swap(digest, Relaxed) != digest)
}

/// The sentence for this thread's last error. It leaves `errno` alone.
pub(super) fn last() -> Option<String> {
    let explain = |error: CallError| without_cancellation(|| error.explain().sentence);
    keeping_errno(|| LAST_ERROR.get().map(explain))
}
