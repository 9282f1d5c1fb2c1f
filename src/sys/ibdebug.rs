//! libibmad's one exported variable.

use std::sync::atomic::AtomicI32;

/// Programs copy-relocate it or define their own, and the loader then binds us to theirs.
#[allow(non_upper_case_globals)]
#[cfg_attr(feature = "mad", unsafe(no_mangle))]
pub static ibdebug: AtomicI32 = AtomicI32::new(0);
