//! Which `ibnd_node_t` the running program was built on.
//!
//! Sonames and symbol versions are the same for both. But `ibnetdiscover`, the one stock tool that
//! reads the members that have moved, carries the version that it prints for `-V`.

use std::ffi::{c_int, c_void};
use std::sync::atomic::{AtomicU8, Ordering};
use std::{ptr, slice};

use crate::wire::text::leading_number;

/// How `ibnetdiscover` begins its output.
const HEADING: &[u8] = b"# Topology file: generated on";
const VERSION: &[u8] = b"BUILD VERSION: ";
/// Several times the size of the tool, so that the text of a large program is not searched.
const LARGEST_SEGMENT: usize = 256 << 10;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Program {
    /// The `ibnetdiscover` of rdma-core before 43, which was built with the header beside it.
    OldTool = 1,
    /// That of infiniband-diags, which may have been built on its own header or on a newer one.
    DoubtfulTool,
    Other,
}

impl Program {
    pub(super) fn running() -> Self {
        // Threads that race here come to the same result.
        static KNOWN: AtomicU8 = AtomicU8::new(0);
        let known = KNOWN.load(Ordering::Relaxed);
        let all = [Self::OldTool, Self::DoubtfulTool, Self::Other];
        all.into_iter().find(|&program| program as u8 == known).unwrap_or_else(|| {
            let program = Self::of(&constant_segments());
            KNOWN.store(program as u8, Ordering::Relaxed);
            program
        })
    }

    fn of(segments: &[&[u8]]) -> Self {
        // AddressSanitizer objects to a comparison that runs into the zeros between two constants.
        let strings = || segments.iter().flat_map(|segment| segment.split(|&byte| byte == 0));
        let after = |words: &[u8]| {
            strings().find_map(|string| {
                let start = string.windows(words.len()).position(|window| window == words)?;
                string.get(start + words.len()..)
            })
        };
        let version = after(HEADING).and_then(|_| leading_number(after(VERSION)?, 10));
        // rdma-core took the tools over in its release 25.
        match version.map(|(major, _)| major) {
            Some(25..43) => Self::OldTool,
            Some(..25) => Self::DoubtfulTool,
            _ => Self::Other,
        }
    }
}

/// The small read-only segments of the main program.
fn constant_segments() -> Vec<&'static [u8]> {
    unsafe extern "C" fn collect(
        object: *mut libc::dl_phdr_info,
        _: usize,
        out: *mut c_void,
    ) -> c_int {
        // SAFETY: the loader describes one object and its headers, and `out` is the list below.
        let (base, headers, out) = unsafe {
            let object = &*object;
            let headers = slice::from_raw_parts(object.dlpi_phdr, object.dlpi_phnum.into());
            (object.dlpi_addr, headers, &mut *out.cast::<Vec<&'static [u8]>>())
        };
        for header in headers.iter().filter(|header| header.p_type == libc::PT_LOAD) {
            let (start, size) = (base.wrapping_add(header.p_vaddr), header.p_filesz as usize);
            let is_constant = header.p_flags & (libc::PF_R | libc::PF_W) == libc::PF_R;
            if is_constant && size <= LARGEST_SEGMENT {
                let start = ptr::with_exposed_provenance(start as usize);
                // SAFETY: this part of the main program is mapped, read-only, until the process ends.
                out.push(unsafe { slice::from_raw_parts(start, size) });
            }
        }
        // The main program comes first, and this ends the search.
        1
    }

    let mut segments = Vec::<&'static [u8]>::new();
    // SAFETY: `collect` takes this list, which outlives the call.
    unsafe { libc::dl_iterate_phdr(Some(collect), (&raw mut segments).cast()) };
    segments
}
