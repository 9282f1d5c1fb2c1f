//! The `ib_umad` driver and a faulty fabric, on a simulated clock.
//!
//! A request carries its index as its attribute modifier, and so does each reply to it.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::ffi::c_int;
use std::time::{Duration, Instant};

use ibmad::mad::engine::Transport;
use ibmad::sys::Errno;

use super::Source;

pub(super) const MAD_SIZE: usize = 256;
pub(super) const FIRST_LID: u16 = 9;
/// The program has requests of its own in flight, with the TIDs from 1 to this.
pub(super) const FOREIGN_TIDS: u32 = 2;
/// The time that one message of an endless flood takes.
pub(super) const FLOOD_INTERVAL: Duration = Duration::from_micros(200);
const READ_TIME: Duration = Duration::from_micros(1);
const BURST: usize = 150;
const MILLISECOND: Duration = Duration::from_millis(1);

/// How often each fault happens, in percent.
#[derive(Debug)]
pub(super) struct Faults {
    loss: u8,
    delay: u8,
    duplication: u8,
    late_notice: u8,
    no_notice: u8,
    signal: u8,
    stray: u8,
    redirect: u8,
    odd_reply: u8,
    refusal: u8,
    /// ibsim passes on the late and repeated replies that Linux drops.
    pub(super) passes_everything: bool,
    pub(super) floods: bool,
    removal: Option<Duration>,
}

impl Faults {
    fn new(source: &mut Source<'_>) -> Self {
        let mut rate = || source.pick(&[0, 0, 0, 5, 5, 30, 30, 100]);
        Self {
            loss: rate(),
            delay: rate(),
            duplication: rate(),
            late_notice: rate(),
            no_notice: rate(),
            signal: rate().min(90),
            stray: rate(),
            redirect: rate(),
            odd_reply: rate(),
            refusal: rate() / 10,
            passes_everything: source.chance(20),
            floods: source.chance(4),
            removal: source.chance(10).then(|| MILLISECOND * source.within(0..=255) as u32),
        }
    }
}

/// What the kernel has seen of one request.
#[derive(Clone, Default)]
pub(super) struct History {
    /// The LID and the TID of each try.
    pub(super) tries: Vec<(u16, u32)>,
    pub(super) is_refused: bool,
    /// The replies that the engine has read whole.
    pub(super) replies: Vec<Vec<u8>>,
    /// Whether a reply that ends the request was queued well within a try's timeout.
    pub(super) is_answered_in_time: bool,
}

struct Try {
    index: usize,
    tid: u32,
    due: Instant,
}

enum Arrival {
    Reply(Vec<u8>),
    /// The kernel gives up the try that is `due` then, and may say so.
    Expiry {
        due: Instant,
        notice: Option<Vec<u8>>,
    },
}

pub(super) struct World<'a, 'b> {
    pub(super) source: &'a mut Source<'b>,
    pub(super) faults: Faults,
    pub(super) now: Instant,
    pub(super) histories: Vec<History>,
    /// The numbers of the stray requests that the engine has read, in order.
    pub(super) strays_read: Vec<usize>,
    /// The window, as the kernel may see it.
    pub(super) limit: usize,
    header_size: usize,
    removal: Option<Instant>,
    in_flight: Vec<Try>,
    /// By time.
    arrivals: VecDeque<(Instant, usize, u32, Arrival)>,
    /// Each message's status and MAD.
    queue: VecDeque<(c_int, Vec<u8>)>,
    strays_made: usize,
    calls_at_this_time: (Instant, usize),
}

pub(super) struct Kernel<'a, 'b>(pub(super) RefCell<World<'a, 'b>>);

fn word(bytes: &[u8], offset: usize) -> u32 {
    u32::from_be_bytes(bytes[offset..][..4].try_into().unwrap())
}

pub fn index_of(mad: &[u8]) -> usize {
    word(mad, 20) as usize
}

/// The LID of a reply that redirects to one.
pub(super) fn redirection(reply: &[u8]) -> Option<u16> {
    let is_redirect = reply.len() == MAD_SIZE && reply[4..6] == [0, 2];
    is_redirect.then(|| (word(reply, 92) >> 16) as u16).filter(|&lid| lid != 0)
}

