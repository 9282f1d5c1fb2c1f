//! Why a call failed
//!
//! errno says what kind of failure it was. The sentence says what to do about it.

use std::cell::UnsafeCell;
use std::ffi::c_char;

use crate::capi::text::Text;
use crate::mad::explain;

const SENTENCE_SIZE: usize = 1024;

/// Returns the cause of the calling thread's last failure in libibmad and, where there is one, the
/// remedy, as one sentence without a newline. It is empty before the first failure; a success does
/// not clear it. After a batch it describes the last request that failed.
///
/// The text is the thread's, and lasts until it calls this again. The wording is for people, and
/// may change. This call may read sysfs, and leaves errno alone.
#[unsafe(no_mangle)]
pub extern "C" fn mad_last_error() -> *const c_char {
    thread_local! {
        static SENTENCE: UnsafeCell<[u8; SENTENCE_SIZE]> = const { UnsafeCell::new([0; SENTENCE_SIZE]) };
    }
    let (sentence, buffer) = (explain::last().unwrap_or_default(), SENTENCE.with(UnsafeCell::get));
    // SAFETY: only this thread has the buffer, and no reference outlives the call.
    let mut text = Text::new(unsafe { &mut *buffer });
    text.push(sentence);
    text.finish().as_ptr().cast()
}
