use ibmad::capi::mad::dumpers::FUNCTIONS;

use crate::checks::FIELDS;
use crate::checks::formatters::{Sizes, any_valsz, check_export, check_field, check_route};
use crate::{discard_warnings, for_seeds};

#[test]
fn every_formatter_fits_every_buffer() {
    discard_warnings();
    for_seeds(1, |source| {
        for &export in FUNCTIONS {
            let valsz = source.within(1..=8) as i32;
            check_export(source, export, valsz, Sizes::Every);
        }
    });
}

#[test]
fn every_formatter_takes_any_value() {
    discard_warnings();
    for_seeds(30, |source| {
        for &export in FUNCTIONS {
            let (valsz, size) = (any_valsz(source), source.within(0..=200));
            check_export(source, export, valsz, Sizes::Only(size));
        }
    });
}

#[test]
fn every_field_fits_every_buffer() {
    discard_warnings();
    for_seeds(1, |source| {
        FIELDS.iter().for_each(|&field| check_field(source, field, Sizes::Every));
    });
}

#[test]
fn a_route_fits_every_buffer() {
    for_seeds(30, |source| check_route(source, Sizes::Every));
}
