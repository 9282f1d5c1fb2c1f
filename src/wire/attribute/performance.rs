//! The attributes of the performance class.

use super::Modifier;
use crate::wire::Gid;
use crate::wire::class::PERFORMANCE;
use crate::wire::field::*;

crate::attribute! {
    /// What a node's performance agent supports.
    pub struct ClassPortInfo(CLASS = PERFORMANCE, ID = 0x01, SIZE = 72) {
        base_version: u8 = IB_CPI_BASEVER_F;
        class_version: u8 = IB_CPI_CLASSVER_F;
        capability_mask: u16 = IB_CPI_CAPMASK_F;
        capability_mask2: u32 = IB_CPI_CAPMASK2_F;
        response_time: u8 = IB_CPI_RESP_TIME_VALUE_F;
        redirect_gid: Gid = IB_CPI_REDIRECT_GID_F;
        redirect_sl: u8 = IB_CPI_REDIRECT_SL_F;
        redirect_lid: u16 = IB_CPI_REDIRECT_LID_F;
        redirect_p_key: u16 = IB_CPI_REDIRECT_PKEY_F;
        redirect_qp: u32 = IB_CPI_REDIRECT_QP_F;
        redirect_q_key: u32 = IB_CPI_REDIRECT_QKEY_F;
    }

    /// How a port's counters are sampled. The modifier is the port's number.
    pub struct PortSamplesControl(CLASS = PERFORMANCE, ID = 0x10, SIZE = 192) {
        op_code, set_op_code: u8 = IB_PSC_OPCODE_F;
        /// The unit of the times here and of PortXmitWait, as the specification's code.
        tick: u8 = IB_PSC_TICK_F;
        sample_status: u8 = IB_PSC_SAMPLE_STATUS_F;
        option_mask: u64 = IB_PSC_OPTION_MASK_F;
        sample_start, set_sample_start: u32 = IB_PSC_SAMPLE_START_F;
        sample_interval, set_sample_interval: u32 = IB_PSC_SAMPLE_INTVL_F;
        tag, set_tag: u16 = IB_PSC_TAG_F;
        counter_selects, set_counter_selects: [u16; 15] = Field::new(304, 240);
    }

    /// What the last sampling counted.
    pub struct PortSamplesResult(CLASS = PERFORMANCE, ID = 0x11, SIZE = 64, MODIFIER = Modifier::Header) {
        tag: u16 = IB_PSR_TAG_F;
        sample_status: u8 = IB_PSR_SAMPLE_STATUS_F;
        counters: [u32; 15] = Field::new(32, 480);
    }

    /// The counters that every port has, which stop at their highest value. The modifier is the
    /// port's number.
    ///
    /// Data is counted in units of four octets. A Set clears the counters that it selects.
    pub struct PortCounters(CLASS = PERFORMANCE, ID = 0x12, SIZE = 44) {
        port_select: u8 = IB_PC_PORT_SELECT_F;
        counter_select, set_counter_select: u16 = IB_PC_COUNTER_SELECT_F;
        symbol_errors: u16 = IB_PC_ERR_SYM_F;
        link_recoveries: u8 = IB_PC_LINK_RECOVERS_F;
        link_downed: u8 = IB_PC_LINK_DOWNED_F;
        rcv_errors: u16 = IB_PC_ERR_RCV_F;
        rcv_remote_physical_errors: u16 = IB_PC_ERR_PHYSRCV_F;
        rcv_switch_relay_errors: u16 = IB_PC_ERR_SWITCH_REL_F;
        xmit_discards: u16 = IB_PC_XMT_DISCARDS_F;
        xmit_constraint_errors: u8 = IB_PC_ERR_XMTCONSTR_F;
        rcv_constraint_errors: u8 = IB_PC_ERR_RCVCONSTR_F;
        counter_select2, set_counter_select2: u8 = IB_PC_COUNTER_SELECT2_F;
        link_integrity_errors: u8 = IB_PC_ERR_LOCALINTEG_F;
        buffer_overruns: u8 = IB_PC_ERR_EXCESS_OVR_F;
        vl15_dropped: u16 = IB_PC_VL15_DROPPED_F;
        xmit_data: u32 = IB_PC_XMT_BYTES_F;
        rcv_data: u32 = IB_PC_RCV_BYTES_F;
        xmit_packets: u32 = IB_PC_XMT_PKTS_F;
        rcv_packets: u32 = IB_PC_RCV_PKTS_F;
        xmit_wait_ticks: u32 = IB_PC_XMT_WAIT_F;
        qp1_dropped: u16 = IB_PC_QP1_DROP_F;
    }

    /// A port's counters in 64 bits. The modifier is the port's number.
    ///
    /// [`ClassPortInfo`] tells which of them a node has. Data is counted in units of four octets.
    pub struct PortCountersExtended(CLASS = PERFORMANCE, ID = 0x1d, SIZE = 192) {
        port_select: u8 = IB_PC_EXT_PORT_SELECT_F;
        counter_select, set_counter_select: u16 = IB_PC_EXT_COUNTER_SELECT_F;
        xmit_data: u64 = IB_PC_EXT_XMT_BYTES_F;
        rcv_data: u64 = IB_PC_EXT_RCV_BYTES_F;
        xmit_packets: u64 = IB_PC_EXT_XMT_PKTS_F;
        rcv_packets: u64 = IB_PC_EXT_RCV_PKTS_F;
        unicast_xmit_packets: u64 = IB_PC_EXT_XMT_UPKTS_F;
        unicast_rcv_packets: u64 = IB_PC_EXT_RCV_UPKTS_F;
        multicast_xmit_packets: u64 = IB_PC_EXT_XMT_MPKTS_F;
        multicast_rcv_packets: u64 = IB_PC_EXT_RCV_MPKTS_F;
        counter_select2, set_counter_select2: u32 = IB_PC_EXT_COUNTER_SELECT2_F;
        symbol_errors: u64 = IB_PC_EXT_ERR_SYM_F;
        link_recoveries: u64 = IB_PC_EXT_LINK_RECOVERS_F;
        link_downed: u64 = IB_PC_EXT_LINK_DOWNED_F;
        rcv_errors: u64 = IB_PC_EXT_ERR_RCV_F;
        rcv_remote_physical_errors: u64 = IB_PC_EXT_ERR_PHYSRCV_F;
        rcv_switch_relay_errors: u64 = IB_PC_EXT_ERR_SWITCH_REL_F;
        xmit_discards: u64 = IB_PC_EXT_XMT_DISCARDS_F;
        xmit_constraint_errors: u64 = IB_PC_EXT_ERR_XMTCONSTR_F;
        rcv_constraint_errors: u64 = IB_PC_EXT_ERR_RCVCONSTR_F;
        link_integrity_errors: u64 = IB_PC_EXT_ERR_LOCALINTEG_F;
        buffer_overruns: u64 = IB_PC_EXT_ERR_EXCESS_OVR_F;
        vl15_dropped: u64 = IB_PC_EXT_VL15_DROPPED_F;
        xmit_wait_ticks: u64 = IB_PC_EXT_XMT_WAIT_F;
        qp1_dropped: u64 = IB_PC_EXT_QP1_DROP_F;
    }

    /// Why a port received packets with errors. The modifier is the port's number.
    pub struct PortRcvErrorDetails(CLASS = PERFORMANCE, ID = 0x15, SIZE = 16) {
        local_physical_errors: u16 = IB_PC_RCV_LOCAL_PHY_ERR_F;
        malformed_packet_errors: u16 = IB_PC_RCV_MALFORMED_PKT_ERR_F;
        buffer_overrun_errors: u16 = IB_PC_RCV_BUF_OVR_ERR_F;
        dlid_mapping_errors: u16 = IB_PC_RCV_DLID_MAP_ERR_F;
        vl_mapping_errors: u16 = IB_PC_RCV_VL_MAP_ERR_F;
        looping_errors: u16 = IB_PC_RCV_LOOPING_ERR_F;
        counter_select, set_counter_select: u16 = IB_PC_COUNTER_SELECT_F;
    }

    /// Why a port discarded packets that it was to send. The modifier is the port's number.
    pub struct PortXmitDiscardDetails(CLASS = PERFORMANCE, ID = 0x16, SIZE = 12) {
        inactive_discards: u16 = IB_PC_XMT_INACT_DISC_F;
        neighbor_mtu_discards: u16 = IB_PC_XMT_NEIGH_MTU_DISC_F;
        switch_lifetime_discards: u16 = IB_PC_XMT_SW_LIFE_DISC_F;
        head_of_queue_discards: u16 = IB_PC_XMT_SW_HOL_DISC_F;
        counter_select, set_counter_select: u16 = IB_PC_COUNTER_SELECT_F;
    }

    /// The errors of each lane at FDR and above. The modifier is the port's number.
    ///
    /// With Reed-Solomon correction, a lane counts corrected symbols, and the port counts blocks.
    pub struct PortExtendedSpeedsCounters(CLASS = PERFORMANCE, ID = 0x1f, SIZE = 152) {
        counter_select, set_counter_select: u64 = IB_PESC_COUNTER_SELECT_F;
        sync_header_errors: u16 = IB_PESC_SYNC_HDR_ERR_CTR_F;
        unknown_blocks: u16 = IB_PESC_UNK_BLOCK_CTR_F;
        detected_by_lane: [u16; 12] = Field::new(160, 192);
        correctable_by_lane: [u32; 12] = Field::new(352, 384);
        uncorrectable_by_lane: [u32; 12] = Field::new(736, 384);
        correctable_blocks: u32 = IB_PESC_PORT_FEC_CORR_BLOCK_CTR_F;
        uncorrectable_blocks: u32 = IB_PESC_PORT_FEC_UNCORR_BLOCK_CTR_F;
        corrected_symbols: u32 = IB_PESC_PORT_FEC_CORR_SYMBOL_CTR_F;
    }
}

