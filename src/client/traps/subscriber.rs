//! The job that runs a subscription on a port. It registers the agent that receives the reports,
//! sends their answers, and unsubscribes when it is dropped.

use std::sync::Arc;
use std::time::Instant;

use super::attachment::{Attachment, PortSource};
use super::requests::Terms;
use super::subscription::{News, Subscription};
use crate::client::fault::{Cause, Fault};
use crate::client::{Connection, Devices, Interest, Job, Step, Transport};
use crate::engine::{Received, RequestEvent, RequestFailure, Tag};
use crate::host::Agent;
use crate::host::entry::PortEntry;
use crate::host::status::{PortStatus, SaRoute};
use crate::sys::{Errno, wake};
use crate::wire::{PortState, class, method};

/// A device on which a second agent can be registered for a class, to receive its requests.
pub(crate) trait Registrar: Transport {
    /// Returns the agent's id.
    fn add_agent(&self, agent: &Agent) -> Result<u32, Errno>;

    fn remove_agent(&self, id: u32);

    /// Whether this is a device of ibsim's.
    fn is_simulated(&self) -> bool;
}

struct Sysfs {
    port: PortEntry,
    /// ibsim writes its sysfs once, when the program starts.
    may_be_stale: bool,
}

impl PortSource for Sysfs {
    fn attachment(&self) -> Option<Attachment> {
        let PortStatus { state, lid, sm_lid, .. } = PortStatus::read(&self.port).ok()?;
        let gid = self.port.gid().ok()?.unwrap_or_default();
        Some(Attachment { is_active: state == PortState::Active, lid, gid, sm_lid })
    }

    fn sa_route(&self) -> SaRoute {
        SaRoute::read(&self.port).unwrap_or_default()
    }

    fn may_be_stale(&self) -> bool {
        self.may_be_stale
    }
}

/// The job of a subscription. Dropping it unsubscribes, without waiting.
pub(crate) struct Subscriber<D: Registrar> {
    subscription: Subscription<Sysfs>,
    connection: Arc<Connection<D>>,
    agent: Option<u32>,
    /// A forked child that drops its copy must not end its parent's subscription.
    process: u32,
}

impl<D: Registrar> Subscriber<D> {
    /// `port` is the connection's folder in sysfs.
    pub(crate) fn new(
        connection: Arc<Connection<D>>,
        port: PortEntry,
        terms: Terms,
    ) -> Result<Self, Cause> {
        if !connection.open_mailbox(Interest::Reports) {
            return Err(Cause::ReportsTaken);
        }
        let agent =
            connection.while_open(add_agent).unwrap_or(Err(Cause::Request(RequestFailure::Closed)));
        let agent = agent.inspect_err(|_| connection.close_mailbox(Interest::Reports))?;
        let smps = connection.devices().for_class(class::DIRECTED_SMP).agent(class::DIRECTED_SMP);
        let sysfs = Sysfs { port, may_be_stale: agent.is_none() && smps.is_some() };
        let (subscription, process) = (Subscription::new(terms, sysfs), std::process::id());
        Ok(Self { subscription, connection, agent, process })
    }
}

/// Registers the agent for reports. The kernel allows one on each port, among all processes.
///
/// Under ibsim none is registered. It gives reports to any agent of the SA class, and would take the
/// whole class from the port when the second agent is removed.
fn add_agent<D: Registrar>(devices: &Devices<D>) -> Result<Option<u32>, Cause> {
    let (class, device) = (class::SA, &devices.gsi);
    device.agent(class).ok_or(Cause::Request(RequestFailure::NotRegistered(class)))?;
    if device.is_simulated() {
        return Ok(None);
    }
    let (class_version, methods) = (class::version(class), 1 << method::REPORT);
    match device.add_agent(&Agent { class, class_version, methods, ..Agent::default() }) {
        Ok(agent) => Ok(Some(agent)),
        Err(Errno::EINVAL) => Err(Cause::ReportsTaken),
        Err(errno) => Err(Cause::Register { class, errno }),
    }
}

impl<D: Registrar> Job for Subscriber<D> {
    type Output = Result<News, Fault>;

    fn poll(&mut self) -> Step<Self::Output> {
        if self.connection.lock().inbox.take_overflow(Interest::Reports) {
            self.subscription.note_gap();
        }
        let step = self.subscription.poll(Instant::now());
        if let Some(response) = self.subscription.take_response() {
            // If it cannot be sent, the report comes again.
            self.connection.while_open(|_| self.connection.send(response));
        }
        step
    }

    fn handle(&mut self, tag: Tag, event: RequestEvent) {
        self.subscription.handle(tag, event);
    }

    fn hear(&mut self, message: Result<Box<Received>, RequestFailure>) {
        self.subscription.hear(message);
    }
}

impl<D: Registrar> Drop for Subscriber<D> {
    /// The Sets go straight to the device, since nobody may be left to run the engine. One that is
    /// lost leaves a record in the SA, which the port's next subscription takes over.
    fn drop(&mut self) {
        if self.process != std::process::id() {
            return;
        }
        self.connection.while_open(|devices| {
            let first_tid = wake::random_seed();
            for (mut set, serial) in self.subscription.unsubscriptions().zip(0..) {
                Arc::make_mut(&mut set.mad).set_tid(first_tid.wrapping_add(serial).into());
                self.connection.lock().unsubscriptions.add(&set.mad, Instant::now());
                _ = self.connection.send(set);
            }
            self.agent.inspect(|&agent| devices.gsi.remove_agent(agent));
        });
        self.connection.close_mailbox(Interest::Reports);
    }
}
