//! Text that is accepted as an address reaches the node that rdma-core's reading of it would, and
//! what tools print is accepted.

use std::ffi::{CStr, CString};
use std::net::Ipv6Addr;
use std::{ptr, str};

use ibmad::capi::abi::{DrPath, LOCAL_PORT, PortId};
use ibmad::capi::mad::addresses::{portid2str, str2drpath};
use ibmad::internal::wire::address_text::{gid, guid, lid, lid_and_route, route};
use ibmad::internal::wire::{Destination, Gid, Guid, Route};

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
    assert_eq!(lid(text.as_bytes()), Ok(number), "{text}");
    assert_eq!(format!("Lid {text}").parse(), Ok(Destination::from_lid(number)), "{text}");
    for text in [spelled_number(source, wide), spelled_in_groups(wide) + "\n"] {
        assert_eq!(guid(text.as_bytes()), Ok(Guid(wide)), "{text}");
    }
    let address = any_gid(source);
    assert_eq!(gid(format!(" {address}\n").to_uppercase().as_bytes()), Ok(address));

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
    check_numbers(text);
    check_route(text);
    if let Some(parsed) = str::from_utf8(text).ok().and_then(|t| t.parse::<Destination>().ok()) {
        assert_eq!(parsed.to_string().parse(), Ok(parsed), "{}", text.escape_ascii());
    }
}

fn check_numbers(text: &[u8]) {
    let (shown, (number, length)) = (text.escape_ascii(), strtoull(text, 0));
    let is_the_lid = |lid: u16| number == lid.into() && (1..0xc000).contains(&lid);
    // C stops at the first byte that it cannot read, which may lie in the middle of a word.
    let is_whole_word = !text.get(length).is_some_and(u8::is_ascii_alphanumeric);
    if let Ok(lid) = lid(text) {
        assert!(is_the_lid(lid) && is_whole_word, "{shown}");
    }
    if let Ok(Guid(guid)) = guid(text) {
        let expected = guid_in_groups(text).or(Some(number).filter(|_| is_whole_word));
        assert!(guid != 0 && Some(guid) == expected, "{shown}");
    }
    if let Ok(Gid(octets)) = gid(text) {
        let expected = str::from_utf8(text).unwrap().trim().parse();
        assert_eq!(Ok(Ipv6Addr::from(octets)), expected, "{shown}");
    }
    if let Ok((lid, rest)) = lid_and_route(text) {
        let gap = &text.strip_suffix(rest).unwrap()[length..];
        let is_separator = is_whole_word && !gap.iter().any(u8::is_ascii_alphanumeric);
        assert!(is_the_lid(lid) && is_separator, "{shown}");
    }
}

fn check_route(text: &[u8]) {
    let shown = text.escape_ascii();
    let mut dest = PortId { drpath: DrPath { p: [0xa5; 64], ..LOCAL_PORT.drpath }, ..LOCAL_PORT };
    let c_text = CString::new(text).unwrap();
    // SAFETY: both pointers are valid, and the text is only read.
    let hops = unsafe { str2drpath(&mut dest.drpath, c_text.as_ptr().cast_mut(), 7, 0) };
    let mut entries = route(text).unwrap_or_default();
    assert_eq!([hops, dest.drpath.cnt], [entries.len() as i32 - 1; 2], "{shown}");
    if let Some((_, ports)) = entries.split_first() {
        // A comma in the sentence before a printed route is no hop, whatever rdma-core makes of it.
        let label = text.windows(5).position(|word| word.eq_ignore_ascii_case(b"dlid "));
        let readings = [text, &text[label.unwrap_or(0)..]].map(hops_in_c);
        assert!(readings.contains(&ports.iter().map(|&port| port.into()).collect()), "{shown}");
        let words: Vec<_> = entries.iter().map(u8::to_string).collect();
        // SAFETY: the result is a C string of this thread.
        let printed = unsafe { CStr::from_ptr(portid2str(&mut dest)) }.to_str().unwrap();
        assert_eq!(printed, format!("DR path slid 7; dlid 65535; {}", words.join(",")));
        assert_eq!(route(printed.as_bytes()).as_ref(), Ok(&entries), "{shown}");
    }
    entries.resize(64, 0xa5);
    assert_eq!(dest.drpath.p[..], entries, "{shown}");
}
