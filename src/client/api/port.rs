//! An open port, and its blocking calls.

use std::fmt;
use std::num::NonZeroU32;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;

use super::device::HostDevice;
use super::query::{Query, error_on};
use super::readings::{Counters, Readings};
use crate::client::connection::Connection;
use crate::client::counters::{CounterOptions, CounterReader};
use crate::client::error::{Error, Result};
use crate::client::fault::{Cause, Fault, PortName, good_reply};
use crate::client::sa::{Table, TableQuery};
use crate::client::timing::Timing;
use crate::client::{Driver, Exchange, Job, Progress, Question};
use crate::engine::{Completion, Request, Window};
use crate::host::entry::PortEntry;
use crate::host::{self, Adapter, PortAttributes};
use crate::sys::wake::in_whole_ms;
use crate::wire::attribute::{Attribute, Record};
use crate::wire::id::is_unicast;
use crate::wire::{Destination, Mad, class};

/// Lists the host's adapters by name, with their ports. It needs no privilege.
///
/// # Errors
///
/// It fails if sysfs cannot be read. A host without adapters gives an empty list.
pub fn adapters() -> Result<Vec<Adapter>> {
    host::adapters().map_err(|errno| Error::new(Cause::opening(errno.into(), false)))
}

#[derive(Clone, Copy)]
pub(crate) struct Settings {
    pub(crate) timing: Timing,
    pub(crate) m_key: u64,
    sm_key: u64,
}

/// An open local port, through which requests go to the fabric.
///
/// Any number of threads may use one port at once. Their requests overlap, each gets its own reply,
/// and a silent node holds up only those who ask it. A clone is another handle to the same port,
/// which closes when the last handle and the last [`Queue`](crate::Queue) are dropped. A forked
/// child must open a port of its own.
///
/// A request that gets no reply is sent again, so a Set may be applied twice.
#[derive(Clone)]
pub struct Port {
    pub(crate) connection: Arc<Connection<HostDevice>>,
    settings: Arc<Mutex<Settings>>,
}

impl Port {
    /// Opens the default port: an active InfiniBand port if there is one.
    ///
    /// # Errors
    ///
    /// It fails if the host has no such port, or the process may not open its device, which is
    /// usually root's.
    pub fn open_default() -> Result<Self> {
        Self::open_named(PortName::new(None, 0))
    }

    /// Opens a port of an adapter such as `mlx5_0`. The number 0 stands for its best port.
    ///
    /// Either device of a multi-plane adapter opens both, and each class goes the right way.
    ///
    /// # Errors
    ///
    /// It fails as [`open_default`](Self::open_default) does.
    pub fn open(adapter: &str, number: u8) -> Result<Self> {
        Self::open_named(PortName::new(Some(adapter.as_bytes()), number.into()))
    }

    fn open_named(name: PortName) -> Result<Self> {
        let connection = Connection::new(HostDevice::open_all(name).map_err(Error::new)?);
        let settings = Settings { timing: Timing::DEFAULT, m_key: 0, sm_key: 0 };
        Ok(Self { connection, settings: Arc::new(Mutex::new(settings)) })
    }

    /// The port's address and state as they are now.
    ///
    /// # Errors
    ///
    /// It fails if the adapter is gone.
    pub fn attributes(&self) -> Result<PortAttributes> {
        let choice = self.connection.devices().gsi.device.choice();
        PortAttributes::read(&PortEntry::new(&choice.adapter, choice.port.into()))
            .map_err(|errno| self.error(Cause::opening(errno.into(), false).into()))
    }

    /// Sets how long each try waits for its reply, rounded up to a millisecond. It starts as 1 s.
    pub fn set_timeout(&self, timeout: Duration) {
        self.settings.lock().timing.timeout_ms = in_whole_ms(Some(timeout)).max(1).unsigned_abs();
    }

