//! Nodes with short queues, and the faults between them and the driver.

use std::collections::{BTreeMap, VecDeque};
use std::time::{Duration, Instant};

use crate::engine::Service;
use crate::wire::packet::MAD_SIZE;

use crate::engine::tests::dice::Dice;

pub(super) const MILLISECOND: Duration = Duration::from_millis(1);
/// The one switch that all probes reach.
pub(super) const PROBED_LID: u16 = 500;
const REDIRECT_LID: usize = 92;

/// How often each fault happens, in percent.
#[derive(Debug, Default)]
pub(super) struct Faults {
    pub(super) loss: u8,
    pub(super) delay: u8,
    pub(super) duplication: u8,
    pub(super) late_notice: u8,
    pub(super) no_notice: u8,
    pub(super) stray: u8,
    pub(super) redirect: u8,
    pub(super) odd_reply: u8,
    pub(super) refusal: u8,
    /// The whole process is held up.
    pub(super) stall: u8,
    /// ibsim passes on the late and repeated replies that Linux drops.
    pub(super) passes_everything: bool,
    pub(super) dead_lid: Option<u16>,
    pub(super) slow_lid: Option<u16>,
    pub(super) removal: Option<Duration>,
}

impl Faults {
    pub(super) fn any(dice: &mut Dice) -> Self {
        let mut rate = || dice.pick(&[0, 0, 0, 0, 5, 5, 30, 100]);
        Self {
            loss: rate(),
            delay: rate(),
            duplication: rate(),
            late_notice: rate(),
            no_notice: rate(),
            stray: rate(),
            redirect: rate().min(90),
            odd_reply: rate(),
            refusal: rate() / 10,
            stall: rate() / 10,
            passes_everything: dice.chance(20),
            dead_lid: dice.chance(30).then_some(1),
            slow_lid: dice.chance(30).then_some(2),
            removal: dice.chance(10).then(|| dice.up_to(255 * MILLISECOND)),
        }
    }
}

/// The LID of a reply that redirects to one.
pub(super) fn redirection(reply: &[u8]) -> Option<u16> {
    let is_redirect = reply.len() == MAD_SIZE && reply[4..6] == [0, 2];
    let lid = || u16::from_be_bytes([reply[REDIRECT_LID], reply[REDIRECT_LID + 1]]);
    is_redirect.then(lid).filter(|&lid| lid != 0)
}

/// How many requests a node's agent can hold.
pub(super) fn queue_size(service: Service) -> usize {
    match service {
        Service::LidRoutedSmp | Service::DirectedSmp => 2,
        Service::SubnetAdministration => 16,
        Service::General => 4,
    }
}

#[derive(Default)]
pub(super) struct Fabric {
    /// When each agent will have answered the requests that it holds.
    agents: BTreeMap<(u16, Service), VecDeque<Instant>>,
    /// How many requests met a full queue.
    pub(super) dropped: usize,
}

impl Fabric {
    /// When the agent answers a request that comes now. It answers one at a time.
    pub(super) fn enqueue(
        &mut self,
        faults: &Faults,
        (lid, service): (u16, Service),
        now: Instant,
    ) -> Option<Instant> {
        let queue = self.agents.entry((lid, service)).or_default();
        queue.retain(|&answered| answered > now);
        if faults.dead_lid == Some(lid) {
            return None;
        } else if queue.len() == queue_size(service) {
            self.dropped += 1;
            return None;
        }
        let work = if faults.slow_lid == Some(lid) { 12 * MILLISECOND } else { MILLISECOND / 8 };
        queue.push_back(*queue.back().unwrap_or(&now) + work);
        queue.back().copied()
    }
}

pub(super) fn reply_to(dice: &mut Dice, faults: &Faults, request: &[u8]) -> Vec<u8> {
    let mut reply = request.to_vec();
    reply[3] = 0x81;
    reply[64..].fill(dice.number() as u8);
    if dice.chance(faults.redirect) {
        let lid: u16 = dice.pick(&[1, 2, 3, 10, 11, 12, 13, 0]);
        reply[5] = 2;
        reply[REDIRECT_LID..][..2].copy_from_slice(&lid.to_be_bytes());
    } else if dice.chance(faults.odd_reply) {
        match dice.within(0..=2) {
            0 => reply[5] = 0x0c,
            1 => reply.truncate(dice.within(24..=MAD_SIZE - 1)),
            _ => reply.resize(dice.within(MAD_SIZE + 1..=2000), 7),
        }
    }
    reply
}
