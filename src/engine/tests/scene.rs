//! An engine that a test moves by hand, one message at a time.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use crate::engine::{
    Completion, Engine, GroupId, Id, JobId, Owner, Received, Request, RequestEvent, RequestFailure,
    Schedule, Tag, Transmit, Window,
};
use crate::wire::method;
use crate::wire::packet::{MAD_SIZE, Mad};
use crate::wire::umad::{Address, FULL_SIZE};

pub(super) const TIMEOUT: Duration = Duration::from_secs(1);
/// What the requests of the tests ask for. A ping asks for another attribute.
pub(super) const ATTRIBUTE: u16 = 0x15;
pub(super) const OVERDUE: Duration = Duration::from_millis(5);

pub(super) fn owner(index: usize) -> Owner {
    Owner { job: JobId(0), tag: index as Tag }
}

/// A Get with three chosen tries, that carries `index` as its modifier.
pub(super) fn request(class: u8, lid: u16, index: usize) -> Request {
    let mad = Mad::request(class, method::GET, ATTRIBUTE).with_modifier(index as u32);
    let address = Address { lid, ..Address::default() };
    Request::new(mad, address, TIMEOUT.as_millis() as u32, 3)
}

/// Requests to each node in a row, as a sweep lists a switch's ports.
pub(super) fn sweep(class: u8, nodes: usize, each: usize) -> impl Iterator<Item = Request> {
    (0..nodes * each).map(move |index| request(class, 1 + (index / each) as u16, index))
}

/// The same request as a job makes it, with the default tries.
pub(super) fn by_default(request: Request) -> Request {
    Request { schedule: Schedule::Job, ..request }
}

/// The same request as a single call makes it, with the default tries.
pub(super) fn single(request: Request) -> Request {
    Request { schedule: Schedule::Single, ..request }
}

pub(super) fn changed(mut request: Request, change: impl FnOnce(&mut Mad)) -> Request {
    change(Arc::make_mut(&mut request.mad));
    request
}

pub(super) fn as_set(request: Request) -> Request {
    changed(request, |mad| mad.0[3] = method::SET)
}

pub(super) fn with_attribute(request: Request, attribute: u16) -> Request {
    changed(request, |mad| mad.0[16..18].copy_from_slice(&attribute.to_be_bytes()))
}

pub(super) fn received(mad: &Mad, status: i32) -> Box<Received> {
    let mut buffer = [&[0; FULL_SIZE][..], &mad.0].concat();
    buffer[4..8].copy_from_slice(&status.to_ne_bytes());
    Received::new(&buffer, FULL_SIZE, MAD_SIZE)
}

pub(super) fn reply_to(request: &Mad) -> Box<Received> {
    let mut reply = received(request, 0);
    reply.mad.0[3] = method::response_to(request.method());
    reply
}

pub(super) fn notice_of(request: &Mad) -> Box<Received> {
    received(request, libc::ETIMEDOUT)
}

pub(super) fn indexes(mads: &[Mad]) -> Vec<usize> {
    mads.iter().map(|mad| mad.modifier() as usize).collect()
}

pub(super) const QUICK: Option<Duration> = Some(Duration::from_micros(200));

#[derive(Debug)]
pub(super) struct Try {
    /// When it was sent.
    pub(super) ms: u64,
    pub(super) lid: u16,
    pub(super) timeout_ms: u32,
    pub(super) mad: Mad,
}

/// What came of [`Scene::run`].
#[derive(Default)]
pub(super) struct Run {
    pub(super) tries: Vec<Try>,
    /// The time, the index and the failure of each request.
    pub(super) endings: Vec<(u64, usize, Option<RequestFailure>)>,
}

impl Run {
    /// When tries were sent to this node.
    pub(super) fn times_to(&self, lid: u16) -> Vec<u64> {
        self.tries.iter().filter(|sent| sent.lid == lid).map(|sent| sent.ms).collect()
    }

    pub(super) fn failed(&self) -> Vec<usize> {
        let failed = self.endings.iter().filter(|(.., failure)| failure.is_some());
        BTreeSet::from_iter(failed.map(|&(_, index, _)| index)).into_iter().collect()
    }

    /// When the last request ended.
    pub(super) fn ms(&self) -> u64 {
        self.endings.last().unwrap().0
    }
}

pub(super) struct Scene {
    pub(super) engine: Engine,
    /// The messages that the engine has given back.
    pub(super) unsolicited: Vec<Received>,
    now: Instant,
}