/// Attributes that have nothing but a port, a CounterSelect and counters.
macro_rules! plain_counters {
    ($($(#[$doc:meta])* $name:ident($id:literal, $size:literal) { $($fields:tt)* })*) => {$(
        crate::attribute! {
            $(#[$doc])*
            /// The modifier is the port's number.
            pub struct $name(CLASS = PERFORMANCE, ID = $id, SIZE = $size) {
                counter_select, set_counter_select: u16 = IB_PC_COUNTER_SELECT_F;
                $($fields)*
            }
        }
    )*};
}

plain_counters! {
    /// What a port received with one opcode.
    PortOpRcvCounters(0x17, 12) {
        packets: u32 = IB_PC_PORT_OP_RCV_PKTS_F;
        data: u32 = IB_PC_PORT_OP_RCV_DATA_F;
    }
    /// A port's flow control packets.
    PortFlowCtlCounters(0x18, 12) {
        xmit_packets: u32 = IB_PC_PORT_XMIT_FLOW_PKTS_F;
        rcv_packets: u32 = IB_PC_PORT_RCV_FLOW_PKTS_F;
    }
    /// The packets that a port received with one opcode.
    PortVlOpPackets(0x19, 36) { by_vl: [u16; 16] = Field::new(32, 256); }
    /// The data that a port received with one opcode.
    PortVlOpData(0x1a, 68) { by_vl: [u32; 16] = Field::new(32, 512); }
    /// The flow control updates that a port missed.
    PortVlXmitFlowCtlUpdateErrors(0x1b, 8) { by_vl: [u8; 16] = Field::new(32, 32); }
    /// The ticks in which a port had data and could not send it.
    PortVlXmitWaitCounters(0x1c, 36) { by_vl: [u16; 16] = Field::new(32, 256); }
    /// The packets that a switch's port discarded for congestion.
    SwPortVlCongestion(0x30, 36) { by_vl: [u16; 16] = Field::new(32, 256); }
    /// The congestion notices that a port received.
    PortRcvConCtrl(0x31, 12) {
        forward: u32 = IB_PC_RCV_CON_CTRL_PKT_RCV_FECN_F;
        backward: u32 = IB_PC_RCV_CON_CTRL_PKT_RCV_BECN_F;
    }
    /// The forward congestion notices that a port received.
    PortSlRcvFecn(0x32, 68) { by_sl: [u32; 16] = Field::new(32, 512); }
    /// The backward congestion notices that a port received.
    PortSlRcvBecn(0x33, 68) { by_sl: [u32; 16] = Field::new(32, 512); }
    /// How long a port was congested.
    PortXmitConCtrl(0x34, 8) { time_congested: u32 = IB_PC_XMIT_CON_CTRL_TIME_CONG_F; }
    /// How long each data lane of a port was congested.
    PortVlXmitTimeCong(0x35, 64) { by_vl: [u32; 15] = Field::new(32, 480); }
    /// The data that a port sent.
    PortXmitDataSl(0x36, 68) { by_sl: [u32; 16] = Field::new(32, 512); }
    /// The data that a port received.
    PortRcvDataSl(0x37, 68) { by_sl: [u32; 16] = Field::new(32, 512); }
}
