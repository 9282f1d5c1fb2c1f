//! The queue, which runs jobs from a program's own event loop without blocking it.

use std::collections::BTreeMap;
use std::convert::identity;
use std::fmt;
use std::num::NonZeroUsize;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, RawFd};
use std::sync::Arc;
use std::time::Duration;

use super::port::Port;
use super::reply::Reply;
use super::server::Server;
use super::tables::Table;
use super::transport::HostTransport;
use crate::client::counters::CounterOptions;
use crate::client::error::{Error, ErrorKind, Result};
use crate::client::fault::Cause;
use crate::client::traps::TrapOptions;
use crate::client::{EventDriver, Job, Progress, Step};
use crate::discovery::Options;
use crate::engine::{GroupId, JobId, Request, RequestFailure, Window};
use crate::wire::attribute::{Attribute, Filter, Record};
use crate::wire::{Destination, Mad};

/// Runs jobs while the program does other things: requests, counters, tables, discoveries, servers
/// and subscriptions to traps.
///
/// The program gives each job a token of type `T`, and gets it back with the job's [`Reply`]. All
/// jobs share one window, which is the number of requests that may be in flight at once.
///
/// A queue has the retries, redirects and limits of the blocking calls, and works in any event loop
/// or async runtime. Wait until its descriptor is readable or its [`timeout`](Self::timeout) has
/// passed, and then call [`poll`](Self::poll) until that gives `None`. Edge-triggered waiting works.
/// A program without a loop calls [`wait`](Self::wait). Dropping a queue cancels its jobs.
///
/// ```no_run
/// use ibmad::attribute::NodeInfo;
/// use ibmad::{Destination, Port, Queue};
/// # fn sleep_until_readable(_: &impl std::os::fd::AsFd, _: std::time::Duration) {}
///
/// let mut queue = Queue::new(&Port::open_default()?)?;
/// for lid in 1..=100 {
///     queue.get::<NodeInfo>(Destination::from_lid(lid), 0, lid)?;
/// }
/// while let Some(timeout) = queue.timeout() {
///     sleep_until_readable(&queue, timeout);
///     while let Some((lid, reply)) = queue.poll() {
///         println!("{lid}: {:?}", reply.map(|reply| reply.attribute::<NodeInfo>()));
///     }
/// }
/// # Ok::<(), ibmad::Error>(())
/// ```
pub struct Queue<T> {
    driver: EventDriver<HostTransport, Box<dyn Job<Output = Result<Reply>> + Send>>,
    tokens: BTreeMap<JobId, T>,
    /// A subscription returns its token many times. It sets this, so that the tokens of other
    /// queues need not be `Clone`.
    clone_token: Option<fn(&T) -> T>,
    port: Port,
}

/// Names a job in a [`Queue`], so that it can be cancelled.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RequestId(GroupId, JobId);

/// A job that fails at once.
struct Failed(Error);

impl Job for Failed {
    type Output = Result<Reply>;

    fn poll(&mut self) -> Step<Self::Output> {
        Step::Done(Err(self.0.clone()))
    }
}

impl<T> Queue<T> {
    /// Makes a queue that has up to 4 SMPs and 64 other requests in flight. A request that is lost
    /// gives up its place once a later one has been answered, so silent nodes hold up no others.
    ///
    /// # Errors
    ///
    /// It fails if the process has run out of descriptors.
    pub fn new(port: &Port) -> Result<Self> {
        Self::open(port, Window::ByClass)
    }

    /// Makes a queue that never has more than `window` requests in flight. With a window of 1,
    /// they go out in the order of their submission.
    ///
    /// # Errors
    ///
    /// It fails if the process has run out of descriptors.
    pub fn with_window(port: &Port, window: NonZeroUsize) -> Result<Self> {
        Self::open(port, Window::Given(window.get()))
    }

    fn open(port: &Port, window: Window) -> Result<Self> {
        let driver = EventDriver::new(Arc::clone(&port.connection), window);
        let driver = driver.map_err(|errno| Error::new(Cause::System(errno)))?;
        Ok(Self { driver, tokens: BTreeMap::new(), clone_token: None, port: port.clone() })
    }

    /// Starts a [`Port::get`], which gives a [`Reply::Message`]. The request is sent at once, unless
    /// the window is full or earlier jobs have work left.
    ///
    /// # Errors
    ///
    /// It fails if the destination or the modifier does not suit the attribute.
    pub fn get<A: Attribute>(
        &mut self,
        destination: Destination,
        modifier: u32,
        token: T,
    ) -> Result<RequestId> {
        self.ask(self.port.query::<A>(destination, modifier, None), token)
    }

