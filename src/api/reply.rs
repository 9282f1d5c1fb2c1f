//! What a queue's jobs come to.

use super::message::Message;
use super::readings::Counters;
use super::traps::TrapEvent;
use crate::client::error::Result;
use crate::client::sa::Records;
use crate::discovery::Fabric;
use crate::wire::attribute::{Attribute, Record};

/// What a job of a [`Queue`](crate::Queue) has come to. Each method gives `None` for a job of
/// another kind.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reply(pub(super) Content);

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Content {
    Message(Message),
    Counters(Vec<Result<Counters>>),
    Records(Records),
    Fabric(Box<Fabric>),
    Trap(TrapEvent),
}

impl Reply {
    /// The attribute, or `None` if the reply holds another.
    pub fn attribute<A: Attribute>(&self) -> Option<A> {
        self.message()?.mad().decode()
    }

    /// The reply to a Get, a Set or a call, or the request that a server has received.
    pub fn message(&self) -> Option<&Message> {
        if let Content::Message(message) = &self.0 { Some(message) } else { None }
    }

    /// The records of a table, or `None` if it holds others.
    pub fn records<R: Record>(&self) -> Option<Vec<R>> {
        match &self.0 {
            Content::Records(records) if records.attribute() == R::ID => Some(records.read()),
            _ => None,
        }
    }

    /// What a subscription has to tell.
    pub fn trap_event(&self) -> Option<&TrapEvent> {
        if let Content::Trap(event) = &self.0 { Some(event) } else { None }
    }

    /// The counters of each port, in the order in which the ports were given.
    pub fn into_counters(self) -> Option<Vec<Result<Counters>>> {
        if let Content::Counters(counters) = self.0 { Some(counters) } else { None }
    }

    /// The fabric that was discovered.
    pub fn into_fabric(self) -> Option<Fabric> {
        if let Content::Fabric(fabric) = self.0 { Some(*fabric) } else { None }
    }
}
