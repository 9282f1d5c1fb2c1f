//! Blocking requests that have one reply each: Gets, Sets and calls of any class.

use std::sync::Arc;

use super::message::Message;
use super::port::Port;
use crate::client::error::{Error, Result};
use crate::client::fault::{Cause, good_reply};
use crate::client::sa::TABLE_LIMIT;
use crate::client::{Batch, Exchange, Job, Observer, ToRequest};
use crate::engine::{Completion, Request, RequestEvent, Tid, Window};
use crate::wire::attribute::Attribute;
use crate::wire::packet::COMMON_HEADER_SIZE;
use crate::wire::umad::Address;
use crate::wire::{Destination, Mad, class};

/// What has kept a request from its reply so far. See [`Port::call_with`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Setback {
    /// A message has come that cannot serve as the reply. It is a redirect, a reply of a wrong
    /// length, or the request itself, which the kernel returns after a timeout.
    Discarded(Message),
    /// The request is sent again, after this many tries.
    Retrying(u32),
    /// The request is sent again, to another destination.
    Redirected(Destination),
}

impl ToRequest for Result<Request> {
    type Error = Error;

    fn request(&self) -> Self {
        self.clone()
    }
}

/// Tells a program of a request's setbacks.
struct Setbacks<F>(F);

impl<F: FnMut(Setback)> Observer for Setbacks<F> {
    fn observe(&mut self, event: RequestEvent) {
        (self.0)(match event {
            RequestEvent::Discarded(answer) => Setback::Discarded(Message::new(&answer)),
            RequestEvent::Retrying { tries_made } => Setback::Retrying(tries_made),
            RequestEvent::Redirected(request) => {
                Setback::Redirected(Destination::of(&request.mad, &request.address))
            }
            RequestEvent::Done(_) => return,
        });
    }
}

/// The address of a destination's agent for a class other than the SMPs'.
pub(super) fn agent_address(destination: Destination, class: u8) -> Result<Address> {
    destination.check_lids(class)?;
    destination.general_services().ok_or_else(|| Error::new(Cause::NeedsLid))
}

/// # Requests
impl Port {
    /// Gets an attribute from a node.
    ///
    /// `modifier` is the port's number for [`PortInfo`](crate::attribute::PortInfo) and the counters,
    /// and otherwise 0 unless the attribute's documentation gives it a meaning.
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
    /// It fails if no reply comes or the node refuses. Only SMPs travel by directed route, so other
    /// attributes, such as counters, need a destination with a LID.
    pub fn get<A: Attribute>(&self, destination: Destination, modifier: u32) -> Result<A> {
        Ok(self.exchange(self.query::<A>(destination, modifier, None)?)?.mad().read())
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
        Ok(self.exchange(self.query(destination, modifier, Some(value))?)?.mad().read())
    }

    /// Gets an attribute for each destination and modifier, and returns the results in their order.
    ///
    /// Many nodes are asked at once, and none is asked more than it can take, whatever the order of
    /// `queries`. The timeouts of silent nodes run side by side. For another window, for Sets or for
    /// mixed attributes, use a [`Queue`](crate::Queue).
    pub fn get_many<A: Attribute>(
        &self,
        queries: impl IntoIterator<Item = (Destination, u32)>,
    ) -> Vec<Result<A>> {
        let request = |(destination, modifier)| self.query::<A>(destination, modifier, None);
        let (requests, mut results) = (queries.into_iter().map(request).collect(), Vec::new());
        let conclude = |index, _: &Result<Request>, outcome: Result<&Completion>| {
            let read = |done| good_reply(done).map(|reply| reply.mad.read::<A>());
            let result = outcome.and_then(|done| read(done).map_err(|f| self.local.error(f)));
            results.push((index, result));
        };
        self.run(Window::ByClass, Batch::new(requests, Window::ByClass, conclude));
        results.sort_unstable_by_key(|&(index, _)| index);
        results.into_iter().map(|(_, result)| result).collect()
    }

    /// Sends a request of any class and method, with the usual tries and redirects, and returns its
    /// reply. It gets a transaction id and the port's key, unless it has its own.
    ///
    /// ```no_run
    /// use ibmad::{Destination, Mad, Port, method};
    ///
    /// let ping = Mad::request(0x32, method::GET, 0).with_oui(0x00_1405);
    /// let pong = Port::open_default()?.call(Destination::from_lid(5), &ping)?;
    /// println!("{:?}", pong.mad().data());
    /// # Ok::<(), ibmad::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// It fails as [`get`](Self::get) does, and if the port cannot carry the class.
    pub fn call(&self, destination: Destination, request: &Mad) -> Result<Message> {
        self.exchange(self.raw(destination, request)?)
    }

    /// Makes a [`call`](Self::call), and tells `observer` of each retry and redirect, for a trace.
    ///
    /// # Errors
    ///
    /// It fails as [`call`](Self::call) does.
    pub fn call_with(
        &self,
        destination: Destination,
        request: &Mad,
        observer: impl FnMut(Setback),
    ) -> Result<Message> {
        let request = self.timing().single(self.raw(destination, request)?);
        self.run(Window::Single, self.job(request, Setbacks(observer)))
    }

    fn exchange(&self, request: Request) -> Result<Message> {
        self.run(Window::Single, self.job(self.timing().single(request), ()))
    }

    pub(super) fn job<O: Observer>(
        &self,
        request: Request,
        observer: O,
    ) -> impl Job<Output = Result<Message>> + use<O> {
        let local = Arc::clone(&self.local);
        Exchange::new(request, observer).map(move |completion| {
            let reply = good_reply(&completion).map_err(|fault| local.error(fault))?;
            Ok(Message { was_redirected: completion.was_redirected, ..Message::new(reply) })
        })
    }

    /// Builds a Set of `value`, or a Get if there is no value.
    pub(super) fn query<A: Attribute>(
        &self,
        destination: Destination,
        modifier: u32,
        value: Option<&A>,
    ) -> Result<Request> {
        let mut mad = Mad::query(modifier, value, self.key(A::CLASS))?;
        let address = self.aim(destination, &mut mad)?;
        Ok(Request { reply_size: A::DATA_OFFSET + A::SIZE, ..self.timing().request(mad, address) })
    }

    pub(super) fn raw(&self, destination: Destination, request: &Mad) -> Result<Request> {
        let mut mad = self.with_own_key(request);
        let address = self.aim(destination, &mut mad)?;
        let tid = if mad.tid() == 0 { Tid::Fresh } else { Tid::Used };
        let request = self.timing().request(mad, address);
        Ok(Request { tid, reply_size: COMMON_HEADER_SIZE, reply_limit: TABLE_LIMIT, ..request })
    }

    pub(super) fn with_own_key(&self, mad: &Mad) -> Mad {
        mad.clone().with_key(mad.key().filter(|&key| key != 0).unwrap_or(self.key(mad.class())))
    }

    /// Returns the address for a MAD. It also writes an SMP's route, and registers an agent for the
    /// MAD's class if the port has none.
    pub(super) fn aim(&self, destination: Destination, mad: &mut Mad) -> Result<Address> {
        destination.check_lids(mad.class())?;
        let starts_elsewhere = destination.lid().is_some() && destination.route().is_some();
        let needs_way_back = starts_elsewhere && class::is_smp(mad.class());
        let local_lid = if needs_way_back { self.local.lid()? } else { 0 };
        let address = destination.aim(mad, local_lid).ok_or_else(|| Error::new(Cause::NeedsLid))?;
        self.require(mad.class(), mad.class_version(), mad.oui())?;
        Ok(address)
    }
}
