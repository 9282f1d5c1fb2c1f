//! The ioctls of the `ib_umad` driver.

use std::ffi::c_ulong;
use std::os::fd::AsRawFd;

use super::fd::Fd;
use super::{Errno, last_errno};

const MAGIC: u8 = 0x1b;

/// 128 bits, one per method, in native `long`s.
pub type MethodMask = [c_ulong; 16 / size_of::<c_ulong>()];

/// The set whose bit N stands for method N.
pub fn methods_of(mask: &MethodMask) -> u128 {
    mask.iter().rfold(0, |methods, &word| methods << c_ulong::BITS | u128::from(word))
}

/// The bytes of the [`MethodMask`] for that set.
pub fn mask_bytes(methods: u128) -> [u8; 16] {
    let mut bytes = [0; 16];
    for (index, word) in (0..).zip(bytes.chunks_exact_mut(size_of::<c_ulong>())) {
        word.copy_from_slice(&((methods >> (index * c_ulong::BITS)) as c_ulong).to_ne_bytes());
    }
    bytes
}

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

pub fn register(fd: Fd<'_>, request: &mut Registration) -> Result<(), Errno> {
    // SAFETY: the argument has the size that the ioctl number states.
    outcome(unsafe { raw::register(fd.as_raw_fd(), request) })
}

pub fn register2(fd: Fd<'_>, request: &mut Registration2) -> Result<(), Errno> {
    // SAFETY: the argument has the size that the ioctl number states.
    outcome(unsafe { raw::register2(fd.as_raw_fd(), request) })
}

pub fn unregister(fd: Fd<'_>, agent: u32) -> Result<(), Errno> {
    // SAFETY: the argument has the size that the ioctl number states.
    outcome(unsafe { raw::unregister(fd.as_raw_fd(), &agent) })
}

pub fn enable_pkey(fd: Fd<'_>) -> Result<(), Errno> {
    // SAFETY: this ioctl has no argument.
    outcome(unsafe { raw::enable_pkey(fd.as_raw_fd()) })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_method_keeps_its_bit_in_longs_of_any_size() {
        for method in [1, 0x12, 0x21, 0x40, 0x7f] {
            let (mut mask, bits) = (MethodMask::default(), c_ulong::BITS as usize);
            mask[method / bits] = 1 << (method % bits);
            assert_eq!(methods_of(&mask), 1 << method);
            assert_eq!(mask_bytes(1 << method)[..], mask.map(c_ulong::to_ne_bytes).concat());
        }
    }
}
