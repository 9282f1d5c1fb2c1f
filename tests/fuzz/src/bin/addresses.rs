//! The parsers of LIDs, routes, GUIDs and GIDs.

#![no_main]

use ibmad::internal::wire::text::until_nul;
use libibmad_fuzz::checks::{Source, addresses};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    addresses::check_text(until_nul(data));
    for check in [addresses::check_clean, addresses::check_mistyped, addresses::check_destination] {
        check(&mut Source::Given(data));
    }
});
