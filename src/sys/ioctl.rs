//! The ioctls of the `ib_umad` driver.

use std::ffi::c_ulong;

use super::fd::Fd;
use super::{Errno, last_errno};

const MAGIC: u8 = 0x1b;

/// 128 bits, one per method, in native `long`s.
pub type MethodMask = [c_ulong; 16 / size_of::<c_ulong>()];

#[repr(C)]
#[derive(Default)]
pub struct Registration {
    pub id: u32,
    /// The bytes of a [`MethodMask`], which the kernel aligns to four only.
    pub method_mask: [u8; 16],
    pub qp: u8,
    pub class: u8,
    pub class_version: u8,
    pub oui: [u8; 3],
    pub rmpp_version: u8,
    pub padding: u8,
}

#[repr(C)]
#[derive(Default)]
pub struct Registration2 {
    pub id: u32,
    pub qp: u32,
    pub class: u8,
    pub class_version: u8,
    pub reserved: u16,
    pub flags: u32,
    pub method_mask: [u64; 2],
    pub oui: u32,
    pub rmpp_version: u8,
    pub padding: [u8; 3],
}

// The sizes are part of the ioctl numbers.
const _: () = assert!(size_of::<Registration>() == 28 && size_of::<Registration2>() == 40);

#[allow(unreachable_pub)] // nix declares its wrappers `pub`.
mod raw {
    use super::{MAGIC, Registration, Registration2};

    nix::ioctl_readwrite!(register, MAGIC, 1, Registration);
    nix::ioctl_write_ptr!(unregister, MAGIC, 2, u32);
    nix::ioctl_none!(enable_pkey, MAGIC, 3);
    nix::ioctl_readwrite!(register2, MAGIC, 4, Registration2);
}

fn outcome<T>(result: nix::Result<T>) -> Result<(), Errno> {
    result.map(drop).map_err(|_| last_errno())
}

pub fn register(fd: Fd, request: &mut Registration) -> Result<(), Errno> {
    // SAFETY: the argument has the size that the ioctl number states.
    outcome(unsafe { raw::register(fd.0, request) })
}

pub fn register2(fd: Fd, request: &mut Registration2) -> Result<(), Errno> {
    // SAFETY: the argument has the size that the ioctl number states.
    outcome(unsafe { raw::register2(fd.0, request) })
}

pub fn unregister(fd: Fd, agent: u32) -> Result<(), Errno> {
    // SAFETY: the argument has the size that the ioctl number states.
    outcome(unsafe { raw::unregister(fd.0, &agent) })
}

pub fn enable_pkey(fd: Fd) -> Result<(), Errno> {
    // SAFETY: this ioctl has no argument.
    outcome(unsafe { raw::enable_pkey(fd.0) })
}
