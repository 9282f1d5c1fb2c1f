//! Attributes and SA records, with a method for each field.
//!
//! Each type holds its bytes as they are on the wire. Its length is checked once, when it is made,
//! so no method can fail. A setter drops the bits that do not fit its field. A field without a
//! method is reached through a [`Field`](crate::Field).
//!
//! Define your own with [`attribute!`](crate::attribute!) and [`record!`](crate::record!).

mod congestion;
mod define;
mod filter;
mod link;
mod notice;
mod performance;
mod records;
mod subnet;
#[cfg(test)]
mod tests;

pub use congestion::*;
pub use filter::{Component, Filter};
pub use notice::*;
pub use performance::*;
pub use records::*;
pub use subnet::*;

use super::class;
pub use super::states::{Comparison, SmState};

/// The identity and the bytes of an attribute or a record.
pub trait Layout: Sized {
    /// The management [class]. SMPs have [`class::SMP`], however they are routed.
    const CLASS: u8;
    /// The attribute's number in its class.
    const ID: u16;
    /// Its length in bytes.
    const SIZE: usize;

    /// Takes the start of `bytes`, and pads what is missing with zeros.
    fn read(bytes: &[u8]) -> Self;

    /// The bytes as they are on the wire.
    fn bytes(&self) -> &[u8];
}

/// An attribute that a node gives for a Get, and may take in a Set.
///
/// [`attribute!`](crate::attribute!) implements it. By hand, an empty `impl` beside that of
/// [`Layout`] will do for most, since the rest follows from the class.
pub trait Attribute: Layout {
    /// The vendor, in the classes 0x30 to 0x4f. The others have no place for it.
    const OUI: u32 = 0;
    /// The version of the class.
    const CLASS_VERSION: u8 = class::version(Self::CLASS);
    /// Where the attribute starts in a MAD. In the classes 0x09 to 0x0f, 32 leaves room for a key.
    const DATA_OFFSET: usize = class::data(Self::CLASS).start;
    /// Where the `modifier` of a Get or a Set goes.
    const MODIFIER: Modifier =
        if Self::CLASS == class::PERFORMANCE { Modifier::PortSelect } else { Modifier::Header };
}

/// A record in one of the subnet administrator's tables. [`record!`](crate::record!) implements it.
pub trait Record: Layout {}

/// Where a request says which instance of an attribute it means.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Modifier {
    /// In the AttributeModifier of the MAD's header.
    Header,
    /// In the attribute's second byte, as a port's number.
    PortSelect,
}
