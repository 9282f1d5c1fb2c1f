//! The parsers of LIDs, routes, GUIDs and GIDs.

#![no_main]

use libibmad_fuzz::checks::{Source, addresses};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    addresses::check_text(data.split(|&byte| byte == 0).next().unwrap());
    for check in [addresses::check_clean, addresses::check_mistyped, addresses::check_destination] {
        check(&mut Source::Given(data));
    }
});
