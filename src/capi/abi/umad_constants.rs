//! The numbers of `umad.h`.

use std::ffi::c_int;

/// A customary size for arrays of adapter names. The library itself has no such limit.
pub const UMAD_MAX_DEVICES: usize = 128;
/// A customary size for arrays of ports. The library itself has no such limit.
pub const UMAD_MAX_PORTS: usize = 192;
/// The port number that leaves the choice of a port to the library.
pub const UMAD_ANY_PORT: c_int = 0;
/// The room for an adapter's name, with its terminator.
pub const UMAD_CA_NAME_LEN: usize = 20;
/// Entries in the `ports` of a `umad_ca_t`, which is indexed by port number.
pub const UMAD_CA_MAX_PORTS: usize = 10;
/// How many agents the kernel allows on one open port.
pub const UMAD_CA_MAX_AGENTS: usize = 32;
/// The version of the kernel's interface that the library speaks.
pub const IB_UMAD_ABI_VERSION: u32 = 5;
/// The type byte of the kernel's ioctl numbers.
pub const IB_IOCTL_MAGIC: u8 = 0x1b;

/// Bits for the `flags` of a `struct umad_reg_attr`.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UmadRegistrationFlag {
    /// The program does RMPP itself, and the kernel passes each segment through.
    UMAD_USER_RMPP = 1 << 0,
}
