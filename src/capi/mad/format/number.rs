//! Plain numbers.

use std::ffi::c_int;

use super::kind::Format;
use crate::capi::log::ibwarn;
use crate::capi::text::Text;

#[inline]
pub(super) fn write(format: Format, text: &mut Text<'_>, number: u64, size: c_int) {
    if !(1..=8).contains(&size) {
        return refuse_size(format, size);
    }
    let decimal = match size {
        1 => number & 0xff,
        2 => number & 0xffff,
        _ => number,
    };
    match format {
        Format::Int if size <= 4 => text.signed(decimal as i32),
        Format::Int | Format::Uint => text.decimal(decimal),
        _ => {
            if format == Format::Hex {
                text.push("0x");
            }
            text.hex(number, size as usize * 2);
        }
    }
}

#[cold]
fn refuse_size(format: Format, size: c_int) {
    match format {
        Format::Int => ibwarn!("mad_dump_int", "bad int sz {size}"),
        Format::Uint => ibwarn!("mad_dump_uint", "bad int sz {}", size as u32),
        Format::Hex => ibwarn!("mad_dump_hex", "bad int sz {size}"),
        _ => ibwarn!("mad_dump_rhex", "bad int sz {size}"),
    }
}

pub(super) fn bitfield(text: &mut Text<'_>, bits: u32) {
    text.push("0x");
    text.short_hex(bits.into());
}