    /// Starts a [`Port::set`], which gives a [`Reply::Message`]. The first tries of requests to one
    /// node go out in the order of their submission.
    ///
    /// # Errors
    ///
    /// It fails if the destination or the modifier does not suit the attribute.
    pub fn set<A: Attribute>(
        &mut self,
        destination: Destination,
        modifier: u32,
        value: &A,
        token: T,
    ) -> Result<RequestId> {
        self.ask(self.port.query(destination, modifier, Some(value)), token)
    }

    /// Starts a [`Port::call`], which gives a [`Reply::Message`].
    ///
    /// # Errors
    ///
    /// It fails if the destination does not suit the class.
    pub fn call(&mut self, destination: Destination, request: &Mad, token: T) -> Result<RequestId> {
        self.ask(self.port.raw(destination, request), token)
    }

    /// Starts a [`Port::counters`], which gives a [`Reply::Counters`].
    ///
    /// # Errors
    ///
    /// It fails if the port cannot carry the performance class.
    pub fn counters(
        &mut self,
        ports: impl IntoIterator<Item = (Destination, u8)>,
        options: CounterOptions,
        token: T,
    ) -> Result<RequestId> {
        let job = self.port.counters_job(Vec::from_iter(ports), options)?;
        Ok(self.submit(job.map(Ok), Reply::Counters, token))
    }

    /// Starts a [`Port::table_where`], which gives a [`Reply::Table`].
    ///
    /// # Errors
    ///
    /// It fails if the port has no subnet manager.
    pub fn table<R: Record>(&mut self, filter: &Filter<R>, token: T) -> Result<RequestId> {
        let job = self.port.table_job(None, filter.pattern(), filter.mask())?;
        Ok(self.submit(job, |records| Reply::Table(Table(records)), token))
    }

    /// Starts a [`Port::table_from`], which gives a [`Reply::Table`].
    ///
    /// # Errors
    ///
    /// It fails if `sa` has a directed route, or a LID that names no port.
    pub fn table_from<R: Record>(
        &mut self,
        sa: Destination,
        filter: &Filter<R>,
        token: T,
    ) -> Result<RequestId> {
        let job = self.port.table_job(Some(sa), filter.pattern(), filter.mask())?;
        Ok(self.submit(job, |records| Reply::Table(Table(records)), token))
    }

    /// Starts a [`Port::discover`], which gives a [`Reply::Fabric`]. It runs in the queue's window,
    /// and ignores the one in `options`.
    ///
    /// # Errors
    ///
    /// It fails if the port cannot send SMPs.
    pub fn discover(&mut self, options: &Options, token: T) -> Result<RequestId> {
        let job = self.port.discovery_job(self.port.plan(options)?, |_| {});
        Ok(self.submit(job, |fabric| Reply::Fabric(Box::new(fabric)), token))
    }

    /// Waits for a server's next request, without a timeout, and gives it as a [`Reply::Message`].
    /// Call it again for each request. [`Server::respond`] does not block, so the loop may call it.
    ///
    /// # Errors
    ///
    /// It fails if the server is on another port than the queue.
    pub fn receive(&mut self, server: &Server, token: T) -> Result<RequestId> {
        if !Arc::ptr_eq(&server.port().connection, &self.port.connection) {
            return Err(Error::stating(ErrorKind::InvalidInput, "the server is on another port"));
        }
        Ok(self.submit(server.job(None), Reply::Message, token))
    }

