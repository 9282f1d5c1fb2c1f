//! Text that is accepted as an address reaches the node that rdma-core's reading of it would, and
//! what tools print is accepted.

use std::ffi::{CStr, CString};
use std::net::Ipv6Addr;
use std::{io, ptr, str};

use ibmad::capi::abi::{DestKind, DrPath, LOCAL_PORT, MAD_DEST, PortId};
use ibmad::capi::mad::addresses::{portid2str, str2drpath};
use ibmad::capi::mad::global_port::ib_resolve_portid_str;
use ibmad::{Destination, Gid, Guid, Route};

use super::Source;

const AFTER_A_NUMBER: [&str; 8] = ["", "\r\n", ",", ";", "[1]", " (0x65)", " lmc 0", "\"leaf1\""];
const AROUND_A_ROUTE: [(&str, &str); 9] = [
    ("", ""),
    (" ", "\r\n"),
    ("", ","),
    ("[", "]"),
    ("\"", "\""),
    ("Path = ", ""),
    ("DR path slid 0; dlid 0; ", ""),
    ("dport (DR path slid 65535; dlid 65535; ", ")"),
    ("(DR path slid 0; dlid 0; ", " Attr 0x11:0)"),
];

/// The number that the C library reads, and how many bytes that takes.
fn strtoull(text: &[u8], radix: i32) -> (u64, usize) {
    let (text, mut end) = (CString::new(text).unwrap(), ptr::null_mut());
    // SAFETY: the text is terminated, and `end` is writable.
    let number = unsafe { libc::strtoull(text.as_ptr(), &mut end, radix) };
    (number, end.addr() - text.as_ptr().addr())
}

/// The hops that rdma-core reads, without its cut to eight bits. It would also take white space
/// after a last comma for a hop.
fn hops_in_c(text: &[u8]) -> Vec<u64> {
    let text = text.trim_ascii_end();
    let words = text.strip_suffix(b",").unwrap_or(text).split(|&byte| byte == b',');
    words.skip(1).map(|word| strtoull(word, 10).0).collect()
}

/// Whether rdma-core reads these hops. A comma in the sentence before a printed route is no hop,
/// whatever it makes of that.
fn has_hops(text: &[u8], ports: &[u8]) -> bool {
    let label = text.windows(5).position(|word| word.eq_ignore_ascii_case(b"dlid "));
    let readings = [text, &text[label.unwrap_or(0)..]].map(hops_in_c);
    readings.contains(&ports.iter().map(|&port| port.into()).collect())
}

/// The LID that libibmad finds in `text`, unless it refuses the text. No port is open, so a kind
/// that needs a look-up gets no further than its text.
fn resolve(text: &[u8], kind: MAD_DEST) -> Option<u16> {
    let (text, mut dest) = (CString::new(text).unwrap(), LOCAL_PORT);
    // SAFETY: both pointers are valid, and the text is only read.
    let code = unsafe {
        ib_resolve_portid_str(
            &mut dest,
            text.as_ptr().cast_mut(),
            kind as DestKind,
            ptr::null_mut(),
        )
    };
    let is_accepted = code == 0 || io::Error::last_os_error().raw_os_error() == Some(libc::EBADF);
    is_accepted.then(|| dest.lid.try_into().unwrap())
}

fn parsed<T: str::FromStr>(text: &[u8]) -> Option<T> {
    str::from_utf8(text).ok()?.parse().ok()
}

/// The destination that `str2drpath` makes of one whose ports were all 0xa5, and its entries.
fn read_route(text: &CStr) -> (PortId, Vec<u8>) {
    let mut dest = PortId { drpath: DrPath { p: [0xa5; 64], ..LOCAL_PORT.drpath }, ..LOCAL_PORT };
    // SAFETY: both pointers are valid, and the text is only read.
    let hops = unsafe { str2drpath(&mut dest.drpath, text.as_ptr().cast_mut(), 7, 0) };
    let (entries, rest) = dest.drpath.p.split_at((hops + 1) as usize);
    assert!(hops == dest.drpath.cnt && rest.iter().all(|&port| port == 0xa5), "{text:?}");
    (dest, entries.to_vec())
}

