//! Hearing of traps through the subnet administrator.
//!
//! [`Subscription`](subscription::Subscription) is the protocol, without I/O or clock.
//! [`Subscriber`] puts it on a port, whose [`Mailbox`] keeps the reports for it.

mod mailbox;
mod options;
mod repeats;
mod subscriber;
mod subscription;
#[cfg(test)]
mod tests;
mod trap;

pub(super) use mailbox::Mailbox;
pub use options::TrapOptions;
pub(crate) use subscriber::{Registrar, Subscriber};
pub(crate) use subscription::{News, Terms};
pub use trap::Trap;
