//! Attributes and SA records, with a method for each field.
//!
//! Each type holds its bytes as they are on the wire. Its length is checked once, when it is made,
//! so no method can fail. A setter drops the bits that do not fit its field.

use std::borrow::Cow;
use std::fmt;

use super::class;
use super::field::Field;
use super::id::{Gid, Guid};
use super::states::{NodeType, PhysicalState, PortState};
use super::table::with_field_table;
use super::text::until_nul;

pub(crate) mod sealed {
    /// How an attribute or a record travels. Only this crate can implement it.
    pub trait Layout: Sized {
        const CLASS: u8;
        const ID: u16;
        const SIZE: usize;

        /// Takes the start of `bytes`, and pads what is missing with zeros.
        fn read(bytes: &[u8]) -> Self;

        fn bytes(&self) -> &[u8];
    }
}
use sealed::Layout;

/// An attribute that a node gives for a Get, and may take in a Set.
pub trait Attribute: Layout {}

/// A record in one of the subnet administrator's tables.
pub trait Record: Layout {}

macro_rules! attributes {
    ($($(#[$doc:meta])* $name:ident: $kind:ident, $class:ident, $id:literal, $size:literal;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, PartialEq, Eq, Hash)]
        pub struct $name([u8; $size]);

        impl $name {
            /// Takes the start of `bytes`, or gives `None` if they are too few.
            pub fn from_bytes(bytes: &[u8]) -> Option<Self> {
                bytes.first_chunk().copied().map(Self)
            }

            /// The bytes as they are on the wire.
            pub fn as_bytes(&self) -> &[u8; $size] {
                &self.0
            }
        }

        impl From<[u8; $size]> for $name {
            fn from(bytes: [u8; $size]) -> Self {
                Self(bytes)
            }
        }

        /// All zeros.
        impl Default for $name {
            fn default() -> Self {
                Self([0; $size])
            }
        }

        impl Layout for $name {
            const CLASS: u8 = class::$class;
            const ID: u16 = $id;
            const SIZE: usize = $size;

            fn read(bytes: &[u8]) -> Self {
                let mut attribute = Self::default();
                super::place::copy_prefix(&mut attribute.0, bytes);
                attribute
            }

            fn bytes(&self) -> &[u8] {
                &self.0
            }
        }

        impl $kind for $name {}
    )*};
}

attributes! {
    /// What a node is, and through which of its ports it was asked.
    NodeInfo: Attribute, SMP, 0x11, 64;
    /// The name that a node gives itself.
    ///
    /// The node chooses these bytes, so it displays with a space for each control character.
    NodeDescription: Attribute, SMP, 0x10, 64;
    /// A switch's capacities and settings.
    SwitchInfo: Attribute, SMP, 0x12, 64;
    /// A port's addresses, state and link. The modifier is the port's number.
    ///
    /// Widths, speeds, MTUs and times are the specification's codes. In a Set, a state other than
    /// `NoChange` asks for a transition, so clear both states in a value that you have read.
    PortInfo: Attribute, SMP, 0x15, 64;
    /// What a node's performance agent supports.
    ClassPortInfo: Attribute, PERFORMANCE, 0x01, 72;
    /// The counters that every port has, which stop at their highest value. The modifier is the
    /// port's number.
    ///
    /// Data is counted in units of four octets. A Set clears the counters that it selects.
    PortCounters: Attribute, PERFORMANCE, 0x12, 44;
    /// A port's counters in 64 bits. The modifier is the port's number.
    ///
    /// [`ClassPortInfo`] tells which of them a node has. Data is counted in units of four octets.
    PortCountersExtended: Attribute, PERFORMANCE, 0x1d, 192;
    /// Why a port received packets with errors. The modifier is the port's number.
    PortRcvErrorDetails: Attribute, PERFORMANCE, 0x15, 16;
    /// Why a port discarded packets that it was to send. The modifier is the port's number.
    PortXmitDiscardDetails: Attribute, PERFORMANCE, 0x16, 12;
    /// A port that has a LID, and its node.
    NodeRecord: Record, SA, 0x11, 108;
    /// One direction of a cable.
    LinkRecord: Record, SA, 0x20, 6;
    /// A path between two ports. Its MTU, rate and lifetime are the specification's codes.
    PathRecord: Record, SA, 0x35, 64;
}

/// A type that a field can have.
trait Value {
    fn get(field: Field, bytes: &[u8]) -> Self;

    fn set(self, field: Field, bytes: &mut [u8]);
}

/// Fields that are numbers, with how to get the type from one and back.
macro_rules! numbers {
    ($($($type:ty),+: $from:expr, $into:expr;)*) => {$($(
        impl Value for $type {
            #[inline]
            fn get(field: Field, bytes: &[u8]) -> Self {
                $from(field.get64(bytes))
            }

            #[inline]
            fn set(self, field: Field, bytes: &mut [u8]) {
                field.set64(bytes, $into(self));
            }
        }
    )+)*};
}

numbers! {
    u8, u16, u32, u64: |number| number as Self, u64::from;
    bool: |number| number != 0, u64::from;
    Guid: Guid, u64::from;
    NodeType, PortState, PhysicalState: |n| Self::from(n as u8), |v| u64::from(u8::from(v));
}

impl Value for Gid {
    fn get(field: Field, bytes: &[u8]) -> Self {
        let mut gid = Self::default();
        super::place::copy_prefix(&mut gid.0, field.bytes(bytes));
        gid
    }

    fn set(self, field: Field, bytes: &mut [u8]) {
        field.set_array(bytes, &self.0);
    }
}

impl Value for NodeDescription {
    fn get(field: Field, bytes: &[u8]) -> Self {
        Self::read(field.bytes(bytes))
    }

    fn set(self, field: Field, bytes: &mut [u8]) {
        field.set_array(bytes, &self.0);
    }
}

/// The methods from one block of the table. Most blocks have none, and no type either.
macro_rules! methods_of {
    ($attribute:ident:) => {};
    ($attribute:ident: $(
        $name:ident, $label:literal, $first:literal, $bits:literal, $type:ty: $getter:ident $($setter:ident)?;
    )+) => {
        const _: () = {$(
            assert!(usize::div_ceil($first + $bits, 8) <= $attribute::SIZE, "the field lies outside");
            assert!($bits <= size_of::<$type>() * 8, "the type is too narrow");
        )+};

        #[allow(clippy::wrong_self_convention)] // A link has a FromLID and a ToLID.
        impl $attribute {$(
            #[doc = concat!("The ", $bits, "-bit field ", $label, ".")]
            pub fn $getter(&self) -> $type {
                Value::get(Field::$name, &self.0)
            }

            $(
                #[doc = concat!("Sets the field ", $label, ".")]
                pub fn $setter(&mut self, value: $type) {
                    value.set(Field::$name, &mut self.0);
                }
            )?
        )+}
    };
}

/// Gives each row that names a getter its methods, and its line in `Debug`.
macro_rules! define_methods {
    ($($attribute:ident { $(
        $name:ident $(| $alias:ident)?
        $(: $label:literal, $first:literal, $bits:literal, $format:ident
            $(=> $getter:ident $(, $setter:ident)?: $type:ty)?)?;
    )* })*) => {
        $(methods_of! { $attribute: $($($($name, $label, $first, $bits, $type: $getter $($setter)?;)?)?)* })*

        fn debug(attribute: &str, bytes: &[u8], out: &mut fmt::Formatter<'_>) -> fmt::Result {
            let mut fields = out.debug_struct(attribute);
            $($($($(
                if attribute == stringify!($attribute) {
                    fields.field(stringify!($getter), &<$type as Value>::get(Field::$name, bytes));
                }
            )?)?)*)*
            fields.finish_non_exhaustive()
        }
    };
}

with_field_table!(define_methods);

macro_rules! debug_by_fields {
    ($($name:ident),*) => {$(
        impl fmt::Debug for $name {
            fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
                debug(stringify!($name), &self.0, out)
            }
        }
    )*};
}

