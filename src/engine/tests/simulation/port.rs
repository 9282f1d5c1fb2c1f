//! Several callers on one engine. Each runs only when the engine has named it, and may pause,
//! cancel, close, or submit more when a request ends.

use std::time::{Duration, Instant};

use crate::engine::{
    Engine, Request, RequestEvent, RequestFailure, Schedule, Target, Tid, Transmit, Window,
};
use crate::wire::packet::{MAD_SIZE, Mad};
use crate::wire::umad::Address;
use crate::wire::{class, method};

use super::fabric::{Faults, MILLISECOND, PROBED_LID};
use super::kernel::{FOREIGN_TIDS, Kernel};
use super::ledger::{Entry, Group, Ledger, Stage};
use super::{causes, rules};
use crate::engine::tests::dice::Dice;
use crate::engine::tests::scene::{ATTRIBUTE, owner};

const CLASSES: [u8; 4] = [class::PERFORMANCE, class::SMP, class::SA, class::DIRECTED_SMP];
const SCHEDULES: [Schedule; 3] = [Schedule::Chosen, Schedule::Job, Schedule::Job];
const WINDOWS: [Window; 9] = [
    Window::ByClass,
    Window::Given(3),
    Window::Given(200),
    Window::Default(8),
    Window::Given(1),
    Window::Single,
    Window::Single,
    Window::Single,
    Window::Default(1),
];

/// What a case has reached.
#[derive(Default)]
pub(crate) struct Summary {
    pub(crate) endings: Vec<Result<(), RequestFailure>>,
    pub(crate) cancelled: usize,
    pub(crate) most_in_flight: usize,
}

/// What the callers of a case do. Rates are in percent.
struct Habits {
    /// Nothing goes wrong on the fabric.
    is_calm: bool,
    /// `None` for a mixture.
    class: Option<u8>,
    schedule: Option<Schedule>,
    nodes: usize,
    batch_size: usize,
    probe: u8,
    pause: u8,
    cancel: u8,
    follow_up: u8,
}

struct Port<'a> {
    dice: &'a mut Dice,
    habits: Habits,
    engine: Engine,
    kernel: Kernel,
    ledger: Ledger,
    summary: Summary,
    /// How many more requests may be submitted.
    budget: usize,
}

