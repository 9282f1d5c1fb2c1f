//! Counters in one call, against agents with every combination of capabilities.

mod agent;
mod details;
mod resets;

use std::sync::Arc;

use crate::client::counters::{Counter, CounterOptions, CounterReader, PortReading, Readout};
use crate::client::fault::Cause;
use crate::client::timing::Timing;
use crate::client::{self, Connection};
use crate::engine::{RequestFailure, Window};
use crate::wire::umad::Address;
use crate::wire::{Status, method};
use agent::*;
use parking_lot::Mutex;

use crate::client::tests::loopback::{Loopback, Message};
use crate::engine::tests::dice::{Dice, for_seeds};

const ALL_PORT_SELECT: u16 = 1 << 8;
const EXTENDED_WIDTH: u16 = 1 << 9;
const EXTENDED_WIDTH_WITHOUT_CASTS: u16 = 1 << 10;
const XMIT_WAIT: u16 = 1 << 12;
const QP1_DROPPED: u16 = 1 << 15;
/// This LID redirects to the first agent.
const MOVED_LID: u16 = 99;
/// Only the driver's notices end a try.
const TIMING: Timing = Timing { timeout_ms: u32::MAX, ..Timing::DEFAULT };

#[derive(Clone, Copy, Default)]
struct Options {
    discards: bool,
    errors: bool,
    reset: bool,
}

const RESET: Options = Options { discards: true, errors: true, reset: true };

struct Reading {
    outcomes: Vec<PortReading>,
    /// As the reading has left them.
    agents: Vec<Agent>,
    redirects: usize,
}

struct Listed<'a>(&'a [(u16, u8)], Vec<PortReading>);

impl Readout for Listed<'_> {
    type Output = Vec<PortReading>;

    fn count(&self) -> usize {
        self.0.len()
    }

    fn target(&mut self, index: usize) -> Option<(Address, u8)> {
        self.0.get(index).map(|&(lid, number)| (Address { lid, ..Address::default() }, number))
    }

    fn conclude(&mut self, index: usize, outcome: PortReading) {
        assert_eq!(index, self.1.len());
        self.1.push(outcome);
    }

    fn finish(&mut self) -> Vec<PortReading> {
        std::mem::take(&mut self.1)
    }
}

/// Reads ports, each given by its LID and number. The agents have the LIDs from 1 on.
fn read(agents: &[Agent], ports: &[(u16, u8)], options: Options, seed: u64) -> Reading {
    let Options { discards, errors, reset } = options;
    let options = CounterOptions::new().discard_details(discards).error_details(errors);
    read_with(agents, ports, options.reset(reset), seed)
}

fn read_with(agents: &[Agent], ports: &[(u16, u8)], options: CounterOptions, seed: u64) -> Reading {
    let shared = Arc::new(Mutex::new((agents.to_vec(), 0)));
    let (fabric, mut dice) = (shared.clone(), Dice::new(seed));
    let device = Loopback::new(move |mut mad, address, queue| {
        let (agents, redirects) = &mut *fabric.lock();
        let status = if address.lid == MOVED_LID {
            (mad.data_mut()[29], *redirects) = (1, *redirects + 1);
            Some(Status::REDIRECT)
        } else {
            agents[usize::from(address.lid) - 1].serve(&mut mad)
        };
        mad.0[4..6].copy_from_slice(&u16::from(status.unwrap_or_default()).to_be_bytes());
        let answer = if status.is_some() { Message::reply_to } else { Message::Notice };
        queue.insert(dice.within(0..=queue.len()), answer(mad));
    });
    let mut reader = CounterReader::new(Listed(ports, Vec::new()), TIMING, 0, options);
    let outcomes = client::Driver::new(Connection::new(device), Window::ByClass).run(&mut reader);
    let (agents, redirects) = shared.lock().clone();
    Reading { outcomes, agents, redirects }
}

