//! The records of the subnet administrator's tables.

use super::{
    Comparison, GuidInfo, InformInfo, LinearForwardingTable, MulticastForwardingTable,
    NodeDescription, PKeyTable, PortInfo, SlToVlTable, SmInfo, SmState, SwitchInfo,
    VlArbitrationTable,
};
use crate::wire::field::*;
use crate::wire::{Gid, Guid, NodeType, PhysicalState, PortState};

crate::record! {
    /// A port that has a LID, and its node.
    pub struct NodeRecord(ID = 0x11, SIZE = 108) {
        lid, set_lid: u16 = IB_SA_NR_LID_F => LID = 0;
        base_version: u8 = IB_SA_NR_BASEVER_F => BASE_VERSION = 2;
        class_version: u8 = IB_SA_NR_CLASSVER_F => CLASS_VERSION = 3;
        node_type, set_node_type: NodeType = IB_SA_NR_TYPE_F => NODE_TYPE = 4;
        port_count: u8 = IB_SA_NR_NPORTS_F => PORT_COUNT = 5;
        system_guid, set_system_guid: Guid = IB_SA_NR_SYSTEM_GUID_F => SYSTEM_GUID = 6;
        guid, set_guid: Guid = IB_SA_NR_GUID_F => GUID = 7;
        port_guid, set_port_guid: Guid = IB_SA_NR_PORT_GUID_F => PORT_GUID = 8;
        partition_cap: u16 = IB_SA_NR_PARTITION_CAP_F => PARTITION_CAP = 9;
        device_id: u16 = IB_SA_NR_DEVID_F => DEVICE_ID = 10;
        revision: u32 = IB_SA_NR_REVISION_F => REVISION = 11;
        local_port: u8 = IB_SA_NR_LOCAL_PORT_F => LOCAL_PORT = 12;
        vendor_id: u32 = IB_SA_NR_VENDORID_F => VENDOR_ID = 13;
        description: NodeDescription = IB_SA_NR_NODEDESC_F => DESCRIPTION = 14;
    }

    /// A port's PortInfo. A switch's ports have the LID of its port 0.
    pub struct PortInfoRecord(ID = 0x12, SIZE = 68) {
        lid: u16 = Field::new(0, 16) => LID = 0;
        port: u8 = Field::new(16, 8) => PORT = 1;
        options: u8 = Field::new(24, 8) => OPTIONS = 2;
        info: PortInfo = Field::new(32, 512);
        base_lid: u16 = IB_PORT_LID_F.after(4) => BASE_LID = 5;
        sm_lid: u16 = IB_PORT_SMLID_F.after(4) => SM_LID = 6;
        capability_mask: u32 = IB_PORT_CAPMASK_F.after(4) => CAPABILITY_MASK = 7;
        link_width_active: u8 = IB_PORT_LINK_WIDTH_ACTIVE_F.after(4) => LINK_WIDTH_ACTIVE = 13;
        state: PortState = IB_PORT_STATE_F.after(4) => STATE = 15;
        physical_state: PhysicalState = IB_PORT_PHYS_STATE_F.after(4) => PHYSICAL_STATE = 16;
        link_speed_active: u8 = IB_PORT_LINK_SPEED_ACTIVE_F.after(4) => LINK_SPEED_ACTIVE = 21;
        neighbor_mtu: u8 = IB_PORT_NEIGHBOR_MTU_F.after(4) => NEIGHBOR_MTU = 23;
        link_speed_ext_active: u8 = IB_PORT_LINK_SPEED_EXT_ACTIVE_F.after(4) => LINK_SPEED_EXT_ACTIVE = 54;
    }

    /// The virtual lanes between two ports of a node.
    pub struct SlToVlTableRecord(ID = 0x13, SIZE = 16) {
        lid: u16 = Field::new(0, 16) => LID = 0;
        input_port: u8 = Field::new(16, 8) => INPUT_PORT = 1;
        output_port: u8 = Field::new(24, 8) => OUTPUT_PORT = 2;
        table: SlToVlTable = Field::new(64, 64);
    }

    /// A switch's SwitchInfo.
    pub struct SwitchInfoRecord(ID = 0x14, SIZE = 24) {
        lid: u16 = Field::new(0, 16) => LID = 0;
        info: SwitchInfo = Field::new(32, 160);
    }

    /// A block of a switch's linear forwarding table.
    pub struct LftRecord(ID = 0x15, SIZE = 72) {
        lid: u16 = Field::new(0, 16) => LID = 0;
        block: u16 = Field::new(16, 16) => BLOCK = 1;
        table: LinearForwardingTable = Field::new(64, 512);
    }

    /// A block of a switch's multicast forwarding table.
    pub struct MftRecord(ID = 0x17, SIZE = 72) {
        lid: u16 = Field::new(0, 16) => LID = 0;
        /// The first port divided by 16.
        position: u8 = Field::new(16, 4) => POSITION = 1;
        block: u16 = Field::new(23, 9) => BLOCK = 3;
        table: MulticastForwardingTable = Field::new(64, 512);
    }

    /// A subnet manager.
    pub struct SmInfoRecord(ID = 0x18, SIZE = 25) {
        lid: u16 = Field::new(0, 16) => LID = 0;
        info: SmInfo = Field::new(32, 168);
        guid: Guid = IB_SMINFO_GUID_F.after(4) => GUID = 2;
        priority: u8 = IB_SMINFO_PRIO_F.after(4) => PRIORITY = 5;
        state: SmState = IB_SMINFO_STATE_F.after(4) => STATE = 6;
    }

    /// One direction of a cable.
    pub struct LinkRecord(ID = 0x20, SIZE = 6) {
        from_lid, set_from_lid: u16 = Field::new(0, 16) => FROM_LID = 0;
        from_port, set_from_port: u8 = Field::new(16, 8) => FROM_PORT = 1;
        to_port, set_to_port: u8 = Field::new(24, 8) => TO_PORT = 2;
        to_lid, set_to_lid: u16 = Field::new(32, 16) => TO_LID = 3;
    }

    /// A block of a port's GUIDs.
    pub struct GuidInfoRecord(ID = 0x30, SIZE = 72) {
        lid: u16 = IB_SA_GIR_LID_F => LID = 0;
        block: u8 = IB_SA_GIR_BLOCKNUM_F => BLOCK = 1;
        info: GuidInfo = Field::new(64, 512);
    }

    /// A service that a port has registered.
    pub struct ServiceRecord(ID = 0x31, SIZE = 176) {
        service_id: u64 = IB_SA_SR_ID_F => SERVICE_ID = 0;
        gid: Gid = IB_SA_SR_GID_F => GID = 1;
        p_key: u16 = IB_SA_SR_PKEY_F => P_KEY = 2;
        /// In seconds. All ones stand for ever.
        lease: u32 = IB_SA_SR_LEASE_F => LEASE = 4;
        key: [u8; 16] = IB_SA_SR_KEY_F => KEY = 5;
        name: String = IB_SA_SR_NAME_F => NAME = 6;
        data: [u8; 64] = IB_SA_SR_DATA_F;
    }

    /// A block of a port's P_Keys.
    pub struct PKeyTableRecord(ID = 0x33, SIZE = 72) {
        lid: u16 = Field::new(0, 16) => LID = 0;
        block: u16 = Field::new(16, 16) => BLOCK = 1;
        port: u8 = Field::new(32, 8) => PORT = 2;
        table: PKeyTable = Field::new(64, 512);
    }

    /// A path between two ports. Its MTU, rate and lifetime are the specification's codes, and a
    /// filter needs the selector of each beside its value.
    pub struct PathRecord(ID = 0x35, SIZE = 64) {
        service_id: u64 = Field::new(0, 64) => SERVICE_ID = 0 | 1;
        destination_gid, set_destination_gid: Gid = IB_SA_PR_DGID_F => DESTINATION_GID = 2;
        source_gid, set_source_gid: Gid = IB_SA_PR_SGID_F => SOURCE_GID = 3;
        destination_lid, set_destination_lid: u16 = IB_SA_PR_DLID_F => DESTINATION_LID = 4;
        source_lid, set_source_lid: u16 = IB_SA_PR_SLID_F => SOURCE_LID = 5;
        raw_traffic: bool = Field::new(352, 1) => RAW_TRAFFIC = 6;
        flow_label: u32 = Field::new(356, 20) => FLOW_LABEL = 8;
        hop_limit: u8 = Field::new(376, 8) => HOP_LIMIT = 9;
        traffic_class: u8 = Field::new(384, 8) => TRAFFIC_CLASS = 10;
        reversible, set_reversible: bool = Field::new(392, 1) => REVERSIBLE = 11;
        path_count, set_path_count: u8 = IB_SA_PR_NPATH_F => PATH_COUNT = 12;
        p_key, set_p_key: u16 = Field::new(400, 16) => P_KEY = 13;
        qos_class: u16 = Field::new(416, 12) => QOS_CLASS = 14;
        sl, set_sl: u8 = IB_SA_PR_SL_F => SL = 15;
        mtu_selector: Comparison = Field::new(432, 2) => MTU_SELECTOR = 16;
        mtu: u8 = Field::new(434, 6) => MTU = 17;
        rate_selector: Comparison = Field::new(440, 2) => RATE_SELECTOR = 18;
        rate: u8 = Field::new(442, 6) => RATE = 19;
        packet_life_time_selector: Comparison = Field::new(448, 2) => PACKET_LIFE_TIME_SELECTOR = 20;
        packet_life_time: u8 = Field::new(450, 6) => PACKET_LIFE_TIME = 21;
        preference: u8 = Field::new(456, 8);
    }

    /// A block of a port's arbitration tables.
    pub struct VlArbitrationTableRecord(ID = 0x36, SIZE = 72) {
        lid: u16 = Field::new(0, 16) => LID = 0;
        port: u8 = Field::new(16, 8) => PORT = 1;
        block: u8 = Field::new(24, 8) => BLOCK = 2;
        table: VlArbitrationTable = Field::new(64, 512);
    }

    /// A multicast group, or with an SM_Key one of its members. Selectors are as in a [`PathRecord`].
    pub struct McMemberRecord(ID = 0x38, SIZE = 52) {
        mgid: Gid = IB_SA_MCM_MGID_F => MGID = 0;
        port_gid: Gid = IB_SA_MCM_PORTGID_F => PORT_GID = 1;
        q_key: u32 = IB_SA_MCM_QKEY_F => Q_KEY = 2;
        mlid: u16 = IB_SA_MCM_MLID_F => MLID = 3;
        mtu_selector: Comparison = Field::new(304, 2) => MTU_SELECTOR = 4;
        mtu: u8 = IB_SA_MCM_MTU_F => MTU = 5;
        traffic_class: u8 = IB_SA_MCM_TCLASS_F => TRAFFIC_CLASS = 6;
        p_key: u16 = IB_SA_MCM_PKEY_F => P_KEY = 7;
        rate_selector: Comparison = Field::new(336, 2) => RATE_SELECTOR = 8;
        rate: u8 = IB_SA_MCM_RATE_F => RATE = 9;
        packet_life_time_selector: Comparison = Field::new(344, 2) => PACKET_LIFE_TIME_SELECTOR = 10;
        packet_life_time: u8 = Field::new(346, 6) => PACKET_LIFE_TIME = 11;
        sl: u8 = IB_SA_MCM_SL_F => SL = 12;
        flow_label: u32 = IB_SA_MCM_FLOW_LABEL_F => FLOW_LABEL = 13;
        hop_limit: u8 = Field::new(376, 8) => HOP_LIMIT = 14;
        scope: u8 = Field::new(384, 4) => SCOPE = 15;
        join_state: u8 = IB_SA_MCM_JOIN_STATE_F => JOIN_STATE = 16;
        proxy_join: bool = IB_SA_MCM_PROXY_JOIN_F => PROXY_JOIN = 17;
    }

    /// A port's subscription to events.
    pub struct InformInfoRecord(ID = 0xf3, SIZE = 60) {
        subscriber_gid: Gid = Field::new(0, 128) => SUBSCRIBER_GID = 0;
        /// Which of the subscriber's subscriptions this is.
        index: u16 = Field::new(128, 16) => INDEX = 1;
        info: InformInfo = Field::new(192, 288);
    }
}
