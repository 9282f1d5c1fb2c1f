//! Parses LIDs, GUIDs, GIDs and routes, as people type them and as tools print them.
//!
//! A remark after an address is ignored, as in `101 (0x65)`. Text that could mean another node is
//! refused, such as `101x` or `1,2`.

use std::fmt;
use std::net::Ipv6Addr;

use super::bytes::padded;
use super::id::{Gid, Guid, is_unicast};
use super::packet::PATH_SIZE;
use super::text::{leading_c_number, leading_number, until_nul, whole_number};

/// The most LIDs that one port can have.
const LIDS_OF_A_PORT: u64 = 128;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum AddressKind {
    Lid,
    Route,
    LidAndRoute,
    Destination,
    Guid,
    Gid,
}

/// Text that is not the kind of address that was expected.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct ParseAddressError {
    start: [u8; 40],
    expected: AddressKind,
}

impl ParseAddressError {
    pub(crate) fn new(text: &[u8], expected: AddressKind) -> Self {
        Self { start: padded(text), expected }
    }
}

impl fmt::Display for ParseAddressError {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let expected = match self.expected {
            AddressKind::Lid => "a LID from 1 to 0xbfff",
            AddressKind::Route => {
                "a directed route such as 0,1,5, with at most 63 hops and ports up to 255"
            }
            AddressKind::LidAndRoute => "a LID followed by a directed route, such as 6,0,3",
            AddressKind::Destination => {
                "a LID such as 6, a directed route such as 0,1,5, or both, such as 6,0,3"
            }
            AddressKind::Guid => "a GUID such as 0x0002c90300000123",
            AddressKind::Gid => "a GID such as fe80::2:c903:0:77",
        };
        let text = String::from_utf8_lossy(until_nul(&self.start));
        write!(out, "the address '{}' is not {expected}", text.escape_debug())
    }
}

impl fmt::Debug for ParseAddressError {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_tuple("ParseAddressError").field(&self.to_string()).finish()
    }
}

impl std::error::Error for ParseAddressError {}

type Parsed<T> = Result<T, ParseAddressError>;

fn is_word(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || *byte == b'_'
}

/// Whether what follows a number only remarks on it, and is no further part of an address.
fn is_remark(rest: &[u8]) -> bool {
    let Some(start) = rest.iter().position(is_word) else { return true };
    let (gap, word) = rest.split_at(start);
    let opens_an_aside = gap.trim_ascii_start().first().is_some_and(|b| b"([{<\"'#".contains(b));
    let is_number =
        word.starts_with(b"0x") || word.iter().take_while(|b| is_word(b)).all(u8::is_ascii_digit);
    let starts_words = gap.iter().any(u8::is_ascii_whitespace) && !is_number;
    opens_an_aside || starts_words
}

/// Passes over the `:1` or `/1` that names one of a node's ports.
fn without_port(rest: &[u8]) -> &[u8] {
    match rest {
        [b':' | b'/', digits @ ..] => match leading_number(digits, 10) {
            Some((0..=255, rest)) => rest,
            _ => rest,
        },
        _ => rest,
    }
}

fn unicast(number: u64) -> Option<u16> {
    number.try_into().ok().filter(|&lid| is_unicast(lid))
}

/// Reads `101` or `0x65`. Of a port's range of LIDs, `100-103`, it gives the first.
pub(crate) fn lid(text: &[u8]) -> Parsed<u16> {
    let parse = || {
        let (first, mut rest) = leading_c_number(text)?;
        if let Some((last, after)) = rest.strip_prefix(b"-").and_then(leading_c_number) {
            rest = (last.checked_sub(first)? < LIDS_OF_A_PORT).then_some(after)?;
        }
        unicast(first).filter(|_| is_remark(without_port(rest)))
    };
    parse().ok_or(ParseAddressError::new(text, AddressKind::Lid))
}