fn guid_in_groups(text: &[u8]) -> Option<u64> {
    let groups: Vec<_> = str::from_utf8(text).ok()?.trim_ascii().split(':').collect();
    let is_group = |group: &&str| group.len() == 4 && group.bytes().all(|b| b.is_ascii_hexdigit());
    let is_guid = groups.len() == 4 && groups.iter().all(is_group);
    is_guid.then(|| u64::from_str_radix(&groups.concat(), 16).unwrap())
}

fn spelled_number(source: &mut Source<'_>, value: u64) -> String {
    let number = match source.within(0..=3) {
        0 => format!("{value}"),
        1 => format!(" {value:#x}"),
        2 => format!("0X{value:016X}"),
        _ => format!("0{value:o}"),
    };
    number + source.pick(&AFTER_A_NUMBER)
}

fn spelled_in_groups(guid: u64) -> String {
    [48, 32, 16, 0].map(|shift| format!("{:04x}", (guid >> shift) as u16)).join(":")
}

fn spelled_route(source: &mut Source<'_>, hops: &[usize]) -> String {
    let entries: Vec<_> = [0].iter().chain(hops).map(usize::to_string).collect();
    let (before, after) = source.pick(&AROUND_A_ROUTE);
    [before, &entries.join(source.pick(&[",", " , "])), after].concat()
}

fn any_hops(source: &mut Source<'_>, most: usize, highest: usize) -> Vec<usize> {
    let (count, highest) = (source.pick(&[0, 1, 2, 4, most - 1, most]), source.pick(&[9, highest]));
    (0..count).map(|_| source.within(0..=highest)).collect()
}

fn any_gid(source: &mut Source<'_>) -> Gid {
    Gid::new(source.number(), Guid(source.number()))
}

pub fn check_clean(source: &mut Source<'_>) {
    let (number, wide) = (source.within(1..=0xbfff) as u16, source.number().max(1));
    let text = spelled_number(source, number.into());
    assert_eq!(resolve(text.as_bytes(), MAD_DEST::IB_DEST_LID), Some(number), "{text}");
    assert_eq!(format!("Lid {text}").parse(), Ok(Destination::from_lid(number)), "{text}");
    for text in [spelled_number(source, wide), spelled_in_groups(wide) + "\n"] {
        assert_eq!(text.parse(), Ok(Guid(wide)), "{text}");
    }
    let address = any_gid(source);
    assert_eq!(format!(" {address}\n").to_uppercase().parse(), Ok(address));

    let hops = any_hops(source, Route::MAX_HOPS, 255);
    let expected = Route::new(&Vec::from_iter(hops.iter().map(|&hop| hop as u8))).unwrap();
    let text = spelled_route(source, &hops);
    assert_eq!(text.parse(), Ok(expected), "{text}");
    assert_eq!(text.parse(), Ok(Destination::from(expected)), "{text}");
    check_text(text.as_bytes());
    // Without a hop, `6:0` names a port of the node.
    let separator = source.pick(&[",", " ", " , ", if hops.is_empty() { "," } else { ":" }]);
    let text = format!("{number}{separator}{expected}");
    assert_eq!(text.parse(), Ok(Destination::from_lid(number).with_route(expected)), "{text}");
}

pub fn check_destination(source: &mut Source<'_>) {
    let count = source.pick(&[0, 1, 3, Route::MAX_HOPS]);
    let path = Route::new(&source.bytes(count)).unwrap();
    let by_lid = Destination::from_lid(source.within(1..=0xbfff) as u16);
    for plain in [by_lid, path.into(), by_lid.with_route(path)] {
        for destination in [plain, plain.with_gid(any_gid(source))] {
            assert_eq!(destination.to_string().parse(), Ok(destination));
        }
    }
}

