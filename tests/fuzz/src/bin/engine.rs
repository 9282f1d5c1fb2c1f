//! The RPC engine, where the fuzzer chooses each fault and each delay.

#![no_main]

use libibmad_fuzz::checks::{Source, engine};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    engine::check(&mut Source::Given(data), &[1, 2, 3, 4]);
});
