//! The address parsers accept exactly what a plain model of their grammar accepts.

use std::ffi::{CStr, CString};
use std::net::Ipv6Addr;

use ibmad::capi::abi::{DrPath, PortId};
use ibmad::capi::mad::addresses::{portid2str, str2drpath};
use ibmad::mad::address::{parse_gid, parse_guid, parse_lid, parse_lid_and_route};

use super::Source;

fn trimmed(text: &[u8]) -> Option<&str> {
    Some(std::str::from_utf8(text).ok()?.trim_matches(|c: char| c.is_ascii_whitespace()))
}

fn model_number(text: &[u8]) -> Option<u64> {
    let text = trimmed(text)?.to_ascii_lowercase();
    let text = text.strip_prefix('+').unwrap_or(&text);
    let (digits, radix) = match text.strip_prefix("0x") {
        Some(digits) => (digits, 16),
        None => (text, if text.starts_with('0') { 8 } else { 10 }),
    };
    digits.chars().next()?;
    digits.chars().try_fold(0, |value: u64, digit| {
        value.checked_mul(radix.into())?.checked_add(digit.to_digit(radix)?.into())
    })
}

fn model_lid(text: &[u8]) -> Option<i32> {
    model_number(text).filter(|lid| (1..0xc000).contains(lid)).map(|lid| lid as i32)
}

fn model_route(text: &[u8]) -> Option<Vec<u8>> {
    let text = trimmed(text)?;
    let words = text.strip_suffix(',').unwrap_or(text).split(',');
    let ports: Option<Vec<u8>> = words.map(|word| trimmed(word.as_bytes())?.parse().ok()).collect();
    ports.filter(|ports| ports.len() <= 64)
}

fn spelled_number(source: &mut Source<'_>) -> String {
    let value = source.number() >> source.pick(&[0, 48]);
    match source.within(0..=3) {
        0 => format!("{value}"),
        1 => format!(" {value:#x}\n"),
        2 => format!("0X{value:016X}"),
        _ => format!("0{value:o}"),
    }
}

fn spelled_route(source: &mut Source<'_>) -> String {
    let count = source.pick(&[1, 2, 3, 5, 63, 64, 65]);
    let highest = source.pick(&[9, 255, 257]);
    let ports: Vec<_> = (0..count).map(|_| source.within(0..=highest).to_string()).collect();
    ports.join(source.pick(&[",", " , "])) + source.pick(&["", ",", "\r\n"])
}

pub fn check(source: &mut Source<'_>) {
    let text = match source.within(0..=3) {
        0 => spelled_number(source),
        1 => spelled_route(source),
        2 => spelled_number(source) + source.pick(&[",", " ", ":"]) + &spelled_route(source),
        _ => {
            let gid = Ipv6Addr::from(u128::from(source.number()) << 64 | u128::from(source.byte()));
            let text = format!(" {gid}\n").to_uppercase();
            assert_eq!(parse_gid(text.as_bytes()), Ok(gid.octets()));
            text
        }
    };
    check_text(&source.mistype(text));
}

/// `text` has no NUL.
pub fn check_text(text: &[u8]) {
    check_numbers(text);
    check_route(text);
}

fn check_numbers(text: &[u8]) {
    let shown = text.escape_ascii();
    assert_eq!(parse_lid(text).ok(), model_lid(text), "{shown}");
    assert_eq!(parse_guid(text).ok(), model_number(text).filter(|&guid| guid != 0), "{shown}");
    if let Ok(gid) = parse_gid(text) {
        assert_eq!(parse_gid(Ipv6Addr::from(gid).to_string().as_bytes()), Ok(gid), "{shown}");
    }
    let combined = parse_lid_and_route(text).ok();
    if let Some((lid, route)) = combined.filter(|(_, route)| model_route(route).is_some()) {
        let head = text.strip_suffix(route).unwrap();
        let (separator, number) = head.split_last().unwrap();
        assert!(!separator.is_ascii_alphanumeric(), "{shown}");
        assert_eq!(Some(lid), model_lid(number), "{shown}");
    }
}

fn check_route(text: &[u8]) {
    let shown = text.escape_ascii();
    let mut dest = PortId { drpath: DrPath { p: [0xa5; 64], ..DrPath::LOCAL }, ..PortId::LOCAL };
    let c_text = CString::new(text).unwrap();
    // SAFETY: both pointers are valid, and the text is only read.
    let hops = unsafe { str2drpath(&mut dest.drpath, c_text.as_ptr().cast_mut(), 7, 0) };
    let mut ports = model_route(text).unwrap_or_default();
    assert_eq!([hops, dest.drpath.cnt], [ports.len() as i32 - 1; 2], "{shown}");
    if hops >= 0 {
        let words: Vec<_> = ports.iter().map(u8::to_string).collect();
        // SAFETY: the result is a C string of this thread.
        let printed = unsafe { CStr::from_ptr(portid2str(&mut dest)) }.to_str().unwrap();
        assert_eq!(printed, format!("DR path slid 7; dlid 65535; {}", words.join(",")));
    }
    ports.resize(64, 0xa5);
    assert_eq!(dest.drpath.p[..], ports, "{shown}");
}
