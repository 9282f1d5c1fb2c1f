//! libibmad's fields as constants, and finding them by name.

use super::Field;
use crate::wire::table::with_field_table;

#[derive(PartialEq, Eq, Hash)]
pub(super) struct Names {
    attribute: &'static str,
    label: &'static str,
    /// The enumerator, and its alias if it has one.
    enumerators: &'static [&'static str],
}

/// One row's constant. A marker has none.
macro_rules! constant {
    ($attribute:ident $name:ident $($alias:ident)?) => {};
    ($attribute:ident $name:ident $($alias:ident)?: $label:literal $first:literal $bits:literal) => {
        #[doc = concat!(stringify!($attribute), "'s ", $label, ": ", $bits, " bits at bit ", $first, ".")]
        pub const $name: Field = Field {
            first_bit: $first,
            bits: $bits,
            names: Some(&Names {
                attribute: stringify!($attribute),
                label: $label,
                enumerators: &[stringify!($name) $(, stringify!($alias))?],
            }),
        };
    };
}

macro_rules! define_constants {
    ($($attribute:ident { $(
        $name:ident $(| $alias:ident)? $(: $label:literal, $first:literal, $bits:literal, $format:ident)?;
    )* })*) => {
        $($(constant! { $attribute $name $($alias)? $(: $label $first $bits)? })*)*

        // Naming the label is what leaves out the markers.
        static ALL: &[Field] = &[$($($(($name, $label).0,)?)*)*];
    };
}

with_field_table!(define_constants);

impl Field {
    /// Every field of libibmad, in the order of C's `enum MAD_FIELDS`.
    pub fn all() -> impl Iterator<Item = Self> + Clone {
        ALL.iter().copied()
    }

    /// The fields of the attribute with a name such as "PortCounters". Those of a MAD's headers
    /// belong to "MAD". Letter case and spaces around a name are ignored, here and below.
    pub fn of(attribute: &str) -> impl Iterator<Item = Self> + Clone {
        Self::all().filter(move |field| field.attribute().is_some_and(|own| is(own, attribute)))
    }

    /// The field with an enumerator such as "IB_PORT_LID_F".
    pub fn named(name: &str) -> Option<Self> {
        let has_name = |names: &Names| names.enumerators.iter().any(|own| is(own, name));
        Self::all().find(|field| field.names.is_some_and(has_name))
    }

    /// The field of `attribute` that tools print with a label such as "SymbolErrorCounter".
    pub fn labelled(attribute: &str, label: &str) -> Option<Self> {
        Self::of(attribute).find(|field| field.label().is_some_and(|own| is(own, label)))
    }

    /// The enumerator, if this is a field of libibmad.
    pub fn name(self) -> Option<&'static str> {
        self.names?.enumerators.first().copied()
    }

    /// The label that tools print, if this is a field of libibmad.
    pub fn label(self) -> Option<&'static str> {
        self.names.map(|names| names.label)
    }

    /// The name of the attribute that it belongs to, if this is a field of libibmad.
    pub fn attribute(self) -> Option<&'static str> {
        self.names.map(|names| names.attribute)
    }
}

fn is(known: &str, wanted: &str) -> bool {
    known.eq_ignore_ascii_case(wanted.trim())
}