impl<'a, 'b> Kernel<'a, 'b> {
    pub(super) fn new(source: &'a mut Source<'b>, requests: usize, limit: usize) -> Self {
        let (faults, now) = (Faults::new(source), Instant::now());
        Self(RefCell::new(World {
            header_size: source.pick(&[64, 56]),
            removal: faults.removal.map(|delay| now + delay),
            source,
            faults,
            now,
            histories: vec![History::default(); requests],
            strays_read: Vec::new(),
            limit,
            in_flight: Vec::new(),
            arrivals: VecDeque::new(),
            queue: VecDeque::new(),
            strays_made: 0,
            calls_at_this_time: (now, 0),
        }))
    }
}

impl World<'_, '_> {
    pub(super) fn is_removed(&self) -> bool {
        self.removal.is_some_and(|removal| removal <= self.now)
    }

    /// From now on nothing arrives, and nothing fails.
    pub(super) fn fall_silent(&mut self) {
        (self.removal, self.faults.floods, self.faults.signal) = (None, false, 0);
        self.arrivals.clear();
        self.queue.clear();
    }

    fn schedule(&mut self, at: Instant, index: usize, tid: u32, arrival: Arrival) {
        let place = self.arrivals.partition_point(|(time, ..)| *time <= at);
        self.arrivals.insert(place, (at, index, tid, arrival));
    }

    fn up_to(&mut self, limit: Duration) -> Duration {
        limit * self.source.byte().into() / 255
    }

    fn reply_to(&mut self, request: &[u8]) -> Vec<u8> {
        let mut reply = request.to_vec();
        reply[3] = 0x81;
        reply[64..].fill(self.source.byte());
        if self.source.chance(self.faults.redirect) {
            let lid = self.source.pick(&[FIRST_LID, 10, 11, 12, 13, 14, 15, 0]);
            reply[5] = 2;
            reply[92..94].copy_from_slice(&lid.to_be_bytes());
        } else if self.source.chance(self.faults.odd_reply) {
            match self.source.within(0..=2) {
                0 => reply[5] = 0x0c,
                1 => reply.truncate(self.source.within(24..=MAD_SIZE - 1)),
                _ => reply.extend((0..self.source.within(1..=2000)).map(|at| at as u8)),
            }
        }
        reply
    }

    /// Queues requests from other nodes. They have the class and the TID of `like`.
    fn add_strays(&mut self, like: &[u8], count: usize) {
        for _ in 0..count {
            let mut stray = like.to_vec();
            stray[20..24].copy_from_slice(&(self.strays_made as u32).to_be_bytes());
            self.strays_made += 1;
            self.queue.push_back((0, stray));
        }
    }

    fn send(&mut self, buffer: &[u8], timeout: Duration) -> Result<(), Errno> {
        let lid = (word(buffer, 28) >> 16) as u16;
        let mut mad = buffer[self.header_size..].to_vec();
        let (index, tid, due) = (index_of(&mad), word(&mad, 12), self.now + timeout);
        self.take_arrivals();
        if self.is_removed() {
            return Err(Errno::EIO);
        }
        self.histories[index].is_refused |= self.source.chance(self.faults.refusal);
        let is_taken = tid <= FOREIGN_TIDS || self.in_flight.iter().any(|sent| sent.tid == tid);
        if is_taken || self.histories[index].is_refused {
            return Err(Errno::EINVAL);
        }
        self.histories[index].tries.push((lid, tid));
        self.in_flight.push(Try { index, tid, due });
        let awaited = self.in_flight.iter().filter(|sent| sent.due > self.now).count();
        // A reply that was not filtered may end a request whose last try is still out.
        assert!(
            awaited <= self.limit || self.faults.passes_everything,
            "{awaited} requests are in flight"
        );

        mad[8..12].fill(0xbb);
        if !self.source.chance(self.faults.loss) {
            let reply = self.reply_to(&mad);
            for _ in 0..=u8::from(self.source.chance(self.faults.duplication)) {
                let is_slow = self.source.chance(self.faults.delay);
                let at = self.now + self.up_to(if is_slow { timeout * 2 } else { MILLISECOND });
                self.schedule(at, index, tid, Arrival::Reply(reply.clone()));
            }
        }
        let is_late = self.source.chance(self.faults.late_notice);
        let at = due + self.up_to(if is_late { timeout * 4 } else { timeout / 8 });
        let notice = (!self.source.chance(self.faults.no_notice)).then(|| mad[..24].to_vec());
        self.schedule(at, index, tid, Arrival::Expiry { due, notice });

        if self.source.chance(self.faults.stray) && self.queue.len() < BURST {
            let count = if self.source.chance(2) { BURST } else { 1 };
            self.add_strays(&mad, count);
            if self.source.chance(20) {
                mad.resize(3 * MAD_SIZE, 0);
                self.add_strays(&mad, 1);
            }
        }
        Ok(())
    }

