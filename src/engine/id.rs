//! The names of groups and requests.

use std::hash::{Hash, Hasher};

use super::limits::Traffic;
use super::request::Priority;

/// Requests that share a window and a driver: a single call, a batch, a queue or a discovery. An
/// older group sorts first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct GroupId(pub(super) u64);

/// Names a job. The jobs of a group count up from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct JobId(pub(crate) u64);

/// A job's own name for one of its requests.
pub(crate) type Tag = u64;

/// Whose a request is. The engine only hands this back with each event.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Owner {
    pub job: JobId,
    pub tag: Tag,
}

/// A request. The ids of a group sort in the order in which their requests should be sent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Id {
    pub(super) priority: Priority,
    /// Counts the group's requests in the order of their submission.
    pub(super) serial: u64,
    pub(super) group: GroupId,
    pub(super) traffic: Traffic,
    /// Which of the group's paths it takes.
    pub(super) path: Traffic,
}

/// A map holds the requests of one group, so the serial number tells them apart.
impl Hash for Id {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.serial.hash(hasher);
    }
}
