//! Reads and parses the one-line files of sysfs. Nothing is cached, since ports change their state
//! at any time. A file may hold anything, so the parsers accept any bytes.

use crate::sys::{Errno, fd};
use crate::wire::text::{leading_c_number, leading_number, until_nul};

/// Longer than any value that is parsed.
const LINE_SIZE: usize = 128;

#[derive(Clone)]
pub(crate) struct Folder(Vec<u8>);

impl Folder {
    pub(crate) fn adapters() -> Self {
        Self(b"/sys/class/infiniband".to_vec())
    }

    pub(crate) fn devices() -> Self {
        Self(b"/sys/class/infiniband_mad".to_vec())
    }

    pub(crate) fn join(&self, name: impl AsRef<[u8]>) -> Self {
        Self([&self.0, b"/".as_slice(), name.as_ref()].concat())
    }

    pub(crate) fn path(&self) -> &[u8] {
        &self.0
    }

    pub(crate) fn list(&self) -> Result<Vec<Vec<u8>>, Errno> {
        fd::list(&self.0)
    }

    pub(crate) fn read<T>(&self, file: &str, parse: impl FnOnce(&[u8]) -> T) -> Result<T, Errno> {
        fd::read_into(self.join(file).path(), &mut [0; LINE_SIZE]).map(line_of).map(parse)
    }

    pub(crate) fn text(&self, file: &str) -> Result<String, Errno> {
        self.read(file, |text| String::from_utf8_lossy(text).into_owned())
    }

    pub(crate) fn number(&self, file: &str) -> Result<u32, Errno> {
        self.read(file, parse_number)
    }

    pub(crate) fn guid(&self, file: &str) -> Result<u64, Errno> {
        Ok(self.read(file, |text| parse_groups(text, 4))?.ok_or(Errno::EINVAL)? as u64)
    }

    pub(crate) fn gid(&self, file: &str) -> Result<u128, Errno> {
        self.read(file, |text| parse_groups(text, 8))?.ok_or(Errno::EINVAL)
    }
}

/// Whether the process has run out of descriptors or memory. Such a failure says nothing about the
/// adapter.
pub(crate) fn is_exhaustion(errno: Errno) -> bool {
    matches!(errno, Errno::EMFILE | Errno::ENFILE | Errno::ENOMEM)
}

/// Gives `None` for a file that is missing, or that the driver refuses to fill. A lack of
/// descriptors or memory stays an error, since it would make every adapter look absent.
pub(crate) fn optional<T>(outcome: Result<T, Errno>) -> Result<Option<T>, Errno> {
    match outcome {
        Err(errno) if is_exhaustion(errno) => Err(errno),
        outcome => Ok(outcome.ok()),
    }
}

/// The text of a one-line file, up to its last newline.
pub(crate) fn line_of(content: &[u8]) -> &[u8] {
    let text = until_nul(content);
    text.rsplitn(2, |&byte| byte == b'\n').last().unwrap_or(text)
}

/// The number that starts a line such as `4: ACTIVE` or `2.5 Gb/sec`, or 0.
pub(crate) fn parse_number(text: &[u8]) -> u32 {
    leading_c_number(text).map_or(0, |(value, _)| value as u32)
}

/// `count` groups of 16 bits, as in `0002:c903:00f1:0001`.
pub(crate) fn parse_groups(text: &[u8], count: usize) -> Option<u128> {
    let mut groups = text.split(|byte| b": \t\n".contains(byte));
    (0..count).try_fold(0, |value: u128, _| {
        let group = leading_number(groups.next()?, 16).map_or(0, |(group, _)| group as u16);
        Some(value << 16 | u128::from(group))
    })
}

/// The number in a file name such as `umad12`.
pub(crate) fn parse_index(name: &[u8], prefix: &str) -> Option<u32> {
    let digits = name.strip_prefix(prefix.as_bytes())?;
    if !digits.iter().all(u8::is_ascii_digit) {
        return None;
    }
    leading_number(digits, 10)?.0.try_into().ok()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::tests::dice::{Dice, for_seeds};

    /// `text` with a few bytes added, dropped or changed.
    fn mistyped(dice: &mut Dice, text: String) -> Vec<u8> {
        let mut text = text.into_bytes();
        while dice.chance(40) {
            let start = dice.within(0..=text.len());
            let end = text.len().min(start + dice.within(0..=1));
            let typos = [None, Some(dice.number() as u8), Some(dice.pick(b"0189afxXz,:.+- \t\n"))];
            text.splice(start..end, dice.pick(&typos));
        }
        text
    }

    fn of_any_magnitude(dice: &mut Dice) -> u64 {
        dice.number() >> dice.within(0..=63)
    }

    #[test]
    fn a_number_is_read_as_the_kernel_writes_it() {
        for_seeds(5000, |dice| {
            let number = of_any_magnitude(dice) as u32;
            for line in [
                format!("{number}: ACTIVE"),
                format!("{number}.5 Gb/sec (4X)"),
                format!("{number:#010x}"),
            ] {
                assert_eq!(parse_number(line.as_bytes()), number, "{line}");
                let line = mistyped(dice, line);
                assert!(
                    parse_number(&line) == 0
                        || line.iter().any(|byte| (b'1'..=b'f').contains(byte))
                );
            }
        });
    }

    #[test]
    fn groups_are_read_as_the_kernel_writes_them() {
        for_seeds(5000, |dice| {
            let groups: Vec<_> = (0..dice.pick(&[4, 8]))
                .map(|_| format!("{:04x}", of_any_magnitude(dice) as u16))
                .collect();
            let value = u128::from_str_radix(&groups.concat(), 16).ok();
            assert_eq!(parse_groups(groups.join(":").as_bytes(), groups.len()), value);
            assert_eq!(parse_groups(groups[1..].join(":").as_bytes(), groups.len()), None);
            let guid = parse_groups(&mistyped(dice, groups.join(":")), 4);
            assert!(guid.is_none_or(|guid| guid >> 64 == 0));
        });
    }

    #[test]
    fn an_index_is_what_the_standard_library_reads() {
        for_seeds(5000, |dice| {
            let name = format!("umad{}", of_any_magnitude(dice));
            let name = mistyped(dice, name);
            let digits = std::str::from_utf8(&name).ok().and_then(|name| name.strip_prefix("umad"));
            let index =
                digits.filter(|digits| !digits.starts_with('+')).and_then(|d| d.parse().ok());
            assert_eq!(parse_index(&name, "umad"), index, "{}", name.escape_ascii());
        });
    }

    #[test]
    fn numbers_stop_at_the_first_word() {
        assert_eq!(parse_number(b"4: ACTIVE"), 4);
        assert_eq!(parse_number(b"2.5 Gb/sec (1X SDR)"), 2);
        assert_eq!(parse_number(b"0xa751e848"), 0xa751_e848);
        assert_eq!(parse_number(b"\xff"), 0);
    }

    #[test]
    fn a_guid_needs_all_its_groups() {
        assert_eq!(parse_groups(b"0002:c903:00F1:0001", 4), Some(0x0002_c903_00f1_0001));
        assert_eq!(parse_groups(b"0002:c903:00f1", 4), None);
    }

    #[test]
    fn an_index_is_digits_alone() {
        assert_eq!(parse_index(b"umad300", "umad"), Some(300));
        for name in ["umad", "umad+1", "umad1x", "issm1", "umad99999999999"] {
            assert_eq!(parse_index(name.as_bytes(), "umad"), None, "{name}");
        }
    }
}