debug_by_fields! {
    NodeInfo, SwitchInfo, PortInfo, ClassPortInfo, PortCounters, PortCountersExtended,
    PortRcvErrorDetails, PortXmitDiscardDetails, NodeRecord, LinkRecord, PathRecord
}

impl NodeDescription {
    /// The text, with U+FFFD for any bytes that are not UTF-8.
    pub fn to_string_lossy(&self) -> Cow<'_, str> {
        String::from_utf8_lossy(until_nul(&self.0))
    }
}

impl fmt::Display for NodeDescription {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(&self.to_string_lossy().replace(char::is_control, " "))
    }
}

impl fmt::Debug for NodeDescription {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&self.to_string_lossy(), out)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn numbered<A: Layout>() -> A {
        A::read(&std::array::from_fn::<u8, 192, _>(|offset| offset as u8))
    }

    #[test]
    fn getters_read_golden_values() {
        assert_eq!(numbered::<PortCounters>().symbol_errors(), 0x0405);
        assert_eq!(numbered::<PortCountersExtended>().xmit_data(), 0x0809_0a0b_0c0d_0e0f);
        assert_eq!(numbered::<NodeInfo>().guid(), Guid(0x0c0d_0e0f_1011_1213));
        assert_eq!(numbered::<NodeInfo>().node_type(), NodeType::Switch);
        assert_eq!(numbered::<PortInfo>().physical_state(), PhysicalState::Polling);
        assert_eq!(numbered::<LinkRecord>().to_lid(), 0x0405);
        assert_eq!(numbered::<PathRecord>().p_key(), 0x3233);
        assert_eq!(numbered::<PathRecord>().rate(), 55);
        assert_eq!(numbered::<NodeRecord>().description().as_bytes()[0], 44);
    }

    #[test]
    fn a_setter_changes_only_its_field() {
        let mut info = PortInfo::from([0xff; 64]);
        info.set_state(PortState::Armed);
        assert_eq!(info.as_bytes()[31..34], [0xff, 0xf3, 0xff]);
    }

    #[test]
    fn too_few_bytes_are_refused() {
        assert_eq!(PortCounters::from_bytes(&[0; 43]), None);
        assert_eq!(PortCounters::from_bytes(&[0; 192]), Some(PortCounters::default()));
    }

    #[test]
    fn debug_names_the_fields() {
        let text = "LinkRecord { from_lid: 1, from_port: 2, to_port: 3, to_lid: 1029, .. }";
        assert_eq!(format!("{:?}", numbered::<LinkRecord>()), text);
    }

    #[test]
    fn a_description_displays_no_control_character() {
        assert_eq!(NodeDescription::read(b"a\x1b[2J\nb\xff\0c").to_string(), "a [2J b\u{fffd}");
    }
}