    fn take_arrivals(&mut self) {
        while self.arrivals.front().is_some_and(|(at, ..)| *at <= self.now) {
            let (at, index, tid, arrival) = self.arrivals.pop_front().unwrap();
            let place = self.in_flight.iter().position(|t| (t.index, t.tid) == (index, tid));
            match (arrival, place) {
                (Arrival::Reply(reply), Some(place)) => {
                    let is_in_time = at + MILLISECOND <= self.in_flight.remove(place).due;
                    let history = &mut self.histories[index];
                    // A repeated redirect may have sent the request on, under another TID.
                    let is_current = history.tries.last().is_some_and(|last| last.1 == tid);
                    history.is_answered_in_time |=
                        is_in_time && is_current && redirection(&reply).is_none();
                    self.queue.push_back((0, reply));
                }
                (Arrival::Reply(reply), None) if self.faults.passes_everything => {
                    self.queue.push_back((0, reply));
                }
                (Arrival::Expiry { due, notice }, Some(place))
                    if self.in_flight[place].due == due =>
                {
                    self.in_flight.remove(place);
                    self.queue.extend(notice.map(|notice| (libc::ETIMEDOUT, notice)));
                }
                _ => {}
            }
        }
    }

    fn wait(&mut self, timeout_ms: c_int) -> Result<(), Errno> {
        let timeout = MILLISECOND * u32::try_from(timeout_ms).expect("a wait without an end");
        let is_interrupted = timeout_ms > 0 && self.source.chance(self.faults.signal);
        let end = self.now + if is_interrupted { self.up_to(timeout) } else { timeout };
        loop {
            self.take_arrivals();
            if self.is_removed() {
                return Err(Errno::EIO);
            } else if !self.queue.is_empty() {
                return Ok(());
            } else if self.faults.floods {
                self.now += FLOOD_INTERVAL;
                self.add_strays(&[1; MAD_SIZE], 1);
            } else if self.now == end {
                let quiet = if timeout_ms == 0 { Errno::EAGAIN } else { Errno::ETIMEDOUT };
                return Err(if is_interrupted { Errno::EINTR } else { quiet });
            } else {
                let next = self.arrivals.front().map(|(at, ..)| *at);
                self.now = [next, self.removal].into_iter().flatten().fold(end, Instant::min);
            }
        }
    }

    fn receive(&mut self, buffer: &mut [u8], timeout_ms: c_int) -> Result<usize, Errno> {
        let (time, calls) = self.calls_at_this_time;
        self.calls_at_this_time = (self.now, if time == self.now { calls + 1 } else { 0 });
        assert!(calls < 1000, "the engine spins");
        self.wait(timeout_ms)?;
        self.now += READ_TIME;

        let (header, room) = buffer.split_at_mut(self.header_size);
        let (status, mad) = &self.queue[0];
        let length = mad.len();
        header.fill(0);
        header[4..8].copy_from_slice(&status.to_ne_bytes());
        if length > room.len() {
            room[..MAD_SIZE].copy_from_slice(&mad[..MAD_SIZE]);
            return Ok(length);
        }
        room[..length].copy_from_slice(mad);
        match self.queue.pop_front().unwrap() {
            (0, mad) if mad[3] == 0x81 => self.histories[index_of(&mad)].replies.push(mad),
            (0, mad) if length == MAD_SIZE => self.strays_read.push(index_of(&mad)),
            _ => {}
        }
        Ok(length)
    }
}

impl Transport for Kernel<'_, '_> {
    fn now(&self) -> Instant {
        self.0.borrow().now
    }

    fn header_size(&self) -> usize {
        self.0.borrow().header_size
    }

    fn send(&self, _agent: c_int, buffer: &mut [u8], timeout_ms: c_int) -> Result<(), Errno> {
        self.0.borrow_mut().send(buffer, MILLISECOND * timeout_ms as u32)
    }

    fn receive(&self, buffer: &mut [u8], timeout_ms: c_int) -> Result<usize, Errno> {
        self.0.borrow_mut().receive(buffer, timeout_ms)
    }
}
