//! A node's performance agent. Its layouts come from the specification, not from the field table.

use std::collections::BTreeMap;

use crate::client::counters::Counter::{self, *};
use crate::wire::packet::Mad;
use crate::wire::{Status, method};

use crate::engine::tests::dice::Dice;

pub(super) const CLASS_PORT_INFO: u16 = 0x01;
pub(super) const BASIC: u16 = 0x12;
pub(super) const ERROR_DETAILS: u16 = 0x15;
pub(super) const DISCARD_DETAILS: u16 = 0x16;
pub(super) const EXTENDED: u16 = 0x1d;

pub(super) const TRAFFIC: [Counter; 4] = [XmitBytes, RcvBytes, XmitPackets, RcvPackets];
pub(super) const CASTS: [Counter; 4] =
    [UnicastXmitPackets, UnicastRcvPackets, MulticastXmitPackets, MulticastRcvPackets];
pub(super) const DISCARDS: [Counter; 4] =
    [InactiveDiscards, NeighborMtuDiscards, SwitchLifetimeDiscards, HeadOfQueueDiscards];
pub(super) const RECEIVE_ERRORS: [Counter; 6] = [
    LocalPhysicalErrors,
    MalformedPacketErrors,
    BufferOverrunErrors,
    DlidMappingErrors,
    VlMappingErrors,
    LoopingErrors,
];
/// Each with its first bit and its width in PortCounters.
const ERRORS: [(Counter, usize, usize); 14] = [
    (SymbolErrors, 32, 16),
    (LinkRecoveries, 48, 8),
    (LinkDowned, 56, 8),
    (RcvErrors, 64, 16),
    (RcvRemotePhysicalErrors, 80, 16),
    (RcvSwitchRelayErrors, 96, 16),
    (XmitDiscards, 112, 16),
    (XmitConstraintErrors, 128, 8),
    (RcvConstraintErrors, 136, 8),
    (LinkIntegrityErrors, 152, 4),
    (BufferOverruns, 156, 4),
    (Vl15Dropped, 176, 16),
    (XmitWaitTicks, 320, 32),
    (Qp1Dropped, 160, 16),
];

/// A counter in one attribute.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Register {
    first_bit: usize,
    bits: usize,
    /// The bit that selects it for a reset. CounterSelect2 starts at 16.
    selector: usize,
    pub(super) count: u64,
}

impl Register {
    pub(super) fn highest(&self) -> u64 {
        u64::MAX >> (64 - self.bits)
    }
}

/// By attribute and counter.
pub(super) type Registers = BTreeMap<(u16, Counter), Register>;

pub(super) fn any_registers(dice: &mut Dice) -> Registers {
    let mut registers = Registers::new();
    let mut add = |attribute, counter, first_bit, bits, selector| {
        let count = if dice.chance(15) { u64::MAX } else { dice.number() };
        let count = count & u64::MAX >> (64 - bits);
        registers.insert((attribute, counter), Register { first_bit, bits, selector, count });
    };
    for (n, (counter, first_bit, bits)) in ERRORS.into_iter().enumerate() {
        add(BASIC, counter, first_bit, bits, if n < 12 { n } else { n + 4 });
        add(EXTENDED, counter, 576 + 64 * n, 64, 16 + n);
    }
    for (n, counter) in TRAFFIC.into_iter().enumerate() {
        add(BASIC, counter, 192 + 32 * n, 32, 12 + n);
    }
    for (n, counter) in TRAFFIC.into_iter().chain(CASTS).enumerate() {
        add(EXTENDED, counter, 64 + 64 * n, 64, n);
    }
    for (attribute, counters) in
        [(DISCARD_DETAILS, &DISCARDS[..]), (ERROR_DETAILS, &RECEIVE_ERRORS)]
    {
        for (n, &counter) in counters.iter().enumerate() {
            add(attribute, counter, 32 + 16 * n, 16, n);
        }
    }
    registers
}

/// One of Linux's drivers that answer Gets themselves. They give no version and no PortSelect.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Driver {
    /// It gives PortCounters for a detail.
    Mlx5,
    /// It gives zeros for a detail, and for the packets by cast.
    Mlx4,
}

#[derive(Clone, Default)]
pub(super) struct Agent {
    pub(super) capabilities: u16,
    pub(super) has_extended_errors: bool,
    /// The attributes that it refuses, and the status with which it does.
    pub(super) lacks: Vec<u16>,
    pub(super) refusal: Status,
    pub(super) refuses_sets: bool,
    /// It answers no more than this many tries.
    pub(super) answers: Option<usize>,
    /// The attributes that it never answers.
    pub(super) ignores: Vec<u16>,
    /// The port for which it answers nothing.
    pub(super) ignored_port: Option<u8>,
    pub(super) driver: Option<Driver>,
    /// The ports from 1 on.
    pub(super) ports: Vec<Registers>,
    /// The method, attribute and port of each request.
    pub(super) log: Vec<(u8, u16, u8)>,
}

impl Agent {
    /// Writes the reply's data into `mad`. `None` if there is no reply.
    pub(super) fn serve(&mut self, mad: &mut Mad) -> Option<Status> {
        let (method, attribute, data) = (mad.method(), mad.attribute(), mad.data_mut());
        self.log.push((method, attribute, data[1]));
        let (number, driver) = (data[1], self.driver.filter(|_| method == method::GET));
        let is_ignored = self.ignores.contains(&attribute) || self.ignored_port == Some(number);
        if driver.is_some() {
            data.fill(0);
        }
        if is_ignored || self.answers.is_some_and(|answers| self.log.len() > answers) {
            return None;
        } else if self.lacks.contains(&attribute) || (method == method::SET && self.refuses_sets) {
            return Some(self.refusal);
        } else if attribute == CLASS_PORT_INFO {
            data[..2].fill(driver.is_none().into());
            data[2..4].copy_from_slice(&self.capabilities.to_be_bytes());
            data[7] = u8::from(self.has_extended_errors) << 6;
            return Some(Status::OK);
        }
        let index = usize::from(number);
        let places = if number == 255 { 0..self.ports.len() } else { index.wrapping_sub(1)..index };
        let Some(ports) = self.ports.get_mut(places) else { return Some(Status::INVALID_VALUE) };
        let attribute = match (driver, attribute) {
            (Some(Driver::Mlx5), ERROR_DETAILS | DISCARD_DETAILS) => BASIC,
            (Some(Driver::Mlx4), ERROR_DETAILS | DISCARD_DETAILS) => return Some(Status::OK),
            _ => attribute,
        };
        let selection = u32::from_be_bytes(match attribute {
            BASIC => [0, data[18], data[2], data[3]],
            EXTENDED => [data[6], data[7], data[2], data[3]],
            _ => [0, 0, data[2], data[3]],
        });
        // The sum of all ports is their bits together.
        for (_, register) in ports.iter_mut().flatten().filter(|((own, _), _)| *own == attribute) {
            if method == method::SET && selection >> register.selector & 1 != 0 {
                register.count = 0;
            }
            for (at, place) in (register.first_bit..).zip((0..register.bits).rev()) {
                data[at / 8] |= ((register.count >> place & 1) as u8) << (7 - at % 8);
            }
        }
        if driver == Some(Driver::Mlx4) && attribute == EXTENDED {
            data[40..72].fill(0);
        }
        Some(Status::OK)
    }
}
