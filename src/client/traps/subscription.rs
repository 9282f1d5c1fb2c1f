//! A subscription that outlives its subnet manager, as a job without I/O or clock.
//!
//! Nothing tells a subscriber that the SA has forgotten it. So the job goes in rounds: it looks
//! where the subnet manager is, subscribes if it has to, asks the SA for its own records, and rests.

use std::collections::VecDeque;
use std::time::Instant;

use super::options::TrapOptions;
use super::repeats::Repeats;
use super::trap::Trap;
use crate::client::fault::{Cause, Fault, good_reply};
use crate::client::sa::{Records, TableQuery};
use crate::client::timing::Timing;
use crate::client::{Interest, Step, Tag};
use crate::engine::{Completion, Event, Failure, Received, Request, Transmit};
use crate::host::status::SaRoute;
use crate::sys::Errno;
use crate::wire::attribute::{Filter, InformInfo, InformInfoRecord, Layout, Notice, PortInfo};
use crate::wire::id::is_unicast;
use crate::wire::umad::{Address, DEFAULT_QKEY, GlobalRoute, Header};
use crate::wire::{Destination, Gid, Mad, PortState, Status, class, method};

/// The SA's status code for a lack of resources.
const NO_RESOURCES: u8 = 1;

/// What a subscription tells the program.
#[derive(Debug)]
pub(crate) enum News {
    Subscribed {
        may_have_missed: bool,
    },
    Trap(Trap),
    /// It is told once, however long the SA stays out of reach.
    Interrupted(Fault),
}

pub(crate) struct Terms {
    pub(crate) options: TrapOptions,
    pub(crate) timing: Timing,
    pub(crate) sm_key: u64,
    pub(crate) m_key: u64,
}

/// The local port's place in the subnet.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Attachment {
    pub(super) is_active: bool,
    pub(super) lid: u16,
    pub(super) gid: Gid,
    pub(super) sm_lid: u16,
}

impl Attachment {
    fn is_managed(&self) -> bool {
        self.is_active && is_unicast(self.sm_lid)
    }

    fn updated(self, info: &PortInfo) -> Self {
        Self {
            is_active: info.state() == PortState::Active,
            lid: info.lid(),
            gid: Gid::new(info.gid_prefix(), self.gid.guid()),
            sm_lid: info.sm_lid(),
        }
    }
}

/// What the host knows of the local port.
pub(super) trait Host {
    /// `None` if that cannot be read just now.
    fn attachment(&self) -> Option<Attachment>;

    /// This may take a file for each P_Key, so it is not read in every round.
    fn sa_route(&self) -> SaRoute;

    /// Whether all that may be out of date, and an SMP can ask the port itself.
    fn needs_asking(&self) -> bool;
}

#[derive(Clone, Copy)]
enum Phase {
    Starting,
    /// Without a time, the next round lies beyond the clock's range.
    Resting(Option<Instant>),
    Locating,
    /// With the index of the registration.
    Subscribing(usize),
    Checking,
}

#[derive(Clone, Copy, PartialEq)]
enum Standing {
    New,
    /// With whether the SA showed it in the last check. Those records are optional, so one that it
    /// does not show is renewed in each round.
    InForce {
        is_listed: Option<bool>,
    },
    /// The SA has forgotten it, or the port or its manager has another address.
    Lapsed,
    Interrupted,
}

pub(super) struct Subscription<H> {
    plan: Terms,
    host: H,
    attachment: Attachment,
    /// Whether the port itself has told `attachment`.
    is_firsthand: bool,
    sa: Address,
    /// What to add to `sa` if the kernel refuses it. Sysfs does not show that a port needs it.
    global_route: Option<GlobalRoute>,
    registrations: Vec<InformInfo>,
    /// Where the SA may have them, and how many from the first on.
    placed: Option<(Address, usize)>,
    has_been_in_force: bool,
    standing: Standing,
    phase: Phase,
    /// Whether the phase's request has yet to be asked for.
    is_due: bool,
    completion: Option<Box<Completion>>,
    report: Option<Received>,
    response: Option<Transmit>,
    repeats: Repeats,
    /// An error is the last.
    news: VecDeque<Result<News, Fault>>,
}

