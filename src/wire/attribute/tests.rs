use super::*;
use crate::wire::field::*;
use crate::wire::{Gid, Guid, NodeType, PhysicalState, PortState};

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

/// Checks each component against its number and the bytes that it fills, as rdma-core's
/// `iba_types.h` has them. The value has all bits set.
macro_rules! assert_components {
    ($($record:ident { $($component:ident = $value:expr => $mask:expr, $offset:literal, $bytes:expr;)* })*) => {$($(
        let filter = Filter::new().with($record::$component, $value);
        let mut expected = vec![0; $record::SIZE];
        expected[$offset..][..$bytes.len()].copy_from_slice(&$bytes);
        let name = stringify!($record::$component);
        assert_eq!((filter.mask(), filter.pattern().bytes()), ($mask, &*expected), "{name}");
    )*)*};
}

const GID: Gid = Gid([0xff; 16]);
const BEST: Comparison = Comparison::Best;

#[test]
fn the_components_of_paths_and_groups_are_those_of_opensm() {
    assert_components! {
        PathRecord {
            SERVICE_ID = !0 => 3, 0, [0xff; 8];
            DESTINATION_GID = GID => 1 << 2, 8, [0xff; 16];
            SOURCE_GID = GID => 1 << 3, 24, [0xff; 16];
            DESTINATION_LID = !0 => 1 << 4, 40, [0xff; 2];
            SOURCE_LID = !0 => 1 << 5, 42, [0xff; 2];
            RAW_TRAFFIC = true => 1 << 6, 44, [0x80];
            FLOW_LABEL = !0 => 1 << 8, 44, [0x0f, 0xff, 0xff];
            HOP_LIMIT = !0 => 1 << 9, 47, [0xff];
            TRAFFIC_CLASS = !0 => 1 << 10, 48, [0xff];
            REVERSIBLE = true => 1 << 11, 49, [0x80];
            PATH_COUNT = !0 => 1 << 12, 49, [0x7f];
            P_KEY = !0 => 1 << 13, 50, [0xff; 2];
            QOS_CLASS = !0 => 1 << 14, 52, [0xff, 0xf0];
            SL = !0 => 1 << 15, 53, [0x0f];
            MTU_SELECTOR = BEST => 1 << 16, 54, [0xc0];
            MTU = !0 => 1 << 17, 54, [0x3f];
            RATE_SELECTOR = BEST => 1 << 18, 55, [0xc0];
            RATE = !0 => 1 << 19, 55, [0x3f];
            PACKET_LIFE_TIME_SELECTOR = BEST => 1 << 20, 56, [0xc0];
            PACKET_LIFE_TIME = !0 => 1 << 21, 56, [0x3f];
        }
        McMemberRecord {
            MGID = GID => 1, 0, [0xff; 16];
            PORT_GID = GID => 1 << 1, 16, [0xff; 16];
            Q_KEY = !0 => 1 << 2, 32, [0xff; 4];
            MLID = !0 => 1 << 3, 36, [0xff; 2];
            MTU_SELECTOR = BEST => 1 << 4, 38, [0xc0];
            MTU = !0 => 1 << 5, 38, [0x3f];
            TRAFFIC_CLASS = !0 => 1 << 6, 39, [0xff];
            P_KEY = !0 => 1 << 7, 40, [0xff; 2];
            RATE_SELECTOR = BEST => 1 << 8, 42, [0xc0];
            RATE = !0 => 1 << 9, 42, [0x3f];
            PACKET_LIFE_TIME_SELECTOR = BEST => 1 << 10, 43, [0xc0];
            PACKET_LIFE_TIME = !0 => 1 << 11, 43, [0x3f];
            SL = !0 => 1 << 12, 44, [0xf0];
            FLOW_LABEL = !0 => 1 << 13, 44, [0x0f, 0xff, 0xff];
            HOP_LIMIT = !0 => 1 << 14, 47, [0xff];
            SCOPE = !0 => 1 << 15, 48, [0xf0];
            JOIN_STATE = !0 => 1 << 16, 48, [0x0f];
            PROXY_JOIN = true => 1 << 17, 49, [0x80];
        }
    }
}

