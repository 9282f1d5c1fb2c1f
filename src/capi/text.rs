//! Text for C, written without allocating.

use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::{fmt, ptr, slice};

use crate::wire::text::until_nul;

const MOST_DIGITS: usize = 20;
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
///
/// It holds no slice, since C's buffers are uninitialised, and programs overstate their sizes.
pub struct Text<'a> {
    start: *mut u8,
    /// With the terminator.
    size: usize,
    length: usize,
    is_cut: bool,
    buffer: PhantomData<&'a mut [u8]>,
}

impl<'a> Text<'a> {
    pub fn new(buffer: &'a mut [u8]) -> Self {
        // SAFETY: the pointer and size are those of a slice that is ours for as long as we live.
        unsafe { Self::from_raw(buffer.as_mut_ptr(), buffer.len()) }
    }

    /// # Safety
    /// `start` is not NULL, has room for what is written up to `size` bytes, and has no other user.
    pub unsafe fn from_raw(start: *mut u8, size: usize) -> Self {
        Self { start, size, length: 0, is_cut: false, buffer: PhantomData }
    }

    /// How many more bytes fit before the terminator.
    #[inline]
    pub fn room(&self) -> usize {
        self.size.saturating_sub(self.length + 1)
    }

    #[inline(always)]
    pub fn push(&mut self, bytes: impl AsRef<[u8]>) {
        let bytes = bytes.as_ref();
        if bytes.len() <= self.room() { self.append(bytes) } else { self.push_what_fits(bytes) }
    }

    #[cold]
    fn push_what_fits(&mut self, bytes: &[u8]) {
        self.is_cut = true;
        self.append(bytes.split_at(self.room().min(bytes.len())).0);
    }

    #[inline(always)]
    fn append(&mut self, bytes: &[u8]) {
        // SAFETY: the callers have cut the bytes to the room that is left, and they are not our own.
        unsafe {
            ptr::copy_nonoverlapping(bytes.as_ptr(), self.start.add(self.length), bytes.len())
        };
        self.length += bytes.len();
    }

    #[inline]
    pub fn decimal(&mut self, value: u64) {
        self.digits(value.checked_ilog10().map_or(1, |log| log as usize + 1), |places| {
            // In pairs, because each division has to wait for the one before.
            let (mut pairs, mut rest) = (places.rchunks_exact_mut(2), value);
            for pair in &mut pairs {
                let digits = DIGIT_PAIRS.get((rest % 100) as usize).unwrap_or(b"00");
                pair.copy_from_slice(&digits.map(MaybeUninit::new));
                rest /= 100;
            }
            if let [first] = pairs.into_remainder() {
                first.write(b'0' + rest as u8);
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
        self.digits(count, |places| {
            let mut rest = value;
            for place in places.iter_mut().rev() {
                place.write(HEX_DIGITS.get(rest as usize % 16).copied().unwrap_or(b'0'));
                rest >>= 4;
            }
        });
    }

    /// Appends hexadecimal digits without leading zeros.
    pub fn short_hex(&mut self, value: u64) {
        self.hex(value, value.checked_ilog2().map_or(1, |log| log as usize / 4 + 1));
    }

    /// Appends a number of `count` digits, which `spell` writes. `fmt` would make dumps several times
    /// slower.
    #[inline(always)]
    fn digits(&mut self, count: usize, spell: impl Fn(&mut [MaybeUninit<u8>])) {
        let mut aside = [MaybeUninit::new(0); MOST_DIGITS];
        if count <= self.room() {
            // SAFETY: there is room for the digits, and nothing else refers to it.
            spell(unsafe { slice::from_raw_parts_mut(self.start.add(self.length).cast(), count) });
            self.length += count;
        } else if let Some(places) = aside.get_mut(..count) {
            spell(places);
            // SAFETY: every byte of `aside` is initialised.
            places.iter().for_each(|place| self.push([unsafe { place.assume_init() }]));
        }
    }

    pub fn format(&mut self, arguments: fmt::Arguments<'_>) {
        // Our `write_str` never fails.
        let _ = fmt::write(self, arguments);
    }

    /// Lets `write` append at most `limit` bytes.
    #[inline]
    pub fn limited(&mut self, limit: usize, write: impl FnOnce(&mut Text<'_>)) {
        let (size, was_cut, is_stricter) = (self.size, self.is_cut, limit < self.room());
        self.size = size.min((self.length + 1).saturating_add(limit));
        write(self);
        self.size = size;
        if is_stricter {
            self.is_cut = was_cut;
        }
    }

    /// Appends a line whose newline survives a cut.
    pub fn line(&mut self, write: impl FnOnce(&mut Text<'_>)) {
        self.limited(self.room().saturating_sub(1), write);
        self.push("\n");
    }

    /// Whether something was dropped for lack of room.
    #[inline]
    pub fn is_cut(&self) -> bool {
        self.is_cut
    }

    /// Drops all after the last newline.
    pub fn keep_whole_lines(&mut self) {
        self.length = self.written().iter().rposition(|&byte| byte == b'\n').map_or(0, |at| at + 1);
    }

    fn written(&self) -> &'a [u8] {
        // SAFETY: `append` has written these bytes.
        unsafe { slice::from_raw_parts(self.start, self.length) }
    }

    /// Terminates the string, unless the buffer is empty, and returns it without the terminator.
    pub fn finish(self) -> &'a [u8] {
        if self.size > 0 {
            // SAFETY: `push` always leaves room for the terminator.
            unsafe { self.start.add(self.length).write(0) };
        }
        self.written()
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