impl Scene {
    pub(super) fn new() -> Self {
        Self { engine: Engine::new(u32::MAX - 1), unsolicited: Vec::new(), now: Instant::now() }
    }

    pub(super) fn submit(&mut self, group: GroupId, request: Request) -> Id {
        self.engine.submit(group, owner(0), request).unwrap()
    }

    pub(super) fn open(
        &mut self,
        window: Window,
        requests: impl IntoIterator<Item = Request>,
    ) -> GroupId {
        let group = self.engine.open(window);
        for request in requests {
            self.submit(group, request);
        }
        group
    }

    /// Writes the group's next try, with this outcome.
    pub(super) fn write(
        &mut self,
        group: GroupId,
        outcome: Result<(), RequestFailure>,
    ) -> Option<Mad> {
        let sent = self.engine.poll_transmit(group)?;
        self.engine.handle_sent(group, outcome, self.now);
        Some(Arc::unwrap_or_clone(sent.mad))
    }

    /// Sends all that the limits allow.
    pub(super) fn send(&mut self, group: GroupId) -> Vec<Mad> {
        std::iter::from_fn(|| self.write(group, Ok(()))).collect()
    }

    pub(super) fn deliver(&mut self, message: Box<Received>) {
        self.unsolicited.extend(self.engine.handle_packet(message, self.now).map(|given| *given));
    }

    pub(super) fn wait(&mut self, time: Duration) {
        self.now += time;
        self.engine.handle_timeout(self.now);
    }

    /// Runs a group until its requests have ended. `delay` says how long the answer to a try takes,
    /// or that there is none. Notices come 10 ms late.
    pub(super) fn run(
        &mut self,
        group: GroupId,
        mut delay: impl FnMut(&Try) -> Option<Duration>,
    ) -> Run {
        let (start, mut run, mut arrivals) = (self.now, Run::default(), BTreeMap::new());
        loop {
            let ms = (self.now - start).as_millis() as u64;
            while let Some(Transmit { mad, address, timeout_ms }) = self.engine.poll_transmit(group)
            {
                self.engine.handle_sent(group, Ok(()), self.now);
                let sent = Try { ms, lid: address.lid, timeout_ms, mad: Arc::unwrap_or_clone(mad) };
                let expiry = Duration::from_millis(u64::from(timeout_ms) + 10);
                let (after, message) = match delay(&sent).filter(|&delay| delay < expiry) {
                    Some(delay) => (delay, reply_to(&sent.mad)),
                    None => (expiry, notice_of(&sent.mad)),
                };
                arrivals.insert((self.now + after, run.tries.len()), message);
                run.tries.push(sent);
            }
            while let Some(done) = self.completion(group) {
                run.endings.push((ms, done.request.mad.modifier() as usize, done.result.err()));
            }
            let arrival = arrivals.keys().next().map(|&(time, _)| time);
            let Some(next) = arrival.into_iter().chain(self.engine.poll_timeout()).min() else {
                return run;
            };
            self.now = next;
            match arrivals.first_entry().filter(|first| first.key().0 == next) {
                Some(first) => self.deliver(first.remove()),
                None => self.engine.handle_timeout(next),
            }
        }
    }

    /// A scene in which a node has answered at once, so that a try is overdue after [`OVERDUE`].
    pub(super) fn measured(class: u8) -> Self {
        let mut scene = Self::new();
        scene.call(request(class, 999, 0), |mad| Some(reply_to(mad)));
        scene
    }

    pub(super) fn completion(&mut self, group: GroupId) -> Option<Box<Completion>> {
        std::iter::from_fn(|| self.engine.poll_event(group)).find_map(|(_, event)| match event {
            RequestEvent::Done(completion) => Some(completion),
            _ => None,
        })
    }

    /// Makes a single call whose tries get what `answer` gives, and returns those tries.
    pub(super) fn call(
        &mut self,
        request: Request,
        answer: impl Fn(&Mad) -> Option<Box<Received>>,
    ) -> Vec<Mad> {
        let timeout = Duration::from_millis(request.timeout_ms.into());
        let (group, mut tries) = (self.open(Window::Single, [request]), Vec::new());
        while self.completion(group).is_none() {
            tries.push(self.write(group, Ok(())).unwrap());
            match tries.last().and_then(&answer) {
                Some(notice) if notice.is_notice() => {
                    self.now += timeout;
                    self.deliver(notice);
                }
                Some(reply) => self.deliver(reply),
                None => self.wait(2 * TIMEOUT),
            }
        }
        self.engine.close(group);
        tries
    }
}