    /// Sets how often a request is sent in all.
    ///
    /// Until this is called it is three times. A single call to an agent that has just used up its
    /// tries then gets one, until the agent answers or a minute passes without a request.
    pub fn set_tries(&self, tries: NonZeroU32) {
        let timing = &mut self.settings.lock().timing;
        (timing.tries, timing.are_tries_chosen) = (tries.get(), true);
    }

    /// Sets the M_Key that SMPs carry. It starts as 0.
    pub fn set_m_key(&self, key: u64) {
        self.settings.lock().m_key = key;
    }

    /// Sets the SM_Key with which tables are asked for. It starts as 0, for which the subnet
    /// administrator shows only what this port's partitions may see.
    pub fn set_sm_key(&self, key: u64) {
        self.settings.lock().sm_key = key;
    }

    /// Gets an attribute from a node.
    ///
    /// `modifier` is the port's number for [`PortInfo`](crate::attribute::PortInfo) and the counters,
    /// and 0 for the other attributes.
    ///
    /// ```no_run
    /// use ibmad::attribute::{NodeDescription, PortInfo};
    ///
    /// let port = ibmad::Port::open_default()?;
    /// let switch = "0,1".parse()?;
    /// let name: NodeDescription = port.get(switch, 0)?;
    /// let info: PortInfo = port.get(switch, 7)?;
    /// println!("port 7 of {name} is {}", info.state());
    /// # Ok::<(), ibmad::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// It fails if no reply comes or the node refuses. Counters need a destination with a LID.
    pub fn get<A: Attribute>(&self, destination: Destination, modifier: u32) -> Result<A> {
        self.call(self.query::<A, _>(destination, modifier, None, ())?)
    }

    /// Sets an attribute of a node, and returns the value that the node then has.
    ///
    /// # Errors
    ///
    /// It fails as [`get`](Self::get) does. After a timeout, the Set may or may not have been applied.
    pub fn set<A: Attribute>(
        &self,
        destination: Destination,
        modifier: u32,
        value: &A,
    ) -> Result<A> {
        self.call(self.query(destination, modifier, Some(value), ())?)
    }

    /// Gets an attribute for each destination and modifier, and returns the results in their order.
    ///
    /// Many nodes are asked at once, and none is asked more than it can take, whatever the order of
    /// `queries`. Silent nodes are waited for together. For other windows, Sets or mixed
    /// attributes, use a [`Queue`](crate::Queue).
    pub fn get_many<A: Attribute>(
        &self,
        queries: impl IntoIterator<Item = (Destination, u32)>,
    ) -> Vec<Result<A>> {
        let mut driver = Driver::new(Arc::clone(&self.connection), Window::ByClass);
        let mut results = Vec::new();
        for (index, (destination, modifier)) in queries.into_iter().enumerate() {
            match self.query::<A, _>(destination, modifier, None, ()) {
                Ok(query) => _ = driver.submit(Exchange::new(query).map(move |done| (index, done))),
                Err(error) => results.push((index, Err(error))),
            }
        }
        while let Some(Progress { output: (index, done), .. }) = driver.wait() {
            results.push((index, done.and_then(|completion| self.read(&completion))));
        }
        results.sort_unstable_by_key(|&(index, _)| index);
        results.into_iter().map(|(_, result)| result).collect()
    }

    /// Reads the counters of each destination and port number, and returns them in that order.
    ///
    /// It asks each node once what it supports, and takes each counter from the widest attribute
    /// that has it. Data is in octets. Nodes are asked as [`get_many`](Self::get_many) asks them.
    ///
    /// ```no_run
    /// use ibmad::{Counter, CounterOptions, Destination, Port};
    ///
    /// let switch = Destination::from_lid(101);
    /// let ports = (1..=36).map(|number| (switch, number));
    /// for counters in Port::open_default()?.counters(ports, CounterOptions::new()) {
    ///     println!("{:?}", counters?.get(Counter::SymbolErrors));
    /// }
    /// # Ok::<(), ibmad::Error>(())
    /// ```
    pub fn counters(
        &self,
        ports: impl IntoIterator<Item = (Destination, u8)>,
        options: CounterOptions,
    ) -> Vec<Result<Counters>> {
        let readings = Readings::new(self.clone(), ports.into_iter().collect());
        self.run(Window::ByClass, CounterReader::new(readings, self.settings().timing, options))
    }

