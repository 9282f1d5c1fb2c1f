//! The protocol of a subscription, as a state machine without I/O or clock.
//!
//! An SA that restarts forgets its subscribers, and does not tell them. So a subscription works in
//! rounds, a check interval apart. Each round reads where the subnet manager is, subscribes if it
//! has to, and checks that the SA still lists the subscription among its InformInfoRecords.
//!
//! Silence alone does not mean that traps were missed, since OpenSM answers no query while it
//! computes routes. After an unanswered check, an SMP therefore tests the path to the subnet
//! manager's port. If that is answered, the subscription waits for a later check to tell.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use super::attachment::{Attachment, PortSource};
use super::backoff::Backoff;
use super::repeats::Repeats;
use super::requests::{Terms, is_fatal, is_temporary, lists};
use super::trap::Trap;
use crate::client::fault::{Cause, Fault, good_reply};
use crate::client::{Interest, Step};
use crate::engine::{Completion, Received, Request, RequestEvent, RequestFailure, Tag, Transmit};
use crate::host::status::SaRoute;
use crate::sys::Errno;
use crate::wire::attribute::{InformInfo, Layout, NodeInfo, Notice, PortInfo};
use crate::wire::umad::{Address, DEFAULT_QKEY, GlobalRoute, Header};
use crate::wire::{Destination, Status};

/// The longest pause between two attempts to reach the SA.
const LONGEST_RETRY_PAUSE: Duration = Duration::from_secs(30);
/// The longest pause between two checks at an SA that does not list the subscription.
const LONGEST_CHECK_PAUSE: Duration = Duration::from_secs(15 * 60);
/// After this many fruitless checks in a row, about 45 s by default, the SA counts as gone.
const PATIENCE: u32 = 5;

/// What a subscription tells the program.
#[derive(Debug)]
pub(crate) enum News {
    Subscribed {
        may_have_missed: bool,
    },
    Trap(Trap),
    /// This is told once, however long the SA stays out of reach.
    Interrupted(Fault),
}

/// How far the current round has come.
enum Phase {
    Starting,
    /// The next round starts at this time, or never if the time is beyond the clock's range.
    Resting(Option<Instant>),
    /// The local port is asked for its PortInfo.
    Locating,
    /// The registration with this index is sent.
    Subscribing(usize),
    Checking,
    /// A check has had this timeout, and the subnet manager's port is asked for its NodeInfo.
    TestingPath(Box<Fault>),
}

/// What we know of the subscription at the SA.
#[derive(Clone, Copy, PartialEq)]
enum Standing {
    New,
    InForce(Listing),
    /// The SA has forgotten it, or the port or its subnet manager has another address.
    Lapsed,
    /// The SA is out of reach, and the program has been told.
    Interrupted,
}

/// Whether the SA shows a subscription that it has accepted.
#[derive(Clone, Copy, PartialEq)]
enum Listing {
    Unchecked,
    Listed,
    /// An SA need not show its records, and one with NVIDIA's enhanced trust ignores the query. The
    /// subscription is then renewed in each round, since its loss could not be seen.
    Unlisted,
}

pub(super) struct Subscription<P> {
    terms: Terms,
    port: P,
    attachment: Attachment,
    /// Whether `attachment` comes from the port's PortInfo, which stale files must not overwrite.
    is_firsthand: bool,
    sa: Address,
    /// What to add to `sa` if the kernel refuses it. Sysfs does not show that a port needs it.
    global_route: Option<GlobalRoute>,
    registrations: Vec<InformInfo>,
    /// The SA that registrations have been sent to, and how many of them.
    sent: Option<(Address, usize)>,
    has_been_in_force: bool,
    standing: Standing,
    /// Holds back all requests to an SA that is silent, busy or refusing.
    retries: Backoff,
    /// Holds back the checks while the subscription is unlisted.
    checks: Backoff,
    phase: Phase,
    /// Whether the driver has yet to be asked for the phase's request.
    is_due: bool,
    completion: Option<Box<Completion>>,
    report: Option<Box<Received>>,
    response: Option<Transmit>,
    repeats: Repeats,
    /// What the program has not been told yet. An error ends the subscription.
    news: VecDeque<Result<News, Fault>>,
}

impl<P: PortSource> Subscription<P> {
    pub(super) fn new(terms: Terms, port: P) -> Self {
        Self {
            registrations: terms.options.registrations(),
            terms,
            port,
            attachment: Attachment::default(),
            is_firsthand: false,
            sa: Address::default(),
            global_route: None,
            sent: None,
            has_been_in_force: false,
            standing: Standing::New,
            retries: Backoff::new(LONGEST_RETRY_PAUSE),
            checks: Backoff::new(LONGEST_CHECK_PAUSE),
            phase: Phase::Starting,
            is_due: false,
            completion: None,
            report: None,
            response: None,
            repeats: Repeats::default(),
            news: VecDeque::new(),
        }
    }