impl<H: Host> Subscription<H> {
    pub(super) fn new(plan: Terms, host: H) -> Self {
        Self {
            registrations: plan.options.registrations(),
            plan,
            host,
            attachment: Attachment::default(),
            is_firsthand: false,
            sa: Address::default(),
            global_route: None,
            placed: None,
            has_been_in_force: false,
            standing: Standing::New,
            phase: Phase::Starting,
            is_due: false,
            completion: None,
            report: None,
            response: None,
            repeats: Repeats::default(),
            news: VecDeque::new(),
        }
    }

    /// The answer to a report, which is to be sent after each poll.
    pub(super) fn take_response(&mut self) -> Option<Transmit> {
        self.response.take()
    }

    /// Reports may have been lost. If the subscription is not in force, its renewal will say so.
    pub(super) fn note_gap(&mut self) {
        if matches!(self.standing, Standing::InForce { .. }) {
            self.news.push_back(Ok(News::Subscribed { may_have_missed: true }));
        }
    }

    /// The Sets that end the subscription. They lack their transaction ids.
    pub(super) fn farewells(&self) -> impl Iterator<Item = Transmit> {
        let (address, count) = self.placed.unwrap_or_default();
        let timeout_ms = self.plan.timing.timeout_ms;
        let placed = self.registrations.iter().take(count);
        placed.map(move |info| Transmit { mad: self.set(info, false).into(), address, timeout_ms })
    }

    fn set(&self, registration: &InformInfo, subscribes: bool) -> Mad {
        let mut info = registration.clone();
        info.set_subscribe(subscribes);
        let mut mad = Mad::request(class::SA, method::SET, InformInfo::ID);
        mad.set_data(info.bytes());
        mad.with_key(self.plan.sm_key)
    }

    fn check(&self) -> Request {
        let filter = Filter::new().with(InformInfoRecord::SUBSCRIBER_GID, self.attachment.gid);
        let (mask, pattern) = (filter.mask(), filter.pattern().bytes());
        let Terms { timing, sm_key, .. } = self.plan;
        let query = TableQuery { attribute: InformInfoRecord::ID, mask, pattern, sm_key };
        // The table is small, and one lost packet must not count as an outage.
        let Timing { timeout_ms, tries, .. } = timing;
        Request { timeout_ms, tries, ..query.request(self.sa, timing) }
    }

    fn ask(&mut self, phase: Phase) {
        (self.phase, self.is_due) = (phase, true);
    }

    fn rest(&mut self, now: Instant) {
        self.phase = Phase::Resting(now.checked_add(self.plan.options.check_interval));
    }

    fn start_round(&mut self, now: Instant) {
        if !self.is_firsthand {
            self.attach(self.host.attachment().unwrap_or(self.attachment));
        }
        let is_in_doubt = self.standing == Standing::Interrupted || !self.attachment.is_managed();
        if is_in_doubt && self.host.needs_asking() {
            self.ask(Phase::Locating);
        } else {
            self.approach_sa(now);
        }
    }

    fn attach(&mut self, attachment: Attachment) {
        let has_moved = std::mem::replace(&mut self.attachment, attachment) != attachment;
        if has_moved && matches!(self.standing, Standing::InForce { .. }) {
            self.standing = Standing::Lapsed;
        }
    }

