//! The fields of MADs and attributes: their names, places and formats.

mod label;
mod place;

pub use label::{HEADING_SIZE, Label};
pub use place::Place;
pub use table::{ENUMERATORS, Field};

use std::ffi::{CStr, c_uint};

use crate::mad::dump::Format;

/// Turns the rows of `table.rs` into the enum and the arrays that its values index.
macro_rules! fields {
    ($($name:ident $(| $alias:ident)? $(: $label:literal, $first:literal, $bits:literal, $format:ident)?;)*) => {
        use super::{Format, Label, Place};

        #[allow(non_camel_case_types)]
        #[derive(Clone, Copy, Debug, PartialEq)]
        #[repr(u16)]
        pub enum Field { $($name),* }

        const COUNT: usize = Field::IB_FIELD_LAST_ as usize + 1;

        /// Every C name with its value.
        pub const ENUMERATORS: &[(&str, u32)] = &[$(
            $((stringify!($alias), Field::$name as u32),)?
            (stringify!($name), Field::$name as u32),
        )*];

        pub(super) static FIELDS: [Field; COUNT] = [$(Field::$name),*];
        // None of these holds a pointer, so the loader has nothing to relocate.
        pub(super) static PLACES: [Place; COUNT] =
            [$(given_or!($(Place::new($first, $bits),)? Place::MARKER)),*];
        pub(super) static TEXTS: [(Label, Option<Format>); COUNT] =
            [$(given_or!($((Label::new($label), Some(Format::$format)),)? (Label::NONE, None))),*];
    };
}

macro_rules! given_or {
    ($first:expr $(, $default:expr)?) => {
        $first
    };
}

mod table;
#[cfg(test)]
mod tests;

impl Field {
    pub fn from_id(id: c_uint) -> Option<Self> {
        table::FIELDS.get(id as usize).copied()
    }

    /// The fields with these ids. Markers and unknown ids are left out.
    pub fn range(start: usize, end: usize) -> impl Iterator<Item = Self> + Clone {
        let fields = table::FIELDS.get(start..end.min(table::FIELDS.len())).unwrap_or_default();
        fields.iter().copied().filter(|field| field.place().size() > 0)
    }

    #[inline(always)]
    pub fn place(self) -> &'static Place {
        Place::of(self as c_uint).unwrap_or(&Place::MARKER)
    }

    pub fn first_bit(self) -> usize {
        self.place().first_bit()
    }

    pub fn bits(self) -> usize {
        self.place().bits()
    }

    /// `None` for a marker.
    #[inline]
    pub fn format(self) -> Option<Format> {
        table::TEXTS.get(self as usize)?.1
    }

    /// The standard label, whatever the environment says.
    pub fn label(self) -> &'static CStr {
        self.standard_label().as_c_str()
    }

    #[inline]
    fn standard_label(self) -> &'static Label {
        table::TEXTS.get(self as usize).map_or(&Label::NONE, |(label, _)| label)
    }

    /// The label that programs see.
    #[inline]
    pub fn shown_label(self) -> &'static Label {
        let legacy = crate::mad::settings::wants_legacy_names().then(|| label::legacy(self));
        legacy.flatten().unwrap_or_else(|| self.standard_label())
    }

    /// The field's own bytes in `buffer`, or none if they are not all there.
    #[inline(always)]
    pub fn bytes(self, buffer: &[u8]) -> &[u8] {
        buffer.get(self.place().range()).unwrap_or_default()
    }

    #[inline(always)]
    pub fn bytes_mut(self, buffer: &mut [u8]) -> &mut [u8] {
        buffer.get_mut(self.place().range()).unwrap_or_default()
    }

    #[inline(always)]
    pub fn get(self, buffer: &[u8]) -> u32 {
        self.place().get(self.bytes(buffer))
    }

    #[inline(always)]
    pub fn set(self, buffer: &mut [u8], value: u32) {
        self.place().set(self.bytes_mut(buffer), value);
    }

    #[inline(always)]
    pub fn get64(self, buffer: &[u8]) -> u64 {
        self.place().get64(self.bytes(buffer))
    }

    #[inline(always)]
    pub fn set64(self, buffer: &mut [u8], value: u64) {
        self.place().set64(self.bytes_mut(buffer), value);
    }

    #[inline(always)]
    pub fn set_array(self, buffer: &mut [u8], value: &[u8]) {
        copy_prefix(self.bytes_mut(buffer), value);
    }
}

/// Copies as much as both have.
#[inline(always)]
pub fn copy_prefix(target: &mut [u8], source: &[u8]) {
    let count = target.len().min(source.len());
    if let (Some(target), Some(source)) = (target.get_mut(..count), source.get(..count)) {
        target.copy_from_slice(source);
    }
}
