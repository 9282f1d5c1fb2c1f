//! Builds the `ibnd_chassis_t` structures of a fabric, and fills in the chassis members of its
//! nodes.

use std::collections::HashMap;
use std::mem::replace;

use super::array::Array;
use super::report;
use crate::capi::abi::netdisc::{NetChassis, NetNode};
use crate::capi::text::c_array;
use crate::discovery::chassis::{self, Board, Slot};
use crate::discovery::graph::Graph;

/// The values of `ch_slot`.
pub(super) const LINE: u8 = 1;
pub(super) const SPINE: u8 = 2;

/// The chassis of a graph, linked in the order of the list of nodes. It also fills the chassis
/// members of `nodes`.
pub(super) fn group(graph: &Graph, nodes: &mut Array<NetNode>) -> Array<NetChassis> {
    let (mut places, mut members) = (HashMap::new(), Vec::new());
    for id in graph.nodes().rev() {
        let slot = Slot::of(&graph[id].facts);
        slot.iter().for_each(|slot| describe(&mut nodes[id.index()], slot));
        if let Some(guid) = chassis::guid(graph, &graph[id]) {
            let next = places.len();
            let place = *places.entry(guid).or_insert(next);
            members.push((id, slot.filter(Slot::exists), guid, place));
        }
    }
    // SAFETY: a chassis holds only numbers and pointers.
    let mut all = unsafe { Array::<NetChassis>::zeroed(places.len()) };
    for &(_, _, guid, place) in &members {
        all[place].chassisguid = guid.0;
        all[place].nodecount = all[place].nodecount.saturating_add(1);
    }
    for place in 1..all.len() {
        all[place - 1].next = all.pointer(place);
    }
    let mut numbers = 1..=u8::MAX;
    for (id, slot, _, place) in members {
        if all[place].nodecount > 1 {
            // Numbers may run out. Tools list the nodes of a chassis without one as single ones.
            if all[place].chassisnum == 0 {
                all[place].chassisnum = numbers.next().unwrap_or(0);
            }
            insert(&mut all, place, nodes, id.index(), slot);
        }
    }
    all
}

fn insert(
    all: &mut Array<NetChassis>,
    place: usize,
    nodes: &mut Array<NetNode>,
    index: usize,
    slot: Option<Slot<'_>>,
) {
    let (home, pointer) = (all.pointer(place), nodes.pointer(index));
    let (chassis, node) = (&mut all[place], &mut nodes[index]);
    let socket = slot.and_then(|slot| match slot.board {
        Board::Line => chassis.linenode.get_mut(usize::from(slot.number)),
        Board::Spine => chassis.spinenode.get_mut(usize::from(slot.number)),
    });
    match socket {
        // A second chip in one slot stays outside, where tools still list it.
        Some(taken) if !taken.is_null() => return,
        Some(free) => *free = pointer,
        None => node.next_chassis_node = replace(&mut chassis.nodes, pointer),
    }
    (node.chassis, node.ch_found) = (home, 1);
}

fn describe(node: &mut NetNode, slot: &Slot<'_>) {
    node.ch_anafanum = slot.chip;
    if slot.exists() {
        node.ch_slot = if slot.board == Board::Line { LINE } else { SPINE };
        (node.ch_slotnum, node.ch_type_str, node.ch_found) = (slot.number, c_array(slot.model), 1);
    } else {
        report::error(format_args!(
            "fill_mellanox_chassis_record: invalid slot number:{} ",
            slot.number
        ));
    }
}
