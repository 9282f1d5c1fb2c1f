//! The differences between two fabrics.

use super::subnet::{Fault, Subnet};
use super::{diamond, edit, in_order, reloaded, tangles};
use crate::discovery::ChangeKind::{self, *};
use crate::discovery::{Fabric, Options};
use crate::wire::Guid;
use crate::wire::NodeType::ChannelAdapter;
use crate::wire::attribute::{Layout, NodeDescription};
use crate::wire::field::*;

fn found(subnet: &Subnet) -> Fabric {
    in_order(subnet, &Options::new())
}

/// Each change's kind, node and port. They must be the same with files.
fn places(old: &Fabric, new: &Fabric) -> Vec<(ChangeKind, u64, Option<u8>)> {
    let list = |old: &Fabric, new: &Fabric| {
        let places = old.diff(new).into_iter().map(|change| {
            let (node, port) =
                (change.new_node.or(change.old_node), change.new_port.or(change.old_port));
            (change.kind, node.unwrap().guid().0, port.map(|port| port.number()))
        });
        places.collect::<Vec<_>>()
    };
    let kinds = |places: Vec<(ChangeKind, _, _)>| places.into_iter().map(|place| place.0);
    assert!(kinds(list(&reloaded(old), &reloaded(new))).eq(kinds(list(old, new))));
    list(old, new)
}

/// The changes from the diamond to what `change` makes of it.
fn after(change: impl FnOnce(&mut Subnet)) -> Vec<(ChangeKind, u64, Option<u8>)> {
    let mut subnet = diamond();
    change(&mut subnet);
    places(&found(&diamond()), &found(&subnet))
}

fn sentences_after(ports: &[(u64, u8)], fields: &[(Field, u64)]) -> Vec<String> {
    let (old, mut new) = (found(&diamond()), found(&diamond()));
    ports.iter().for_each(|&port| edit(&mut new, port, fields));
    assert_eq!(places(&old, &new).len(), places(&new, &old).len());
    let without_guids = |text: String| text.replace(" (0x0000000000000", " (");
    old.diff(&new).iter().map(ToString::to_string).map(without_guids).collect()
}

#[test]
fn the_start_and_a_file_change_nothing() {
    for (mut subnet, mut chance) in tangles() {
        let one = found(&subnet);
        let start = one.nodes().nth(chance.below(21)).unwrap().destination().unwrap();
        assert_eq!(places(&one, &in_order(&subnet, &Options::new().start(start))), []);

        subnet.devices[8].fault = Some(Fault::Refuses(0x15));
        subnet.devices[12].fault = Some(Fault::Refuses(0x15));
        let (sick, file) = (found(&subnet), reloaded(&found(&subnet)));
        assert_eq!((sick.diff(&file), file.diff(&sick)), (vec![], vec![]));
    }
}

#[test]
fn a_node_comes_and_goes_with_its_links() {
    let added = after(|subnet| _ = subnet.attach(4, ChannelAdapter));
    assert_eq!(added, [(NodeAdded, 0x800, None), (LinkAdded, 0x500, Some(3))]);
    let gone = [(NodeRemoved, 0x600, None), (LinkRemoved, 0x300, Some(3))];
    assert_eq!(after(|subnet| subnet.unplug(5, 1)), gone);
    assert_eq!(after(|subnet| subnet.devices[5].fault = Some(Fault::Silent)), gone);
}

#[test]
fn a_link_comes_and_goes_once() {
    assert_eq!(after(|subnet| subnet.link(2, 3)), [(LinkAdded, 0x300, Some(4))]);
    assert_eq!(after(|subnet| subnet.unplug(4, 2)), [(LinkRemoved, 0x400, Some(2))]);
}