    fn approach_sa(&mut self, now: Instant) {
        match self.standing {
            _ if !self.attachment.is_managed() => self.fail(Cause::NoSubnetManager.into(), now),
            Standing::InForce { is_listed: Some(true) } => self.ask(Phase::Checking),
            Standing::InForce { .. } => self.ask(Phase::Subscribing(0)),
            _ => {
                let route @ SaRoute { sl, pkey_index, .. } = self.host.sa_route();
                let (lid, qkey) = (self.attachment.sm_lid, DEFAULT_QKEY);
                self.sa = Address { lid, qp: 1, qkey, sl, pkey_index, global_route: None };
                self.global_route = Some(route.global_route());
                self.ask(Phase::Subscribing(0));
            }
        }
    }

    fn conclude(&mut self, completion: Completion, now: Instant) {
        let is_unsendable = matches!(completion.result, Err(Failure::Send(Errno::EINVAL)));
        match (self.phase, good_reply(&completion)) {
            (Phase::Subscribing(0), _) if is_unsendable && self.global_route.is_some() => {
                self.sa.global_route = self.global_route.take();
                self.ask(Phase::Subscribing(0));
            }
            (_, Err(fault)) if is_hopeless(fault.cause) => self.news.push_back(Err(fault)),
            (Phase::Locating, reply) => {
                if let Ok(reply) = reply {
                    self.attach(self.attachment.updated(&reply.mad.read()));
                    self.is_firsthand = true;
                }
                self.approach_sa(now);
            }
            (Phase::Subscribing(index), Ok(_)) => self.subscribe_from(index + 1),
            (Phase::Subscribing(index), Err(fault)) => self.handle_refusal(index, fault, now),
            (Phase::Checking, _) => self.handle_table(completion, now),
            (Phase::Starting | Phase::Resting(_), _) => {}
        }
    }

    fn subscribe_from(&mut self, index: usize) {
        if index < self.registrations.len() {
            return self.ask(Phase::Subscribing(index));
        }
        if !matches!(self.standing, Standing::InForce { .. }) {
            let may_have_missed = self.standing != Standing::New;
            if may_have_missed {
                // A restarted OpenSM uses the same transaction ids again.
                self.repeats = Repeats::default();
            }
            self.news.push_back(Ok(News::Subscribed { may_have_missed }));
            (self.standing, self.has_been_in_force) = (Standing::InForce { is_listed: None }, true);
        }
        self.ask(Phase::Checking);
    }

    fn handle_refusal(&mut self, index: usize, fault: Fault, now: Instant) {
        let is_firm = fault.cause.status().is_some_and(|status| !is_passing(status));
        if is_firm && self.registrations.get(index).is_some_and(|info| !info.is_generic()) {
            // An SA without vendors' notices still has all the others.
            self.registrations.remove(index);
            self.subscribe_from(index);
        } else if is_firm && !self.has_been_in_force {
            self.placed = self.placed.map(|(address, _)| (address, index));
            self.news.push_back(Err(fault));
        } else {
            self.fail(fault, now);
        }
    }

    /// The SA loses all of a port's records or none, so it is enough to count them. Under ibsim,
    /// the end of a table cannot be read in any case.
    fn handle_table(&mut self, completion: Completion, now: Instant) {
        let Standing::InForce { is_listed: was_listed } = self.standing else {
            return self.rest(now);
        };
        let is_listed = match Records::new(completion) {
            Ok(table) => table.read::<InformInfoRecord>().len() >= self.registrations.len(),
            Err(fault) => match fault.cause {
                Cause::CutTable { .. } => true,
                Cause::Status(status) if is_passing(status) => return self.rest(now),
                Cause::Request(_) if was_listed == Some(true) => return self.fail(fault, now),
                _ => false,
            },
        };
        self.standing = Standing::InForce { is_listed: Some(is_listed) };
        match (was_listed, is_listed) {
            (Some(true), false) => {
                self.standing = Standing::Lapsed;
                return self.approach_sa(now);
            }
            // So it did show its records, and ours were not among them.
            (Some(false), true) => self.note_gap(),
            _ => {}
        }
        self.rest(now);
    }