    /// Subscribes to traps, with the port's [SM_Key](Port::set_sm_key). The job stays in the queue,
    /// and gives a [`Reply::Trap`] with a clone of `token` for each event. It subscribes again by
    /// itself after the subnet manager has restarted or moved.
    ///
    /// The subnet administrator forwards only the traps about ports that share a partition with this
    /// one, and traps can be lost. A monitor should therefore also discover on a timer.
    ///
    /// An error ends the job. It means that the administrator has refused the first subscription, or
    /// that the port is closed or gone.
    ///
    /// Cancelling it unsubscribes without waiting. If the port is dropped right
    /// afterwards, it waits for the administrator's answer for up to half a second.
    ///
    /// ```no_run
    /// use ibmad::{Port, Queue, Reply, TrapEvent, TrapOptions};
    ///
    /// let mut queue = Queue::new(&Port::open_default()?)?;
    /// queue.subscribe(&TrapOptions::new().traps([64, 65, 128]), ())?;
    /// while let Some(((), reply)) = queue.wait() {
    ///     let Reply::Trap(event) = reply? else { continue };
    ///     match event {
    ///         TrapEvent::Trap(trap) => println!("{trap}"),
    ///         TrapEvent::Subscribed { may_have_missed: true } => println!("look again"),
    ///         TrapEvent::Interrupted(cause) => eprintln!("{cause}"),
    ///         _ => {}
    ///     }
    /// }
    /// # Ok::<(), ibmad::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// It fails if too many traps are chosen. It fails with [`ErrorKind::InUse`] if the adapter's
    /// port has a subscription already, in this program or another, since the kernel gives a port's
    /// reports to one receiver.
    pub fn subscribe(&mut self, options: &TrapOptions, token: T) -> Result<RequestId>
    where
        T: Clone,
    {
        self.clone_token = Some(T::clone);
        Ok(self.submit(self.port.subscription_job(options)?, Reply::Trap, token))
    }

    /// Only a mistake in the arguments fails at once. Any other error becomes the job's result.
    fn ask(&mut self, request: Result<Request>, token: T) -> Result<RequestId> {
        Ok(match request {
            Ok(request) => self.submit(self.port.job(request, ()), Reply::Message, token),
            Err(error) if error.kind() == ErrorKind::InvalidInput => return Err(error),
            Err(error) => self.submit(Failed(error), identity, token),
        })
    }

    fn submit<O: 'static>(
        &mut self,
        job: impl Job<Output = Result<O>> + Send + 'static,
        to_reply: fn(O) -> Reply,
        token: T,
    ) -> RequestId {
        self.port.update_local_lid();
        let job = self.driver.submit(Box::new(job.map(move |outcome| outcome.map(to_reply))));
        self.tokens.insert(job, token);
        RequestId(self.driver.group(), job)
    }

    /// Forgets a job of this queue and returns its token, or `None` if it has been returned
    /// already. A Set that was sent may still take effect.
    pub fn cancel(&mut self, RequestId(group, job): RequestId) -> Option<T> {
        (group == self.driver.group() && self.driver.cancel(job))
            .then(|| self.tokens.remove(&job))?
    }

    /// Returns a job that has ended, or `None` if no more can be done without waiting.
    ///
    /// After about a millisecond of calls in a row it also gives `None`, so that the rest of the loop
    /// gets a turn. The descriptor is then readable anew, and the timeout zero.
    pub fn poll(&mut self) -> Option<(T, Result<Reply>)> {
        self.driver.poll().and_then(|progress| self.outcome(progress))
    }

    /// Blocks until a job ends, and returns it. It gives `None` if the queue is empty.
    pub fn wait(&mut self) -> Option<(T, Result<Reply>)> {
        self.driver.wait().and_then(|progress| self.outcome(progress))
    }

    /// Why the last [`poll`](Self::poll) could not read the port, as when its adapter is gone. Jobs
    /// end with that error too, but an empty queue has no other way to show it.
    pub fn port_error(&self) -> Option<Error> {
        let cause = Cause::Request(RequestFailure::Receive(self.driver.read_error()?));
        Some(self.port.local.error(cause))
    }

    /// How long the loop may wait before it calls [`poll`](Self::poll), or `None` if the queue is
    /// empty. Any other call on the queue may change it.
    pub fn timeout(&self) -> Option<Duration> {
        self.driver.timeout()
    }

    /// How many jobs have not been returned.
    pub fn len(&self) -> usize {
        self.tokens.len()
    }

    /// Whether every job has been returned.
    pub fn is_empty(&self) -> bool {
        self.tokens.is_empty()
    }

    fn outcome(&mut self, progress: Progress<Result<Reply>>) -> Option<(T, Result<Reply>)> {
        let token = match progress.is_last {
            true => self.tokens.remove(&progress.job)?,
            false => self.clone_token?(self.tokens.get(&progress.job)?),
        };
        Some((token, progress.output))
    }
}

/// The descriptor is readable when [`poll`](Queue::poll) has work. Under ibsim it does not show
/// replies, so the timeout is at most 10 ms there.
impl<T> AsFd for Queue<T> {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.driver.descriptor()
    }
}

impl<T> AsRawFd for Queue<T> {
    fn as_raw_fd(&self) -> RawFd {
        self.as_fd().as_raw_fd()
    }
}

impl<T> fmt::Debug for Queue<T> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Queue").field("port", &self.port).field("len", &self.len()).finish()
    }
}