/// The widest attribute in which the agent has this counter.
fn widest(agent: &Agent, options: Options, counter: Counter) -> Option<u16> {
    let serves =
        |attribute| !agent.lacks.contains(&attribute) && !agent.ignores.contains(&attribute);
    let claims = |bits| serves(CLASS_PORT_INFO) && agent.capabilities & bits != 0;
    let extended_if = |claimed: bool| (claimed && serves(EXTENDED)).then_some(EXTENDED);
    match counter {
        Counter::XmitWaitTicks if !claims(XMIT_WAIT) => None,
        Counter::Qp1Dropped if !claims(QP1_DROPPED) => None,
        _ if DISCARDS.contains(&counter) => {
            Some(DISCARD_DETAILS).filter(|&id| options.discards && serves(id))
        }
        _ if RECEIVE_ERRORS.contains(&counter) => {
            Some(ERROR_DETAILS).filter(|&id| options.errors && serves(id))
        }
        _ if CASTS.contains(&counter) => extended_if(claims(EXTENDED_WIDTH)),
        _ if TRAFFIC.contains(&counter) => {
            extended_if(claims(EXTENDED_WIDTH | EXTENDED_WIDTH_WITHOUT_CASTS)).or(Some(BASIC))
        }
        _ => extended_if(serves(CLASS_PORT_INFO) && agent.has_extended_errors).or(Some(BASIC)),
    }
}

/// Checks a port's values, and gives its registers as they are after a reset of those, wide and narrow.
fn check_values(agent: &Agent, port: u8, options: Options, outcome: &PortReading) -> Registers {
    assert!(outcome.fault.is_none(), "{:?}", outcome.fault);
    let mut registers = agent.ports[usize::from(port) - 1].clone();
    for &counter in Counter::ALL {
        let expected = widest(agent, options, counter).map(|attribute| {
            let register @ Register { count, .. } = registers[&(attribute, counter)];
            for attribute in [attribute, BASIC] {
                registers.entry((attribute, counter)).and_modify(|register| register.count = 0);
            }
            let unit = if counter.name().ends_with("_bytes") { 4 } else { 1 };
            count.checked_mul(unit).map_or((u64::MAX, true), |v| (v, count == register.highest()))
        });
        let found = (outcome.values.get(counter), outcome.values.is_saturated(counter));
        assert_eq!(
            found,
            expected.map_or((None, false), |(v, is_full)| (Some(v), is_full)),
            "{counter}"
        );
    }
    registers
}

/// The five bits of `combination` choose its capabilities.
fn agent(dice: &mut Dice, combination: usize, ports: usize) -> Agent {
    let bits = [EXTENDED_WIDTH, EXTENDED_WIDTH_WITHOUT_CASTS, XMIT_WAIT, QP1_DROPPED];
    let chosen = (0..4).filter(|n| combination >> n & 1 != 0).map(|n| bits[n]);
    let others = dice.number() as u16 & !bits.iter().sum::<u16>();
    Agent {
        capabilities: chosen.sum::<u16>() | others | ALL_PORT_SELECT,
        has_extended_errors: combination & 16 != 0,
        refusal: dice.pick(&[Status::UNSUPPORTED_ATTRIBUTE, Status::INVALID_VALUE]),
        ports: (0..ports).map(|_| any_registers(dice)).collect(),
        ..Agent::default()
    }
}

fn count(agent: &Agent, wanted: impl Fn(u8, u16) -> bool) -> usize {
    agent.log.iter().filter(|&&(method, attribute, _)| wanted(method, attribute)).count()
}

fn ports_of(lid: u16, count: u8) -> Vec<(u16, u8)> {
    (1..=count).map(|port| (lid, port)).collect()
}