    fn fail(&mut self, fault: Fault, now: Instant) {
        if std::mem::replace(&mut self.standing, Standing::Interrupted) != Standing::Interrupted {
            self.news.push_back(Ok(News::Interrupted(fault)));
        }
        self.rest(now);
    }

    /// Every report is answered, or the SA would go on repeating it. That includes those for a
    /// subscription that an earlier program has left behind.
    fn accept(&mut self, report: &Received, now: Instant) {
        let trap = report.mad.decode::<Notice>().map(Trap::from);
        let status = if trap.is_some() { Status::OK } else { Status::UNSUPPORTED_ATTRIBUTE };
        self.response = Header::new(report.header()).map(|header| Transmit {
            mad: report.mad.response(status).with_key(0).into(),
            // The driver reports no Q_Key that could be echoed.
            address: Address { qkey: DEFAULT_QKEY, ..header.address() },
            // With one, the kernel would wait for an answer to the answer.
            timeout_ms: 0,
        });
        let trap = trap.filter(|trap| {
            self.plan.options.covers(trap) && self.repeats.is_new(report.mad.tid(), trap, now)
        });
        self.news.extend(trap.map(|trap| Ok(News::Trap(trap))));
    }

    fn alarm(&self) -> Option<Instant> {
        if let Phase::Resting(until) = self.phase { until } else { None }
    }
}

/// Whether the SA may well take the same request later.
fn is_passing(status: Status) -> bool {
    status.has(Status::BUSY) || status.class_code() == NO_RESOURCES
}

/// Whether the port is closed or gone, or cannot send to the SA at all.
fn is_hopeless(cause: Cause) -> bool {
    matches!(cause, Cause::Request(failure)
        if matches!(failure.errno(), Errno::EBADF | Errno::EIO | Errno::EINVAL))
}

/// The methods of a job, with the time passed in.
impl<H: Host> Subscription<H> {
    pub(super) fn poll(&mut self, now: Instant) -> Step<Result<News, Fault>> {
        if let Some(completion) = self.completion.take() {
            self.conclude(*completion, now);
        }
        if let Some(report) = self.report.take() {
            self.accept(&report, now);
        }
        if matches!(self.phase, Phase::Starting) || self.alarm().is_some_and(|time| time <= now) {
            self.start_round(now);
        }
        match self.news.pop_front() {
            Some(news @ Ok(_)) => Step::Tell(news),
            Some(end) => Step::Done(end),
            None if std::mem::take(&mut self.is_due) => Step::Ask(0),
            None => Step::Listen { interest: Interest::Reports, until: self.alarm() },
        }
    }

    pub(super) fn request(&mut self, _tag: Tag) -> Option<Request> {
        let timing = self.plan.timing;
        match self.phase {
            Phase::Locating => {
                let get = Mad::request(class::SMP, method::GET, PortInfo::ID);
                let mut mad = get.with_key(self.plan.m_key);
                let address = Destination::LOCAL.aim_smp(&mut mad, 0);
                Some(timing.request(mad, address))
            }
            Phase::Subscribing(index) => {
                let sa = self.sa;
                let earlier = self.placed.filter(|&(address, _)| address == sa);
                self.placed = Some((sa, earlier.map_or(0, |(_, count)| count).max(index + 1)));
                Some(timing.request(self.set(self.registrations.get(index)?, true), sa))
            }
            Phase::Checking => Some(self.check()),
            Phase::Starting | Phase::Resting(_) => None,
        }
    }

    pub(super) fn handle(&mut self, _tag: Tag, event: Event) {
        if let Event::Done(completion) = event {
            self.completion = Some(completion);
        }
    }

    pub(super) fn hear(&mut self, message: Result<Received, Failure>) {
        match message.map_err(Cause::Request) {
            Ok(report) => self.report = Some(report),
            Err(cause) if is_hopeless(cause) => self.news.push_back(Err(cause.into())),
            // A signal, or a passing lack of memory.
            Err(_) => {}
        }
    }
}