    /// Fetches a whole table from the subnet administrator.
    ///
    /// The table must arrive within the time of all tries together.
    ///
    /// ```no_run
    /// use ibmad::attribute::NodeRecord;
    ///
    /// for node in ibmad::Port::open_default()?.table::<NodeRecord>()? {
    ///     println!("{} {} {}", node.lid(), node.guid(), node.description());
    /// }
    /// # Ok::<(), ibmad::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// It fails if the port has no subnet manager, no reply comes or the administrator refuses. A
    /// table of more than 256 MiB fails, and so does one that ibsim has cut within a record.
    pub fn table<R: Record>(&self) -> Result<Vec<R>> {
        self.table_matching(&R::read(&[]), 0)
    }

    /// As [`table`](Self::table), for the records that equal `pattern` in the components of `mask`.
    /// Bit N of that stands for the record's Nth field in the InfiniBand specification.
    ///
    /// # Errors
    ///
    /// It fails as [`table`](Self::table) does.
    pub fn table_matching<R: Record>(&self, pattern: &R, mask: u64) -> Result<Vec<R>> {
        let (local, Settings { timing, sm_key, .. }) = (self.attributes()?, self.settings());
        let sm = Destination::from_lid(local.sm_lid()).with_sl(local.sm_sl());
        let address = sm.general_services().filter(|address| is_unicast(address.lid));
        let address = address.ok_or_else(|| self.error(Cause::NoSubnetManager.into()))?;
        let query = TableQuery { attribute: R::ID, mask, pattern: pattern.bytes(), sm_key };
        let completion = self.exchange(query.request(address, timing));
        let table = Table::new(&completion).map_err(|fault| self.error(fault))?;
        Ok(table.records().map(R::read).collect())
    }

    pub(crate) fn settings(&self) -> Settings {
        *self.settings.lock()
    }

    pub(super) fn query<A: Attribute, T>(
        &self,
        destination: Destination,
        modifier: u32,
        value: Option<&A>,
        token: T,
    ) -> Result<Query<T>> {
        let Settings { timing, m_key, .. } = self.settings();
        let starts_elsewhere = destination.lid().is_some() && destination.route().is_some();
        let local_lid = if starts_elsewhere { self.attributes()?.lid() } else { 0 };
        let key = if class::is_smp(A::CLASS) { m_key } else { 0 };
        let mut mad = Mad::query(modifier, value, key)?;
        let address = destination.aim(&mut mad, local_lid).ok_or(Error::new(Cause::NeedsLid))?;
        Ok(Query { mad, address, timing, _token: token })
    }

    fn call<A: Attribute>(&self, query: Query<()>) -> Result<A> {
        self.read(&self.exchange(query.timing.single(query.request()?)))
    }

    fn exchange(&self, request: Request) -> Box<Completion> {
        let Ok(completion) = self.run(Window::Single, Exchange::new(request));
        completion
    }

    pub(crate) fn run<J: Job>(&self, window: Window, job: J) -> J::Output {
        Driver::new(Arc::clone(&self.connection), window).run(job)
    }

    fn read<A: Attribute>(&self, completion: &Completion) -> Result<A> {
        let reply = good_reply(completion).map_err(|fault| self.error(fault))?;
        Ok(reply.mad.read())
    }

    pub(crate) fn error(&self, fault: Fault) -> Error {
        let choice = self.connection.devices().gsi.device.choice();
        error_on(PortName::new(Some(&choice.adapter), choice.port.into()), fault)
    }
}

/// It leaves out the keys.
impl fmt::Debug for Port {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let choice = self.connection.devices().gsi.device.choice();
        let adapter = String::from_utf8_lossy(&choice.adapter);
        let mut fields = out.debug_struct("Port");
        fields.field("adapter", &adapter).field("number", &choice.port).finish_non_exhaustive()
    }
}
