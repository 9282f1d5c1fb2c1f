//! Prints a value as a decimal or hexadecimal number.

use std::ffi::c_int;

use super::Format;
use crate::capi::log::ibwarn;
use crate::capi::text::Text;

pub(super) fn write(format: Format, text: &mut Text<'_>, number: u64, size: c_int) {
    if !(1..=8).contains(&size) {
        return refuse_size(format, size);
    }
    let decimal = match size {
        1 => number & 0xff,
        2 => number & 0xffff,
        _ => number,
    };
    let (digits, hex) = (size as usize * 2, number & u64::MAX >> (64 - 8 * size));
    match format {
        Format::Int if size <= 4 => text.format(format_args!("{}", decimal as i32)),
        Format::Int | Format::Uint => text.format(format_args!("{decimal}")),
        Format::Hex => text.format(format_args!("0x{hex:0digits$x}")),
        _ => text.format(format_args!("{hex:0digits$x}")),
    }
}

fn refuse_size(format: Format, size: c_int) {
    match format {
        Format::Int => ibwarn!("mad_dump_int", "bad int sz {size}"),
        Format::Uint => ibwarn!("mad_dump_uint", "bad int sz {}", size as u32),
        Format::Hex => ibwarn!("mad_dump_hex", "bad int sz {size}"),
        _ => ibwarn!("mad_dump_rhex", "bad int sz {size}"),
    }
}

pub(super) fn bitfield(text: &mut Text<'_>, bits: u32) {
    text.format(format_args!("{bits:#x}"));
}
