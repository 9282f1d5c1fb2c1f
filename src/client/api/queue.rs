//! Requests for an event loop.

use std::collections::BTreeMap;
use std::fmt;
use std::num::NonZeroUsize;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, RawFd};
use std::sync::Arc;
use std::time::Duration;

use super::device::HostDevice;
use super::port::Port;
use super::query::Query;
use crate::client::error::{Error, Result};
use crate::client::fault::{Cause, good_reply};
use crate::client::{EventDriver, Exchange, JobId, Progress, Question};
use crate::engine::{Completion, Window};
use crate::wire::Destination;
use crate::wire::attribute::Attribute;
use crate::wire::packet::Mad;

/// Requests that run while the program does other things. Each carries a token of type `T`.
///
/// A queue has the retries, redirects and limits of the blocking calls, and works in any event loop
/// or async runtime. Wait until its descriptor is readable or its [`timeout`](Self::timeout) has
/// passed, and then call [`poll`](Self::poll) until that gives `None`. Edge-triggered waiting works.
/// A program without a loop calls [`wait`](Self::wait). Dropping a queue cancels its requests.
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
    queue: EventDriver<HostDevice, Exchange<Query<()>>>,
    tokens: BTreeMap<JobId, T>,
    port: Port,
}

/// Names a request in a [`Queue`], so that it can be cancelled.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RequestId(JobId);

/// A node's reply to a request of a [`Queue`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reply(Box<Mad>);

impl Reply {
    /// The attribute, or `None` if the reply holds another.
    pub fn attribute<A: Attribute>(&self) -> Option<A> {
        self.0.decode()
    }
}

impl<T> Queue<T> {
    /// A queue that keeps 4 SMPs and 64 other requests under way. A request that has been silent
    /// for 10 ms does not count, since it loads nobody.
    ///
    /// # Errors
    ///
    /// It fails if the process has run out of descriptors.
    pub fn new(port: &Port) -> Result<Self> {
        Self::open(port, Window::ByClass)
    }

    /// A queue that never has more than `window` requests under way. With 1, they go out in order.
    ///
    /// # Errors
    ///
    /// It fails if the process has run out of descriptors.
    pub fn with_window(port: &Port, window: NonZeroUsize) -> Result<Self> {
        Self::open(port, Window::Given(window.get()))
    }

    fn open(port: &Port, window: Window) -> Result<Self> {
        let queue = EventDriver::new(Arc::clone(&port.connection), window);
        Ok(Self {
            queue: queue.map_err(|e| Error::new(Cause::System(e)))?,
            port: port.clone(),
            tokens: BTreeMap::new(),
        })
    }

    /// Starts what [`Port::get`] does. The request is sent at once if there is room.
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
        self.submit(self.port.query::<A, _>(destination, modifier, None, ())?, token)
    }

    /// Starts what [`Port::set`] does. Requests to one node are first sent in the order of their
    /// submission.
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
        self.submit(self.port.query(destination, modifier, Some(value), ())?, token)
    }

    fn submit(&mut self, query: Query<()>, token: T) -> Result<RequestId> {
        query.request()?;
        let job = self.queue.submit(Exchange::new(query));
        self.tokens.insert(job, token);
        Ok(RequestId(job))
    }

    /// Forgets a request of this queue and returns its token, or `None` if it has been returned
    /// already. A Set that was sent may still take effect.
    pub fn cancel(&mut self, request: RequestId) -> Option<T> {
        self.queue.cancel(request.0);
        self.tokens.remove(&request.0)
    }

    /// Returns a request that has ended, or `None` if no more can be done without waiting.
    pub fn poll(&mut self) -> Option<(T, Result<Reply>)> {
        self.queue.poll().and_then(|progress| self.outcome(progress))
    }

    /// Blocks until a request ends, and returns it. It gives `None` if the queue is empty.
    pub fn wait(&mut self) -> Option<(T, Result<Reply>)> {
        self.queue.wait().and_then(|progress| self.outcome(progress))
    }

    /// How long the loop may wait before it calls [`poll`](Self::poll), or `None` if the queue is
    /// empty. Any other call on the queue may change it.
    pub fn timeout(&self) -> Option<Duration> {
        self.queue.timeout()
    }

    /// How many requests have not been returned.
    pub fn len(&self) -> usize {
        self.tokens.len()
    }

    /// Whether every request has been returned.
    pub fn is_empty(&self) -> bool {
        self.tokens.is_empty()
    }

    fn outcome(&mut self, ended: Progress<Result<Box<Completion>>>) -> Option<(T, Result<Reply>)> {
        let reply = ended.output.and_then(|completion| {
            let reply = good_reply(&completion).map_err(|fault| self.port.error(fault))?;
            Ok(Reply(reply.mad.clone()))
        });
        Some((self.tokens.remove(&ended.job)?, reply))
    }
}

/// The descriptor is readable when [`poll`](Queue::poll) has work. Under ibsim it does not show
/// replies, and the timeout is short instead.
impl<T> AsFd for Queue<T> {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.queue.kernel_descriptor()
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
