//! Telling the operator why a call failed.
//!
//! A failure is only noted. The host is looked at when someone wants the sentence, so tools that
//! probe for optional attributes pay nothing.

mod host;
mod sentence;

use std::cell::Cell;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering::Relaxed};

use super::Failure;
use crate::sys::stdio::Stream;
use crate::sys::{Errno, env};

/// How many causes are remembered, so that a terminal does not see them twice.
const REMEMBERED: usize = 256;

// Neither has a destructor, which would keep the library loaded after `dlclose`.
thread_local! {
    static LAST_FAILURE: Cell<Option<Failure>> = const { Cell::new(None) };
    static HAS_WARNED: Cell<bool> = const { Cell::new(false) };
}

/// A sentence, and the part of it that other failures of the same cause share.
struct Explanation {
    sentence: String,
    cause: Option<String>,
}

/// Ends a call that succeeded, so that its warnings do not count for the next.
#[inline]
pub fn forget_warnings() {
    HAS_WARNED.set(false);
}

pub fn note_warning() {
    HAS_WARNED.set(true);
}

/// Makes this the thread's last failure, prints its cause if that is wanted, and sets `errno`.
#[cold]
pub fn record(failure: &Failure) {
    LAST_FAILURE.set(Some(*failure));
    let has_warned = HAS_WARNED.replace(false);
    let setting = env::switch(c"LIBIBMAD_EXPLAIN");
    if setting.unwrap_or_else(|| has_warned && Stream::stderr().is_terminal()) {
        let Explanation { sentence, cause } = sentence::explain(failure);
        if setting.is_some() || is_new(cause.as_ref().unwrap_or(&sentence)) {
            Stream::stderr().write(format!("libibmad: {sentence}\n").as_bytes());
        }
    }
    failure.error.errno().set();
}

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

/// The sentence for this thread's last failure. It leaves `errno` alone.
pub fn last() -> Option<String> {
    let errno = Errno::last_raw();
    let sentence = LAST_FAILURE.get().map(|failure| sentence::explain(&failure).sentence);
    Errno::set_raw(errno);
    sentence
}
