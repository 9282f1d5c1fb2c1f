//! Every formatter, with any value and any buffer size.

#![no_main]

use ibmad::capi::mad::dumpers::FUNCTIONS;
use libibmad_fuzz::checks::formatters::{Sizes, any_valsz, check_export, check_field, check_route};
use libibmad_fuzz::checks::{FIELDS, Source};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    libibmad_fuzz::checks::discard_warnings();
    let source = &mut Source::Given(data);
    let sizes = Sizes::Only(source.within(0..=4095));
    match source.within(0..=2) {
        0 => {
            let (export, valsz) = (source.pick(FUNCTIONS), any_valsz(source));
            check_export(source, export, valsz, sizes);
        }
        1 => {
            let field = source.pick(&FIELDS);
            check_field(source, field, sizes);
        }
        _ => check_route(source, sizes),
    }
});
