//! libibumad: InfiniBand management datagrams from user space
//!
//! libibumad lists a host's InfiniBand adapters and ports, and sends and receives management
//! datagrams (MADs) through the kernel's ib_umad driver. A program opens a port with
//! `umad_open_port`, registers an agent for each class with `umad_register`, and calls
//! `umad_send` and `umad_recv`. libibmad builds requests and replies on top of it.
//!
//! # Conventions
//!
//! Most functions that fail return a negative errno value and set errno. The two may differ, and
//! then errno names the cause more exactly. A NULL pointer gives EINVAL, except where NULL has a
//! stated meaning.
//!
//! A umad buffer is a header of `umad_size()` bytes, which `ib_user_mad_t` describes, followed by
//! the MAD. It needs no alignment.
//!
//! # The default port
//!
//! An adapter name of NULL and a port number of 0 each leave the choice to the library. It takes
//! the first InfiniBand port that is active, or else one whose link is up, or else any port that
//! is not disabled. Adapters that have a device node come first, as a container needs. A port
//! without a GID is never the default. Nothing about the host is cached.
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
//! because MADs carry keys. Set-uid programs ignore the variable. Omni-Path's long MADs are cut
//! to 256 bytes in the file.

pub mod adapters;
pub mod agents;
pub mod buffers;
mod capture;
mod choice;
pub mod debug;
mod descriptor;
pub mod device_list;
mod failure;
mod header;
pub mod names;
pub mod pairs;
pub mod ports;
mod register2;
mod structures;
mod trace;
pub mod transfer;