#[test]
fn the_components_of_the_other_records_are_those_of_opensm() {
    assert_components! {
        NodeRecord {
            LID = !0 => 1, 0, [0xff; 2];
            BASE_VERSION = !0 => 1 << 2, 4, [0xff];
            CLASS_VERSION = !0 => 1 << 3, 5, [0xff];
            NODE_TYPE = 0xff.into() => 1 << 4, 6, [0xff];
            PORT_COUNT = !0 => 1 << 5, 7, [0xff];
            SYSTEM_GUID = Guid(!0) => 1 << 6, 8, [0xff; 8];
            GUID = Guid(!0) => 1 << 7, 16, [0xff; 8];
            PORT_GUID = Guid(!0) => 1 << 8, 24, [0xff; 8];
            PARTITION_CAP = !0 => 1 << 9, 32, [0xff; 2];
            DEVICE_ID = !0 => 1 << 10, 34, [0xff; 2];
            REVISION = !0 => 1 << 11, 36, [0xff; 4];
            LOCAL_PORT = !0 => 1 << 12, 40, [0xff];
            VENDOR_ID = !0 => 1 << 13, 41, [0xff; 3];
            DESCRIPTION = [0xff; 64].into() => 1 << 14, 44, [0xff; 64];
        }
        PortInfoRecord {
            LID = !0 => 1, 0, [0xff; 2];
            PORT = !0 => 1 << 1, 2, [0xff];
            OPTIONS = !0 => 1 << 2, 3, [0xff];
            BASE_LID = !0 => 1 << 5, 20, [0xff; 2];
            SM_LID = !0 => 1 << 6, 22, [0xff; 2];
            CAPABILITY_MASK = !0 => 1 << 7, 24, [0xff; 4];
            LINK_WIDTH_ACTIVE = !0 => 1 << 13, 35, [0xff];
            STATE = 0xff.into() => 1 << 15, 36, [0x0f];
            PHYSICAL_STATE = 0xff.into() => 1 << 16, 37, [0xf0];
            LINK_SPEED_ACTIVE = !0 => 1 << 21, 39, [0xf0];
            NEIGHBOR_MTU = !0 => 1 << 23, 40, [0xf0];
            LINK_SPEED_EXT_ACTIVE = !0 => 1 << 54, 66, [0xf0];
        }
        SlToVlTableRecord {
            LID = !0 => 1, 0, [0xff; 2];
            INPUT_PORT = !0 => 1 << 1, 2, [0xff];
            OUTPUT_PORT = !0 => 1 << 2, 3, [0xff];
        }
        SwitchInfoRecord { LID = !0 => 1, 0, [0xff; 2]; }
        LftRecord {
            LID = !0 => 1, 0, [0xff; 2];
            BLOCK = !0 => 1 << 1, 2, [0xff; 2];
        }
        MftRecord {
            LID = !0 => 1, 0, [0xff; 2];
            POSITION = !0 => 1 << 1, 2, [0xf0];
            BLOCK = !0 => 1 << 3, 2, [0x01, 0xff];
        }
        SmInfoRecord {
            LID = !0 => 1, 0, [0xff; 2];
            GUID = Guid(!0) => 1 << 2, 4, [0xff; 8];
            PRIORITY = !0 => 1 << 5, 24, [0xf0];
            STATE = 0xff.into() => 1 << 6, 24, [0x0f];
        }
        LinkRecord {
            FROM_LID = !0 => 1, 0, [0xff; 2];
            FROM_PORT = !0 => 1 << 1, 2, [0xff];
            TO_PORT = !0 => 1 << 2, 3, [0xff];
            TO_LID = !0 => 1 << 3, 4, [0xff; 2];
        }
        GuidInfoRecord {
            LID = !0 => 1, 0, [0xff; 2];
            BLOCK = !0 => 1 << 1, 2, [0xff];
        }
        ServiceRecord {
            SERVICE_ID = !0 => 1, 0, [0xff; 8];
            GID = GID => 1 << 1, 8, [0xff; 16];
            P_KEY = !0 => 1 << 2, 24, [0xff; 2];
            LEASE = !0 => 1 << 4, 28, [0xff; 4];
            KEY = [!0; 16] => 1 << 5, 32, [0xff; 16];
            NAME = "n".repeat(70) => 1 << 6, 48, [b'n'; 64];
        }
        PKeyTableRecord {
            LID = !0 => 1, 0, [0xff; 2];
            BLOCK = !0 => 1 << 1, 2, [0xff; 2];
            PORT = !0 => 1 << 2, 4, [0xff];
        }
        VlArbitrationTableRecord {
            LID = !0 => 1, 0, [0xff; 2];
            PORT = !0 => 1 << 1, 2, [0xff];
            BLOCK = !0 => 1 << 2, 3, [0xff];
        }
        InformInfoRecord {
            SUBSCRIBER_GID = GID => 1, 0, [0xff; 16];
            INDEX = !0 => 1 << 1, 16, [0xff; 2];
        }
    }
}

