//! Whole attributes, a line for each field.

use super::wire_size;
use crate::capi::mad::label::HEADING_SIZE;
use crate::capi::text::Text;
use crate::wire::field::Field;

/// How many bytes of an attribute these fields span.
pub fn extent(fields: impl Iterator<Item = Field>) -> usize {
    fields.map(|field| field.place().range().end).max().unwrap_or(0)
}

/// Stops at the first line whose heading does not fit.
pub fn write(text: &mut Text<'_>, fields: impl Iterator<Item = Field>, attribute: &[u8]) {
    fields.for_each(|field| {
        let Some(format) = field.format().filter(|_| text.room() >= HEADING_SIZE) else { return };
        let bytes = field.bytes(attribute);
        text.line(|line| {
            line.push(field.shown_label().heading());
            format.write_decoded(line, field.place().get64(bytes), bytes, wire_size(field));
        });
    });
}
