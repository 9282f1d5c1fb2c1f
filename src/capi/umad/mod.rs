//! libibumad: InfiniBand management datagrams from user space
//!
//! libibumad lists a host's InfiniBand adapters and ports, and sends and receives management
//! datagrams (MADs) through the kernel's ib_umad driver. A program opens a port with
//! `umad_open_port`, registers an agent for each class with `umad_register`, and calls
//! `umad_send` and `umad_recv`. libibmad builds requests and replies on top of it.
//!
//! # Conventions
//!
//! Unless its description says otherwise, a function that fails returns a negative errno value
//! and sets errno. The two may differ: errno is the more exact. A NULL pointer gives EINVAL,
//! except where NULL has a stated meaning.
//!
//! An adapter name of NULL and a port number of 0 each mean the default: the first InfiniBand
//! port that is active, else one whose link is up, else one that is not disabled. Adapters that
//! have a device node come first, as a container needs. Nothing about the host is cached.
//!
//! A umad buffer is a header of `umad_size()` bytes followed by the MAD. It needs no alignment.
//!
//! # Threads
//!
//! Every function is thread-safe, on one port too, as long as threads do not share a buffer.
//! Each MAD goes to whichever thread reads first. A thread may be cancelled while it waits in
//! `umad_recv` or `umad_poll`. A forked child may go on using the library.
//!
//! # Environment
//!
//! `LIBIBUMAD_CAPTURE=FILE` appends every MAD that is sent or received to FILE, in a format that
//! Wireshark opens. `%p` in the name stands for the process id. A new file gets mode 0600,
//! because MADs carry keys. Set-uid programs ignore the variable.

pub mod adapters;
pub mod agents;
pub mod buffers;
pub mod debug;
pub mod device_list;
pub mod names;
pub mod ports;
pub mod transfer;

use std::ffi::c_int;

use crate::host::Error;

/// Runs a call, and turns its failure into a negative code and `errno`.
#[inline]
fn code(call: impl FnOnce() -> Result<c_int, Error>) -> c_int {
    call().unwrap_or_else(|error| {
        error.errno().set();
        error.code()
    })
}

/// A pointer that may not be NULL.
#[inline]
fn required<T>(pointer: Option<T>) -> Result<T, Error> {
    pointer.ok_or(Error::INVALID)
}