/// Reads a number, or four groups as sysfs has them: `0002:c903:0000:0065`.
pub(crate) fn guid(text: &[u8]) -> Parsed<Guid> {
    let in_groups = || {
        let mut groups = text.trim_ascii().split(|&byte| byte == b':');
        let guid = (0..4).try_fold(0, |guid, _| {
            let group = groups.next().filter(|group| group.len() == 4)?;
            group.iter().all(u8::is_ascii_hexdigit).then_some(())?;
            Some(guid << 16 | whole_number(leading_number(group, 16))?)
        });
        guid.filter(|_| groups.next().is_none())
    };
    let as_number = || match leading_c_number(text)? {
        // A short number before a colon is the start of a GUID in some other spelling.
        (guid @ 0x1_0000.., rest) => is_remark(without_port(rest)).then_some(guid),
        (guid, rest) => is_remark(rest).then_some(guid),
    };
    let guid = in_groups().or_else(as_number).filter(|&guid| guid != 0);
    guid.map(Guid).ok_or(ParseAddressError::new(text, AddressKind::Guid))
}

pub(crate) fn gid(text: &[u8]) -> Parsed<Gid> {
    let address =
        std::str::from_utf8(text.trim_ascii()).ok().and_then(|text| text.parse::<Ipv6Addr>().ok());
    address.map(Gid::from).ok_or(ParseAddressError::new(text, AddressKind::Gid))
}

/// Splits `6,0,3` or `6 0,3` into the LID and the text of the route that starts there.
pub(crate) fn lid_and_route(text: &[u8]) -> Parsed<(u16, &[u8])> {
    let split = || match leading_c_number(text)? {
        (lid, rest) if !is_word(rest.first()?) => {
            let rest = rest.trim_ascii_start();
            let has_separator = rest.first()?.is_ascii_punctuation();
            Some((unicast(lid)?, rest.get(has_separator.into()..)?))
        }
        _ => None,
    };
    split().ok_or(ParseAddressError::new(text, AddressKind::LidAndRoute))
}

/// Reads `0,1,5`, and gives its entries: the reserved first one, then a port for each hop.
pub(crate) fn route(text: &[u8]) -> Parsed<Vec<u8>> {
    let parse = || {
        let list = without_label(text.trim_ascii())?;
        let list = list.strip_suffix(b",").unwrap_or(list);
        let mut words = list.split(|&byte| byte == b',').peekable();
        let mut entries = Vec::new();
        while let Some(word) = words.next() {
            let is_last = words.peek().is_none();
            entries.push(match leading_number(word, 10) {
                Some((port, rest)) if rest.trim_ascii().is_empty() => port.try_into().ok()?,
                // Not `[0][1]`, whose brackets hold further hops.
                Some((port, rest)) if is_last && is_remark(rest) && !rest.starts_with(b"[") => {
                    port.try_into().ok()?
                }
                None if entries.is_empty() && word.is_empty() && !is_last => 0,
                _ => return None,
            });
            (entries.len() <= PATH_SIZE).then_some(())?;
        }
        Some(entries)
    };
    parse().ok_or(ParseAddressError::new(text, AddressKind::Route))
}

