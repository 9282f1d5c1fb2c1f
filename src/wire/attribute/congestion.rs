//! The attributes of the congestion control class.

use crate::wire::class::{CONGESTION, CONGESTION_LOG_OFFSET};
use crate::wire::field::*;

crate::attribute! {
    /// What a node's congestion control supports.
    pub struct CongestionInfo(CLASS = CONGESTION, ID = 0x11, SIZE = 4) {
        info: u16 = IB_CC_CONGESTION_INFO_F;
        control_table_cap: u8 = IB_CC_CONGESTION_INFO_CONTROL_TABLE_CAP_F;
    }

    /// A port's CC_Key, and how it is enforced.
    pub struct CongestionKeyInfo(CLASS = CONGESTION, ID = 0x12, SIZE = 16) {
        cc_key, set_cc_key: u64 = IB_CC_CONGESTION_KEY_INFO_CC_KEY_F;
        protects, set_protects: bool = IB_CC_CONGESTION_KEY_INFO_CC_KEY_PROTECT_BIT_F;
        lease_period, set_lease_period: u16 = IB_CC_CONGESTION_KEY_INFO_CC_KEY_LEASE_PERIOD_F;
        violations, set_violations: u16 = IB_CC_CONGESTION_KEY_INFO_CC_KEY_VIOLATIONS_F;
    }

    /// A node's latest congestion events.
    pub struct CongestionLog(CLASS = CONGESTION, ID = 0x13, SIZE = 224, DATA_OFFSET = CONGESTION_LOG_OFFSET) {
        /// 1 for a switch, which has the fields `IB_CC_CONGESTION_LOG_SWITCH_*`, and 2 for an
        /// adapter, which has `IB_CC_CONGESTION_LOG_CA_*`.
        log_type: u8 = IB_CC_CONGESTION_LOG_LOGTYPE_F;
        flags: u8 = IB_CC_CONGESTION_LOG_CONGESTION_FLAGS_F;
    }

    /// When a switch marks packets.
    pub struct SwitchCongestionSetting(CLASS = CONGESTION, ID = 0x14, SIZE = 76) {
        control_map, set_control_map: u32 = IB_CC_SWITCH_CONGESTION_SETTING_CONTROL_MAP_F;
        victim_mask, set_victim_mask: [u8; 32] = IB_CC_SWITCH_CONGESTION_SETTING_VICTIM_MASK_F;
        credit_mask, set_credit_mask: [u8; 32] = IB_CC_SWITCH_CONGESTION_SETTING_CREDIT_MASK_F;
        threshold, set_threshold: u8 = IB_CC_SWITCH_CONGESTION_SETTING_THRESHOLD_F;
        packet_size, set_packet_size: u8 = IB_CC_SWITCH_CONGESTION_SETTING_PACKET_SIZE_F;
        cs_threshold, set_cs_threshold: u8 = IB_CC_SWITCH_CONGESTION_SETTING_CS_THRESHOLD_F;
        cs_return_delay, set_cs_return_delay: u16 = IB_CC_SWITCH_CONGESTION_SETTING_CS_RETURN_DELAY_F;
        marking_rate, set_marking_rate: u16 = IB_CC_SWITCH_CONGESTION_SETTING_MARKING_RATE_F;
    }

    /// When 32 ports of a switch mark packets. The modifier is the block's number.
    pub struct SwitchPortCongestionSetting(CLASS = CONGESTION, ID = 0x15, SIZE = 128) {
        /// Each has the fields `IB_CC_SWITCH_PORT_CONGESTION_SETTING_ELEMENT_*`.
        elements, set_elements: [[u8; 4]; 32] = Field::new(0, 1024);
    }

    /// How an adapter slows down for each service level.
    pub struct CaCongestionSetting(CLASS = CONGESTION, ID = 0x16, SIZE = 132) {
        port_control, set_port_control: u16 = IB_CC_CA_CONGESTION_SETTING_PORT_CONTROL_F;
        control_map, set_control_map: u16 = IB_CC_CA_CONGESTION_SETTING_CONTROL_MAP_F;
        /// Each has the fields `IB_CC_CA_CONGESTION_ENTRY_*`.
        entries, set_entries: [[u8; 8]; 16] = Field::new(32, 1024);
    }

    /// 64 of an adapter's delays between packets. The modifier is the block's number.
    pub struct CongestionControlTable(CLASS = CONGESTION, ID = 0x17, SIZE = 132) {
        limit, set_limit: u16 = IB_CC_CONGESTION_CONTROL_TABLE_CCTI_LIMIT_F;
        /// Each has the fields `IB_CC_CONGESTION_CONTROL_TABLE_ENTRY_*`.
        entries, set_entries: [[u8; 2]; 64] = Field::new(32, 1024);
    }

    /// The clock of a node's congestion log.
    pub struct Timestamp(CLASS = CONGESTION, ID = 0x18, SIZE = 4) {
        ticks: u32 = IB_CC_TIMESTAMP_F;
    }
}