impl Port<'_> {
    fn any_request(&mut self, index: usize, window: Window) -> Request {
        let (dice, faults) = (&mut *self.dice, &self.kernel.faults);
        let class = self.habits.class.unwrap_or_else(|| dice.pick(&CLASSES));
        let is_probe = class == class::DIRECTED_SMP && dice.chance(self.habits.probe);
        let lid = if is_probe { PROBED_LID } else { dice.within(1..=self.habits.nodes) as u16 };
        // Programs choose TIDs that collide. Nothing can tell a repeated reply from the next one's.
        let is_chosen = faults.duplication == 0 && dice.chance(20);
        let tid = dice.within(1..=FOREIGN_TIDS as usize + 2) as u64;
        let method = dice.pick(&[method::GET, method::GET, method::SET]);
        let mut mad = Mad::request(class, method, ATTRIBUTE + dice.pick(&[0, 0, 1]))
            .with_modifier(index as u32);
        mad.set_tid(tid);
        let timeout_ms = if self.habits.is_calm { 1000 } else { dice.pick(&[100, 1, 10, 1000]) };
        let address = Address { lid, ..Address::default() };
        let schedule = match self.habits.schedule.unwrap_or_else(|| dice.pick(&SCHEDULES)) {
            Schedule::Job if window == Window::Single => Schedule::Single,
            schedule => schedule,
        };
        let tries = if schedule == Schedule::Chosen { dice.pick(&[3, 1, 2]) } else { 3 };
        let plain = Request::new(mad, address, timeout_ms, tries);
        Request {
            target: if is_probe { Target::Unknown } else { plain.target },
            tid: if is_chosen { Tid::Used } else { Tid::Fresh },
            schedule,
            reply_size: dice.pick(&[MAD_SIZE, 128]),
            reply_limit: dice.pick(&[MAD_SIZE, 1200]),
            ..plain
        }
    }

    fn submit(&mut self, number: usize) {
        let Some(budget) = self.budget.checked_sub(1) else { return };
        let index = self.kernel.histories.len();
        let request = self.any_request(index, self.ledger.groups[number].window);
        let group = &mut self.ledger.groups[number];
        let id = self.engine.submit(group.id, owner(index), request.clone()).unwrap();
        assert_eq!((id.group, id.serial), (group.id, group.entries.len() as u64));
        group.entries.push(index);
        (group.pending, self.budget) = (group.pending + 1, budget);
        self.ledger.entries.insert(index, Entry::new(id, number, request));
        self.kernel.histories.push(Default::default());
    }

    fn open(&mut self) {
        let window = self.dice.pick(&WINDOWS);
        let (id, paused_until) = (self.engine.open(window), self.kernel.now);
        let (entries, pending, is_closed) = Default::default();
        let group = Group { id, window, entries, pending, is_closed, is_woken: true, paused_until };
        self.ledger.groups.push(group);
        let most = if window == Window::Single { 1 } else { self.habits.batch_size };
        for _ in 0..self.dice.within(most.div_ceil(2)..=most) {
            self.submit(self.ledger.groups.len() - 1);
        }
    }

    fn end(&mut self, index: usize, stage: Stage) {
        let entry = self.ledger.entries.get_mut(&index).unwrap();
        assert!(entry.is_pending(), "{index} ends twice");
        entry.stage = stage;
        self.ledger.groups[entry.group].pending -= 1;
        self.summary.cancelled += usize::from(stage != Stage::Ended);
    }

    fn pending(&self, group: usize) -> Vec<usize> {
        let entries = self.ledger.groups[group].entries.iter().copied();
        entries.filter(|&index| self.ledger.entries[&index].is_pending()).collect()
    }

    fn close(&mut self, group: usize) {
        self.engine.close(self.ledger.groups[group].id);
        self.ledger.groups[group].is_closed = true;
        self.pending(group).into_iter().for_each(|index| self.end(index, Stage::Cancelled));
    }

    /// Runs a group's driver until it has nothing to do, or stops for a reason of its own.
    fn drive(&mut self, group: usize) {
        self.ledger.groups[group].is_woken = false;
        loop {
            if self.ledger.groups[group].pending == 0 || self.dice.chance(self.habits.cancel / 8) {
                return self.close(group);
            } else if self.dice.chance(self.habits.cancel) {
                let index = self.dice.pick(&self.pending(group));
                self.engine.cancel(self.ledger.entries[&index].id);
                self.end(index, Stage::Cancelled);
            } else if self.dice.chance(self.habits.pause) {
                let (pause, group) =
                    (self.dice.up_to(300 * MILLISECOND), &mut self.ledger.groups[group]);
                (group.paused_until, group.is_woken) = (self.kernel.now + pause, true);
                return;
            } else if !self.take_event(group) && !self.transmit(group) {
                return;
            }
        }
    }

    fn take_event(&mut self, number: usize) -> bool {
        let group = &self.ledger.groups[number];
        let Some((owner, event)) = self.engine.poll_event(group.id) else { return false };
        let index = owner.tag as usize;
        assert!(group.entries.contains(&index), "the event of another group");
        let stage = self.ledger.entries[&index].stage;
        assert!(stage != Stage::Ended, "{event:?} after the end");
        if let (RequestEvent::Done(completion), Stage::Pending) = (event, stage) {
            causes::check_ending(&self.kernel, &self.ledger, index, &completion);
            self.summary.endings.push(completion.result.map(drop));
            let may_follow_up = group.window != Window::Single;
            self.end(index, Stage::Ended);
            while may_follow_up && self.budget > 0 && self.dice.chance(self.habits.follow_up) {
                self.submit(number);
            }
        }
        true
    }

    fn transmit(&mut self, group: usize) -> bool {
        let id = self.ledger.groups[group].id;
        let Some(transmit) = self.engine.poll_transmit(id) else { return false };
        rules::check(&self.ledger, group, &transmit);
        if self.dice.chance(self.habits.cancel / 4) {
            // The thread is cancelled as it starts to write.
            self.close(group);
            return false;
        }
        self.write(group, &transmit);
        true
    }

    fn write(&mut self, group: usize, transmit: &Transmit) {
        let outcome = self.kernel.send(self.dice, transmit);
        self.ledger.note_write(group, transmit, outcome, self.kernel.now);
        if self.dice.chance(self.kernel.faults.stall) {
            // Another thread reads before this one has reported its write.
            self.read_all();
        }
        let id = self.ledger.groups[group].id;
        self.engine.handle_sent(id, outcome.map_err(RequestFailure::Send), self.kernel.now);
        self.summary.most_in_flight = self.summary.most_in_flight.max(self.engine.in_flight());
    }

    fn read_all(&mut self) {
        loop {
            match self.kernel.read() {
                Ok(Some(message)) => {
                    let stray = (!message.is_answer()).then(|| message.clone());
                    if message.is_answer() {
                        self.ledger.note_answer(&message);
                    }
                    let given_back = self.engine.handle_packet(message, self.kernel.now);
                    assert!(stray.is_none() || given_back == stray, "a request is swallowed");
                }
                Ok(None) => return,
                Err(errno) => {
                    self.ledger.tries.clear();
                    return self.engine.handle_failure(RequestFailure::Receive(errno));
                }
            }
        }
    }

    /// A group whose driver has a reason to run, and is not pausing.
    fn next_to_run(&mut self) -> Option<usize> {
        while let Some(woken) = self.engine.poll_woken() {
            self.ledger.groups.iter_mut().find(|group| group.id == woken).unwrap().is_woken = true;
        }
        let is_ready = |g: &Group| g.is_woken && !g.is_closed && g.paused_until <= self.kernel.now;
        let groups = self.ledger.groups.iter().enumerate();
        let ready = Vec::from_iter(groups.filter(|(_, g)| is_ready(g)).map(|(number, _)| number));
        (!ready.is_empty()).then(|| self.dice.pick(&ready))
    }

    /// Checks that a group which the engine has not named has indeed nothing to do.
    fn check_rest(&mut self) {
        let number = self.dice.within(0..=self.ledger.groups.len() - 1);
        let group = &self.ledger.groups[number];
        if group.is_closed {
            assert!(self.engine.poll_event(group.id).is_none(), "an event after a close");
        } else if !group.is_woken {
            assert!(!self.take_event(number) && !self.transmit(number), "a group is not woken");
            if self.habits.is_calm && self.kernel.fabric.dropped == 0 {
                rules::check_nothing_waits_in_vain(&self.ledger, number);
            }
        }
    }

    fn wait_until(&mut self, time: Instant) {
        let is_stalled = self.dice.chance(self.kernel.faults.stall);
        let stall = if is_stalled { self.dice.up_to(2000 * MILLISECOND) } else { Duration::ZERO };
        let end = time.max(self.kernel.now) + stall;
        self.kernel.advance(self.dice, end);
        self.read_all();
        self.engine.handle_timeout(end);
        self.ledger.note_time(end);
        assert!(self.engine.poll_timeout().is_none_or(|timer| timer > end), "the engine spins");
    }

    fn run(&mut self, mut openings: Vec<Instant>) {
        let start = self.kernel.now;
        openings.sort_unstable();
        let mut openings = openings.into_iter().peekable();
        loop {
            while openings.next_if(|&time| time <= self.kernel.now).is_some() {
                self.open();
            }
            while let Some(group) = self.next_to_run() {
                self.drive(group);
            }
            if self.dice.chance(10) {
                self.check_rest();
            }
            let open = self.ledger.groups.iter().filter(|group| !group.is_closed);
            let resumption = open.filter(|g| g.is_woken).map(|group| group.paused_until).min();
            let own = [resumption, openings.peek().copied(), self.engine.poll_timeout()];
            // The kernel's further events must not be needed, since it may have none.
            let Some(next) = own.into_iter().flatten().min() else { return };
            assert!(next < start + Duration::from_secs(3600), "requests are resent for ever");
            self.wait_until(self.kernel.next_change().map_or(next, |change| change.min(next)));
        }
    }
}