pub fn check_mistyped(source: &mut Source<'_>) {
    let value = source.number() >> source.pick(&[0, 48]);
    let hops = any_hops(source, Route::MAX_HOPS + 1, 257);
    let text = match source.within(0..=4) {
        0 => spelled_number(source, value),
        1 => spelled_route(source, &hops),
        2 => format!("{value}{}{}", source.pick(&[",", " ", ":"]), spelled_route(source, &hops)),
        3 => spelled_in_groups(value),
        _ => any_gid(source).to_string(),
    };
    check_text(&source.mistype(text));
}

/// `text` has no NUL.
pub fn check_text(text: &[u8]) {
    super::discard_warnings();
    check_numbers(text);
    check_route(text);
    if let Some(parsed) = parsed::<Destination>(text) {
        assert_eq!(parsed.to_string().parse(), Ok(parsed), "{}", text.escape_ascii());
    }
}

fn check_numbers(text: &[u8]) {
    let (shown, (number, length)) = (text.escape_ascii(), strtoull(text, 0));
    let is_the_lid = |lid: u16| number == lid.into() && (1..0xc000).contains(&lid);
    // C stops at the first byte that it cannot read, which may lie in the middle of a word.
    let is_whole_word = !text.get(length).is_some_and(u8::is_ascii_alphanumeric);
    if let Some(lid) = resolve(text, MAD_DEST::IB_DEST_LID) {
        assert!(is_the_lid(lid) && is_whole_word, "{shown}");
    }
    if resolve(text, MAD_DEST::IB_DEST_GUID).is_some() {
        // A remark after the number may be any bytes.
        let Guid(guid) = String::from_utf8_lossy(text).parse().unwrap();
        let expected = guid_in_groups(text).or(Some(number).filter(|_| is_whole_word));
        assert!(guid != 0 && Some(guid) == expected, "{shown}");
    }
    let gid = parsed(text).map(|Gid(octets)| Ipv6Addr::from(octets));
    assert_eq!(resolve(text, MAD_DEST::IB_DEST_GID).is_some(), gid.is_some(), "{shown}");
    assert!(gid.is_none() || gid == parsed(text.trim_ascii()), "{shown}");
    if let Some(lid) = resolve(text, MAD_DEST::IB_DEST_DRSLID) {
        assert!(is_the_lid(lid) && is_whole_word, "{shown}");
        let is_plain = |dest: &Destination| dest.gid().is_none() && dest.onward_lid().is_none();
        let both = parsed(text).filter(|dest: &Destination| is_plain(dest) && dest.lid().is_some());
        if let Some(route) = both.as_ref().and_then(Destination::route) {
            // Nothing but a separator lies between the two.
            let gap =
                text[length..].iter().take_while(|byte| !byte.is_ascii_alphanumeric()).count();
            assert!(
                (length..=length + gap).any(|at| has_hops(&text[at..], route.ports())),
                "{shown}"
            );
        }
    }
}

fn check_route(text: &[u8]) {
    let (shown, (mut dest, entries)) =
        (text.escape_ascii(), read_route(&CString::new(text).unwrap()));
    if let Some(route) = parsed::<Route>(text) {
        assert_eq!(entries.get(1..), Some(route.ports()), "{shown}");
    }
    if let Some((_, ports)) = entries.split_first() {
        assert!(has_hops(text, ports), "{shown}");
        let words: Vec<_> = entries.iter().map(u8::to_string).collect();
        // SAFETY: the result is a C string of this thread.
        let printed = unsafe { CStr::from_ptr(portid2str(&mut dest)) };
        assert_eq!(
            printed.to_str().unwrap(),
            format!("DR path slid 7; dlid 65535; {}", words.join(","))
        );
        assert_eq!(read_route(printed).1, entries, "{shown}");
    }
}