#[test]
fn each_counter_comes_from_the_widest_attribute_and_is_reset_in_all() {
    for_seeds(12, |dice| {
        let [discards, errors, reset] = [50; 3].map(|percent| dice.chance(percent));
        let options = Options { discards, errors, reset };
        let mut agents = Vec::from_iter((0..32).map(|combination| agent(dice, combination, 2)));
        for agent in &mut agents {
            let optional = [CLASS_PORT_INFO, EXTENDED, DISCARD_DETAILS, ERROR_DETAILS];
            agent.lacks = optional.into_iter().filter(|_| dice.chance(20)).collect();
        }
        let mut ports = Vec::from_iter((1..=32).flat_map(|lid| ports_of(lid, 2)));
        ports.sort_by_cached_key(|_| dice.number());
        let reading = read(&agents, &ports, options, dice.number());
        assert_eq!(reading.outcomes.len(), ports.len());
        for (&(lid, port), outcome) in ports.iter().zip(&reading.outcomes) {
            let [before, after] = [&agents, &reading.agents].map(|all| &all[usize::from(lid) - 1]);
            let (cleared, index) =
                (check_values(before, port, options, outcome), usize::from(port) - 1);
            assert_eq!(&after.ports[index], if reset { &cleared } else { &before.ports[index] });
            assert!(outcome.reset_fault.is_none());
            assert_eq!(count(after, |_, attribute| attribute == CLASS_PORT_INFO), 1);
            // It asks for no attribute that has nothing to give, unless it could not know.
            let reads = after.log.iter().filter(|(method, ..)| *method == method::GET);
            for &(_, asked, _) in reads.filter(|(_, id, _)| *id != CLASS_PORT_INFO) {
                let gives = |&counter| widest(before, options, counter) == Some(asked);
                assert!(before.lacks.contains(&asked) || Counter::ALL.iter().any(gives));
            }
        }
    });
}

#[test]
fn a_redirect_is_followed_once_for_all_ports() {
    let agents = [agent(&mut Dice::new(1), 31, 8)];
    let reading = read(&agents, &ports_of(MOVED_LID, 8), RESET, 1);
    for (port, outcome) in (1..).zip(&reading.outcomes) {
        let cleared = check_values(&agents[0], port, RESET, outcome);
        assert_eq!(reading.agents[0].ports[usize::from(port) - 1], cleared);
    }
    assert_eq!((reading.outcomes.len(), reading.redirects), (8, 1));
}

fn cause(outcome: &PortReading) -> Option<Cause> {
    outcome.fault.as_ref().map(|fault| fault.cause)
}

#[test]
fn a_node_that_falls_silent_fails_its_own_ports_and_loses_no_count() {
    for_seeds(40, |dice| {
        let mut agents = [(); 2].map(|()| agent(dice, 1, 8));
        let answers = if dice.chance(20) { 0 } else { dice.within(1..=30) };
        agents[0].answers = Some(answers);
        let reading =
            read(&agents, &[ports_of(1, 8), ports_of(2, 8)].concat(), RESET, dice.number());
        let (silent, healthy) = reading.outcomes.split_at(8);
        for (port, outcome) in (1..).zip(silent) {
            if let Some(cause) = cause(outcome) {
                assert!(matches!(cause, Cause::Request(RequestFailure::Timeout { .. })));
                let is_reset =
                    |&(method, _, of): &(u8, u16, u8)| (method, of) == (method::SET, port);
                assert!(!reading.agents[0].log.iter().any(is_reset));
            } else {
                let cleared = check_values(&agents[0], port, RESET, outcome);
                let is_cleared = reading.agents[0].ports[usize::from(port) - 1] == cleared;
                assert!(is_cleared || outcome.reset_fault.is_some());
            }
        }
        assert!(silent.iter().any(|outcome| outcome.fault.is_some()));
        assert!(answers > 0 || reading.agents[0].log.len() == 3, "a dead node is asked for ports");
        for (port, outcome) in (1..).zip(healthy) {
            check_values(&agents[1], port, RESET, outcome);
        }
    });
}

#[test]
fn a_port_that_the_node_lacks_has_an_error_of_its_own() {
    for combination in [0, 1, 31] {
        let agents = [agent(&mut Dice::new(1), combination, 1)];
        let reading = read(&agents, &[(1, 9), (1, 1)], RESET, 1);
        assert_eq!(cause(&reading.outcomes[0]), Some(Cause::Status(Status::INVALID_VALUE)));
        check_values(&agents[0], 1, RESET, &reading.outcomes[1]);
    }
}
