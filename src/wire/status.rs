//! The status of a reply.

use std::fmt;

/// The status of a reply: bits that every class shares, and a code of the class's own.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Status(u16);

impl Status {
    /// The request was carried out.
    pub const OK: Self = Self(0);
    /// The node is busy, and the request may be made again later.
    pub const BUSY: Self = Self(0x01);
    /// The class is served at another address.
    pub const REDIRECT: Self = Self(0x02);
    /// The node does not support the class, or this version of it.
    pub const UNSUPPORTED_CLASS: Self = Self(0x04);
    /// The node does not support the method.
    pub const UNSUPPORTED_METHOD: Self = Self(0x08);
    /// The node does not support the attribute, or not with this method.
    pub const UNSUPPORTED_ATTRIBUTE: Self = Self(0x0c);
    /// The port number, the modifier or a value is invalid.
    pub const INVALID_VALUE: Self = Self(0x1c);

    /// The code that the reply's class defines, such as the SA's "no records" (3).
    pub fn class_code(self) -> u8 {
        (self.0 >> 8) as u8
    }

    pub(crate) fn has(self, flag: Self) -> bool {
        self.0 & flag.0 != 0
    }

    /// The part that says which field of the request was refused.
    pub(crate) fn invalid_field(self) -> Self {
        Self(self.0 & Self::INVALID_VALUE.0)
    }
}

impl From<u16> for Status {
    fn from(bits: u16) -> Self {
        Self(bits)
    }
}

impl From<Status> for u16 {
    fn from(status: Status) -> Self {
        status.0
    }
}

impl fmt::Display for Status {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{:#x}", self.0)
    }
}

impl fmt::Debug for Status {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "Status({self})")
    }
}
