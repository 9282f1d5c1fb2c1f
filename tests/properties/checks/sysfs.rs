//! The sysfs parsers read what the kernel writes, and survive anything else.

use ibmad::internal::host::sysfs::{parse_groups, parse_index, parse_number};

use super::Source;

pub fn check(source: &mut Source<'_>) {
    let number = source.number() as u32;
    let line = match source.within(0..=2) {
        0 => format!("{number}: ACTIVE"),
        1 => format!("{number}.5 Gb/sec (4X)"),
        _ => format!("{number:#010x}"),
    };
    assert_eq!(parse_number(line.as_bytes()), number, "{line}");
    let line = source.mistype(line);
    assert!(parse_number(&line) == 0 || line.iter().any(|byte| (b'1'..=b'f').contains(byte)));

    let count = source.pick(&[4, 8]);
    let gid =
        (u128::from(source.number()) << 64 | u128::from(source.number())) >> (128 - 16 * count);
    let groups: Vec<_> =
        (0..count).rev().map(|n| format!("{:04x}", (gid >> (16 * n)) as u16)).collect();
    assert_eq!(parse_groups(groups.join(":").as_bytes(), count), Some(gid));
    assert_eq!(parse_groups(groups[1..].join(":").as_bytes(), count), None);
    let guid = parse_groups(&source.mistype(groups.join(":")), 4);
    assert!(guid.is_none_or(|guid| guid >> 64 == 0));

    let name = format!("umad{}", source.number());
    let name = source.mistype(name);
    let digits = std::str::from_utf8(&name).ok().and_then(|name| name.strip_prefix("umad"));
    let index = digits.filter(|digits| !digits.starts_with('+')).and_then(|d| d.parse().ok());
    assert_eq!(parse_index(&name, "umad"), index, "{}", name.escape_ascii());
}
