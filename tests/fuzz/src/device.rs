//! A driver that answers with whatever the fuzzer gives, and at once. The system calls here
//! replace the C library's, and pass on what is not for the host's devices. Those are plain files,
//! so `poll` finds them ready.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::ffi::{c_int, c_ulong};
use std::{ptr, slice};

pub const HEADER_SIZE: usize = 64;
const MAD_SIZE: usize = 256;

pub struct Reply {
    /// The driver's header and a MAD of any length.
    pub message: Vec<u8>,
    /// Whether it gets the class and the TID of the last request.
    pub matches: bool,
}

thread_local! {
    /// A bit for each descriptor that is a device.
    static DEVICES: Cell<u128> = const { Cell::new(0) };
    static LAST_REQUEST: Cell<[u8; 16]> = const { Cell::new([0; 16]) };
    static REPLIES: RefCell<VecDeque<Reply>> = const { RefCell::new(VecDeque::new()) };
}

/// Sets what is read from now on. After the last reply, the device counts as removed.
pub fn queue(replies: Vec<Reply>) {
    REPLIES.set(replies.into());
}

fn bit(fd: c_int) -> u128 {
    1_u128.checked_shl(fd as u32).unwrap_or(0)
}

pub(crate) fn opened(fd: c_int) {
    DEVICES.set(DEVICES.get() | bit(fd));
}

fn is_device(fd: c_int) -> bool {
    DEVICES.get() & bit(fd) != 0
}

fn fail(errno: c_int) -> isize {
    // SAFETY: the location is this thread's.
    unsafe { libc::__errno_location().write(errno) };
    -1
}

/// # Safety
/// `buffer` has room for `size` bytes, which is a header and a MAD or more.
unsafe fn receive(replies: &mut VecDeque<Reply>, buffer: *mut u8, size: usize) -> isize {
    let Some(Reply { message, matches }) = replies.front_mut() else { return fail(libc::EIO) };
    let length = message.len();
    message[16..20].copy_from_slice(&(length as u32).to_ne_bytes());
    if let (true, Some(mad)) = (*matches, message[HEADER_SIZE..].first_chunk_mut::<16>()) {
        let request = LAST_REQUEST.get();
        mad[1] = request[1];
        mad[8..].copy_from_slice(&request[8..]);
    }
    let count = if length > size { HEADER_SIZE + MAD_SIZE } else { length };
    // SAFETY: the buffer has room for the message, or else for its first segment.
    unsafe { ptr::copy_nonoverlapping(message.as_ptr(), buffer, count) };
    if length > size {
        return fail(libc::ENOSPC);
    }
    replies.pop_front();
    length as isize
}

#[unsafe(no_mangle)]
unsafe extern "C" fn read(fd: c_int, buffer: *mut u8, size: usize) -> isize {
    // SAFETY: callers pass a buffer of that size.
    unsafe {
        if !is_device(fd) {
            return libc::syscall(libc::SYS_read, fd, buffer, size) as isize;
        }
        REPLIES.with_borrow_mut(|replies| receive(replies, buffer, size))
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn write(fd: c_int, buffer: *const u8, size: usize) -> isize {
    // SAFETY: callers pass a buffer of that size.
    unsafe {
        if !is_device(fd) {
            return libc::syscall(libc::SYS_write, fd, buffer, size) as isize;
        }
        let mad = &slice::from_raw_parts(buffer, size)[HEADER_SIZE..];
        LAST_REQUEST.set(mad.first_chunk().copied().unwrap_or_default());
    }
    size as isize
}

#[unsafe(no_mangle)]
unsafe extern "C" fn close(fd: c_int) -> c_int {
    DEVICES.set(DEVICES.get() & !bit(fd));
    // SAFETY: the descriptor is the caller's.
    unsafe { libc::syscall(libc::SYS_close, fd) as c_int }
}

/// Every registration succeeds, as agent 0.
#[unsafe(no_mangle)]
unsafe extern "C" fn ioctl(fd: c_int, request: c_ulong, argument: usize) -> c_int {
    if is_device(fd) {
        return 0;
    }
    // SAFETY: the caller's own arguments.
    unsafe { libc::syscall(libc::SYS_ioctl, fd, request, argument) as c_int }
}
