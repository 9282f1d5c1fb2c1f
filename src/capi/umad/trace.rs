//! The process's debug level, and the lines that it turns on.

use std::ffi::c_int;
use std::sync::atomic::{AtomicI32, Ordering::Relaxed};

static LEVEL: AtomicI32 = AtomicI32::new(0);

pub(super) fn level() -> c_int {
    LEVEL.load(Relaxed)
}

pub(super) fn set_level(level: c_int) {
    LEVEL.store(level, Relaxed);
}

macro_rules! trace {
    ($($arguments:tt)+) => {
        if $crate::capi::umad::trace::level() != 0 {
            $crate::capi::log::ibwarn!($($arguments)+);
        }
    };
}
pub(super) use trace;