/// Runs one case, in which a batch has up to `batch_size` requests at its start.
pub(crate) fn check(dice: &mut Dice, batch_size: usize) -> Summary {
    let is_calm = dice.chance(20);
    let habits = Habits {
        is_calm,
        class: dice.chance(60).then(|| dice.pick(&CLASSES)),
        schedule: dice.chance(60).then(|| dice.pick(&SCHEDULES)),
        nodes: dice.pick(&[3, 1, 8, 200]),
        batch_size,
        probe: dice.pick(&[0, 30, 100]),
        pause: dice.pick(&[0, 0, 3, 20]),
        cancel: dice.pick(&[0, 0, 2, 16]),
        follow_up: dice.pick(&[0, 20, 50]),
    };
    let slow_lid = dice.chance(50).then_some(2);
    let faults = if is_calm { Faults { slow_lid, ..Faults::default() } } else { Faults::any(dice) };
    let (kernel, spread) = (Kernel::new(dice, faults), dice.pick(&[0, 5, 500]) * MILLISECOND);
    let mut openings = vec![kernel.now];
    openings.extend((0..dice.within(0..=7)).map(|_| kernel.now + dice.up_to(spread)));
    let engine = Engine::new(dice.number() as u32);
    let (ledger, summary) = Default::default();
    let budget = 4 * batch_size;
    let mut port = Port { dice, habits, engine, kernel, ledger, summary, budget };
    port.run(openings);

    let Port { engine, kernel, ledger, summary, .. } = port;
    assert!(ledger.groups.iter().all(|group| group.is_closed), "requests wait for ever");
    assert_eq!(engine.in_flight(), 0);
    // The kernel keeps a try that we have given up on only if its timer or its answers are odd.
    let Faults { late_notice, no_notice, stall, passes_everything, .. } = kernel.faults;
    let is_regular = (late_notice, no_notice, stall, passes_everything) == (0, 0, 0, false);
    assert!(!is_regular || kernel.paced == 0, "the kernel has held a request back");
    summary
}
