use super::*;
use crate::wire::{Guid, NodeType, PhysicalState, PortState};

fn numbered<A: Layout>() -> A {
    A::read(&std::array::from_fn::<u8, 192, _>(|offset| offset as u8))
}

#[test]
fn getters_read_golden_values() {
    assert_eq!(numbered::<PortCounters>().symbol_errors(), 0x0405);
    assert_eq!(numbered::<PortCountersExtended>().xmit_data(), 0x0809_0a0b_0c0d_0e0f);
    assert_eq!(numbered::<NodeInfo>().guid(), Guid(0x0c0d_0e0f_1011_1213));
    assert_eq!(numbered::<NodeInfo>().node_type(), NodeType::Switch);
    assert_eq!(numbered::<PortInfo>().physical_state(), PhysicalState::Polling);
    assert_eq!(numbered::<LinkRecord>().to_lid(), 0x0405);
    assert_eq!(numbered::<PathRecord>().p_key(), 0x3233);
    assert_eq!(numbered::<PathRecord>().rate(), 55);
    assert_eq!(numbered::<NodeRecord>().description().as_bytes()[0], 44);
}

#[test]
fn a_setter_changes_only_its_field() {
    let mut info = PortInfo::from([0xff; 64]);
    info.set_state(PortState::Armed);
    assert_eq!(info.as_bytes()[31..34], [0xff, 0xf3, 0xff]);
}

#[test]
fn too_few_bytes_are_refused() {
    assert_eq!(PortCounters::from_bytes(&[0; 43]), None);
    assert_eq!(PortCounters::from_bytes(&[0; 192]), Some(PortCounters::default()));
}

#[test]
fn debug_names_the_fields() {
    let text = "LinkRecord { from_lid: 1, from_port: 2, to_port: 3, to_lid: 1029, .. }";
    assert_eq!(format!("{:?}", numbered::<LinkRecord>()), text);
}

#[test]
fn a_description_displays_no_control_character() {
    assert_eq!(NodeDescription::read(b"a\x1b[2J\nb\xff\0c").to_string(), "a [2J b\u{fffd}");
}
