//! Printing fields
//!
//! Text is cut to its buffer, and is always terminated. `val` is a value as `mad_decode_field` gives
//! it.

use std::ffi::{c_char, c_int, c_void};
use std::ptr;

use super::error::{Mistake, required, required_buffer};
use super::field_table::warn_if_unknown;
use super::format::{self, Format, wire_size};
use super::label::HEADING_SIZE;
use super::report::local;
use crate::capi::abi::{FieldId, IB_MAD_SIZE};
use crate::capi::mad_field::MadField;
use crate::capi::pointers::{self, Buffer};
use crate::capi::stdio::Stream;
use crate::capi::text::Text;

/// Holds the longest value, a capability mask with every bit set.
const PRINTED_SIZE: usize = 2048;

/// Lets `write` fill `buf` from `input`. Programs dump a buffer into itself, so that is copied.
///
/// # Safety
/// `buf` is NULL or has room for what is written, up to `size` bytes.
unsafe fn fill(
    buf: *mut c_char,
    size: c_int,
    input: Buffer<'_>,
    write: impl FnOnce(&mut Text<'_>, Buffer<'_>),
) -> Result<usize, Mistake> {
    let (size, mut copy) = (pointers::size(size), None);
    let input = if input.overlaps(buf, size) {
        let copy = copy.insert([0; IB_MAD_SIZE]);
        input.read(copy);
        Buffer::of(copy).part(0..input.size())
    } else {
        input
    };
    // SAFETY: `buf` is NULL or has that room, and nothing that is in use lies in it.
    let mut text = required(unsafe { pointers::text(buf, size) }, "buf")?;
    write(&mut text, input);
    Ok(text.finish().len())
}

/// The bytes of `val` that a text of `room` bytes can show.
///
/// # Safety
/// `val` is NULL, or a value of this format and `size`.
unsafe fn value<'a>(
    format: Format,
    val: *const c_void,
    size: c_int,
    room: usize,
) -> Result<Buffer<'a>, Mistake> {
    let most = format.input_size(size, room);
    // SAFETY: such a value has `most` bytes, unless it is a string that ends sooner.
    unsafe {
        let size = match format {
            Format::String | Format::NodeDescription => {
                pointers::bounded_string(val, most).map_or(0, <[u8]>::len)
            }
            _ => most,
        };
        required_buffer(val, size, "val")
    }
}

/// # Safety
/// `buf` is NULL or has room for `bufsz` bytes, and `val` is NULL or a value of this format and size.
pub(super) unsafe fn write_value(
    format: Format,
    buf: *mut c_char,
    bufsz: c_int,
    val: *const c_void,
    valsz: c_int,
) -> Result<(), Mistake> {
    let room = pointers::size(bufsz);
    // SAFETY: `val` is such a value, from which `fill` keeps the text apart. `buf` has `room` bytes,
    // of which the text takes `length`.
    unsafe {
        let value = value(format, val, valsz, room)?;
        let length =
            fill(buf, bufsz, value, |text, value| format.write(text, value.as_slice(), valsz))?;
        if format == Format::NodeDescription {
            // It has always been padded, and programs copy and compare whole buffers.
            buf.add(length).write_bytes(0, room - length);
        }
    }
    Ok(())
}

/// Writes a line for each field. If they do not all fit, the text ends after its last whole line.
///
/// # Safety
/// `buf` is NULL or has room for `bufsz` bytes, and `val` is NULL or holds all of `fields`.
pub(super) unsafe fn write_fields(
    fields: impl Iterator<Item = MadField> + Clone,
    buf: *mut c_char,
    bufsz: c_int,
    val: *const c_void,
) -> Result<(), Mistake> {
    let extent = fields.clone().map(|field| field.place().range().end).max().unwrap_or(0);
    let write = |text: &mut Text<'_>, attribute: Buffer<'_>| {
        fields.for_each(|field| {
            let Some(format) = field.format().filter(|_| !text.is_cut()) else { return };
            // SAFETY: a field that is printed is set, and `fill` keeps the text apart from it.
            let bytes = unsafe { attribute.part(field.place().range()).as_slice() };
            text.push(field.shown_label().heading());
            format.write_decoded(text, field.place().get64(bytes), bytes, wire_size(field));
            text.push("\n");
        });
        if text.is_cut() {
            text.keep_whole_lines();
        }
    };
    // SAFETY: `val` reaches to the end of the last field, and `buf` has `bufsz` bytes.
    unsafe { fill(buf, bufsz, required_buffer(val, extent, "val")?, write) }.map(drop)
}

fn printable(id: FieldId) -> Result<(MadField, Format), Mistake> {
    let field = MadField::from_id(id).and_then(|field| Some((field, field.format()?)));
    field.ok_or(Mistake::UnknownField(id))
}