#[test]
fn a_cable_that_has_moved_is_one_change() {
    assert_eq!(after(|subnet| subnet.plug((5, 1), (4, 9))), [(CableMoved, 0x600, Some(1))]);
    assert_eq!(after(|subnet| subnet.plug((5, 2), (2, 3))), [(CableMoved, 0x300, Some(3))]);
    assert_eq!(after(|subnet| subnet.plug((3, 2), (4, 9))), [(CableMoved, 0x400, Some(2))]);
    let swapped = after(|subnet| {
        subnet.plug((5, 1), (3, 3));
        subnet.plug((6, 1), (2, 3));
    });
    assert_eq!(swapped, [(CableMoved, 0x700, Some(1)), (CableMoved, 0x600, Some(1))]);
}

#[test]
fn a_replaced_host_is_no_move() {
    let kinds = after(|subnet| subnet.devices[5].guid = 0x999).into_iter().map(|place| place.0);
    assert!(kinds.eq([NodeRemoved, NodeAdded, LinkRemoved, LinkAdded]));
}

#[test]
fn a_moved_cable_may_also_have_become_narrow() {
    let mut subnet = diamond();
    subnet.plug((5, 1), (4, 9));
    let mut moved = found(&subnet);
    for end in [(0x600, 1), (0x500, 9)] {
        edit(&mut moved, end, &[(IB_PORT_LINK_WIDTH_ACTIVE_F, 1)]);
    }
    let wanted = [(CableMoved, 0x600, Some(1)), (Width, 0x600, Some(1))];
    assert_eq!(places(&found(&diamond()), &moved), wanted);
}

#[test]
fn a_change_of_a_link_is_listed_once_whichever_ends_show_it() {
    let (leaf, host) = ((0x300, 3), (0x600, 1));
    let link = r#"the link from "node 002" (300) port 3 to "node 005" (600) port 1"#;
    for (field, value, words) in [
        (IB_PORT_LINK_WIDTH_ACTIVE_F, 16, "is 2X, and was 4X"),
        (IB_PORT_LINK_SPEED_EXT_ACTIVE_F, 0, "is QDR, and was HDR"),
        (IB_PORT_STATE_F, 2, "is in state Initialize, and was in state Active"),
    ] {
        assert_eq!(sentences_after(&[leaf, host], &[(field, value)]), [format!("{link} {words}")]);
        assert_eq!(sentences_after(&[host], &[(field, value)]).len(), 1);
    }
}

#[test]
fn of_an_unused_port_only_switching_it_off_counts() {
    let noise = [(IB_PORT_PHYS_STATE_F, 4), (IB_PORT_LINK_WIDTH_ACTIVE_F, 1)];
    assert!(sentences_after(&[(0x300, 9)], &noise).is_empty());
    let wanted = r#"the link at "node 002" (300) port 9 is disabled, and was in state Down"#;
    assert_eq!(sentences_after(&[(0x300, 9)], &[(IB_PORT_PHYS_STATE_F, 3)]), [wanted]);
}

#[test]
fn a_new_lid_or_lmc_is_listed_once_for_a_switch() {
    let wanted = r#""node 002" (300) has LID 99, and had LID 3"#;
    assert_eq!(sentences_after(&[(0x300, 0), (0x300, 1)], &[(IB_PORT_LID_F, 99)]), [wanted]);
    let wanted = r#""node 005" (600) port 1 has LID range 1542-1543, and had LID 1542"#;
    assert_eq!(sentences_after(&[(0x600, 1)], &[(IB_PORT_LMC_F, 1)]), [wanted]);
}

#[test]
fn a_description_counts_up_to_its_terminator_and_if_it_was_read() {
    let renamed = |text: &[u8]| {
        let mut fabric = found(&diamond());
        let host = fabric.node_by_guid(Guid(0x600)).unwrap().index;
        fabric.graph[host].facts.description = NodeDescription::read(text);
        places(&found(&diamond()), &fabric)
    };
    assert_eq!(renamed(b"other"), [(Description, 0x600, None)]);
    assert_eq!(renamed(b"node 005\0left over"), []);
    let mut subnet = diamond();
    subnet.devices[5].fault = Some(Fault::Refuses(0x10));
    assert_eq!(found(&diamond()).diff(&found(&subnet)), []);
}
