//! Why a call failed
//!
//! errno says what kind of failure it was. This function says why it happened, and what to do.

use std::cell::UnsafeCell;
use std::ffi::c_char;

use super::report;
use crate::capi::text::Text;

const SENTENCE_SIZE: usize = 1024;

/// Explains the calling thread's last failure in libibmad: its cause and, where there is one, the
/// remedy. A success does not clear it. After a batch it describes the last request that failed. The
/// wording is for people, and may change. This function may read sysfs, and leaves errno alone.
///
/// Returns one sentence without a newline, which is empty before the first failure. The text belongs
/// to the thread, and lasts until it calls this function again.
#[unsafe(no_mangle)]
pub extern "C" fn mad_last_error() -> *const c_char {
    thread_local! {
        static SENTENCE: UnsafeCell<[u8; SENTENCE_SIZE]> = const { UnsafeCell::new([0; SENTENCE_SIZE]) };
    }
    let (sentence, buffer) = (report::last().unwrap_or_default(), SENTENCE.with(UnsafeCell::get));
    // SAFETY: only this thread has the buffer, and no reference outlives the call.
    let mut text = Text::new(unsafe { &mut *buffer });
    text.push(sentence);
    text.finish().as_ptr().cast()
}