/// Writes a field's value to `buf`, which has `bufsz` bytes.
///
/// Returns `buf`, or NULL on failure.
///
/// # Errors
/// - EINVAL: the field is unknown, a pointer is NULL, or `bufsz` is not positive.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mad_dump_val(
    field: FieldId,
    buf: *mut c_char,
    bufsz: c_int,
    val: *mut c_void,
) -> *mut c_char {
    warn_if_unknown(field);
    local(ptr::null_mut(), || {
        let (field, format) = printable(field)?;
        if bufsz <= 0 {
            return Err(Mistake::BufferTooSmall);
        }
        // SAFETY: `buf` is NULL or has `bufsz` bytes, and `val` is NULL or this field's value.
        unsafe { write_value(format, buf, bufsz, val, wire_size(field)) }.map(|()| buf)
    })
}

/// Writes a field's label and value to `buf`, which has `bufsz` bytes, as in `Lid:....5`.
///
/// Returns `buf`, or NULL on failure.
///
/// # Errors
/// - EINVAL: the field is unknown, a pointer is NULL, or `bufsz` is 32 or less.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mad_dump_field(
    field: FieldId,
    buf: *mut c_char,
    bufsz: c_int,
    val: *mut c_void,
) -> *mut c_char {
    warn_if_unknown(field);
    local(ptr::null_mut(), || {
        let ((field, format), room) = (printable(field)?, pointers::size(bufsz));
        if room < HEADING_SIZE {
            return Err(Mistake::BufferTooSmall);
        }
        let write = |text: &mut Text<'_>, value: Buffer<'_>| {
            text.push(field.shown_label().heading());
            // SAFETY: the value is set, and `fill` keeps the text apart from it.
            format.write(text, unsafe { value.as_slice() }, wire_size(field));
        };
        // SAFETY: `buf` is NULL or has `bufsz` bytes, and `val` is NULL or this field's value.
        unsafe { fill(buf, bufsz, value(format, val, wire_size(field), room)?, write) }.map(|_| buf)
    })
}

/// Prints a line to stdout, as `mad_dump_field` makes it. Unless `name` is NULL, that is the label.
///
/// Returns the number of characters, or -1 on failure.
///
/// # Errors
/// - EINVAL: the field is unknown, or `val` is NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mad_print_field(
    field: FieldId,
    name: *const c_char,
    val: *mut c_void,
) -> c_int {
    // An unknown field needs no warning here, since no value is printed in its place.
    local(-1, || {
        let (field, format) = printable(field)?;
        // SAFETY: `name` is NULL or a terminated string, and `val` is NULL or this field's value.
        let (name, value) = unsafe {
            (pointers::string(name), value(format, val, wire_size(field), PRINTED_SIZE)?.as_slice())
        };
        let mut buffer = [0; PRINTED_SIZE];
        let mut text = Text::new(&mut buffer);
        text.line(|line| {
            format::custom_heading(line, name.unwrap_or(field.shown_label().as_c_str().to_bytes()));
            format.write(line, value, wire_size(field));
        });
        let line = text.finish();
        Ok(if Stream::stdout().write(line) { line.len() as c_int } else { -1 })
    })
}

/// Writes a line to `buf` for each field from `start` up to but not including `end`. Here `val` is the
/// attribute in wire format, and `valsz` is ignored. If the lines do not all fit, the text ends after
/// the last whole one.
#[unsafe(no_mangle)]
#[allow(unused_variables)] // The header shows the parameter's name.
pub unsafe extern "C" fn mad_dump_fields(
    buf: *mut c_char,
    bufsz: c_int,
    val: *mut c_void,
    valsz: c_int,
    start: c_int,
    end: c_int,
) {
    if start < end {
        warn_if_unknown((end - 1) as FieldId);
    }
    let fields = MadField::range(start as usize, pointers::size(end));
    // SAFETY: `buf` is NULL or has `bufsz` bytes, and `val` is NULL or holds these fields.
    local((), || unsafe { write_fields(fields, buf, bufsz, val) });
}

/// Prints `msg` to `file` unless it is NULL, and then `size` bytes of `p` in hexadecimal.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn xdump(
    file: *mut libc::FILE,
    msg: *const c_char,
    p: *mut c_void,
    size: c_int,
) {
    local((), || {
        required((!file.is_null()).then_some(()), "file")?;
        // SAFETY: `file` is open, `msg` is NULL or a terminated string, and `p` is NULL or has `size`
        // bytes.
        unsafe {
            let bytes =
                if size > 0 { pointers::bytes(p, size as usize) } else { Some([].as_slice()) };
            let title = pointers::string(msg).unwrap_or_default();
            format::xdump(Stream::new(file), title, required(bytes, "p")?);
        }
        Ok(())
    });
}
