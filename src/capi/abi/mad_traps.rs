//! The structures of `mad_ext.h` for traps.

use std::ffi::{c_char, c_int, c_uint};

/// How many traps one subscription can choose.
pub const MAD_TRAPS_MAX: usize = 64;

/// Why `mad_queue_next` has returned a subscription.
#[repr(C)]
#[derive(Clone, Copy)]
pub enum MadTrapEvent {
    /// The subscription is in force, for the first time or again. See `missed`.
    MAD_TRAP_SUBSCRIBED = 1,
    /// A trap has come, and is in `notice`.
    MAD_TRAP_NOTICE,
    /// The SA is out of reach, for the reason in `error`. The queue goes on trying.
    MAD_TRAP_INTERRUPTED,
    /// The subscription has failed, for the reason in `error`, and has left the queue.
    MAD_TRAP_ENDED,
}

/// A decoded trap. What it does not name is 0.
#[repr(C)]
pub struct MadNotice {
    /// The trap's number, such as 128, or -1 for a vendor's notice.
    pub trap: c_int,
    /// A few words, such as "link state changed". The string is static.
    pub name: *const c_char,
    /// The LID of the node that raised it. For traps 64 to 69 it is the subnet manager's.
    pub issuer_lid: c_uint,
    /// That node's GID.
    pub issuer_gid: [u8; 16],
    /// The LID that it concerns.
    pub lid: c_uint,
    /// The number of the port that it concerns, at the node that has `lid`.
    pub port: c_uint,
    /// The GID of the port or the multicast group that it concerns. A port's ends with its GUID.
    pub gid: [u8; 16],
    /// One line, such as "trap 128 (link state changed) from LID 3 about LID 3".
    pub text: [c_char; 160],
    /// The Notice attribute in wire format, for the `IB_NOTICE_` fields.
    pub data: [u8; 80],
}

/// An entry for `mad_queue_subscribe`. The program sets the first four members, and the queue sets
/// the others each time that it returns the entry. One that is all zeros asks for every trap.
#[repr(C)]
pub struct MadSubscription {
    /// The numbers of the wanted traps, in host byte order. They are copied at submission.
    pub traps: *const u16,
    /// How many there are. 0 stands for every trap, and vendors' notices too.
    pub trap_count: usize,
    /// The SM_Key in host byte order, or 0. OpenSM wants it if traps 256 to 259 are named.
    pub sm_key: u64,
    /// The pause between checks that the SA still has the subscription, in ms. 0 means 1000.
    pub check_ms: c_uint,
    /// What has happened.
    pub event: MadTrapEvent,
    /// With `MAD_TRAP_SUBSCRIBED`, 1 if notices may have been missed. It is otherwise 0.
    pub missed: c_int,
    /// With `MAD_TRAP_INTERRUPTED` and `MAD_TRAP_ENDED`, an errno value. It is otherwise 0.
    pub error: c_int,
    /// The MAD status that goes with `error`, or 0 if no reply came.
    pub status: c_uint,
    /// With `MAD_TRAP_NOTICE`, the trap. It otherwise has zeros and empty strings.
    pub notice: MadNotice,
}
