//! Printing fields
//!
//! Text is cut to its buffer, and always terminated. `val` is a value as `mad_decode_field` gives it.

use std::ffi::{c_char, c_int, c_void};
use std::ptr;

use super::{local, required};
use crate::capi::abi::{FieldId, IB_MAD_SIZE};
use crate::capi::mad::label::HEADING_SIZE;
use crate::capi::pointers;
use crate::capi::text::Text;
use crate::mad::Error;
use crate::mad::dump::{self, Format, Input, attribute, wire_size};
use crate::sys::stdio::Stream;
use crate::wire::field::Field;
use crate::wire::place::copy_prefix;

/// Holds the longest value, a capability mask with every bit set.
const PRINTED_SIZE: usize = 2048;

/// Lets `write` fill `buf` from `input`. Programs dump a buffer into itself, so that is copied.
///
/// # Safety
/// `buf` is NULL or has `size` bytes.
#[inline]
unsafe fn fill(
    buf: *mut c_char,
    size: c_int,
    input: &[u8],
    write: impl FnOnce(&mut Text<'_>, &[u8]),
) -> Result<usize, Error> {
    let (size, mut copy) = (pointers::size(size), None);
    let input = if pointers::overlaps(buf, size, input) {
        let copy = copy.insert([0; IB_MAD_SIZE]);
        copy_prefix(copy, input);
        copy.get(..input.len()).unwrap_or(copy)
    } else {
        input
    };
    // SAFETY: as the caller promises; nothing else that is in use lies in it.
    let mut text = required(unsafe { pointers::text(buf, size) }, "buf")?;
    write(&mut text, input);
    Ok(text.finish().len())
}

/// # Safety
/// `val` is NULL, or what the format reads for this `size`.
unsafe fn value<'a>(format: Format, val: *const c_void, size: c_int) -> Result<&'a [u8], Error> {
    // SAFETY: as the caller promises.
    let value = unsafe {
        match format.input(size) {
            Input::Bytes(count) => pointers::bytes(val, count),
            Input::String(limit) => pointers::bounded_string(val, limit),
        }
    };
    required(value, "val")
}

/// # Safety
/// The arguments are those of an `ib_mad_dump_fn`.
pub(super) unsafe fn write_value(
    format: Format,
    buf: *mut c_char,
    bufsz: c_int,
    val: *const c_void,
    valsz: c_int,
) -> Result<(), Error> {
    // SAFETY: as the caller promises.
    unsafe {
        let value = value(format, val, valsz)?;
        let length = fill(buf, bufsz, value, |text, value| format.write(text, value, valsz))?;
        if format == Format::NodeDescription {
            // It has always been padded, and programs copy and compare whole buffers.
            let buffer = pointers::bytes_mut(buf, pointers::size(bufsz)).unwrap_or_default();
            buffer.get_mut(length..).unwrap_or_default().fill(0);
        }
    }
    Ok(())
}

/// # Safety
/// `buf` is NULL or has `bufsz` bytes, and `val` is NULL or holds all of `fields`.
#[inline]
pub(super) unsafe fn write_fields(
    fields: impl Iterator<Item = Field> + Clone,
    buf: *mut c_char,
    bufsz: c_int,
    val: *const c_void,
) -> Result<(), Error> {
    // SAFETY: as the caller promises.
    unsafe {
        let bytes = required(pointers::bytes(val, attribute::extent(fields.clone())), "val")?;
        fill(buf, bufsz, bytes, |text, bytes| attribute::write(text, fields, bytes)).map(drop)
    }
}

fn printable(id: FieldId) -> Result<(Field, Format), Error> {
    Field::from_id(id)
        .and_then(|field| Some((field, field.format()?)))
        .ok_or(Error::UnknownField(id))
}

/// Writes a field's value to `buf`, which has `bufsz` bytes. Returns `buf`, or NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mad_dump_val(
    field: FieldId,
    buf: *mut c_char,
    bufsz: c_int,
    val: *mut c_void,
) -> *mut c_char {
    local(ptr::null_mut(), || {
        let (field, format) = printable(field)?;
        if bufsz <= 0 {
            return Err(Error::BufferTooSmall);
        }
        // SAFETY: the C contract.
        unsafe { write_value(format, buf, bufsz, val, wire_size(field)) }.map(|()| buf)
    })
}

/// Writes `Label:....value` to `buf`, whose `bufsz` must be over 32. Returns `buf`, or NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mad_dump_field(
    field: FieldId,
    buf: *mut c_char,
    bufsz: c_int,
    val: *mut c_void,
) -> *mut c_char {
    local(ptr::null_mut(), || {
        let (field, format) = printable(field)?;
        if pointers::size(bufsz) < HEADING_SIZE {
            return Err(Error::BufferTooSmall);
        }
        let write = |text: &mut Text<'_>, value: &[u8]| {
            text.push(field.shown_label().heading());
            format.write(text, value, wire_size(field));
        };
        // SAFETY: the C contract.
        unsafe { fill(buf, bufsz, value(format, val, wire_size(field))?, write) }.map(|_| buf)
    })
}

/// Prints a line as `mad_dump_field` makes it to stdout, with the label `name` unless that is
/// NULL. Returns the number of characters, or -1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mad_print_field(
    field: FieldId,
    name: *const c_char,
    val: *mut c_void,
) -> c_int {
    local(-1, || {
        let (field, format) = printable(field)?;
        // SAFETY: the C contract.
        let (name, value) =
            unsafe { (pointers::string(name), value(format, val, wire_size(field))?) };
        let mut buffer = [0; PRINTED_SIZE];
        let mut text = Text::new(&mut buffer);
        text.line(|line| {
            dump::custom_heading(line, name.unwrap_or(field.shown_label().as_c_str().to_bytes()));
            format.write(line, value, wire_size(field));
        });
        let line = text.finish();
        Ok(if Stream::stdout().write(line) { line.len() as c_int } else { -1 })
    })
}

/// Writes a line to `buf` for each field from `start` up to but not including `end`. Here `val` is
/// the attribute in wire format, and `valsz` is ignored. It stops where a label no longer fits.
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
    let fields = Field::range(start as usize, pointers::size(end));
    // SAFETY: the C contract.
    local((), || unsafe { write_fields(fields, buf, bufsz, val) });
}

/// Prints `msg`, unless it is NULL, and then `size` bytes of `p` in hexadecimal to `file`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn xdump(
    file: *mut libc::FILE,
    msg: *const c_char,
    p: *mut c_void,
    size: c_int,
) {
    local((), || {
        required((!file.is_null()).then_some(()), "file")?;
        // SAFETY: the C contract.
        unsafe {
            let bytes =
                if size > 0 { pointers::bytes(p, size as usize) } else { Some([].as_slice()) };
            let title = pointers::string(msg).unwrap_or_default();
            dump::xdump(Stream::new(file), title, required(bytes, "p")?);
        }
        Ok(())
    });
}
