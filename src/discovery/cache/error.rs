//! Why a file is no usable cache.

use std::{fmt, io};

use crate::wire::Guid;

/// A part of a file. A record has its number, from 1 on, and the count that the header gives.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Part {
    Header,
    Node(u32, u32),
    Port(u32, u32),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum CacheError {
    Empty,
    Text,
    /// Packed by the program of this name.
    Compressed(&'static str),
    Foreign,
    Version(u32),
    Truncated(Part),
    Lmc(Part, u8),
    /// No record describes the node where discovery started.
    NoStart(Guid),
    /// A node lists a port whose record names another node.
    Owner {
        node: Guid,
        number: u8,
        owner: Guid,
    },
    /// A port's record names a node that has none.
    NoOwner(Part, Guid),
    /// A port's record is listed twice.
    ListedTwice {
        node: Guid,
        number: u8,
    },
    /// Nothing answered at the start, so there is nothing to save.
    NoNodes,
}

impl CacheError {
    /// What a file is that starts with these bytes, up to four.
    pub(super) fn foreign(start: &[u8]) -> Self {
        let is_text = |byte: &u8| byte.is_ascii_graphic() || byte.is_ascii_whitespace();
        match start {
            [] => Self::Empty,
            [0x1f, 0x8b, ..] => Self::Compressed("gzip"),
            [b'B', b'Z', b'h', _] => Self::Compressed("bzip2"),
            b"\xfd7zX" => Self::Compressed("xz"),
            b"\x28\xb5\x2f\xfd" => Self::Compressed("zstd"),
            b"PK\x03\x04" => Self::Compressed("zip"),
            // The byte order marks of UTF-8 and UTF-16.
            [0xef, 0xbb, 0xbf, ..] | [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => Self::Text,
            _ if start.iter().all(is_text) => Self::Text,
            _ => Self::Foreign,
        }
    }
}

impl fmt::Display for Part {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Header => write!(out, "its header"),
            Self::Node(number, count) => write!(out, "node record {number} of {count}"),
            Self::Port(number, count) => write!(out, "port record {number} of {count}"),
        }
    }
}

impl fmt::Display for CacheError {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        const WANTED: &str = "a cache, which `ibnetdiscover --cache FILE` writes";
        const DAMAGED: &str = "the file is damaged";
        match self {
            Self::Empty => write!(out, "the file is empty"),
            Self::Text => write!(out, "the file is text, such as a topology, and not {WANTED}"),
            Self::Compressed(by) => write!(out, "the file is packed with {by}: unpack it first"),
            Self::Foreign => write!(out, "the file lacks the magic number of {WANTED}"),
            Self::Version(version) => {
                write!(out, "the file has format version {version}, and only 1 is known")
            }
            Self::Truncated(part) => write!(out, "the file is truncated: it ends in {part}"),
            Self::Lmc(part, lmc) => write!(out, "{DAMAGED}: {part} has an LMC of {lmc}"),
            Self::NoStart(guid) => {
                write!(out, "{DAMAGED}: it lacks node {guid}, where discovery started")
            }
            Self::Owner { node, number, owner } => {
                write!(out, "{DAMAGED}: port {number} of node {node} belongs to node {owner}")
            }
            Self::NoOwner(part, owner) => {
                write!(out, "{DAMAGED}: {part} belongs to node {owner}, which it lacks")
            }
            Self::ListedTwice { node, number } => {
                write!(out, "{DAMAGED}: port {number} of node {node} is listed twice")
            }
            Self::NoNodes => write!(out, "the fabric has no node"),
        }
    }
}

impl std::error::Error for CacheError {}

impl From<CacheError> for io::Error {
    fn from(error: CacheError) -> Self {
        Self::new(io::ErrorKind::InvalidData, error)
    }
}
