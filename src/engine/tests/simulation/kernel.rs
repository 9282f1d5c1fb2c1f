//! The `ib_umad` driver of Linux 6.17, on a simulated clock.
//!
//! A request carries its index as its attribute modifier, and so does each reply to it. Index 0 is
//! left to the engine's pings.

use std::collections::{BTreeMap, VecDeque};
use std::time::{Duration, Instant};

use crate::engine::limits::Traffic;
use crate::engine::{Key, Received, Transmit};
use crate::sys::Errno;
use crate::wire::packet::{MAD_SIZE, Mad};

use super::fabric::{Fabric, Faults, redirection, reply_to};
use crate::engine::tests::dice::Dice;

/// The program has requests of its own in flight, with the TIDs from 1 to this.
pub(super) const FOREIGN_TIDS: u32 = 2;
/// Where a reply has the LID that its try went to.
pub(super) const REPLIER: usize = 18;
/// Even a punctual timer is late by up to this much.
const TICK: Duration = Duration::from_millis(4);

/// How many requests an agent may have in flight. The rest wait with no timer running.
pub(super) fn pace(traffic: Traffic) -> usize {
    match traffic {
        Traffic::LidRoutedSmp | Traffic::DirectedSmp => 128,
        Traffic::SubnetAdministration => 16,
        Traffic::General => usize::MAX,
    }
}

/// What the kernel has seen of one request.
#[derive(Debug, Default)]
pub(super) struct History {
    /// The LID and the TID of each try.
    pub(super) tries: Vec<(u16, Key)>,
    /// Whether it is refused under any TID, as an invalid route is.
    pub(super) is_invalid: bool,
    /// When the first reply that ends the request was queued, if within its try's timeout.
    pub(super) answered: Option<Instant>,
}

struct Try {
    index: usize,
    traffic: Traffic,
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

pub(super) struct Kernel {
    pub(super) faults: Faults,
    pub(super) fabric: Fabric,
    pub(super) now: Instant,
    pub(super) histories: Vec<History>,
    /// How many tries had to wait for their agent.
    pub(super) paced: usize,
    /// How many requests of one MAD have come from other nodes.
    strays: usize,
    header_size: usize,
    removal: Option<Instant>,
    /// The tries in flight, and those that wait.
    tries: BTreeMap<Key, Try>,
    in_flight: BTreeMap<Traffic, usize>,
    waiting: BTreeMap<Traffic, VecDeque<Transmit>>,
    /// By time.
    arrivals: VecDeque<(Instant, Key, Arrival)>,
    /// Each message's status and MAD.
    queue: VecDeque<(i32, Vec<u8>)>,
}

impl Kernel {
    pub(super) fn new(dice: &mut Dice, faults: Faults) -> Self {
        let now = Instant::now();
        let (fabric, tries, in_flight, waiting, arrivals, queue) = Default::default();
        let (header_size, removal) = (dice.pick(&[64, 56]), faults.removal.map(|at| now + at));
        Self {
            faults,
            fabric,
            now,
            histories: vec![History::default()],
            paced: 0,
            strays: 0,
            header_size,
            removal,
            tries,
            in_flight,
            waiting,
            arrivals,
            queue,
        }
    }

    pub(super) fn is_removed(&self) -> bool {
        self.removal.is_some_and(|removal| removal <= self.now)
    }

    pub(super) fn next_change(&self) -> Option<Instant> {
        let removal = self.removal.filter(|_| !self.is_removed());
        let unread = (!self.queue.is_empty() && !self.is_removed()).then_some(self.now);
        [self.arrivals.front().map(|&(at, ..)| at), removal, unread].into_iter().flatten().min()
    }

    pub(super) fn send(&mut self, dice: &mut Dice, transmit: &Transmit) -> Result<(), Errno> {
        if self.is_removed() {
            return Err(Errno::EIO);
        }
        let Transmit { mad, address, timeout_ms } = transmit;
        let (index, key) = (mad.modifier() as usize, Key::of(mad));
        let history = &mut self.histories[index];
        history.is_invalid |= index > 0 && dice.chance(self.faults.refusal);
        if history.is_invalid || mad.tid() as u32 <= FOREIGN_TIDS || self.tries.contains_key(&key) {
            return Err(Errno::EINVAL);
        }
        history.tries.push((address.lid, key));
        let traffic = Traffic::of(mad.class());
        let due = self.now + Duration::from_millis((*timeout_ms).into());
        self.tries.insert(key, Try { index, traffic, due });
        let copy = Transmit { mad: mad.clone(), address: *address, timeout_ms: *timeout_ms };
        self.waiting.entry(traffic).or_default().push_back(copy);
        self.launch(dice, traffic);
        self.paced += usize::from(!self.waiting[&traffic].is_empty());
        Ok(())
    }

