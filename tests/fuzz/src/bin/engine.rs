//! The engine, where the fuzzer chooses each caller's steps, each fault and each delay.

#![no_main]

use libibmad_fuzz::checks::{Source, engine};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    engine::check(&mut Source::Given(data), 24);
});
