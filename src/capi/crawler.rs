//! How libibnetdisc lends a discovery to a queue of libibmad's.
//!
//! Each library has its own copy of the Rust code, so only C's types pass between them. They meet at
//! the start of the queue and not at a symbol, so that libibnetdisc still loads on any libibmad.

use std::ffi::{c_int, c_uint, c_void};

use super::abi::MadQueue;
use crate::discovery::graph::Block;
use crate::wire::packet::MAD_SIZE;

/// It changes with anything in this file.
pub const PROTOCOL: u64 = u64::from_be_bytes(*b"crawler1");

/// The first member of every queue.
#[repr(C)]
pub struct QueueHead {
    pub protocol: u64,
    /// The LID of the queue's port, or 0.
    pub local_lid: unsafe extern "C" fn(*mut MadQueue) -> u16,
    /// Queues a crawler under the address of an entry, or frees it. It returns 0 or -1.
    pub submit: unsafe extern "C" fn(*mut MadQueue, *mut c_void, Crawler) -> c_int,
}

/// A discovery. Each function takes `state`, and `free` is the last to be called.
#[repr(C)]
pub struct Crawler {
    pub state: *mut c_void,
    /// 0 stands for the port's, here and in `tries`.
    pub timeout_ms: c_int,
    pub tries: c_uint,
    pub poll: unsafe extern "C" fn(*mut c_void) -> Next,
    /// Fills in the SMP that has a tag, if there is one.
    pub smp: unsafe extern "C" fn(*mut c_void, u64, &mut Smp) -> bool,
    pub answer: unsafe extern "C" fn(*mut c_void, u64, Answer),
    /// Fills the entry. The number is 0, or the errno value of the port's failure.
    pub conclude: unsafe extern "C" fn(*mut c_void, c_int),
    pub free: unsafe extern "C" fn(*mut c_void),
}

#[repr(C)]
pub enum Next {
    Ask(u64),
    Continue,
    Wait,
    Done,
}

#[repr(C)]
pub struct Smp {
    pub mad: [u8; MAD_SIZE],
    pub lid: u16,
    /// The GUID of the node that will answer, if it is known.
    pub node: u64,
    pub knows_node: bool,
}

#[repr(C)]
pub enum Answer {
    Data(Block),
    Refused(u16),
    TimedOut,
    Malformed,
}
