//! A formatter stays inside a buffer of any size, terminates its text, and only ever cuts it.

use std::ffi::{c_char, c_int};

use ibmad::Field;
use ibmad::capi::abi::{DrPath, IB_FIELD_NAME_LEN};
use ibmad::capi::mad::addresses::drpath2str;
use ibmad::capi::mad::dump::{mad_dump_field, mad_dump_fields, mad_dump_val};
use ibmad::capi::mad::dumpers::DumpFunction;

use super::Source;

const GUARD: [u8; 64] = [0xa5; 64];
/// What the headers promise to be enough for any attribute.
const AMPLE: usize = 4096;
/// A label with its colon and dots.
const HEADING_SIZE: usize = IB_FIELD_NAME_LEN + 1;
const INPUT_SIZE: usize = 256;

/// Which buffer sizes to try.
#[derive(Clone, Copy)]
pub enum Sizes {
    Every,
    Only(usize),
}

/// What is left of a text that does not fit.
#[derive(Clone, Copy, PartialEq)]
enum Cut {
    /// As much as fits.
    Bytes,
    /// As many whole lines as fit.
    Lines,
    /// As `Bytes`, but a buffer under this size is refused.
    Above(usize),
}

/// The text that `write` leaves in a buffer of `size` bytes. `None` if it leaves it alone.
fn text_in(size: usize, write: &mut impl FnMut(*mut c_char, c_int)) -> Option<Vec<u8>> {
    let mut memory = vec![GUARD[0]; size + 2 * GUARD.len()];
    write(memory[GUARD.len()..].as_mut_ptr().cast(), size as c_int);
    assert!(memory.starts_with(&GUARD) && memory.ends_with(&GUARD), "wrote outside {size} bytes");
    let buffer = &memory[GUARD.len()..][..size];
    let text = std::ffi::CStr::from_bytes_until_nul(buffer).ok();
    assert!(text.is_some() || buffer.iter().all(|&byte| byte == GUARD[0]), "no end in {size}");
    text.map(|text| text.to_bytes().to_vec())
}

fn check_cuts(name: &str, sizes: Sizes, cut: Cut, mut write: impl FnMut(*mut c_char, c_int)) {
    let whole = text_in(AMPLE, &mut write).unwrap();
    assert!(whole.len() < AMPLE - HEADING_SIZE, "{name} may not fit {AMPLE} bytes");
    let sizes = match sizes {
        Sizes::Every => 0..=whole.len() + 2,
        Sizes::Only(size) => size..=size,
    };
    for size in sizes {
        let text = text_in(size, &mut write);
        let least = if let Cut::Above(least) = cut { least } else { 1 };
        assert_eq!(text.is_some(), size >= least, "{name} in {size} bytes");
        let Some(text) = text else { continue };
        let mut end = whole.len().min(size - 1);
        if cut == Cut::Lines {
            end = whole[..end].iter().rposition(|&byte| byte == b'\n').map_or(0, |last| last + 1);
        }
        assert!(text == whole[..end], "{name} in {size} bytes: {}", text.escape_ascii());
    }
}

/// Noise, all ones, or a small number, which the formatters of enumerations need.
fn input(source: &mut Source<'_>) -> Vec<u8> {
    match source.within(0..=3) {
        0 => vec![0xff; INPUT_SIZE],
        1 => [(source.within(0..=31) as u32).to_ne_bytes(); INPUT_SIZE / 4].concat(),
        _ => source.bytes(INPUT_SIZE),
    }
}

pub fn any_valsz(source: &mut Source<'_>) -> c_int {
    let highest = source.pick(&[10, INPUT_SIZE + 1]);
    source.within(0..=highest) as c_int - 1
}

pub fn check_export(
    source: &mut Source<'_>,
    (name, function): (&str, DumpFunction),
    valsz: c_int,
    sizes: Sizes,
) {
    let mut input = input(source);
    // SAFETY: the buffer has `size` bytes, and the input is as large as a MAD.
    let mut write = |buf, size| unsafe { function(buf, size, input.as_mut_ptr().cast(), valsz) };
    let whole = text_in(AMPLE, &mut write).unwrap();
    // An attribute starts with a label, but a node may describe itself with one too.
    let starts_with = |label: &str| {
        whole.strip_prefix(label.as_bytes()).is_some_and(|rest| rest.starts_with(b":"))
    };
    let is_attribute =
        name != "mad_dump_nodedesc" && Field::all().filter_map(Field::label).any(starts_with);
    check_cuts(name, sizes, if is_attribute { Cut::Lines } else { Cut::Bytes }, write);

    let mut shared = input.clone();
    shared.resize(AMPLE, 0);
    let start = shared.as_mut_ptr();
    // SAFETY: as above. Programs dump a buffer into itself.
    unsafe { function(start.cast(), AMPLE as c_int, start.cast(), valsz) };
    assert_eq!(shared[..=whole.len()], [&whole[..], &[0]].concat(), "{name} in place");
}

pub fn check_field(source: &mut Source<'_>, (id, field): (u32, Field), sizes: Sizes) {
    let (name, mut input) = (format!("{field:?}"), input(source));
    let val = input.as_mut_ptr().cast();
    let end = id as c_int + source.within(1..=3) as c_int;
    // SAFETY: the buffer has `size` bytes, and the input is as large as a MAD.
    unsafe {
        check_cuts(&name, sizes, Cut::Bytes, |buf, size| _ = mad_dump_val(id, buf, size, val));
        check_cuts(&name, sizes, Cut::Above(HEADING_SIZE), |buf, size| {
            mad_dump_field(id, buf, size, val);
        });
        check_cuts(&name, sizes, Cut::Lines, |buf, size| {
            mad_dump_fields(buf, size, val, 0, id as c_int, end);
        });
    }
}

pub fn check_route(source: &mut Source<'_>, sizes: Sizes) {
    let mut path = DrPath {
        cnt: source.number() as c_int,
        p: source.bytes(64).try_into().unwrap(),
        drslid: source.number() as u16,
        drdlid: source.number() as u16,
    };
    // SAFETY: the buffer has `size` bytes.
    let write = |buf, size| _ = unsafe { drpath2str(&mut path, buf, size as usize) };
    check_cuts("drpath2str", sizes, Cut::Bytes, write);
}
