//! Text for C, written without allocating.

use std::fmt;

use crate::wire::text::until_nul;

const HEX_DIGITS: &[u8; 16] = b"0123456789abcdef";
#[allow(clippy::indexing_slicing)] // Evaluated at compile time.
const DIGIT_PAIRS: [[u8; 2]; 100] = {
    let (mut pairs, mut value) = ([[0; 2]; 100], 0);
    while value < 100 {
        pairs[value as usize] = [b'0' + value / 10, b'0' + value % 10];
        value += 1;
    }
    pairs
};

/// A C string that is being written. What does not fit is dropped, as `snprintf` drops it.
pub struct Text<'a> {
    buffer: &'a mut [u8],
    length: usize,
}

impl<'a> Text<'a> {
    pub fn new(buffer: &'a mut [u8]) -> Self {
        Self { buffer, length: 0 }
    }

    /// How many more bytes fit before the terminator.
    pub fn room(&self) -> usize {
        self.buffer.len().saturating_sub(self.length + 1)
    }

    #[inline(always)]
    pub fn push(&mut self, bytes: impl AsRef<[u8]>) {
        let bytes = bytes.as_ref();
        let end = self.length + bytes.len();
        // Kept apart from the cut, so that a constant length compiles to plain moves.
        match self.buffer.get_mut(self.length..=end) {
            Some([place @ .., _]) => {
                place.copy_from_slice(bytes);
                self.length = end;
            }
            _ => self.push_what_fits(bytes),
        }
    }

    #[cold]
    fn push_what_fits(&mut self, bytes: &[u8]) {
        bytes.iter().for_each(|&byte| self.push_byte(byte));
    }

    #[inline]
    fn push_byte(&mut self, byte: u8) {
        if let Some([place, _]) = self.buffer.get_mut(self.length..self.length + 2) {
            *place = byte;
            self.length += 1;
        }
    }

    /// Appends a number of `count` digits, at most 20, which `spell` writes.
    #[inline(always)]
    fn push_digits(&mut self, count: usize, spell: impl Fn(&mut [u8])) {
        let end = self.length + count;
        if let Some([places @ .., _]) = self.buffer.get_mut(self.length..=end) {
            spell(places);
            self.length = end;
        } else if let Some(places) = [0; 20].get_mut(..count) {
            spell(places);
            self.push_what_fits(places);
        }
    }

    #[inline]
    pub fn decimal(&mut self, value: u64) {
        let count = value.checked_ilog10().map_or(1, |log| log as usize + 1);
        self.push_digits(count, |places| {
            // In pairs, because each division has to wait for the one before.
            let (mut pairs, mut rest) = (places.rchunks_exact_mut(2), value);
            for pair in &mut pairs {
                pair.copy_from_slice(DIGIT_PAIRS.get((rest % 100) as usize).unwrap_or(b"00"));
                rest /= 100;
            }
            if let [first] = pairs.into_remainder() {
                *first = b'0' + rest as u8;
            }
        });
    }

    pub fn signed(&mut self, value: i32) {
        if value < 0 {
            self.push("-");
        }
        self.decimal(value.unsigned_abs().into());
    }

    /// Appends the lowest `count` hexadecimal digits, at most 16.
    #[inline]
    pub fn hex(&mut self, value: u64, count: usize) {
        self.push_digits(count, |places| {
            let mut rest = value;
            for place in places.iter_mut().rev() {
                *place = HEX_DIGITS.get(rest as usize % 16).copied().unwrap_or(b'0');
                rest >>= 4;
            }
        });
    }

    /// Appends hexadecimal digits without leading zeros.
    pub fn short_hex(&mut self, value: u64) {
        self.hex(value, value.checked_ilog2().map_or(1, |log| log as usize / 4 + 1));
    }

    pub fn format(&mut self, arguments: fmt::Arguments<'_>) {
        // Our `write_str` never fails.
        let _ = fmt::write(self, arguments);
    }

    /// Lets `write` append at most `limit` bytes.
    #[inline]
    pub fn limited(&mut self, limit: usize, write: impl FnOnce(&mut Text<'_>)) {
        let end = self.length + limit.min(self.room());
        if let Some(part) = self.buffer.get_mut(self.length..=end) {
            let mut part = Text::new(part);
            write(&mut part);
            self.length += part.length;
        }
    }

    /// Appends a line whose newline survives a cut.
    #[inline]
    pub fn line(&mut self, write: impl FnOnce(&mut Text<'_>)) {
        self.limited(self.room().saturating_sub(1), write);
        self.push("\n");
    }

    /// Terminates the string, unless the buffer is empty, and returns it without the terminator.
    pub fn finish(self) -> &'a [u8] {
        if let Some(terminator) = self.buffer.get_mut(self.length) {
            *terminator = 0;
        }
        self.buffer.get(..self.length).unwrap_or_default()
    }
}

impl fmt::Write for Text<'_> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.push(text);
        Ok(())
    }
}

/// A C array that holds as much of `text` as fits, padded with zeros.
pub fn c_array<const N: usize>(text: &[u8]) -> [u8; N] {
    let mut array = [0; N];
    Text::new(&mut array).push(text);
    array
}

/// Displays bytes from C, and a null pointer as `printf` does.
#[derive(Clone, Copy)]
pub struct Shown<'a>(pub Option<&'a [u8]>);

pub fn shown(bytes: &[u8]) -> Shown<'_> {
    Shown(Some(until_nul(bytes)))
}

impl fmt::Display for Shown<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        for chunk in self.0.unwrap_or(b"(null)").utf8_chunks() {
            out.write_str(chunk.valid())?;
            if !chunk.invalid().is_empty() {
                out.write_str("?")?;
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_buffer_size_holds_a_terminated_prefix() {
        let whole = "ab-12 18446744073709551615 00beef 0 7";
        for size in 0..whole.len() + 3 {
            let mut buffer = vec![b'#'; size];
            let mut text = Text::new(&mut buffer);
            text.push("ab");
            text.signed(-12);
            text.push(" ");
            text.decimal(u64::MAX);
            text.push(" ");
            text.hex(0xbeef, 6);
            text.push(" ");
            text.short_hex(0);
            text.format(format_args!(" {}", 7));
            let kept = whole.len().min(size.saturating_sub(1));
            assert_eq!(text.finish(), &whole.as_bytes()[..kept]);
            assert_eq!(buffer.get(kept), (size > 0).then_some(&0));
        }
    }

    #[test]
    fn a_cut_line_keeps_its_newline() {
        let mut buffer = [0; 5];
        let mut text = Text::new(&mut buffer);
        text.line(|line| line.push("abcdef"));
        assert_eq!(text.finish(), b"abc\n");
    }
}