    /// The answer to a report. The caller sends it after each poll.
    pub(super) fn take_response(&mut self) -> Option<Transmit> {
        self.response.take()
    }

    /// Tells the program that reports may have been lost. If the subscription is not in force, its
    /// renewal will tell that anyway.
    pub(super) fn note_gap(&mut self) {
        if self.is_in_force() {
            self.news.push_back(Ok(News::Subscribed { may_have_missed: true }));
        }
    }

    /// The Sets that end the subscription. The caller gives them their transaction ids.
    pub(super) fn unsubscriptions(&self) -> impl Iterator<Item = Transmit> {
        let (address, count) = self.sent.unwrap_or_default();
        let timeout_ms = self.terms.timing.timeout_ms;
        let sets = self.registrations.iter().take(count).map(|info| self.terms.set(info, false));
        sets.map(move |mad| Transmit { mad: mad.into(), address, timeout_ms })
    }

    fn is_in_force(&self) -> bool {
        matches!(self.standing, Standing::InForce(_))
    }

    fn ask(&mut self, phase: Phase) {
        (self.phase, self.is_due) = (phase, true);
    }

    fn rest(&mut self, now: Instant) {
        self.phase = Phase::Resting(now.checked_add(self.terms.options.check_interval));
    }

    /// Ends a round that has failed. Later rounds still read sysfs, but leave the SA alone a while.
    fn back_off(&mut self, now: Instant) {
        self.retries.note_failure(self.terms.options.check_interval, now);
        self.rest(now);
    }

    fn interrupt(&mut self, fault: Fault, now: Instant) {
        if std::mem::replace(&mut self.standing, Standing::Interrupted) != Standing::Interrupted {
            self.news.push_back(Ok(News::Interrupted(fault)));
        }
        self.back_off(now);
    }

    fn start_round(&mut self, now: Instant) {
        if !self.is_firsthand {
            self.attach(self.port.attachment().unwrap_or(self.attachment));
        }
        let is_in_doubt = self.retries.failures() > 0 || !self.attachment.is_managed();
        if is_in_doubt && self.port.may_be_stale() {
            self.ask(Phase::Locating);
        } else {
            self.approach_sa(now);
        }
    }

    fn attach(&mut self, attachment: Attachment) {
        if std::mem::replace(&mut self.attachment, attachment) != attachment {
            self.retries.reset();
            if self.is_in_force() {
                self.standing = Standing::Lapsed;
            }
        }
    }

    fn approach_sa(&mut self, now: Instant) {
        match self.standing {
            _ if !self.attachment.is_managed() => {
                self.interrupt(Cause::NoSubnetManager.into(), now)
            }
            _ if self.retries.is_paused(now) => self.rest(now),
            // A Set would put back the records whose absence shows a restart.
            Standing::InForce(Listing::Listed) => self.ask(Phase::Checking),
            Standing::InForce(_) => self.ask(Phase::Subscribing(0)),
            Standing::New | Standing::Lapsed | Standing::Interrupted => {
                let route @ SaRoute { sl, pkey_index, .. } = self.port.sa_route();
                let (lid, qkey) = (self.attachment.sm_lid, DEFAULT_QKEY);
                self.sa = Address { lid, qp: 1, qkey, sl, pkey_index, global_route: None };
                self.global_route = Some(route.global_route());
                self.ask(Phase::Subscribing(0));
            }
        }
    }

    /// Goes on from the outcome of the phase's request.
    fn conclude(&mut self, completion: &Completion, now: Instant) {
        let is_unsendable = matches!(completion.result, Err(RequestFailure::Send(Errno::EINVAL)));
        match (&self.phase, good_reply(completion)) {
            (Phase::Subscribing(0), _) if is_unsendable && self.global_route.is_some() => {
                self.sa.global_route = self.global_route.take();
                self.ask(Phase::Subscribing(0));
            }
            (Phase::TestingPath(_), _) if completion.result.is_ok() => self.back_off(now),
            // A port that cannot send SMPs has to assume that the path is broken too.
            (Phase::TestingPath(timeout), _) => self.interrupt(**timeout, now),
            (_, Err(fault)) if is_fatal(fault.cause) => self.news.push_back(Err(fault)),
            (Phase::Locating, reply) => {
                if let Ok(reply) = reply {
                    self.attach(self.attachment.updated(&reply.mad.read()));
                    self.is_firsthand = true;
                }
                self.approach_sa(now);
            }
            (&Phase::Subscribing(index), Ok(_)) => self.subscribe_from(index + 1, now),
            (&Phase::Subscribing(index), Err(fault)) => self.handle_failed_set(index, fault, now),
            (Phase::Checking, Ok(table)) => {
                self.handle_listing(lists(table, &self.registrations), now);
            }
            (Phase::Checking, Err(fault)) => self.handle_failed_check(fault, now),
            (Phase::Starting | Phase::Resting(_), _) => {}
        }
    }

