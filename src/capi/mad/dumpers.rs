//! Formatters for values and attributes
//!
//! Each of these functions has the type `ib_mad_dump_fn`. It writes a string to `buf`, cut to `bufsz`
//! bytes with its terminator.
//!
//! A value is passed as `mad_decode_field` gives it: `val` points to a `uint32_t`, to a `uint64_t`
//! if `valsz` is 5 to 8, or to the bytes of an array. An attribute is passed as it came from the
//! wire, `valsz` is ignored, and each field becomes a line. If the lines do not all fit, the text
//! ends after the last whole one. 4096 bytes hold any attribute.
//!
//! # Errors
//!
//! - EINVAL: `buf` or `val` is NULL.

use std::ffi::{c_char, c_int, c_void};
use std::ops::Range;

use super::dump::{write_fields, write_value};
use super::format::Format;
use super::report::local;
use crate::capi::mad_field::MadField::{self, *};

/// `ib_mad_dump_fn`.
pub type DumpFunction = unsafe extern "C" fn(*mut c_char, c_int, *mut c_void, c_int);

enum Dumper {
    Value(Format),
    Attribute(&'static [Range<MadField>]),
    /// A performance attribute, in which these fields follow PortSelect and CounterSelect.
    Counters(Range<MadField>),
}
use Dumper::{Attribute, Counters, Value};

/// # Safety
/// `buf` is NULL or has room for `bufsz` bytes, and `val` is NULL or what this dumper prints.
unsafe fn dump(dumper: Dumper, buf: *mut c_char, bufsz: c_int, val: *mut c_void, valsz: c_int) {
    let attribute = |ranges: &[Range<MadField>]| {
        let fields =
            |range: &Range<MadField>| MadField::range(range.start as usize, range.end as usize);
        // SAFETY: `buf` has `bufsz` bytes, and `val` holds the whole attribute.
        unsafe { write_fields(ranges.iter().flat_map(fields), buf, bufsz, val) }
    };
    local((), || match dumper {
        // SAFETY: `buf` has `bufsz` bytes, and `val` is a value of this format and size.
        Value(format) => unsafe { write_value(format, buf, bufsz, val, valsz) },
        Attribute(ranges) => attribute(ranges),
        Counters(counters) => attribute(&[IB_PC_PORT_SELECT_F..IB_PC_ERR_SYM_F, counters]),
    });
}

macro_rules! dumpers {
    ($(#[doc = $doc:literal] $name:ident => $dumper:expr;)*) => {
        $(
            #[doc = $doc]
            #[unsafe(no_mangle)]
            pub unsafe extern "C" fn $name(
                buf: *mut c_char,
                bufsz: c_int,
                val: *mut c_void,
                valsz: c_int,
            ) {
                // SAFETY: `buf` is NULL or has `bufsz` bytes, and `val` is NULL or what is printed.
                unsafe { dump($dumper, buf, bufsz, val, valsz) }
            }
        )*

        /// Each export's name and comment, for the header generator.
        pub const DUMPERS: &[(&str, &str)] = &[$((stringify!($name), $doc)),*];
        /// Each export, for the tests.
        pub const FUNCTIONS: &[(&str, DumpFunction)] = &[$((stringify!($name), $name)),*];
    };
}

dumpers! {
    /// Writes a signed decimal number of `valsz` bytes, 1 to 8.
    mad_dump_int => Value(Format::Int);
    /// Writes an unsigned decimal number of `valsz` bytes, 1 to 8.
    mad_dump_uint => Value(Format::Uint);
    /// Writes `0x` and two hexadecimal digits for each of `valsz` bytes, 1 to 8.
    mad_dump_hex => Value(Format::Hex);
    /// Does the same as `mad_dump_hex`, without `0x`.
    mad_dump_rhex => Value(Format::RawHex);
    /// Writes `0x` and hexadecimal digits without leading zeros.
    mad_dump_bitfield => Value(Format::Bitfield);
    /// Writes `valsz` bytes, each as two hexadecimal digits.
    mad_dump_array => Value(Format::Array);
    /// Writes a string in single quotes, cut to `valsz - 1` characters in all.
    mad_dump_string => Value(Format::String);
    /// Writes a NodeDescription of at most `valsz` bytes, as it is.
    mad_dump_nodedesc => Value(Format::NodeDescription);
    /// Writes the 8 bytes of an SLtoVLMappingTable, as one row.
    mad_dump_sltovl => Value(Format::SlToVl);
    /// Writes `valsz` bytes of a VLArbitrationTable, as a row of VLs and a row of weights.
    mad_dump_vlarbitration => Value(Format::VlArbitration);
    /// Writes a node's type.
    mad_dump_node_type => Value(Format::NodeType);
    /// Writes PortInfo's CapabilityMask, with a line for each capability.
    mad_dump_portcapmask => Value(Format::Capabilities);
    /// Writes PortInfo's CapabilityMask2, with a line for each capability.
    mad_dump_portcapmask2 => Value(Format::Capabilities2);
    /// Writes a port's logical state.
    mad_dump_portstate => Value(Format::PortState);
    /// Writes a port's physical state.
    mad_dump_physportstate => Value(Format::PhysicalState);
    /// Writes the state that a link takes when it goes down.
    mad_dump_linkdowndefstate => Value(Format::LinkDownDefaultState);
    /// Writes an MTU code, in bytes.
    mad_dump_mtu => Value(Format::Mtu);
    /// Writes the VLs that a port supports.
    mad_dump_vlcap => Value(Format::VlCapability);
    /// Writes the VLs that a port uses.
    mad_dump_opervls => Value(Format::OperationalVls);
    /// Writes the active link width. An undefined one also prints a warning.
    mad_dump_linkwidth => Value(Format::Width);
    /// Writes the supported link widths.
    mad_dump_linkwidthsup => Value(Format::WidthsSupported);
    /// Writes the enabled link widths.
    mad_dump_linkwidthen => Value(Format::WidthsEnabled);
    /// Writes the active link speed, SDR to QDR.
    mad_dump_linkspeed => Value(Format::Speed);
    /// Writes the supported link speeds, SDR to QDR.
    mad_dump_linkspeedsup => Value(Format::Speeds);
    /// Writes the enabled link speeds, SDR to QDR.
    mad_dump_linkspeeden => Value(Format::Speeds);
    /// Writes the active extended speed, FDR to NDR.
    mad_dump_linkspeedext => Value(Format::ExtendedSpeed);
    /// Writes the supported extended speeds, FDR to NDR.
    mad_dump_linkspeedextsup => Value(Format::ExtendedSpeedsSupported);
    /// Writes the enabled extended speeds, FDR to NDR.
    mad_dump_linkspeedexten => Value(Format::ExtendedSpeedsEnabled);
    /// Writes the active second extended speed, XDR.
    mad_dump_linkspeedext2 => Value(Format::ExtendedSpeed2);
    /// Writes the supported second extended speeds.
    mad_dump_linkspeedextsup2 => Value(Format::ExtendedSpeeds2);
    /// Writes the enabled second extended speeds.
    mad_dump_linkspeedexten2 => Value(Format::ExtendedSpeeds2);

    /// Writes NodeInfo.
    mad_dump_nodeinfo => Attribute(&[IB_NODE_BASE_VERS_F..IB_NODE_LAST_F]);
    /// Writes PortInfo.
    mad_dump_portinfo => Attribute(&[
        IB_PORT_MKEY_F..IB_PORT_LAST_F,
        IB_PORT_CAPMASK2_F..IB_PORT_LINK_SPEED_EXT_LAST_F,
    ]);
    /// Writes PortInfo's logical and physical state.
    mad_dump_portstates => Attribute(&[IB_PORT_STATE_F..IB_PORT_LINK_DOWN_DEF_F]);
    /// Writes SwitchInfo.
    mad_dump_switchinfo => Attribute(&[IB_SW_LINEAR_FDB_CAP_F..IB_SW_LAST_F]);
    /// Writes PortCounters.
    mad_dump_perfcounters => Attribute(&[
        IB_PC_PORT_SELECT_F..IB_PC_VL15_DROPPED_F,
        IB_PC_QP1_DROP_F..IB_PORT_EXT_HDR_FEC_MODE_SUPPORTED_F,
        IB_PC_VL15_DROPPED_F..IB_PC_LAST_F,
    ]);
    /// Writes PortCountersExtended.
    mad_dump_perfcounters_ext => Attribute(&[
        IB_PC_EXT_PORT_SELECT_F..IB_PC_EXT_LAST_F,
        IB_PC_EXT_COUNTER_SELECT2_F..IB_PC_EXT_ERR_LAST_F,
    ]);
    /// Writes PortXmitDataSL.
    mad_dump_perfcounters_xmt_sl => Counters(IB_PC_XMT_DATA_SL0_F..IB_PC_XMT_DATA_SL_LAST_F);
    /// Writes PortRcvDataSL.
    mad_dump_perfcounters_rcv_sl => Counters(IB_PC_RCV_DATA_SL0_F..IB_PC_RCV_DATA_SL_LAST_F);
    /// Writes PortXmitDiscardDetails.
    mad_dump_perfcounters_xmt_disc => Counters(IB_PC_XMT_INACT_DISC_F..IB_PC_XMT_DISC_LAST_F);
    /// Writes PortRcvErrorDetails.
    mad_dump_perfcounters_rcv_err => Counters(IB_PC_RCV_LOCAL_PHY_ERR_F..IB_PC_RCV_ERR_LAST_F);
    /// Writes PortSamplesControl.
    mad_dump_portsamples_control => Attribute(&[IB_PSC_OPCODE_F..IB_PSC_LAST_F]);
    /// Writes PortSamplesResult.
    mad_dump_portsamples_result => Attribute(&[IB_PSR_TAG_F..IB_PSR_LAST_F]);
    /// Writes PortExtendedSpeedsCounters of a port with RS-FEC.
    mad_dump_port_ext_speeds_counters_rsfec_active => Attribute(&[
        IB_PESC_RSFEC_PORT_SELECT_F..IB_PESC_RSFEC_LAST_F,
    ]);
    /// Writes PortExtendedSpeedsCounters.
    mad_dump_port_ext_speeds_counters => Attribute(&[IB_PESC_PORT_SELECT_F..IB_PESC_LAST_F]);
    /// Writes PortOpRcvCounters.
    mad_dump_perfcounters_port_op_rcv_counters =>
        Counters(IB_PC_PORT_OP_RCV_PKTS_F..IB_PC_PORT_OP_RCV_COUNTERS_LAST_F);
    /// Writes PortFlowCtlCounters.
    mad_dump_perfcounters_port_flow_ctl_counters =>
        Counters(IB_PC_PORT_XMIT_FLOW_PKTS_F..IB_PC_PORT_FLOW_CTL_COUNTERS_LAST_F);
    /// Writes PortVLOpPackets.
    mad_dump_perfcounters_port_vl_op_packet =>
        Counters(IB_PC_PORT_VL_OP_PACKETS0_F..IB_PC_PORT_VL_OP_PACKETS_LAST_F);
    /// Writes PortVLOpData.
    mad_dump_perfcounters_port_vl_op_data =>
        Counters(IB_PC_PORT_VL_OP_DATA0_F..IB_PC_PORT_VL_OP_DATA_LAST_F);
    /// Writes PortVLXmitFlowCtlUpdateErrors.
    mad_dump_perfcounters_port_vl_xmit_flow_ctl_update_errors => Counters(
        IB_PC_PORT_VL_XMIT_FLOW_CTL_UPDATE_ERRORS0_F..IB_PC_PORT_VL_XMIT_FLOW_CTL_UPDATE_ERRORS_LAST_F,
    );
    /// Writes PortVLXmitWaitCounters.
    mad_dump_perfcounters_port_vl_xmit_wait_counters =>
        Counters(IB_PC_PORT_VL_XMIT_WAIT0_F..IB_PC_PORT_VL_XMIT_WAIT_COUNTERS_LAST_F);
    /// Writes SwPortVLCongestion.
    mad_dump_perfcounters_sw_port_vl_congestion =>
        Counters(IB_PC_SW_PORT_VL_CONGESTION0_F..IB_PC_SW_PORT_VL_CONGESTION_LAST_F);
    /// Writes PortRcvConCtrl.
    mad_dump_perfcounters_rcv_con_ctrl =>
        Counters(IB_PC_RCV_CON_CTRL_PKT_RCV_FECN_F..IB_PC_RCV_CON_CTRL_LAST_F);
    /// Writes PortSLRcvFECN.
    mad_dump_perfcounters_sl_rcv_fecn => Counters(IB_PC_SL_RCV_FECN0_F..IB_PC_SL_RCV_FECN_LAST_F);
    /// Writes PortSLRcvBECN.
    mad_dump_perfcounters_sl_rcv_becn => Counters(IB_PC_SL_RCV_BECN0_F..IB_PC_SL_RCV_BECN_LAST_F);
    /// Writes PortXmitConCtrl.
    mad_dump_perfcounters_xmit_con_ctrl =>
        Counters(IB_PC_XMIT_CON_CTRL_TIME_CONG_F..IB_PC_XMIT_CON_CTRL_LAST_F);
    /// Writes PortVLXmitTimeCong.
    mad_dump_perfcounters_vl_xmit_time_cong =>
        Counters(IB_PC_VL_XMIT_TIME_CONG0_F..IB_PC_VL_XMIT_TIME_CONG_LAST_F);
    /// Writes Mellanox's ExtendedPortInfo.
    mad_dump_mlnx_ext_port_info => Attribute(&[
        IB_MLNX_EXT_PORT_STATE_CHG_ENABLE_F..IB_MLNX_EXT_PORT_LAST_F,
    ]);
    /// Writes CongestionInfo.
    mad_dump_cc_congestioninfo => Attribute(&[
        IB_CC_CONGESTION_INFO_F..IB_CC_CONGESTION_INFO_LAST_F,
    ]);
    /// Writes CongestionKeyInfo.
    mad_dump_cc_congestionkeyinfo => Attribute(&[
        IB_CC_CONGESTION_KEY_INFO_CC_KEY_F..IB_CC_CONGESTION_KEY_INFO_LAST_F,
    ]);
    /// Writes the start of any CongestionLog.
    mad_dump_cc_congestionlog => Attribute(&[
        IB_CC_CONGESTION_LOG_LOGTYPE_F..IB_CC_CONGESTION_LOG_LAST_F,
    ]);
    /// Writes the header of a switch's CongestionLog.
    mad_dump_cc_congestionlogswitch => Attribute(&[
        IB_CC_CONGESTION_LOG_SWITCH_LOG_EVENTS_COUNTER_F..IB_CC_CONGESTION_LOG_SWITCH_LAST_F,
    ]);
    /// Writes one entry of a switch's CongestionLog.
    mad_dump_cc_congestionlogentryswitch => Attribute(&[
        IB_CC_CONGESTION_LOG_ENTRY_SWITCH_SLID_F..IB_CC_CONGESTION_LOG_ENTRY_SWITCH_LAST_F,
    ]);
    /// Writes the header of an adapter's CongestionLog.
    mad_dump_cc_congestionlogca => Attribute(&[
        IB_CC_CONGESTION_LOG_CA_THRESHOLD_EVENT_COUNTER_F..IB_CC_CONGESTION_LOG_CA_LAST_F,
    ]);
    /// Writes one entry of an adapter's CongestionLog.
    mad_dump_cc_congestionlogentryca => Attribute(&[
        IB_CC_CONGESTION_LOG_ENTRY_CA_LOCAL_QP_CN_ENTRY_F..IB_CC_CONGESTION_LOG_ENTRY_CA_LAST_F,
    ]);
    /// Writes SwitchCongestionSetting.
    mad_dump_cc_switchcongestionsetting => Attribute(&[
        IB_CC_SWITCH_CONGESTION_SETTING_CONTROL_MAP_F..IB_CC_SWITCH_CONGESTION_SETTING_LAST_F,
    ]);
    /// Writes one element of SwitchPortCongestionSetting.
    mad_dump_cc_switchportcongestionsettingelement => Attribute(&[
        IB_CC_SWITCH_PORT_CONGESTION_SETTING_ELEMENT_VALID_F..IB_CC_SWITCH_PORT_CONGESTION_SETTING_ELEMENT_LAST_F,
    ]);
    /// Writes the header of CACongestionSetting.
    mad_dump_cc_cacongestionsetting => Attribute(&[
        IB_CC_CA_CONGESTION_SETTING_PORT_CONTROL_F..IB_CC_CA_CONGESTION_SETTING_LAST_F,
    ]);
    /// Writes one entry of CACongestionSetting.
    mad_dump_cc_cacongestionentry => Attribute(&[
        IB_CC_CA_CONGESTION_ENTRY_CCTI_TIMER_F..IB_CC_CA_CONGESTION_ENTRY_LAST_F,
    ]);
    /// Writes the header of CongestionControlTable.
    mad_dump_cc_congestioncontroltable => Attribute(&[
        IB_CC_CONGESTION_CONTROL_TABLE_CCTI_LIMIT_F..IB_CC_CONGESTION_CONTROL_TABLE_LAST_F,
    ]);
    /// Writes one entry of CongestionControlTable.
    mad_dump_cc_congestioncontroltableentry => Attribute(&[
        IB_CC_CONGESTION_CONTROL_TABLE_ENTRY_CCT_SHIFT_F..IB_CC_CONGESTION_CONTROL_TABLE_ENTRY_LAST_F,
    ]);
    /// Writes Timestamp.
    mad_dump_cc_timestamp => Attribute(&[IB_CC_TIMESTAMP_F..IB_CC_TIMESTAMP_LAST_F]);
    /// Writes ClassPortInfo.
    mad_dump_classportinfo => Attribute(&[IB_CPI_BASEVER_F..IB_PC_XMT_DATA_SL0_F]);
    /// Writes PortInfoExtended.
    mad_dump_portinfo_ext => Attribute(&[
        IB_PORT_EXT_CAPMASK_F..IB_PORT_EXT_LAST_F,
        IB_PORT_EXT_HDR_FEC_MODE_SUPPORTED_F..IB_PORT_EXT_HDR_FEC_MODE_LAST_F,
        IB_PORT_EXT_NDR_FEC_MODE_SUPPORTED_F..IB_PORT_EXT_NDR_FEC_MODE_LAST_F,
    ]);
}
