//! The attributes that SMPs carry.

use std::borrow::Cow;
use std::fmt;

use super::{Attribute, SmState};
use crate::wire::class::SMP;
use crate::wire::field::*;
use crate::wire::text::until_nul;
use crate::wire::{Guid, NodeType, PhysicalState, PortState};

crate::attribute! {
    /// What a node is, and through which of its ports it was asked.
    pub struct NodeInfo(CLASS = SMP, ID = 0x11, SIZE = 64) {
        base_version: u8 = IB_NODE_BASE_VERS_F;
        class_version: u8 = IB_NODE_CLASS_VERS_F;
        node_type: NodeType = IB_NODE_TYPE_F;
        port_count: u8 = IB_NODE_NPORTS_F;
        system_guid: Guid = IB_NODE_SYSTEM_GUID_F;
        guid: Guid = IB_NODE_GUID_F;
        port_guid: Guid = IB_NODE_PORT_GUID_F;
        partition_cap: u16 = IB_NODE_PARTITION_CAP_F;
        device_id: u16 = IB_NODE_DEVID_F;
        revision: u32 = IB_NODE_REVISION_F;
        local_port: u8 = IB_NODE_LOCAL_PORT_F;
        vendor_id: u32 = IB_NODE_VENDORID_F;
    }

    /// A switch's capacities and settings.
    pub struct SwitchInfo(CLASS = SMP, ID = 0x12, SIZE = 64) {
        linear_fdb_cap: u16 = IB_SW_LINEAR_FDB_CAP_F;
        random_fdb_cap: u16 = IB_SW_RANDOM_FDB_CAP_F;
        multicast_fdb_cap: u16 = IB_SW_MCAST_FDB_CAP_F;
        linear_fdb_top, set_linear_fdb_top: u16 = IB_SW_LINEAR_FDB_TOP_F;
        default_port, set_default_port: u8 = IB_SW_DEF_PORT_F;
        life_time, set_life_time: u8 = IB_SW_LIFE_TIME_F;
        port_state_change, set_port_state_change: bool = IB_SW_STATE_CHANGE_F;
        lids_per_port: u16 = IB_SW_LIDS_PER_PORT_F;
        partition_enforcement_cap: u16 = IB_SW_PARTITION_ENFORCE_CAP_F;
        enhanced_port0: bool = IB_SW_ENHANCED_PORT0_F;
        multicast_fdb_top, set_multicast_fdb_top: u16 = IB_SW_MCAST_FDB_TOP_F;
    }

    /// Eight of a port's GUIDs. The modifier is the block's number.
    pub struct GuidInfo(CLASS = SMP, ID = 0x14, SIZE = 64) {
        guids, set_guids: [Guid; 8] = Field::new(0, 512);
    }

    /// A port's addresses, state and link. The modifier is the port's number.
    ///
    /// Widths, speeds, MTUs and times are the specification's codes. In a Set, a state other than
    /// `NoChange` asks for a transition, so clear both states in a value that you have read.
    pub struct PortInfo(CLASS = SMP, ID = 0x15, SIZE = 64) {
        m_key, set_m_key: u64 = IB_PORT_MKEY_F;
        gid_prefix, set_gid_prefix: u64 = IB_PORT_GID_PREFIX_F;
        lid, set_lid: u16 = IB_PORT_LID_F;
        sm_lid, set_sm_lid: u16 = IB_PORT_SMLID_F;
        capability_mask: u32 = IB_PORT_CAPMASK_F;
        diag_code: u16 = IB_PORT_DIAG_F;
        m_key_lease_period, set_m_key_lease_period: u16 = IB_PORT_MKEY_LEASE_F;
        local_port: u8 = IB_PORT_LOCAL_PORT_F;
        link_width_enabled, set_link_width_enabled: u8 = IB_PORT_LINK_WIDTH_ENABLED_F;
        link_width_supported: u8 = IB_PORT_LINK_WIDTH_SUPPORTED_F;
        link_width_active: u8 = IB_PORT_LINK_WIDTH_ACTIVE_F;
        link_speed_supported: u8 = IB_PORT_LINK_SPEED_SUPPORTED_F;
        state, set_state: PortState = IB_PORT_STATE_F;
        physical_state, set_physical_state: PhysicalState = IB_PORT_PHYS_STATE_F;
        link_down_default_state, set_link_down_default_state: PhysicalState = IB_PORT_LINK_DOWN_DEF_F;
        m_key_protect_bits, set_m_key_protect_bits: u8 = IB_PORT_MKEY_PROT_BITS_F;
        lmc, set_lmc: u8 = IB_PORT_LMC_F;
        link_speed_active: u8 = IB_PORT_LINK_SPEED_ACTIVE_F;
        link_speed_enabled, set_link_speed_enabled: u8 = IB_PORT_LINK_SPEED_ENABLED_F;
        neighbor_mtu, set_neighbor_mtu: u8 = IB_PORT_NEIGHBOR_MTU_F;
        sm_sl, set_sm_sl: u8 = IB_PORT_SMSL_F;
        vl_cap: u8 = IB_PORT_VL_CAP_F;
        mtu_cap: u8 = IB_PORT_MTU_CAP_F;
        vl_stall_count, set_vl_stall_count: u8 = IB_PORT_VL_STALL_COUNT_F;
        hoq_life, set_hoq_life: u8 = IB_PORT_HOQ_LIFE_F;
        operational_vls, set_operational_vls: u8 = IB_PORT_OPER_VLS_F;
        m_key_violations, set_m_key_violations: u16 = IB_PORT_MKEY_VIOL_F;
        p_key_violations, set_p_key_violations: u16 = IB_PORT_PKEY_VIOL_F;
        q_key_violations, set_q_key_violations: u16 = IB_PORT_QKEY_VIOL_F;
        guid_cap: u8 = IB_PORT_GUID_CAP_F;
        subnet_timeout, set_subnet_timeout: u8 = IB_PORT_SUBN_TIMEOUT_F;
        response_time: u8 = IB_PORT_RESP_TIME_VAL_F;
        link_round_trip_latency: u32 = IB_PORT_LINK_ROUND_TRIP_F;
        capability_mask2: u16 = IB_PORT_CAPMASK2_F;
        link_speed_ext_active: u8 = IB_PORT_LINK_SPEED_EXT_ACTIVE_F;
        link_speed_ext_supported: u8 = IB_PORT_LINK_SPEED_EXT_SUPPORTED_F;
        link_speed_ext_enabled, set_link_speed_ext_enabled: u8 = IB_PORT_LINK_SPEED_EXT_ENABLED_F;
        link_speed_ext2_active: u8 = IB_PORT_LINK_SPEED_EXT_ACTIVE_2_F;
        link_speed_ext2_supported: u8 = IB_PORT_LINK_SPEED_EXT_SUPPORTED_2_F;
        link_speed_ext2_enabled, set_link_speed_ext2_enabled: u8 = IB_PORT_LINK_SPEED_EXT_ENABLED_2_F;
    }

    /// 32 of a port's P_Keys. The modifier is the block's number, with a switch's port from bit 16.
    pub struct PKeyTable(CLASS = SMP, ID = 0x16, SIZE = 64) {
        p_keys, set_p_keys: [u16; 32] = Field::new(0, 512);
    }

    /// The virtual lane of each service level. For a switch, the modifier is the output port, with
    /// the input port from bit 8.
    pub struct SlToVlTable(CLASS = SMP, ID = 0x17, SIZE = 64) {
        vls, set_vls: [u8; 16] = IB_SLTOVL_MAPPING_TABLE_F;
    }

    /// 32 entries of a port's arbitration tables. The modifier is a switch's port, with the block
    /// from bit 16: 1 and 2 for low priority, 3 and 4 for high.
    pub struct VlArbitrationTable(CLASS = SMP, ID = 0x18, SIZE = 64) {
        /// Each is a virtual lane and its weight.
        entries, set_entries: [[u8; 2]; 32] = IB_VL_ARBITRATION_TABLE_F;
    }

    /// A switch's exit ports for 64 LIDs. The modifier is the first LID divided by 64.
    pub struct LinearForwardingTable(CLASS = SMP, ID = 0x19, SIZE = 64) {
        /// 255 stands for no route.
        ports, set_ports: [u8; 64] = IB_LINEAR_FORW_TBL_F;
    }

    /// Which of 16 ports a switch sends 32 multicast LIDs to. The modifier is the block's number,
    /// counted from LID 0xc000, with the first port divided by 16 from bit 28.
    pub struct MulticastForwardingTable(CLASS = SMP, ID = 0x1b, SIZE = 64) {
        port_masks, set_port_masks: [u16; 32] = IB_MULTICAST_FORW_TBL_F;
    }

    /// A subnet manager's identity and state. In a Set, the modifier says what it is to do.
    pub struct SmInfo(CLASS = SMP, ID = 0x20, SIZE = 64) {
        guid, set_guid: Guid = IB_SMINFO_GUID_F;
        sm_key, set_sm_key: u64 = IB_SMINFO_KEY_F;
        activity_count, set_activity_count: u32 = IB_SMINFO_ACT_F;
        priority, set_priority: u8 = IB_SMINFO_PRIO_F;
        state, set_state: SmState = IB_SMINFO_STATE_F;
    }

    /// A port's modes of forward error correction. The modifier is the port's number.
    pub struct PortInfoExtended(CLASS = SMP, ID = 0x33, SIZE = 64) {
        capability_mask: u32 = IB_PORT_EXT_CAPMASK_F;
        fec_mode_active: u16 = IB_PORT_EXT_FEC_MODE_ACTIVE_F;
        fdr_fec_supported: u16 = IB_PORT_EXT_FDR_FEC_MODE_SUPPORTED_F;
        fdr_fec_enabled, set_fdr_fec_enabled: u16 = IB_PORT_EXT_FDR_FEC_MODE_ENABLED_F;
        edr_fec_supported: u16 = IB_PORT_EXT_EDR_FEC_MODE_SUPPORTED_F;
        edr_fec_enabled, set_edr_fec_enabled: u16 = IB_PORT_EXT_EDR_FEC_MODE_ENABLED_F;
        hdr_fec_supported: u16 = IB_PORT_EXT_HDR_FEC_MODE_SUPPORTED_F;
        hdr_fec_enabled, set_hdr_fec_enabled: u16 = IB_PORT_EXT_HDR_FEC_MODE_ENABLED_F;
        ndr_fec_supported: u16 = IB_PORT_EXT_NDR_FEC_MODE_SUPPORTED_F;
        ndr_fec_enabled, set_ndr_fec_enabled: u16 = IB_PORT_EXT_NDR_FEC_MODE_ENABLED_F;
    }

    /// Mellanox's ExtendedPortInfo, where bit 0 of a speed is FDR10. The modifier is the port's number.
    pub struct MlnxExtPortInfo(CLASS = SMP, ID = 0xff90, SIZE = 64) {
        state_change_enable, set_state_change_enable: u8 = IB_MLNX_EXT_PORT_STATE_CHG_ENABLE_F;
        link_speed_supported: u8 = IB_MLNX_EXT_PORT_LINK_SPEED_SUPPORTED_F;
        link_speed_enabled, set_link_speed_enabled: u8 = IB_MLNX_EXT_PORT_LINK_SPEED_ENABLED_F;
        link_speed_active: u8 = IB_MLNX_EXT_PORT_LINK_SPEED_ACTIVE_F;
    }
}

crate::__layout! {
    /// The name that a node gives itself.
    ///
    /// The node chooses these bytes, so it displays with a space for each control character.
    pub NodeDescription, SMP, 0x10, 64
}

impl Attribute for NodeDescription {}

impl NodeDescription {
    /// The text, with U+FFFD for any bytes that are not UTF-8.
    pub fn to_string_lossy(&self) -> Cow<'_, str> {
        String::from_utf8_lossy(until_nul(&self.0))
    }
}

impl fmt::Display for NodeDescription {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(&self.to_string_lossy().replace(char::is_control, " "))
    }
}

impl fmt::Debug for NodeDescription {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&self.to_string_lossy(), out)
    }
}