    fn subscribe_from(&mut self, index: usize, now: Instant) {
        if index < self.registrations.len() {
            return self.ask(Phase::Subscribing(index));
        }
        self.retries.reset();
        if !self.is_in_force() {
            let may_have_missed = self.standing != Standing::New;
            self.news.push_back(Ok(News::Subscribed { may_have_missed }));
            (self.standing, self.has_been_in_force) = (Standing::InForce(Listing::Unchecked), true);
            self.checks.reset();
            if may_have_missed {
                // A restarted OpenSM uses the same transaction ids again.
                self.repeats = Repeats::default();
            }
        }
        if self.checks.is_paused(now) { self.rest(now) } else { self.ask(Phase::Checking) }
    }

    fn handle_failed_set(&mut self, index: usize, fault: Fault, now: Instant) {
        let is_refused = fault.cause.status().is_some_and(|status| !is_temporary(status));
        if is_refused && self.registrations.get(index).is_some_and(|info| !info.is_generic()) {
            // An SA that does not forward vendors' notices still forwards all the others.
            self.registrations.remove(index);
            self.subscribe_from(index, now);
        } else if is_refused && !self.has_been_in_force {
            self.sent = self.sent.map(|(address, _)| (address, index));
            self.news.push_back(Err(fault));
        } else {
            self.interrupt(fault, now);
        }
    }

    fn handle_failed_check(&mut self, fault: Fault, now: Instant) {
        let was_listed = self.standing == Standing::InForce(Listing::Listed);
        match fault.cause.status() {
            Some(status) if !is_temporary(status) => self.handle_listing(false, now),
            _ if !was_listed => self.handle_listing(false, now),
            _ if self.retries.failures() + 1 >= PATIENCE => self.interrupt(fault, now),
            Some(_) => self.back_off(now),
            None => self.ask(Phase::TestingPath(Box::new(fault))),
        }
    }

    fn handle_listing(&mut self, is_listed: bool, now: Instant) {
        self.retries.reset();
        match (self.standing, is_listed) {
            (Standing::InForce(Listing::Listed), false) => {
                self.standing = Standing::Lapsed;
                return self.approach_sa(now);
            }
            // The SA does show its records, so a renewal may have hidden the loss of ours.
            (Standing::InForce(Listing::Unlisted), true) => self.note_gap(),
            (_, false) => self.checks.note_failure(self.terms.options.check_interval, now),
            (_, true) => {}
        }
        let listing = if is_listed { Listing::Listed } else { Listing::Unlisted };
        self.standing = Standing::InForce(listing);
        self.rest(now);
    }

    /// Answers every report, or the SA would go on repeating it. That includes the reports for a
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
            self.terms.options.covers(trap) && self.repeats.is_new(report.mad.tid(), trap, now)
        });
        self.news.extend(trap.map(|trap| Ok(News::Trap(trap))));
    }

    fn alarm(&self) -> Option<Instant> {
        if let Phase::Resting(until) = self.phase { until } else { None }
    }
}

/// The methods of a job, with the time passed in.
impl<P: PortSource> Subscription<P> {
    pub(super) fn poll(&mut self, now: Instant) -> Step<Result<News, Fault>> {
        if let Some(completion) = self.completion.take() {
            self.conclude(&completion, now);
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
            None if std::mem::take(&mut self.is_due) => {
                self.request().map_or(Step::Continue, |request| Step::Ask(0, request))
            }
            None => Step::Listen { interest: Interest::Reports, until: self.alarm() },
        }
    }

    fn request(&mut self) -> Option<Request> {
        let (terms, sa) = (&self.terms, self.sa);
        match self.phase {
            Phase::Locating => Some(terms.smp_get(PortInfo::ID, Destination::LOCAL)),
            Phase::Subscribing(index) => {
                let earlier = self.sent.filter(|&(address, _)| address == sa);
                self.sent = Some((sa, earlier.map_or(0, |(_, count)| count).max(index + 1)));
                Some(terms.subscribe(self.registrations.get(index)?, sa))
            }
            Phase::Checking => Some(terms.check(self.attachment.gid, sa)),
            Phase::TestingPath(_) => {
                Some(terms.smp_get(NodeInfo::ID, Destination::from_lid(sa.lid)))
            }
            Phase::Starting | Phase::Resting(_) => None,
        }
    }

    pub(super) fn handle(&mut self, _tag: Tag, event: RequestEvent) {
        if let RequestEvent::Done(completion) = event {
            self.completion = Some(completion);
        }
    }

    pub(super) fn hear(&mut self, message: Result<Box<Received>, RequestFailure>) {
        match message.map_err(Cause::Request) {
            Ok(report) => self.report = Some(report),
            Err(cause) if is_fatal(cause) => self.news.push_back(Err(cause.into())),
            // After a signal or a passing lack of memory, the job listens again.
            Err(_) => {}
        }
    }
}
