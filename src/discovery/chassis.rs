//! Which chassis a node is in, and in which slot.

use super::graph::{Graph, GraphNode, NodeFacts, NodeIndex};
use crate::wire::Guid;
use crate::wire::text::{leading_number, until_nul};

pub(super) const MELLANOX: u32 = 0x2c9;
const TOPSPIN: u32 = 0x5ad;
const SILVERSTORM: u32 = 0x66a;

/// The chip of the only directors whose descriptions are read for slots.
const INFINISCALE_4: u16 = 0xbd36;
/// The ports of such a line board, from 1 on, that are on the front of the chassis.
const FRONT_PORTS: u8 = 18;

/// What a GUID of Xsigo's stands for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Xsigo {
    /// `is_first_leaf` marks the switch that the chassis's own adapters are wired to.
    Switch {
        is_first_leaf: bool,
    },
    HostAdapter,
    TargetAdapter,
    Other,
}

impl Xsigo {
    pub(crate) fn of(guid: Guid) -> Option<Self> {
        let [0x00, 0x13, 0x97, kind, place, ..] = guid.0.to_be_bytes() else {
            return None;
        };
        Some(match kind {
            1 => Self::Switch { is_first_leaf: place == 2 },
            2 => Self::HostAdapter,
            3 => Self::TargetAdapter,
            _ => Self::Other,
        })
    }
}

/// The GUID that all nodes of this one's chassis share. `None` without a system image GUID.
pub(crate) fn guid(graph: &Graph, node: &GraphNode) -> Option<Guid> {
    // Three vendors put the slot into the fifth byte.
    let without_slot = |guid: Guid| Guid(guid.0 & 0xffff_ffff_00ff_ffff);
    let system = node.facts.info.system_guid();
    if system.0 == 0 {
        return None;
    }
    Some(match (node.facts.info.vendor_id(), Xsigo::of(system)) {
        (TOPSPIN | SILVERSTORM, _) | (_, Some(Xsigo::Switch { .. })) => without_slot(system),
        (_, Some(Xsigo::HostAdapter | Xsigo::TargetAdapter)) => {
            let peer = node.port(1).and_then(|port| graph[port].peer);
            peer.map(|peer| graph[graph[peer].node].facts.info.system_guid())
                .filter(|&peer| Xsigo::of(peer) == Some(Xsigo::Switch { is_first_leaf: true }))
                .map_or(system, without_slot)
        }
        _ => system,
    })
}

/// The kind of a board in a director.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Board {
    /// Its chips have the ports on the front of the chassis.
    Line,
    /// Its chips join the line boards.
    Spine,
}

impl Board {
    /// Slots are numbered from 1 to this.
    fn slots(self) -> u8 {
        match self {
            Self::Line => 36,
            Self::Spine => 18,
        }
    }
}

/// A chip's place in a Mellanox director.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Slot<'a> {
    /// The model of the chassis, such as `IS5100`, as the chip's description has it.
    pub model: &'a [u8],
    /// The kind of board.
    pub board: Board,
    /// The number of the slot among those of its kind, from 1 on.
    pub number: u8,
    /// The chip's number on its board.
    pub chip: u8,
}

impl<'a> Slot<'a> {
    pub(crate) fn of(node: &'a NodeFacts) -> Option<Self> {
        let chip = (node.info.vendor_id(), node.info.device_id());
        let names_slots = node.is_switch() && chip == (MELLANOX, INFINISCALE_4);
        names_slots.then(|| Self::parse(until_nul(node.description.as_bytes())))?
    }

    /// Reads `MF0;HOST:MODEL/L07/U1`, where `:BOARD` may follow the slot.
    fn parse(description: &'a [u8]) -> Option<Self> {
        let place = description.strip_prefix(b"MF0;")?.splitn(2, |&byte| byte == b':').nth(1)?;
        let mut parts = place.splitn(3, |&byte| byte == b'/');
        let (model, slot, chip) = (parts.next()?, parts.next()?, parts.next()?.strip_prefix(b"U")?);
        let (board, slot) = match slot {
            [b'L', number @ ..] => (Board::Line, number),
            [b'S', number @ ..] => (Board::Spine, number),
            _ => return None,
        };
        let number = |text| leading_number(text, 10).map_or(0, |(n, _)| n.min(255) as u8);
        Some(Self { model, board, number: number(slot), chip: number(chip) })
    }

    /// Whether a chassis has such a slot.
    pub(crate) fn exists(&self) -> bool {
        (1..=self.board.slots()).contains(&self.number)
    }
}

/// Gives the ports of line boards the numbers that they have on the front of the chassis.
pub(crate) fn number_front_ports(graph: &mut Graph) {
    let is_line = |graph: &Graph, node: NodeIndex| {
        Slot::of(&graph[node].facts).is_some_and(|slot| slot.board == Board::Line && slot.exists())
    };
    for node in graph.nodes() {
        if is_line(graph, node) {
            for number in 1..=FRONT_PORTS {
                if let Some(port) = graph[node].port(number) {
                    graph[port].facts.external_number = number;
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_description_names_a_slot() {
        let slot = |board, number, chip| Some(Slot { model: b"IS5100", board, number, chip });
        assert_eq!(Slot::parse(b"MF0;core:IS5100/L07/U1"), slot(Board::Line, 7, 1));
        assert_eq!(Slot::parse(b"MF0;a/b:IS5100/S18:X:Y/U2 "), slot(Board::Spine, 18, 2));
        for other in ["", "MF0;core", "MF0;core:IS5030/U1", "MF0;c:IS5100/M1/U1", "MF0;c:I/L1/1"] {
            assert_eq!(Slot::parse(other.as_bytes()), None, "{other}");
        }
    }

    #[test]
    fn a_slot_may_be_out_of_range() {
        for (name, exists) in [("L36", true), ("L37", false), ("S19", false), ("L257", false)] {
            let description = format!("MF0;core:IS5600/{name}/U1");
            assert_eq!(Slot::parse(description.as_bytes()).unwrap().exists(), exists, "{name}");
        }
    }
}