/// Drops what tools print before a route: `DR path slid 0; dlid 0; `, `Path = ` or `[`.
fn without_label(text: &[u8]) -> Option<&[u8]> {
    let find = |word: &[u8]| text.windows(word.len()).position(|w| w.eq_ignore_ascii_case(word));
    if let (Some(slid), Some(dlid)) = (find(b"slid "), find(b"dlid ")) {
        // After `Lid 6`, the route starts at that node and not here.
        let (_, rest) = leading_c_number(text.get(dlid + 5..)?)?;
        return rest.strip_prefix(b";").filter(|_| find(b"lid ") == Some(slid + 1));
    }
    let start = match text.iter().position(|&byte| byte == b',') {
        Some(comma) => {
            let head = text.get(..comma)?.trim_ascii_end();
            head.iter().rposition(|byte| !byte.is_ascii_digit()).map_or(0, |last| last + 1)
        }
        None => text.iter().position(u8::is_ascii_digit)?,
    };
    let (label, list) = text.split_at(start);
    let ends_in_a_number = label.iter().rfind(|byte| is_word(byte)).is_some_and(u8::is_ascii_digit);
    let is_label = match leading_number(list, 10) {
        _ if matches!(label, b"" | b"+") => true,
        Some((0, _)) => !label.last().is_some_and(|byte| is_word(byte) || *byte == b'-'),
        Some(_) => false,
        None => true,
    };
    (is_label && !ends_in_a_number).then_some(list)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_route_is_read_as_tools_print_it() {
        for text in [
            "0,1,36",
            " 0 , 01,+36\r\n",
            "0,1,36,",
            "0,1,36, \n",
            "0,1,36;",
            ",1,36",
            "[0,1,36]",
            "\"0,1,36\"",
            "\u{feff}0,1,36",
            "Path = 0,1,36",
            "Directed Path Dump of 2 hop path: Path = 0,1,36",
            "DR path slid 0; dlid 0; 0,1,36",
            "dport (DR path slid 65535; dlid 65535; 0,1,36)",
            "(DR path slid 0; dlid 0; 0,1,36 Attr 0x11:0)",
            "DR path slid 0; dlid 0; 0,1,36 -> new Switch {0002c90200000009}",
        ] {
            assert_eq!(route(text.as_bytes()), Ok(vec![0, 1, 36]), "{text}");
        }
        for text in ["0", "[0]", "DR path slid 0; dlid 0; 0"] {
            assert_eq!(route(text.as_bytes()), Ok(vec![0]), "{text}");
        }
    }

    #[test]
    fn a_route_that_could_reach_another_node_is_refused() {
        for text in [
            "",
            ",",
            "0,257",
            "0,1,zz",
            "0,1x",
            "0,,2",
            "0,-1",
            "0 1",
            "0;1",
            "0;1,2",
            "0.1",
            "0,1 2",
            "0,0x1",
            "0,1,,",
            "[0][1][3]",
            "0[1]",
            "leaf1",
            "mlx5_0",
            "Lid 6",
            "Lid 6 DR path slid 1; dlid 65535; 0,3",
        ] {
            assert!(route(text.as_bytes()).is_err(), "{text}");
        }
    }

    #[test]
    fn a_lid_may_be_followed_by_a_remark() {
        for text in [
            "101",
            "0x65",
            "101,",
            "101-101",
            "101-104",
            "101 (0x65)",
            "101/1",
            "101:1",
            "101 4xQDR",
            "101[1]",
            "101 lmc 0",
            "101\"leaf1\"",
            "101\r\n",
        ] {
            assert_eq!(lid(text.as_bytes()), Ok(101), "{text}");
        }
        for text in ["", "0", "101x", "1,2", "12 7", "101-5", "10.0.0.1", "0002:c903:0:65", "1e3"] {
            assert!(lid(text.as_bytes()).is_err(), "{text}");
        }
    }

    #[test]
    fn a_guid_is_read_rightly_or_refused() {
        for text in
            ["0x2c90300000065", "0x2c90300000065,", "0x2c90300000065[1]", "0002:c903:0000:0065"]
        {
            assert_eq!(guid(text.as_bytes()), Ok(Guid(0x2_c903_0000_0065)), "{text}");
        }
        for text in ["0", "0002c90300000065", "24:8a:07:03:00:00:00:65", "2:10:3:65", "0x65z"] {
            assert!(guid(text.as_bytes()).is_err(), "{text}");
        }
    }

    #[test]
    fn a_lid_and_a_route_need_a_separator() {
        for text in ["6,0,3", "6 0,3", " 0x6 , 0,3", "6:0,3"] {
            let (lid, rest) = lid_and_route(text.as_bytes()).unwrap();
            assert_eq!((lid, rest.trim_ascii()), (6, b"0,3".as_slice()), "{text}");
        }
        for text in ["6", "6 ", "6x0,3", "0,1"] {
            assert!(lid_and_route(text.as_bytes()).is_err(), "{text}");
        }
    }
}