    /// Puts the agent's next try on the wire, if it has room.
    fn launch(&mut self, dice: &mut Dice, traffic: Traffic) {
        let in_flight = self.in_flight.entry(traffic).or_default();
        let waiting = self.waiting.get_mut(&traffic).filter(|_| *in_flight < pace(traffic));
        let Some(Transmit { mad, address, timeout_ms }) = waiting.and_then(VecDeque::pop_front)
        else {
            return;
        };
        *in_flight += 1;
        let mut mad = Mad::clone(&mad);
        let (key, timeout) = (Key::of(&mad), Duration::from_millis(timeout_ms.into()));
        mad.0[8..12].fill(0xbb);
        mad.0[REPLIER..][..2].copy_from_slice(&address.lid.to_be_bytes());
        let answered = self.fabric.enqueue(&self.faults, (address.lid, traffic), self.now);
        if let Some(answered) = answered.filter(|_| !dice.chance(self.faults.loss)) {
            let reply = reply_to(dice, &self.faults, &mad.0);
            for _ in 0..=u8::from(dice.chance(self.faults.duplication)) {
                let delay = timeout * 2 * dice.chance(self.faults.delay).into();
                self.schedule(answered + dice.up_to(delay), key, Arrival::Reply(reply.clone()));
            }
        }
        let is_late = dice.chance(self.faults.late_notice);
        let most = if is_late { dice.pick(&[timeout / 8, timeout * 4]) } else { TICK };
        let lateness = dice.up_to(most);
        let notice = (!dice.chance(self.faults.no_notice)).then(|| mad.0[..24].to_vec());
        let expiry = Arrival::Expiry { due: self.tries[&key].due, notice };
        self.schedule(self.now + timeout + lateness, key, expiry);
        if dice.chance(self.faults.stray) && self.strays < 512 {
            self.add_stray(dice, mad);
        }
    }

    /// Queues a request from another node, with the class and the TID of `mad`.
    fn add_stray(&mut self, dice: &mut Dice, Mad(mut stray): Mad) {
        stray[20..24].copy_from_slice(&(self.strays as u32).to_be_bytes());
        let segments = if dice.chance(20) { 3 } else { 1 };
        self.strays += usize::from(segments == 1);
        self.queue.push_back((0, stray.repeat(segments)));
    }

    fn schedule(&mut self, at: Instant, key: Key, arrival: Arrival) {
        let place = self.arrivals.partition_point(|&(time, ..)| time <= at);
        self.arrivals.insert(place, (at, key, arrival));
    }

    pub(super) fn advance(&mut self, dice: &mut Dice, to: Instant) {
        while self.arrivals.front().is_some_and(|&(at, ..)| at <= to) {
            let (at, key, arrival) = self.arrivals.pop_front().unwrap();
            self.now = at;
            self.arrive(dice, key, arrival);
        }
        self.now = to;
    }

    fn arrive(&mut self, dice: &mut Dice, key: Key, arrival: Arrival) {
        let waits = |sent: &Try| self.waiting[&sent.traffic].iter().any(|t| Key::of(&t.mad) == key);
        let traffic = match (arrival, self.tries.get(&key).filter(|sent| !waits(sent))) {
            (Arrival::Reply(reply), Some(sent)) => {
                let history = &mut self.histories[sent.index];
                if self.now < sent.due && redirection(&reply).is_none() {
                    history.answered.get_or_insert(self.now);
                }
                self.queue.push_back((0, reply));
                sent.traffic
            }
            (Arrival::Reply(reply), None) if self.faults.passes_everything => {
                return self.queue.push_back((0, reply));
            }
            (Arrival::Expiry { due, notice }, Some(sent)) if sent.due == due => {
                self.queue.extend(notice.map(|notice| (libc::ETIMEDOUT, notice)));
                sent.traffic
            }
            _ => return,
        };
        self.tries.remove(&key);
        self.in_flight.entry(traffic).and_modify(|count| *count -= 1);
        self.launch(dice, traffic);
    }

    pub(super) fn read(&mut self) -> Result<Option<Box<Received>>, Errno> {
        if self.is_removed() {
            return Err(Errno::EIO);
        }
        Ok(self.queue.pop_front().map(|(status, mad)| {
            let mut buffer = vec![0; self.header_size];
            buffer[4..8].copy_from_slice(&status.to_ne_bytes());
            buffer.extend(&mad);
            match mad.len() {
                ..=MAD_SIZE => Received::new(&buffer, self.header_size, mad.len()),
                length => Received::with_segments(buffer, self.header_size, length),
            }
        }))
    }
}