#[test]
fn tables_read_their_entries() {
    assert_eq!(numbered::<PKeyTableRecord>().table().p_keys()[31], 0x4647);
    assert_eq!(numbered::<SlToVlTableRecord>().table().vls()[14..], [0, 0xf]);
    assert_eq!(numbered::<VlArbitrationTableRecord>().table().entries()[1], [10, 11]);
    assert_eq!(numbered::<LftRecord>().table().ports()[63], 71);
    assert_eq!(numbered::<MftRecord>().table().port_masks()[0], 0x0809);
    assert_eq!(numbered::<GuidInfoRecord>().info().guids()[7], Guid(0x4041_4243_4445_4647));
    assert_eq!(numbered::<PortInfoRecord>().info().lid(), 0x1415);
    assert_eq!(numbered::<SwitchInfoRecord>().info().multicast_fdb_top(), 0x1617);
    assert_eq!(numbered::<SmInfoRecord>().info().activity_count(), 0x1415_1617);
}

#[test]
fn arrays_end_with_the_last_of_libibmads_fields() {
    let bytes = numbered::<PortCountersExtended>();
    let speeds = numbered::<PortExtendedSpeedsCounters>();
    let lasts: [(u32, Field); 7] = [
        (numbered::<PortXmitDataSl>().by_sl()[15], IB_PC_XMT_DATA_SL15_F),
        (numbered::<PortVlXmitTimeCong>().by_vl()[14], IB_PC_VL_XMIT_TIME_CONG14_F),
        (numbered::<PortVlXmitWaitCounters>().by_vl()[15].into(), IB_PC_PORT_VL_XMIT_WAIT15_F),
        (numbered::<PortSamplesControl>().counter_selects()[14].into(), IB_PSC_COUNTER_SEL14_F),
        (numbered::<PortSamplesResult>().counters()[14], IB_PSR_COUNTER14_F),
        (speeds.detected_by_lane()[11].into(), IB_PESC_ERR_DET_CTR_LANE11_F),
        (speeds.uncorrectable_by_lane()[11], IB_PESC_FEC_UNCORR_BLOCK_CTR_LANE11_F),
    ];
    for (value, field) in lasts {
        assert_eq!(field.get(&bytes), Some(value.into()), "{field:?}");
    }
}

#[test]
fn a_subscription_has_golden_bytes() {
    let mut info = InformInfo::default();
    info.set_lid_range_begin(0xffff);
    info.set_generic(true);
    info.set_subscribe(true);
    info.set_notice_type(0x0102);
    info.set_trap_number(128);
    info.set_qp(0x0a_0b0c);
    info.set_response_time(19);
    info.set_producer_type(0x0d_0e0f);
    let golden = [255, 255, 0, 0, 0, 0, 1, 1, 1, 2, 0, 128, 10, 11, 12, 19, 0, 13, 14, 15];
    assert_eq!(info.as_bytes()[16..], golden);
    assert_eq!(InformInfoRecord::read(&[&[0; 24], info.bytes()].concat()).info(), info);
}
