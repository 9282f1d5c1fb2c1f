//! Decides what a port sends and when a request fails. It has no I/O, clock or lock of its own.
//!
//! A port has one [`Engine`]. Each single call, batch, queue or discovery opens a group in it, and
//! drives that group:
//!
//! 1. `submit` adds a request.
//! 2. `poll_transmit` gives the next try that the rules allow, and `handle_sent` starts its clock.
//! 3. Whoever reads the device passes each message to `handle_packet`. Once `poll_timeout` has
//!    passed and nothing is left to read, it calls `handle_timeout`.
//! 4. `poll_woken` names the groups that can go on, and `poll_event` gives their outcomes. A driver
//!    may wait once `poll_transmit` has given nothing and there is no event.
//!
//! A *request* is what a job asks for, and a *try* is one packet that is sent for it. The other words
//! are those of RFC 9002: in flight, lost, probe, window and round trip. `docs/congestion.md`
//! explains the seven rules, and this is where each one is kept:
//!
//! | Rule | Where |
//! |---|---|
//! | 1. A node has one request at a time | `line` within a group, `Subnet::acquire` between groups |
//! | 2. A try is lost once it is overdue and a later one has been answered | `path`, `group::losses` |
//! | 3. A path that is silent gets probes | `group::choice` |
//! | 4. A lost Get is sent again early | `Transaction::wants_copy` |
//! | 5. A slow node gets more time | `round_trip` |
//! | 6. The window for SMPs halves after a loss | `congestion` |
//! | 7. Silence is waited out for a while | `patience` |

mod answered_gets;
mod congestion;
mod group;
mod id;
mod kernel_agent;
pub(crate) mod limits;
mod line;
mod machine;
mod map;
mod outcome;
mod path;
mod patience;
mod received;
mod request;
mod round_trip;
mod sent;
mod subnet;
#[cfg(test)]
pub(crate) mod tests;
pub(crate) mod tids;
mod transaction;

pub(crate) use id::{GroupId, Id, JobId, Owner, Tag};
pub(crate) use limits::Window;
pub(crate) use machine::Engine;
pub(crate) use map::Map;
pub(crate) use outcome::{Completion, RequestEvent, RequestFailure};
pub(crate) use received::Received;
pub(crate) use request::{Priority, Request, Schedule, Target, Tid, Transmit};
pub(crate) use tids::Key;
pub(crate) use transaction::REDIRECT_LIMIT;
