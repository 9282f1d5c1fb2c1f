//! The `ibwarn: [pid] function: ...` lines on stderr.
//!
//! Monitoring scripts match these, so they carry rdma-core's function names and wording.

use std::fmt::Arguments;

use crate::capi::pointers::Buffer;
use crate::capi::stdio::Stream;
use crate::capi::text::Text;

const LINE_SIZE: usize = 1024;

/// Prints `kind: [pid] function: message` in one write, and leaves `errno` alone.
#[cold]
pub fn print(kind: &str, function: &str, message: Arguments<'_>) {
    let mut buffer = [0; LINE_SIZE];
    let mut text = Text::new(&mut buffer);
    let pid = std::process::id();
    text.line(|line| line.format(format_args!("{kind}: [{pid}] {function}: {message}")));
    Stream::stderr().write(text.finish());
}

#[cfg(any(feature = "umad", feature = "mad"))]
macro_rules! ibwarn {
    ($function:expr, $($message:tt)+) => {
        $crate::capi::log::print("ibwarn", $function, format_args!($($message)+))
    };
}
#[cfg(any(feature = "umad", feature = "mad"))]
pub(crate) use ibwarn;

/// Displays an address as `printf`'s `%p` does.
#[derive(Clone, Copy)]
pub struct Pointer(usize);

impl Pointer {
    pub const NULL: Self = Self(0);

    pub fn of_buffer(buffer: Buffer<'_>) -> Self {
        buffer.start().map_or(Self::NULL, |start| Self::of(start))
    }

    pub fn of<T: ?Sized>(pointer: *const T) -> Self {
        Self(pointer.addr())
    }
}

impl std::fmt::Display for Pointer {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.0 {
            0 => out.write_str("(nil)"),
            address => write!(out, "{address:#x}"),
        }
    }
}
