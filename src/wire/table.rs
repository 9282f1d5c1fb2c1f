//! libibmad's table of fields. The constants in `field` and C's names all come from it.
//!
//! A block names an attribute, and an attribute may have several. A row is
//!
//! ```text
//! ENUMERATOR | ALIAS: "label", first bit, bits, format;
//! ```
//!
//! Bits count from the top of the first byte, as in the InfiniBand specification. The alias may be
//! left out, and a bare enumerator marks the end of a range. The rows are `enum MAD_FIELDS`, whose
//! order rdma-core fixes.

/// Passes the table to the macro `$reader`.
#[rustfmt::skip]
macro_rules! with_field_table { ($reader:ident) => { $reader! {

Markers {
    IB_NO_FIELD;
}
GID {
    IB_GID_PREFIX_F: "GidPrefix", 0, 64, RawHex;
    IB_GID_GUID_F: "GidGuid", 64, 64, RawHex;
}
MAD {
    IB_MAD_METHOD_F: "MadMethod", 25, 7, Hex;
    IB_MAD_RESPONSE_F: "MadIsResponse", 24, 1, Uint;
    IB_MAD_CLASSVER_F: "MadClassVersion", 16, 8, Uint;
    IB_MAD_MGMTCLASS_F: "MadMgmtClass", 8, 8, Uint;
    IB_MAD_BASEVER_F: "MadBaseVersion", 0, 8, Uint;
    IB_MAD_STATUS_F: "MadStatus", 32, 16, Hex;
    IB_DRSMP_HOPCNT_F: "DrSmpHopCnt", 56, 8, Uint;
    IB_DRSMP_HOPPTR_F: "DrSmpHopPtr", 48, 8, Uint;
    IB_DRSMP_STATUS_F: "DrSmpStatus", 33, 15, Hex;
    IB_DRSMP_DIRECTION_F: "DrSmpDirection", 32, 1, Uint;
    IB_MAD_TRID_F: "MadTRID", 64, 64, Hex;
    IB_MAD_ATTRID_F: "MadAttr", 128, 16, Hex;
    IB_MAD_ATTRMOD_F: "MadModifier", 160, 32, Hex;
    IB_MAD_MKEY_F: "MadMkey", 192, 64, Hex;
    IB_DRSMP_DRDLID_F: "DrSmpDLID", 272, 16, Uint;
    IB_DRSMP_DRSLID_F: "DrSmpSLID", 256, 16, Uint;
    IB_SA_MKEY_F: "SaSMkey", 288, 64, Hex;
    IB_SA_ATTROFFS_F: "SaAttrOffs", 352, 16, Uint;
    IB_SA_COMPMASK_F: "SaCompMask", 384, 64, Hex;
    IB_SA_DATA_F: "SaData", 448, 1600, Hex;
    IB_SM_DATA_F;
    IB_GS_DATA_F: "GsData", 512, 1536, Hex;
    IB_DRSMP_PATH_F: "DrSmpPath", 1024, 512, Hex;
    IB_DRSMP_RPATH_F: "DrSmpRetPath", 1536, 512, Hex;
}
PortInfo {
    IB_PORT_MKEY_F | IB_PORT_FIRST_F: "Mkey", 0, 64, Hex;
    IB_PORT_GID_PREFIX_F: "GidPrefix", 64, 64, Hex;
    IB_PORT_LID_F: "Lid", 128, 16, Uint;
    IB_PORT_SMLID_F: "SMLid", 144, 16, Uint;
    IB_PORT_CAPMASK_F: "CapMask", 160, 32, Capabilities;
    IB_PORT_DIAG_F: "DiagCode", 192, 16, Hex;
    IB_PORT_MKEY_LEASE_F: "MkeyLeasePeriod", 208, 16, Uint;
    IB_PORT_LOCAL_PORT_F: "LocalPort", 224, 8, Uint;
    IB_PORT_LINK_WIDTH_ENABLED_F: "LinkWidthEnabled", 232, 8, WidthsEnabled;
    IB_PORT_LINK_WIDTH_SUPPORTED_F: "LinkWidthSupported", 240, 8, WidthsSupported;
    IB_PORT_LINK_WIDTH_ACTIVE_F: "LinkWidthActive", 248, 8, Width;
    IB_PORT_LINK_SPEED_SUPPORTED_F: "LinkSpeedSupported", 256, 4, Speeds;
    IB_PORT_STATE_F: "LinkState", 260, 4, PortState;
    IB_PORT_PHYS_STATE_F: "PhysLinkState", 264, 4, PhysicalState;
    IB_PORT_LINK_DOWN_DEF_F: "LinkDownDefState", 268, 4, LinkDownDefaultState;
    IB_PORT_MKEY_PROT_BITS_F: "ProtectBits", 272, 2, Uint;
    IB_PORT_LMC_F: "LMC", 277, 3, Uint;
    IB_PORT_LINK_SPEED_ACTIVE_F: "LinkSpeedActive", 280, 4, Speed;
    IB_PORT_LINK_SPEED_ENABLED_F: "LinkSpeedEnabled", 284, 4, Speeds;
    IB_PORT_NEIGHBOR_MTU_F: "NeighborMTU", 288, 4, Mtu;
    IB_PORT_SMSL_F: "SMSL", 292, 4, Uint;
    IB_PORT_VL_CAP_F: "VLCap", 296, 4, VlCapability;
    IB_PORT_INIT_TYPE_F: "InitType", 300, 4, Hex;
    IB_PORT_VL_HIGH_LIMIT_F: "VLHighLimit", 304, 8, Uint;
    IB_PORT_VL_ARBITRATION_HIGH_CAP_F: "VLArbHighCap", 312, 8, Uint;
    IB_PORT_VL_ARBITRATION_LOW_CAP_F: "VLArbLowCap", 320, 8, Uint;
    IB_PORT_INIT_TYPE_REPLY_F: "InitReply", 328, 4, Hex;
    IB_PORT_MTU_CAP_F: "MtuCap", 332, 4, Mtu;
    IB_PORT_VL_STALL_COUNT_F: "VLStallCount", 336, 3, Uint;
    IB_PORT_HOQ_LIFE_F: "HoqLife", 339, 5, Uint;
    IB_PORT_OPER_VLS_F: "OperVLs", 344, 4, OperationalVls;
    IB_PORT_PART_EN_INB_F: "PartEnforceInb", 348, 1, Uint;
    IB_PORT_PART_EN_OUTB_F: "PartEnforceOutb", 349, 1, Uint;
    IB_PORT_FILTER_RAW_INB_F: "FilterRawInb", 350, 1, Uint;
    IB_PORT_FILTER_RAW_OUTB_F: "FilterRawOutb", 351, 1, Uint;
    IB_PORT_MKEY_VIOL_F: "MkeyViolations", 352, 16, Uint;
    IB_PORT_PKEY_VIOL_F: "PkeyViolations", 368, 16, Uint;
    IB_PORT_QKEY_VIOL_F: "QkeyViolations", 384, 16, Uint;
    IB_PORT_GUID_CAP_F: "GuidCap", 400, 8, Uint;
    IB_PORT_CLIENT_REREG_F: "ClientReregister", 408, 1, Uint;
    IB_PORT_MCAST_PKEY_SUPR_ENAB_F: "McastPkeyTrapSuppressionEnabled", 409, 2, Uint;
    IB_PORT_SUBN_TIMEOUT_F: "SubnetTimeout", 411, 5, Uint;
    IB_PORT_RESP_TIME_VAL_F: "RespTimeVal", 419, 5, Uint;
    IB_PORT_LOCAL_PHYS_ERR_F: "LocalPhysErr", 424, 4, Uint;
    IB_PORT_OVERRUN_ERR_F: "OverrunErr", 428, 4, Uint;
    IB_PORT_MAX_CREDIT_HINT_F: "MaxCreditHint", 432, 16, Uint;
    IB_PORT_LINK_ROUND_TRIP_F: "RoundTrip", 456, 24, Uint;
    IB_PORT_LAST_F;
}
NodeInfo {
    IB_NODE_BASE_VERS_F | IB_NODE_FIRST_F: "BaseVers", 0, 8, Uint;
    IB_NODE_CLASS_VERS_F: "ClassVers", 8, 8, Uint;
    IB_NODE_TYPE_F: "NodeType", 16, 8, NodeType;
    IB_NODE_NPORTS_F: "NumPorts", 24, 8, Uint;
    IB_NODE_SYSTEM_GUID_F: "SystemGuid", 32, 64, Hex;
    IB_NODE_GUID_F: "Guid", 96, 64, Hex;
    IB_NODE_PORT_GUID_F: "PortGuid", 160, 64, Hex;
    IB_NODE_PARTITION_CAP_F: "PartCap", 224, 16, Uint;
    IB_NODE_DEVID_F: "DevId", 240, 16, Hex;
    IB_NODE_REVISION_F: "Revision", 256, 32, Hex;
    IB_NODE_LOCAL_PORT_F: "LocalPort", 288, 8, Uint;
    IB_NODE_VENDORID_F: "VendorId", 296, 24, Hex;
    IB_NODE_LAST_F;
}
SwitchInfo {
    IB_SW_LINEAR_FDB_CAP_F | IB_SW_FIRST_F: "LinearFdbCap", 0, 16, Uint;
    IB_SW_RANDOM_FDB_CAP_F: "RandomFdbCap", 16, 16, Uint;
    IB_SW_MCAST_FDB_CAP_F: "McastFdbCap", 32, 16, Uint;
    IB_SW_LINEAR_FDB_TOP_F: "LinearFdbTop", 48, 16, Uint;
    IB_SW_DEF_PORT_F: "DefPort", 64, 8, Uint;
    IB_SW_DEF_MCAST_PRIM_F: "DefMcastPrimPort", 72, 8, Uint;
    IB_SW_DEF_MCAST_NOT_PRIM_F: "DefMcastNotPrimPort", 80, 8, Uint;
    IB_SW_LIFE_TIME_F: "LifeTime", 88, 5, Uint;
    IB_SW_STATE_CHANGE_F: "StateChange", 93, 1, Uint;
    IB_SW_OPT_SLTOVL_MAPPING_F: "OptSLtoVLMapping", 94, 2, Uint;
    IB_SW_LIDS_PER_PORT_F: "LidsPerPort", 96, 16, Uint;
    IB_SW_PARTITION_ENFORCE_CAP_F: "PartEnforceCap", 112, 16, Uint;
    IB_SW_PARTITION_ENF_INB_F: "InboundPartEnf", 128, 1, Uint;
    IB_SW_PARTITION_ENF_OUTB_F: "OutboundPartEnf", 129, 1, Uint;
    IB_SW_FILTER_RAW_INB_F: "FilterRawInbound", 130, 1, Uint;
    IB_SW_FILTER_RAW_OUTB_F: "FilterRawOutbound", 131, 1, Uint;
    IB_SW_ENHANCED_PORT0_F: "EnhancedPort0", 132, 1, Uint;
    IB_SW_MCAST_FDB_TOP_F: "MulticastFDBTop", 144, 16, Hex;
    IB_SW_LAST_F;
}
LinearForwardingTable {
    IB_LINEAR_FORW_TBL_F: "LinearForwTbl", 0, 512, Array;
}
MulticastForwardingTable {
    IB_MULTICAST_FORW_TBL_F: "MulticastForwTbl", 0, 512, Array;
}
NodeDescription {
    IB_NODE_DESC_F: "NodeDesc", 0, 512, String;
}
Notice {
    IB_NOTICE_IS_GENERIC_F: "NoticeIsGeneric", 0, 1, Uint;
    IB_NOTICE_TYPE_F: "NoticeType", 1, 7, Uint;
    IB_NOTICE_PRODUCER_F: "NoticeProducerType", 8, 24, NodeType;
    IB_NOTICE_TRAP_NUMBER_F: "NoticeTrapNumber", 32, 16, Uint;
    IB_NOTICE_ISSUER_LID_F: "NoticeIssuerLID", 48, 16, Uint;
    IB_NOTICE_TOGGLE_F: "NoticeToggle", 64, 1, Uint;
    IB_NOTICE_COUNT_F: "NoticeCount", 65, 15, Uint;
    IB_NOTICE_DATA_DETAILS_F: "NoticeDataDetails", 80, 432, Array;
    IB_NOTICE_DATA_LID_F: "NoticeDataLID", 80, 16, Uint;
    IB_NOTICE_DATA_144_LID_F: "NoticeDataTrap144LID", 96, 16, Uint;
    IB_NOTICE_DATA_144_CAPMASK_F: "NoticeDataTrap144CapMask", 128, 32, Uint;
}
PortCounters {
    IB_PC_PORT_SELECT_F | IB_PC_FIRST_F: "PortSelect", 8, 8, Uint;
    IB_PC_COUNTER_SELECT_F: "CounterSelect", 16, 16, Hex;
    IB_PC_ERR_SYM_F: "SymbolErrorCounter", 32, 16, Uint;
    IB_PC_LINK_RECOVERS_F: "LinkErrorRecoveryCounter", 48, 8, Uint;
    IB_PC_LINK_DOWNED_F: "LinkDownedCounter", 56, 8, Uint;
    IB_PC_ERR_RCV_F: "PortRcvErrors", 64, 16, Uint;
    IB_PC_ERR_PHYSRCV_F: "PortRcvRemotePhysicalErrors", 80, 16, Uint;
    IB_PC_ERR_SWITCH_REL_F: "PortRcvSwitchRelayErrors", 96, 16, Uint;
    IB_PC_XMT_DISCARDS_F: "PortXmitDiscards", 112, 16, Uint;
    IB_PC_ERR_XMTCONSTR_F: "PortXmitConstraintErrors", 128, 8, Uint;
    IB_PC_ERR_RCVCONSTR_F: "PortRcvConstraintErrors", 136, 8, Uint;
    IB_PC_COUNTER_SELECT2_F: "CounterSelect2", 144, 8, Hex;
    IB_PC_ERR_LOCALINTEG_F: "LocalLinkIntegrityErrors", 152, 4, Uint;
    IB_PC_ERR_EXCESS_OVR_F: "ExcessiveBufferOverrunErrors", 156, 4, Uint;
    IB_PC_VL15_DROPPED_F: "VL15Dropped", 176, 16, Uint;
    IB_PC_XMT_BYTES_F: "PortXmitData", 192, 32, Uint;
    IB_PC_RCV_BYTES_F: "PortRcvData", 224, 32, Uint;
    IB_PC_XMT_PKTS_F: "PortXmitPkts", 256, 32, Uint;
    IB_PC_RCV_PKTS_F: "PortRcvPkts", 288, 32, Uint;
    IB_PC_XMT_WAIT_F: "PortXmitWait", 320, 32, Uint;
    IB_PC_LAST_F;
}
SMInfo {
    IB_SMINFO_GUID_F: "SmInfoGuid", 0, 64, Hex;
    IB_SMINFO_KEY_F: "SmInfoKey", 64, 64, Hex;
    IB_SMINFO_ACT_F: "SmActivity", 128, 32, Uint;
    IB_SMINFO_PRIO_F: "SmPriority", 160, 4, Uint;
    IB_SMINFO_STATE_F: "SmState", 164, 4, Uint;
}
MAD {
    IB_SA_RMPP_VERS_F: "RmppVers", 192, 8, Uint;
    IB_SA_RMPP_TYPE_F: "RmppType", 200, 8, Uint;
    IB_SA_RMPP_RESP_F: "RmppResp", 208, 5, Uint;
    IB_SA_RMPP_FLAGS_F: "RmppFlags", 213, 3, Hex;
    IB_SA_RMPP_STATUS_F: "RmppStatus", 216, 8, Hex;
    IB_SA_RMPP_D1_F: "RmppData1", 224, 32, Hex;
    IB_SA_RMPP_SEGNUM_F: "RmppSegNum", 224, 32, Uint;
    IB_SA_RMPP_D2_F: "RmppData2", 256, 32, Hex;
    IB_SA_RMPP_LEN_F: "RmppPayload", 256, 32, Uint;
    IB_SA_RMPP_NEWWIN_F: "RmppNewWin", 256, 32, Uint;
}
MultiPathRecord {
    IB_SA_MP_NPATH_F: "MultiPathNumPath", 41, 7, Uint;
    IB_SA_MP_NSRC_F: "MultiPathNumSrc", 120, 8, Uint;
    IB_SA_MP_NDEST_F: "MultiPathNumDest", 128, 8, Uint;
    IB_SA_MP_GID0_F: "MultiPathGid", 192, 128, Array;
}
PathRecord {
    IB_SA_PR_DGID_F: "PathRecDGid", 64, 128, Array;
    IB_SA_PR_SGID_F: "PathRecSGid", 192, 128, Array;
    IB_SA_PR_DLID_F: "PathRecDLid", 320, 16, Uint;
    IB_SA_PR_SLID_F: "PathRecSLid", 336, 16, Uint;
    IB_SA_PR_NPATH_F: "PathRecNumPath", 393, 7, Uint;
    IB_SA_PR_SL_F: "PathRecSL", 428, 4, Uint;
}
MCMemberRecord {
    IB_SA_MCM_MGID_F: "McastMemMGid", 0, 128, Array;
    IB_SA_MCM_PORTGID_F: "McastMemPortGid", 128, 128, Array;
    IB_SA_MCM_QKEY_F: "McastMemQkey", 256, 32, Hex;
    IB_SA_MCM_MLID_F: "McastMemMLid", 288, 16, Hex;
    IB_SA_MCM_SL_F: "McastMemSL", 352, 4, Uint;
    IB_SA_MCM_MTU_F: "McastMemMTU", 306, 6, Uint;
    IB_SA_MCM_RATE_F: "McastMemRate", 338, 6, Uint;
    IB_SA_MCM_TCLASS_F: "McastMemTClass", 312, 8, Uint;
    IB_SA_MCM_PKEY_F: "McastMemPkey", 320, 16, Uint;
    IB_SA_MCM_FLOW_LABEL_F: "McastMemFlowLbl", 356, 20, Uint;
    IB_SA_MCM_JOIN_STATE_F: "McastMemJoinState", 388, 4, Uint;
    IB_SA_MCM_PROXY_JOIN_F: "McastMemProxyJoin", 392, 1, Uint;
}
ServiceRecord {
    IB_SA_SR_ID_F: "ServRecID", 0, 64, Hex;
    IB_SA_SR_GID_F: "ServRecGid", 64, 128, Array;
    IB_SA_SR_PKEY_F: "ServRecPkey", 192, 16, Hex;
    IB_SA_SR_LEASE_F: "ServRecLease", 224, 32, Hex;
    IB_SA_SR_KEY_F: "ServRecKey", 256, 128, Hex;
    IB_SA_SR_NAME_F: "ServRecName", 384, 512, String;
    IB_SA_SR_DATA_F: "ServRecData", 896, 512, Array;
}
ATSServiceData {
    IB_ATS_SM_NODE_ADDR_F: "ATSNodeAddr", 96, 32, Hex;
    IB_ATS_SM_MAGIC_KEY_F: "ATSMagicKey", 128, 16, Hex;
    IB_ATS_SM_NODE_TYPE_F: "ATSNodeType", 144, 16, Hex;
    IB_ATS_SM_NODE_NAME_F: "ATSNodeName", 256, 256, String;
}
SLtoVLMappingTable {
    IB_SLTOVL_MAPPING_TABLE_F: "SLToVLMap", 0, 64, Hex;
}
VLArbitrationTable {
    IB_VL_ARBITRATION_TABLE_F: "VLArbTbl", 0, 512, Array;
}
MAD {
    IB_VEND2_OUI_F: "OUI", 296, 24, Array;
    IB_VEND2_DATA_F: "Vendor2Data", 320, 1728, Array;
}
PortCountersExtended {
    IB_PC_EXT_PORT_SELECT_F | IB_PC_EXT_FIRST_F: "PortSelect", 8, 8, Uint;
    IB_PC_EXT_COUNTER_SELECT_F: "CounterSelect", 16, 16, Hex;
    IB_PC_EXT_XMT_BYTES_F: "PortXmitData", 64, 64, Uint;
    IB_PC_EXT_RCV_BYTES_F: "PortRcvData", 128, 64, Uint;
    IB_PC_EXT_XMT_PKTS_F: "PortXmitPkts", 192, 64, Uint;
    IB_PC_EXT_RCV_PKTS_F: "PortRcvPkts", 256, 64, Uint;
    IB_PC_EXT_XMT_UPKTS_F: "PortUnicastXmitPkts", 320, 64, Uint;
    IB_PC_EXT_RCV_UPKTS_F: "PortUnicastRcvPkts", 384, 64, Uint;
    IB_PC_EXT_XMT_MPKTS_F: "PortMulticastXmitPkts", 448, 64, Uint;
    IB_PC_EXT_RCV_MPKTS_F: "PortMulticastRcvPkts", 512, 64, Uint;
    IB_PC_EXT_LAST_F;
}
GUIDInfo {
    IB_GUID_GUID0_F: "GUID0", 0, 64, Hex;
}
ClassPortInfo {
    IB_CPI_BASEVER_F: "BaseVersion", 0, 8, Uint;
    IB_CPI_CLASSVER_F: "ClassVersion", 8, 8, Uint;
    IB_CPI_CAPMASK_F: "CapabilityMask", 16, 16, Hex;
    IB_CPI_CAPMASK2_F: "CapabilityMask2", 32, 27, Hex;
    IB_CPI_RESP_TIME_VALUE_F: "RespTimeVal", 59, 5, Uint;
    IB_CPI_REDIRECT_GID_F: "RedirectGID", 64, 128, Array;
    IB_CPI_REDIRECT_TC_F: "RedirectTC", 192, 8, Hex;
    IB_CPI_REDIRECT_SL_F: "RedirectSL", 200, 4, Uint;
    IB_CPI_REDIRECT_FL_F: "RedirectFL", 204, 20, Hex;
    IB_CPI_REDIRECT_LID_F: "RedirectLID", 224, 16, Uint;
    IB_CPI_REDIRECT_PKEY_F: "RedirectPKey", 240, 16, Hex;
    IB_CPI_REDIRECT_QP_F: "RedirectQP", 264, 24, Hex;
    IB_CPI_REDIRECT_QKEY_F: "RedirectQKey", 288, 32, Hex;
    IB_CPI_TRAP_GID_F: "TrapGID", 320, 128, Array;
    IB_CPI_TRAP_TC_F: "TrapTC", 448, 8, Hex;
    IB_CPI_TRAP_SL_F: "TrapSL", 456, 4, Uint;
    IB_CPI_TRAP_FL_F: "TrapFL", 460, 20, Hex;
    IB_CPI_TRAP_LID_F: "TrapLID", 480, 16, Uint;
    IB_CPI_TRAP_PKEY_F: "TrapPKey", 496, 16, Hex;
    IB_CPI_TRAP_HL_F: "TrapHL", 512, 8, Uint;
    IB_CPI_TRAP_QP_F: "TrapQP", 520, 24, Hex;
    IB_CPI_TRAP_QKEY_F: "TrapQKey", 544, 32, Hex;
}
PortXmitDataSL {
    IB_PC_XMT_DATA_SL0_F | IB_PC_XMT_DATA_SL_FIRST_F: "XmtDataSL0", 32, 32, Uint;
    IB_PC_XMT_DATA_SL1_F: "XmtDataSL1", 64, 32, Uint;
    IB_PC_XMT_DATA_SL2_F: "XmtDataSL2", 96, 32, Uint;
    IB_PC_XMT_DATA_SL3_F: "XmtDataSL3", 128, 32, Uint;
    IB_PC_XMT_DATA_SL4_F: "XmtDataSL4", 160, 32, Uint;
    IB_PC_XMT_DATA_SL5_F: "XmtDataSL5", 192, 32, Uint;
    IB_PC_XMT_DATA_SL6_F: "XmtDataSL6", 224, 32, Uint;
    IB_PC_XMT_DATA_SL7_F: "XmtDataSL7", 256, 32, Uint;
    IB_PC_XMT_DATA_SL8_F: "XmtDataSL8", 288, 32, Uint;
    IB_PC_XMT_DATA_SL9_F: "XmtDataSL9", 320, 32, Uint;
    IB_PC_XMT_DATA_SL10_F: "XmtDataSL10", 352, 32, Uint;
    IB_PC_XMT_DATA_SL11_F: "XmtDataSL11", 384, 32, Uint;
    IB_PC_XMT_DATA_SL12_F: "XmtDataSL12", 416, 32, Uint;
    IB_PC_XMT_DATA_SL13_F: "XmtDataSL13", 448, 32, Uint;
    IB_PC_XMT_DATA_SL14_F: "XmtDataSL14", 480, 32, Uint;
    IB_PC_XMT_DATA_SL15_F: "XmtDataSL15", 512, 32, Uint;
    IB_PC_XMT_DATA_SL_LAST_F;
}
PortRcvDataSL {
    IB_PC_RCV_DATA_SL0_F | IB_PC_RCV_DATA_SL_FIRST_F: "RcvDataSL0", 32, 32, Uint;
    IB_PC_RCV_DATA_SL1_F: "RcvDataSL1", 64, 32, Uint;
    IB_PC_RCV_DATA_SL2_F: "RcvDataSL2", 96, 32, Uint;
    IB_PC_RCV_DATA_SL3_F: "RcvDataSL3", 128, 32, Uint;
    IB_PC_RCV_DATA_SL4_F: "RcvDataSL4", 160, 32, Uint;
    IB_PC_RCV_DATA_SL5_F: "RcvDataSL5", 192, 32, Uint;
    IB_PC_RCV_DATA_SL6_F: "RcvDataSL6", 224, 32, Uint;
    IB_PC_RCV_DATA_SL7_F: "RcvDataSL7", 256, 32, Uint;
    IB_PC_RCV_DATA_SL8_F: "RcvDataSL8", 288, 32, Uint;
    IB_PC_RCV_DATA_SL9_F: "RcvDataSL9", 320, 32, Uint;
    IB_PC_RCV_DATA_SL10_F: "RcvDataSL10", 352, 32, Uint;
    IB_PC_RCV_DATA_SL11_F: "RcvDataSL11", 384, 32, Uint;
    IB_PC_RCV_DATA_SL12_F: "RcvDataSL12", 416, 32, Uint;
    IB_PC_RCV_DATA_SL13_F: "RcvDataSL13", 448, 32, Uint;
    IB_PC_RCV_DATA_SL14_F: "RcvDataSL14", 480, 32, Uint;
    IB_PC_RCV_DATA_SL15_F: "RcvDataSL15", 512, 32, Uint;
    IB_PC_RCV_DATA_SL_LAST_F;
}
PortXmitDiscardDetails {
    IB_PC_XMT_INACT_DISC_F: "PortInactiveDiscards", 32, 16, Uint;
    IB_PC_XMT_NEIGH_MTU_DISC_F: "PortNeighborMTUDiscards", 48, 16, Uint;
    IB_PC_XMT_SW_LIFE_DISC_F: "PortSwLifetimeLimitDiscards", 64, 16, Uint;
    IB_PC_XMT_SW_HOL_DISC_F: "PortSwHOQLifetimeLimitDiscards", 80, 16, Uint;
    IB_PC_XMT_DISC_LAST_F;
}
PortRcvErrorDetails {
    IB_PC_RCV_LOCAL_PHY_ERR_F: "PortLocalPhysicalErrors", 32, 16, Uint;
    IB_PC_RCV_MALFORMED_PKT_ERR_F: "PortMalformedPktErrors", 48, 16, Uint;
    IB_PC_RCV_BUF_OVR_ERR_F: "PortBufferOverrunErrors", 64, 16, Uint;
    IB_PC_RCV_DLID_MAP_ERR_F: "PortDLIDMappingErrors", 80, 16, Uint;
    IB_PC_RCV_VL_MAP_ERR_F: "PortVLMappingErrors", 96, 16, Uint;
    IB_PC_RCV_LOOPING_ERR_F: "PortLoopingErrors", 112, 16, Uint;
    IB_PC_RCV_ERR_LAST_F;
}
PortSamplesControl {
    IB_PSC_OPCODE_F: "OpCode", 0, 8, Hex;
    IB_PSC_PORT_SELECT_F: "PortSelect", 8, 8, Uint;
    IB_PSC_TICK_F: "Tick", 16, 8, Hex;
    IB_PSC_COUNTER_WIDTH_F: "CounterWidth", 29, 3, Uint;
    IB_PSC_COUNTER_MASK0_F: "CounterMask0", 34, 3, Hex;
    IB_PSC_COUNTER_MASKS1TO9_F: "CounterMasks1to9", 37, 27, Hex;
    IB_PSC_COUNTER_MASKS10TO14_F: "CounterMasks10to14", 65, 15, Hex;
    IB_PSC_SAMPLE_MECHS_F: "SampleMechanisms", 80, 8, Uint;
    IB_PSC_SAMPLE_STATUS_F: "SampleStatus", 94, 2, Uint;
    IB_PSC_OPTION_MASK_F: "OptionMask", 96, 64, Hex;
    IB_PSC_VENDOR_MASK_F: "VendorMask", 160, 64, Hex;
    IB_PSC_SAMPLE_START_F: "SampleStart", 224, 32, Uint;
    IB_PSC_SAMPLE_INTVL_F: "SampleInterval", 256, 32, Uint;
    IB_PSC_TAG_F: "Tag", 288, 16, Hex;
    IB_PSC_COUNTER_SEL0_F: "CounterSelect0", 304, 16, Hex;
    IB_PSC_COUNTER_SEL1_F: "CounterSelect1", 320, 16, Hex;
    IB_PSC_COUNTER_SEL2_F: "CounterSelect2", 336, 16, Hex;
    IB_PSC_COUNTER_SEL3_F: "CounterSelect3", 352, 16, Hex;
    IB_PSC_COUNTER_SEL4_F: "CounterSelect4", 368, 16, Hex;
    IB_PSC_COUNTER_SEL5_F: "CounterSelect5", 384, 16, Hex;
    IB_PSC_COUNTER_SEL6_F: "CounterSelect6", 400, 16, Hex;
    IB_PSC_COUNTER_SEL7_F: "CounterSelect7", 416, 16, Hex;
    IB_PSC_COUNTER_SEL8_F: "CounterSelect8", 432, 16, Hex;
    IB_PSC_COUNTER_SEL9_F: "CounterSelect9", 448, 16, Hex;
    IB_PSC_COUNTER_SEL10_F: "CounterSelect10", 464, 16, Hex;
    IB_PSC_COUNTER_SEL11_F: "CounterSelect11", 480, 16, Hex;
    IB_PSC_COUNTER_SEL12_F: "CounterSelect12", 496, 16, Hex;
    IB_PSC_COUNTER_SEL13_F: "CounterSelect13", 512, 16, Hex;
    IB_PSC_COUNTER_SEL14_F: "CounterSelect14", 528, 16, Hex;
    IB_PSC_SAMPLES_ONLY_OPT_MASK_F: "SamplesOnlyOptionMask", 576, 64, Hex;
    IB_PSC_LAST_F;
}
GUIDInfo {
    IB_GI_GUID0_F: "GUID0", 0, 64, Hex;
    IB_GI_GUID1_F: "GUID1", 64, 64, Hex;
    IB_GI_GUID2_F: "GUID2", 128, 64, Hex;
    IB_GI_GUID3_F: "GUID3", 192, 64, Hex;
    IB_GI_GUID4_F: "GUID4", 256, 64, Hex;
    IB_GI_GUID5_F: "GUID5", 320, 64, Hex;
    IB_GI_GUID6_F: "GUID6", 384, 64, Hex;
    IB_GI_GUID7_F: "GUID7", 448, 64, Hex;
}
GUIDInfoRecord {
    IB_SA_GIR_LID_F: "Lid", 0, 16, Uint;
    IB_SA_GIR_BLOCKNUM_F: "BlockNum", 16, 8, Uint;
    IB_SA_GIR_GUID0_F: "Guid0", 64, 64, Hex;
    IB_SA_GIR_GUID1_F: "Guid1", 128, 64, Hex;
    IB_SA_GIR_GUID2_F: "Guid2", 192, 64, Hex;
    IB_SA_GIR_GUID3_F: "Guid3", 256, 64, Hex;
    IB_SA_GIR_GUID4_F: "Guid4", 320, 64, Hex;
    IB_SA_GIR_GUID5_F: "Guid5", 384, 64, Hex;
    IB_SA_GIR_GUID6_F: "Guid6", 448, 64, Hex;
    IB_SA_GIR_GUID7_F: "Guid7", 512, 64, Hex;
}
PortInfo {
    IB_PORT_CAPMASK2_F: "CapabilityMask2", 480, 16, Capabilities2;
    IB_PORT_LINK_SPEED_EXT_ACTIVE_F: "LinkSpeedExtActive", 496, 4, ExtendedSpeed;
    IB_PORT_LINK_SPEED_EXT_SUPPORTED_F: "LinkSpeedExtSupported", 500, 4, ExtendedSpeedsSupported;
    IB_PORT_LINK_SPEED_EXT_ENABLED_F: "LinkSpeedExtEnabled", 507, 5, ExtendedSpeedsEnabled;
    IB_PORT_LINK_SPEED_EXT_LAST_F;
}
PortExtendedSpeedsCounters {
    IB_PESC_PORT_SELECT_F: "PortSelect", 8, 8, Uint;
    IB_PESC_COUNTER_SELECT_F: "CounterSelect", 64, 64, Hex;
    IB_PESC_SYNC_HDR_ERR_CTR_F: "SyncHeaderErrorCounter", 128, 16, Uint;
    IB_PESC_UNK_BLOCK_CTR_F: "UnknownBlockCounter", 144, 16, Uint;
    IB_PESC_ERR_DET_CTR_LANE0_F: "ErrorDetectionCounterLane0", 160, 16, Uint;
    IB_PESC_ERR_DET_CTR_LANE1_F: "ErrorDetectionCounterLane1", 176, 16, Uint;
    IB_PESC_ERR_DET_CTR_LANE2_F: "ErrorDetectionCounterLane2", 192, 16, Uint;
    IB_PESC_ERR_DET_CTR_LANE3_F: "ErrorDetectionCounterLane3", 208, 16, Uint;
    IB_PESC_ERR_DET_CTR_LANE4_F: "ErrorDetectionCounterLane4", 224, 16, Uint;
    IB_PESC_ERR_DET_CTR_LANE5_F: "ErrorDetectionCounterLane5", 240, 16, Uint;
    IB_PESC_ERR_DET_CTR_LANE6_F: "ErrorDetectionCounterLane6", 256, 16, Uint;
    IB_PESC_ERR_DET_CTR_LANE7_F: "ErrorDetectionCounterLane7", 272, 16, Uint;
    IB_PESC_ERR_DET_CTR_LANE8_F: "ErrorDetectionCounterLane8", 288, 16, Uint;
    IB_PESC_ERR_DET_CTR_LANE9_F: "ErrorDetectionCounterLane9", 304, 16, Uint;
    IB_PESC_ERR_DET_CTR_LANE10_F: "ErrorDetectionCounterLane10", 320, 16, Uint;
    IB_PESC_ERR_DET_CTR_LANE11_F: "ErrorDetectionCounterLane11", 336, 16, Uint;
    IB_PESC_FEC_CORR_BLOCK_CTR_LANE0_F: "FECCorrectableBlockCtrLane0", 352, 32, Uint;
    IB_PESC_FEC_CORR_BLOCK_CTR_LANE1_F: "FECCorrectableBlockCtrLane1", 384, 32, Uint;
    IB_PESC_FEC_CORR_BLOCK_CTR_LANE2_F: "FECCorrectableBlockCtrLane2", 416, 32, Uint;
    IB_PESC_FEC_CORR_BLOCK_CTR_LANE3_F: "FECCorrectableBlockCtrLane3", 448, 32, Uint;
    IB_PESC_FEC_CORR_BLOCK_CTR_LANE4_F: "FECCorrectableBlockCtrLane4", 480, 32, Uint;
    IB_PESC_FEC_CORR_BLOCK_CTR_LANE5_F: "FECCorrectableBlockCtrLane5", 512, 32, Uint;
    IB_PESC_FEC_CORR_BLOCK_CTR_LANE6_F: "FECCorrectableBlockCtrLane6", 544, 32, Uint;
    IB_PESC_FEC_CORR_BLOCK_CTR_LANE7_F: "FECCorrectableBlockCtrLane7", 576, 32, Uint;
    IB_PESC_FEC_CORR_BLOCK_CTR_LANE8_F: "FECCorrectableBlockCtrLane8", 608, 32, Uint;
    IB_PESC_FEC_CORR_BLOCK_CTR_LANE9_F: "FECCorrectableBlockCtrLane9", 640, 32, Uint;
    IB_PESC_FEC_CORR_BLOCK_CTR_LANE10_F: "FECCorrectableBlockCtrLane10", 672, 32, Uint;
    IB_PESC_FEC_CORR_BLOCK_CTR_LANE11_F: "FECCorrectableBlockCtrLane11", 704, 32, Uint;
    IB_PESC_FEC_UNCORR_BLOCK_CTR_LANE0_F: "FECUncorrectableBlockCtrLane0", 736, 32, Uint;
    IB_PESC_FEC_UNCORR_BLOCK_CTR_LANE1_F: "FECUncorrectableBlockCtrLane1", 768, 32, Uint;
    IB_PESC_FEC_UNCORR_BLOCK_CTR_LANE2_F: "FECUncorrectableBlockCtrLane2", 800, 32, Uint;
    IB_PESC_FEC_UNCORR_BLOCK_CTR_LANE3_F: "FECUncorrectableBlockCtrLane3", 832, 32, Uint;
    IB_PESC_FEC_UNCORR_BLOCK_CTR_LANE4_F: "FECUncorrectableBlockCtrLane4", 864, 32, Uint;
    IB_PESC_FEC_UNCORR_BLOCK_CTR_LANE5_F: "FECUncorrectableBlockCtrLane5", 896, 32, Uint;
    IB_PESC_FEC_UNCORR_BLOCK_CTR_LANE6_F: "FECUncorrectableBlockCtrLane6", 928, 32, Uint;
    IB_PESC_FEC_UNCORR_BLOCK_CTR_LANE7_F: "FECUncorrectableBlockCtrLane7", 960, 32, Uint;
    IB_PESC_FEC_UNCORR_BLOCK_CTR_LANE8_F: "FECUncorrectableBlockCtrLane8", 992, 32, Uint;
    IB_PESC_FEC_UNCORR_BLOCK_CTR_LANE9_F: "FECUncorrectableBlockCtrLane9", 1024, 32, Uint;
    IB_PESC_FEC_UNCORR_BLOCK_CTR_LANE10_F: "FECUncorrectableBlockCtrLane10", 1056, 32, Uint;
    IB_PESC_FEC_UNCORR_BLOCK_CTR_LANE11_F: "FECUncorrectableBlockCtrLane11", 1088, 32, Uint;
    IB_PESC_LAST_F;
}
PortOpRcvCounters {
    IB_PC_PORT_OP_RCV_PKTS_F | IB_PC_PORT_OP_RCV_COUNTERS_FIRST_F: "PortOpRcvPkts", 32, 32, Uint;
    IB_PC_PORT_OP_RCV_DATA_F: "PortOpRcvData", 64, 32, Uint;
    IB_PC_PORT_OP_RCV_COUNTERS_LAST_F;
}
PortFlowCtlCounters {
    IB_PC_PORT_XMIT_FLOW_PKTS_F | IB_PC_PORT_FLOW_CTL_COUNTERS_FIRST_F: "PortXmitFlowPkts", 32, 32, Uint;
    IB_PC_PORT_RCV_FLOW_PKTS_F: "PortRcvFlowPkts", 64, 32, Uint;
    IB_PC_PORT_FLOW_CTL_COUNTERS_LAST_F;
}
PortVLOpPackets {
    IB_PC_PORT_VL_OP_PACKETS0_F | IB_PC_PORT_VL_OP_PACKETS_FIRST_F: "PortVLOpPackets0", 32, 16, Uint;
    IB_PC_PORT_VL_OP_PACKETS1_F: "PortVLOpPackets1", 48, 16, Uint;
    IB_PC_PORT_VL_OP_PACKETS2_F: "PortVLOpPackets2", 64, 16, Uint;
    IB_PC_PORT_VL_OP_PACKETS3_F: "PortVLOpPackets3", 80, 16, Uint;
    IB_PC_PORT_VL_OP_PACKETS4_F: "PortVLOpPackets4", 96, 16, Uint;
    IB_PC_PORT_VL_OP_PACKETS5_F: "PortVLOpPackets5", 112, 16, Uint;
    IB_PC_PORT_VL_OP_PACKETS6_F: "PortVLOpPackets6", 128, 16, Uint;
    IB_PC_PORT_VL_OP_PACKETS7_F: "PortVLOpPackets7", 144, 16, Uint;
    IB_PC_PORT_VL_OP_PACKETS8_F: "PortVLOpPackets8", 160, 16, Uint;
    IB_PC_PORT_VL_OP_PACKETS9_F: "PortVLOpPackets9", 176, 16, Uint;
    IB_PC_PORT_VL_OP_PACKETS10_F: "PortVLOpPackets10", 192, 16, Uint;
    IB_PC_PORT_VL_OP_PACKETS11_F: "PortVLOpPackets11", 208, 16, Uint;
    IB_PC_PORT_VL_OP_PACKETS12_F: "PortVLOpPackets12", 224, 16, Uint;
    IB_PC_PORT_VL_OP_PACKETS13_F: "PortVLOpPackets13", 240, 16, Uint;
    IB_PC_PORT_VL_OP_PACKETS14_F: "PortVLOpPackets14", 256, 16, Uint;
    IB_PC_PORT_VL_OP_PACKETS15_F: "PortVLOpPackets15", 272, 16, Uint;
    IB_PC_PORT_VL_OP_PACKETS_LAST_F;
}
PortVLOpData {
    IB_PC_PORT_VL_OP_DATA0_F | IB_PC_PORT_VL_OP_DATA_FIRST_F: "PortVLOpData0", 32, 32, Uint;
    IB_PC_PORT_VL_OP_DATA1_F: "PortVLOpData1", 64, 32, Uint;
    IB_PC_PORT_VL_OP_DATA2_F: "PortVLOpData2", 96, 32, Uint;
    IB_PC_PORT_VL_OP_DATA3_F: "PortVLOpData3", 128, 32, Uint;
    IB_PC_PORT_VL_OP_DATA4_F: "PortVLOpData4", 160, 32, Uint;
    IB_PC_PORT_VL_OP_DATA5_F: "PortVLOpData5", 192, 32, Uint;
    IB_PC_PORT_VL_OP_DATA6_F: "PortVLOpData6", 224, 32, Uint;
    IB_PC_PORT_VL_OP_DATA7_F: "PortVLOpData7", 256, 32, Uint;
    IB_PC_PORT_VL_OP_DATA8_F: "PortVLOpData8", 288, 32, Uint;
    IB_PC_PORT_VL_OP_DATA9_F: "PortVLOpData9", 320, 32, Uint;
    IB_PC_PORT_VL_OP_DATA10_F: "PortVLOpData10", 352, 32, Uint;
    IB_PC_PORT_VL_OP_DATA11_F: "PortVLOpData11", 384, 32, Uint;
    IB_PC_PORT_VL_OP_DATA12_F: "PortVLOpData12", 416, 32, Uint;
    IB_PC_PORT_VL_OP_DATA13_F: "PortVLOpData13", 448, 32, Uint;
    IB_PC_PORT_VL_OP_DATA14_F: "PortVLOpData14", 480, 32, Uint;
    IB_PC_PORT_VL_OP_DATA15_F: "PortVLOpData15", 512, 32, Uint;
    IB_PC_PORT_VL_OP_DATA_LAST_F;
}
PortVLXmitFlowCtlUpdateErrors {
    IB_PC_PORT_VL_XMIT_FLOW_CTL_UPDATE_ERRORS0_F | IB_PC_PORT_VL_XMIT_FLOW_CTL_UPDATE_ERRORS_FIRST_F: "PortVLXmitFlowCtlUpdateErrors0", 32, 2, Uint;
    IB_PC_PORT_VL_XMIT_FLOW_CTL_UPDATE_ERRORS1_F: "PortVLXmitFlowCtlUpdateErrors1", 34, 2, Uint;
    IB_PC_PORT_VL_XMIT_FLOW_CTL_UPDATE_ERRORS2_F: "PortVLXmitFlowCtlUpdateErrors2", 36, 2, Uint;
    IB_PC_PORT_VL_XMIT_FLOW_CTL_UPDATE_ERRORS3_F: "PortVLXmitFlowCtlUpdateErrors3", 38, 2, Uint;
    IB_PC_PORT_VL_XMIT_FLOW_CTL_UPDATE_ERRORS4_F: "PortVLXmitFlowCtlUpdateErrors4", 40, 2, Uint;
    IB_PC_PORT_VL_XMIT_FLOW_CTL_UPDATE_ERRORS5_F: "PortVLXmitFlowCtlUpdateErrors5", 42, 2, Uint;
    IB_PC_PORT_VL_XMIT_FLOW_CTL_UPDATE_ERRORS6_F: "PortVLXmitFlowCtlUpdateErrors6", 44, 2, Uint;
    IB_PC_PORT_VL_XMIT_FLOW_CTL_UPDATE_ERRORS7_F: "PortVLXmitFlowCtlUpdateErrors7", 46, 2, Uint;
    IB_PC_PORT_VL_XMIT_FLOW_CTL_UPDATE_ERRORS8_F: "PortVLXmitFlowCtlUpdateErrors8", 48, 2, Uint;
    IB_PC_PORT_VL_XMIT_FLOW_CTL_UPDATE_ERRORS9_F: "PortVLXmitFlowCtlUpdateErrors9", 50, 2, Uint;
    IB_PC_PORT_VL_XMIT_FLOW_CTL_UPDATE_ERRORS10_F: "PortVLXmitFlowCtlUpdateErrors10", 52, 2, Uint;
    IB_PC_PORT_VL_XMIT_FLOW_CTL_UPDATE_ERRORS11_F: "PortVLXmitFlowCtlUpdateErrors11", 54, 2, Uint;
    IB_PC_PORT_VL_XMIT_FLOW_CTL_UPDATE_ERRORS12_F: "PortVLXmitFlowCtlUpdateErrors12", 56, 2, Uint;
    IB_PC_PORT_VL_XMIT_FLOW_CTL_UPDATE_ERRORS13_F: "PortVLXmitFlowCtlUpdateErrors13", 58, 2, Uint;
    IB_PC_PORT_VL_XMIT_FLOW_CTL_UPDATE_ERRORS14_F: "PortVLXmitFlowCtlUpdateErrors14", 60, 2, Uint;
    IB_PC_PORT_VL_XMIT_FLOW_CTL_UPDATE_ERRORS15_F: "PortVLXmitFlowCtlUpdateErrors15", 62, 2, Uint;
    IB_PC_PORT_VL_XMIT_FLOW_CTL_UPDATE_ERRORS_LAST_F;
}
PortVLXmitWaitCounters {
    IB_PC_PORT_VL_XMIT_WAIT0_F | IB_PC_PORT_VL_XMIT_WAIT_COUNTERS_FIRST_F: "PortVLXmitWait0", 32, 16, Uint;
    IB_PC_PORT_VL_XMIT_WAIT1_F: "PortVLXmitWait1", 48, 16, Uint;
    IB_PC_PORT_VL_XMIT_WAIT2_F: "PortVLXmitWait2", 64, 16, Uint;
    IB_PC_PORT_VL_XMIT_WAIT3_F: "PortVLXmitWait3", 80, 16, Uint;
    IB_PC_PORT_VL_XMIT_WAIT4_F: "PortVLXmitWait4", 96, 16, Uint;
    IB_PC_PORT_VL_XMIT_WAIT5_F: "PortVLXmitWait5", 112, 16, Uint;
    IB_PC_PORT_VL_XMIT_WAIT6_F: "PortVLXmitWait6", 128, 16, Uint;
    IB_PC_PORT_VL_XMIT_WAIT7_F: "PortVLXmitWait7", 144, 16, Uint;
    IB_PC_PORT_VL_XMIT_WAIT8_F: "PortVLXmitWait8", 160, 16, Uint;
    IB_PC_PORT_VL_XMIT_WAIT9_F: "PortVLXmitWait9", 176, 16, Uint;
    IB_PC_PORT_VL_XMIT_WAIT10_F: "PortVLXmitWait10", 192, 16, Uint;
    IB_PC_PORT_VL_XMIT_WAIT11_F: "PortVLXmitWait11", 208, 16, Uint;
    IB_PC_PORT_VL_XMIT_WAIT12_F: "PortVLXmitWait12", 224, 16, Uint;
    IB_PC_PORT_VL_XMIT_WAIT13_F: "PortVLXmitWait13", 240, 16, Uint;
    IB_PC_PORT_VL_XMIT_WAIT14_F: "PortVLXmitWait14", 256, 16, Uint;
    IB_PC_PORT_VL_XMIT_WAIT15_F: "PortVLXmitWait15", 272, 16, Uint;
    IB_PC_PORT_VL_XMIT_WAIT_COUNTERS_LAST_F;
}
SwPortVLCongestion {
    IB_PC_SW_PORT_VL_CONGESTION0_F | IB_PC_SW_PORT_VL_CONGESTION_FIRST_F: "SWPortVLCongestion0", 32, 16, Uint;
    IB_PC_SW_PORT_VL_CONGESTION1_F: "SWPortVLCongestion1", 48, 16, Uint;
    IB_PC_SW_PORT_VL_CONGESTION2_F: "SWPortVLCongestion2", 64, 16, Uint;
    IB_PC_SW_PORT_VL_CONGESTION3_F: "SWPortVLCongestion3", 80, 16, Uint;
    IB_PC_SW_PORT_VL_CONGESTION4_F: "SWPortVLCongestion4", 96, 16, Uint;
    IB_PC_SW_PORT_VL_CONGESTION5_F: "SWPortVLCongestion5", 112, 16, Uint;
    IB_PC_SW_PORT_VL_CONGESTION6_F: "SWPortVLCongestion6", 128, 16, Uint;
    IB_PC_SW_PORT_VL_CONGESTION7_F: "SWPortVLCongestion7", 144, 16, Uint;
    IB_PC_SW_PORT_VL_CONGESTION8_F: "SWPortVLCongestion8", 160, 16, Uint;
    IB_PC_SW_PORT_VL_CONGESTION9_F: "SWPortVLCongestion9", 176, 16, Uint;
    IB_PC_SW_PORT_VL_CONGESTION10_F: "SWPortVLCongestion10", 192, 16, Uint;
    IB_PC_SW_PORT_VL_CONGESTION11_F: "SWPortVLCongestion11", 208, 16, Uint;
    IB_PC_SW_PORT_VL_CONGESTION12_F: "SWPortVLCongestion12", 224, 16, Uint;
    IB_PC_SW_PORT_VL_CONGESTION13_F: "SWPortVLCongestion13", 240, 16, Uint;
    IB_PC_SW_PORT_VL_CONGESTION14_F: "SWPortVLCongestion14", 256, 16, Uint;
    IB_PC_SW_PORT_VL_CONGESTION15_F: "SWPortVLCongestion15", 272, 16, Uint;
    IB_PC_SW_PORT_VL_CONGESTION_LAST_F;
}
PortRcvConCtrl {
    IB_PC_RCV_CON_CTRL_PKT_RCV_FECN_F | IB_PC_RCV_CON_CTRL_FIRST_F: "PortPktRcvFECN", 32, 32, Uint;
    IB_PC_RCV_CON_CTRL_PKT_RCV_BECN_F: "PortPktRcvBECN", 64, 32, Uint;
    IB_PC_RCV_CON_CTRL_LAST_F;
}
PortSLRcvFECN {
    IB_PC_SL_RCV_FECN0_F | IB_PC_SL_RCV_FECN_FIRST_F: "PortSLRcvFECN0", 32, 32, Uint;
    IB_PC_SL_RCV_FECN1_F: "PortSLRcvFECN1", 64, 32, Uint;
    IB_PC_SL_RCV_FECN2_F: "PortSLRcvFECN2", 96, 32, Uint;
    IB_PC_SL_RCV_FECN3_F: "PortSLRcvFECN3", 128, 32, Uint;
    IB_PC_SL_RCV_FECN4_F: "PortSLRcvFECN4", 160, 32, Uint;
    IB_PC_SL_RCV_FECN5_F: "PortSLRcvFECN5", 192, 32, Uint;
    IB_PC_SL_RCV_FECN6_F: "PortSLRcvFECN6", 224, 32, Uint;
    IB_PC_SL_RCV_FECN7_F: "PortSLRcvFECN7", 256, 32, Uint;
    IB_PC_SL_RCV_FECN8_F: "PortSLRcvFECN8", 288, 32, Uint;
    IB_PC_SL_RCV_FECN9_F: "PortSLRcvFECN9", 320, 32, Uint;
    IB_PC_SL_RCV_FECN10_F: "PortSLRcvFECN10", 352, 32, Uint;
    IB_PC_SL_RCV_FECN11_F: "PortSLRcvFECN11", 384, 32, Uint;
    IB_PC_SL_RCV_FECN12_F: "PortSLRcvFECN12", 416, 32, Uint;
    IB_PC_SL_RCV_FECN13_F: "PortSLRcvFECN13", 448, 32, Uint;
    IB_PC_SL_RCV_FECN14_F: "PortSLRcvFECN14", 480, 32, Uint;
    IB_PC_SL_RCV_FECN15_F: "PortSLRcvFECN15", 512, 32, Uint;
    IB_PC_SL_RCV_FECN_LAST_F;
}
PortSLRcvBECN {
    IB_PC_SL_RCV_BECN0_F | IB_PC_SL_RCV_BECN_FIRST_F: "PortSLRcvBECN0", 32, 32, Uint;
    IB_PC_SL_RCV_BECN1_F: "PortSLRcvBECN1", 64, 32, Uint;
    IB_PC_SL_RCV_BECN2_F: "PortSLRcvBECN2", 96, 32, Uint;
    IB_PC_SL_RCV_BECN3_F: "PortSLRcvBECN3", 128, 32, Uint;
    IB_PC_SL_RCV_BECN4_F: "PortSLRcvBECN4", 160, 32, Uint;
    IB_PC_SL_RCV_BECN5_F: "PortSLRcvBECN5", 192, 32, Uint;
    IB_PC_SL_RCV_BECN6_F: "PortSLRcvBECN6", 224, 32, Uint;
    IB_PC_SL_RCV_BECN7_F: "PortSLRcvBECN7", 256, 32, Uint;
    IB_PC_SL_RCV_BECN8_F: "PortSLRcvBECN8", 288, 32, Uint;
    IB_PC_SL_RCV_BECN9_F: "PortSLRcvBECN9", 320, 32, Uint;
    IB_PC_SL_RCV_BECN10_F: "PortSLRcvBECN10", 352, 32, Uint;
    IB_PC_SL_RCV_BECN11_F: "PortSLRcvBECN11", 384, 32, Uint;
    IB_PC_SL_RCV_BECN12_F: "PortSLRcvBECN12", 416, 32, Uint;
    IB_PC_SL_RCV_BECN13_F: "PortSLRcvBECN13", 448, 32, Uint;
    IB_PC_SL_RCV_BECN14_F: "PortSLRcvBECN14", 480, 32, Uint;
    IB_PC_SL_RCV_BECN15_F: "PortSLRcvBECN15", 512, 32, Uint;
    IB_PC_SL_RCV_BECN_LAST_F;
}
PortXmitConCtrl {
    IB_PC_XMIT_CON_CTRL_TIME_CONG_F | IB_PC_XMIT_CON_CTRL_FIRST_F: "PortXmitTimeCong", 32, 32, Uint;
    IB_PC_XMIT_CON_CTRL_LAST_F;
}
PortVLXmitTimeCong {
    IB_PC_VL_XMIT_TIME_CONG0_F | IB_PC_VL_XMIT_TIME_CONG_FIRST_F: "PortVLXmitTimeCong0", 32, 32, Uint;
    IB_PC_VL_XMIT_TIME_CONG1_F: "PortVLXmitTimeCong1", 64, 32, Uint;
    IB_PC_VL_XMIT_TIME_CONG2_F: "PortVLXmitTimeCong2", 96, 32, Uint;
    IB_PC_VL_XMIT_TIME_CONG3_F: "PortVLXmitTimeCong3", 128, 32, Uint;
    IB_PC_VL_XMIT_TIME_CONG4_F: "PortVLXmitTimeCong4", 160, 32, Uint;
    IB_PC_VL_XMIT_TIME_CONG5_F: "PortVLXmitTimeCong5", 192, 32, Uint;
    IB_PC_VL_XMIT_TIME_CONG6_F: "PortVLXmitTimeCong6", 224, 32, Uint;
    IB_PC_VL_XMIT_TIME_CONG7_F: "PortVLXmitTimeCong7", 256, 32, Uint;
    IB_PC_VL_XMIT_TIME_CONG8_F: "PortVLXmitTimeCong8", 288, 32, Uint;
    IB_PC_VL_XMIT_TIME_CONG9_F: "PortVLXmitTimeCong9", 320, 32, Uint;
    IB_PC_VL_XMIT_TIME_CONG10_F: "PortVLXmitTimeCong10", 352, 32, Uint;
    IB_PC_VL_XMIT_TIME_CONG11_F: "PortVLXmitTimeCong11", 384, 32, Uint;
    IB_PC_VL_XMIT_TIME_CONG12_F: "PortVLXmitTimeCong12", 416, 32, Uint;
    IB_PC_VL_XMIT_TIME_CONG13_F: "PortVLXmitTimeCong13", 448, 32, Uint;
    IB_PC_VL_XMIT_TIME_CONG14_F: "PortVLXmitTimeCong14", 480, 32, Uint;
    IB_PC_VL_XMIT_TIME_CONG_LAST_F;
}
MlnxExtPortInfo {
    IB_MLNX_EXT_PORT_STATE_CHG_ENABLE_F: "StateChangeEnable", 24, 8, Hex;
    IB_MLNX_EXT_PORT_LINK_SPEED_SUPPORTED_F: "LinkSpeedSupported", 56, 8, Hex;
    IB_MLNX_EXT_PORT_LINK_SPEED_ENABLED_F: "LinkSpeedEnabled", 88, 8, Hex;
    IB_MLNX_EXT_PORT_LINK_SPEED_ACTIVE_F: "LinkSpeedActive", 120, 8, Hex;
    IB_MLNX_EXT_PORT_LAST_F;
}
MAD {
    IB_CC_CCKEY_F: "CC_Key", 192, 64, Hex;
}
CongestionInfo {
    IB_CC_CONGESTION_INFO_F | IB_CC_CONGESTION_INFO_FIRST_F: "CongestionInfo", 0, 16, Hex;
    IB_CC_CONGESTION_INFO_CONTROL_TABLE_CAP_F: "ControlTableCap", 16, 8, Uint;
    IB_CC_CONGESTION_INFO_LAST_F;
}
CongestionKeyInfo {
    IB_CC_CONGESTION_KEY_INFO_CC_KEY_F | IB_CC_CONGESTION_KEY_INFO_FIRST_F: "CC_Key", 0, 64, Hex;
    IB_CC_CONGESTION_KEY_INFO_CC_KEY_PROTECT_BIT_F: "CC_KeyProtectBit", 64, 1, Uint;
    IB_CC_CONGESTION_KEY_INFO_CC_KEY_LEASE_PERIOD_F: "CC_KeyLeasePeriod", 80, 16, Uint;
    IB_CC_CONGESTION_KEY_INFO_CC_KEY_VIOLATIONS_F: "CC_KeyViolations", 96, 16, Uint;
    IB_CC_CONGESTION_KEY_INFO_LAST_F;
}
CongestionLog {
    IB_CC_CONGESTION_LOG_LOGTYPE_F | IB_CC_CONGESTION_LOG_FIRST_F: "LogType", 0, 8, Uint;
    IB_CC_CONGESTION_LOG_CONGESTION_FLAGS_F: "CongestionFlags", 8, 8, Hex;
    IB_CC_CONGESTION_LOG_LAST_F;
}
CongestionLogSwitch {
    IB_CC_CONGESTION_LOG_SWITCH_LOG_EVENTS_COUNTER_F | IB_CC_CONGESTION_LOG_SWITCH_FIRST_F: "LogEventsCounter", 16, 16, Uint;
    IB_CC_CONGESTION_LOG_SWITCH_CURRENT_TIME_STAMP_F: "CurrentTimeStamp", 32, 32, Uint;
    IB_CC_CONGESTION_LOG_SWITCH_PORTMAP_F: "PortMap", 64, 256, Array;
    IB_CC_CONGESTION_LOG_SWITCH_LAST_F;
}
CongestionLogEntrySwitch {
    IB_CC_CONGESTION_LOG_ENTRY_SWITCH_SLID_F | IB_CC_CONGESTION_LOG_ENTRY_SWITCH_FIRST_F: "SLID", 0, 16, Uint;
    IB_CC_CONGESTION_LOG_ENTRY_SWITCH_DLID_F: "DLID", 16, 16, Uint;
    IB_CC_CONGESTION_LOG_ENTRY_SWITCH_SL_F: "SL", 32, 4, Uint;
    IB_CC_CONGESTION_LOG_ENTRY_SWITCH_TIMESTAMP_F: "Timestamp", 64, 32, Uint;
    IB_CC_CONGESTION_LOG_ENTRY_SWITCH_LAST_F;
}
CongestionLogCA {
    IB_CC_CONGESTION_LOG_CA_THRESHOLD_EVENT_COUNTER_F | IB_CC_CONGESTION_LOG_CA_FIRST_F: "ThresholdEventCounter", 16, 16, Uint;
    IB_CC_CONGESTION_LOG_CA_THRESHOLD_CONGESTION_EVENT_MAP_F: "ThresholdCongestionEventMap", 32, 16, Hex;
    IB_CC_CONGESTION_LOG_CA_CURRENT_TIMESTAMP_F: "CurrentTimeStamp", 64, 32, Uint;
    IB_CC_CONGESTION_LOG_CA_LAST_F;
}
CongestionLogEntryCA {
    IB_CC_CONGESTION_LOG_ENTRY_CA_LOCAL_QP_CN_ENTRY_F | IB_CC_CONGESTION_LOG_ENTRY_CA_FIRST_F: "Local_QP_CN_Entry", 0, 24, Uint;
    IB_CC_CONGESTION_LOG_ENTRY_CA_SL_CN_ENTRY_F: "SL_CN_Entry", 24, 4, Uint;
    IB_CC_CONGESTION_LOG_ENTRY_CA_SERVICE_TYPE_CN_ENTRY_F: "Service_Type_CN_Entry", 28, 4, Hex;
    IB_CC_CONGESTION_LOG_ENTRY_CA_REMOTE_QP_NUMBER_CN_ENTRY_F: "Remote_QP_Number_CN_Entry", 32, 24, Uint;
    IB_CC_CONGESTION_LOG_ENTRY_CA_LOCAL_LID_CN_F: "Local_LID_CN", 64, 16, Uint;
    IB_CC_CONGESTION_LOG_ENTRY_CA_REMOTE_LID_CN_ENTRY_F: "Remote_LID_CN_Entry", 80, 16, Uint;
    IB_CC_CONGESTION_LOG_ENTRY_CA_TIMESTAMP_CN_ENTRY_F: "Timestamp_CN_Entry", 96, 32, Uint;
    IB_CC_CONGESTION_LOG_ENTRY_CA_LAST_F;
}
SwitchCongestionSetting {
    IB_CC_SWITCH_CONGESTION_SETTING_CONTROL_MAP_F | IB_CC_SWITCH_CONGESTION_SETTING_FIRST_F: "Control_Map", 0, 32, Hex;
    IB_CC_SWITCH_CONGESTION_SETTING_VICTIM_MASK_F: "Victim_Mask", 32, 256, Array;
    IB_CC_SWITCH_CONGESTION_SETTING_CREDIT_MASK_F: "Credit_Mask", 288, 256, Array;
    IB_CC_SWITCH_CONGESTION_SETTING_THRESHOLD_F: "Threshold", 544, 4, Hex;
    IB_CC_SWITCH_CONGESTION_SETTING_PACKET_SIZE_F: "Packet_Size", 552, 8, Uint;
    IB_CC_SWITCH_CONGESTION_SETTING_CS_THRESHOLD_F: "CS_Threshold", 560, 4, Hex;
    IB_CC_SWITCH_CONGESTION_SETTING_CS_RETURN_DELAY_F: "CS_ReturnDelay", 576, 16, Hex;
    IB_CC_SWITCH_CONGESTION_SETTING_MARKING_RATE_F: "Marking_Rate", 592, 16, Uint;
    IB_CC_SWITCH_CONGESTION_SETTING_LAST_F;
}
SwitchPortCongestionSettingElement {
    IB_CC_SWITCH_PORT_CONGESTION_SETTING_ELEMENT_VALID_F | IB_CC_SWITCH_PORT_CONGESTION_SETTING_ELEMENT_FIRST_F: "Valid", 0, 1, Uint;
    IB_CC_SWITCH_PORT_CONGESTION_SETTING_ELEMENT_CONTROL_TYPE_F: "Control_Type", 1, 1, Uint;
    IB_CC_SWITCH_PORT_CONGESTION_SETTING_ELEMENT_THRESHOLD_F: "Threshold", 4, 4, Hex;
    IB_CC_SWITCH_PORT_CONGESTION_SETTING_ELEMENT_PACKET_SIZE_F: "Packet_Size", 8, 8, Uint;
    IB_CC_SWITCH_PORT_CONGESTION_SETTING_ELEMENT_CONG_PARM_MARKING_RATE_F: "Cong_Parm_Marking_Rate", 16, 16, Uint;
    IB_CC_SWITCH_PORT_CONGESTION_SETTING_ELEMENT_LAST_F;
}
CACongestionSetting {
    IB_CC_CA_CONGESTION_SETTING_PORT_CONTROL_F | IB_CC_CA_CONGESTION_SETTING_FIRST_F: "Port_Control", 0, 16, Hex;
    IB_CC_CA_CONGESTION_SETTING_CONTROL_MAP_F: "Control_Map", 16, 16, Hex;
    IB_CC_CA_CONGESTION_SETTING_LAST_F;
}
CACongestionEntry {
    IB_CC_CA_CONGESTION_ENTRY_CCTI_TIMER_F | IB_CC_CA_CONGESTION_ENTRY_FIRST_F: "CCTI_Timer", 0, 16, Uint;
    IB_CC_CA_CONGESTION_ENTRY_CCTI_INCREASE_F: "CCTI_Increase", 16, 8, Uint;
    IB_CC_CA_CONGESTION_ENTRY_TRIGGER_THRESHOLD_F: "Trigger_Threshold", 24, 8, Uint;
    IB_CC_CA_CONGESTION_ENTRY_CCTI_MIN_F: "CCTI_Min", 32, 8, Uint;
    IB_CC_CA_CONGESTION_ENTRY_LAST_F;
}
CongestionControlTable {
    IB_CC_CONGESTION_CONTROL_TABLE_CCTI_LIMIT_F | IB_CC_CONGESTION_CONTROL_TABLE_FIRST_F: "CCTI_Limit", 0, 16, Uint;
    IB_CC_CONGESTION_CONTROL_TABLE_LAST_F;
}
CongestionControlTableEntry {
    IB_CC_CONGESTION_CONTROL_TABLE_ENTRY_CCT_SHIFT_F | IB_CC_CONGESTION_CONTROL_TABLE_ENTRY_FIRST_F: "CCT_Shift", 0, 2, Uint;
    IB_CC_CONGESTION_CONTROL_TABLE_ENTRY_CCT_MULTIPLIER_F: "CCT_Multiplier", 2, 14, Uint;
    IB_CC_CONGESTION_CONTROL_TABLE_ENTRY_LAST_F;
}
Timestamp {
    IB_CC_TIMESTAMP_F | IB_CC_TIMESTAMP_FIRST_F: "Timestamp", 0, 32, Uint;
    IB_CC_TIMESTAMP_LAST_F;
}
NodeRecord {
    IB_SA_NR_LID_F | IB_SA_NR_FIRST_F: "Lid", 0, 16, Uint;
    IB_SA_NR_BASEVER_F: "BaseVers", 32, 8, Uint;
    IB_SA_NR_CLASSVER_F: "ClassVers", 40, 8, Uint;
    IB_SA_NR_TYPE_F: "NodeType", 48, 8, NodeType;
    IB_SA_NR_NPORTS_F: "NumPorts", 56, 8, Uint;
    IB_SA_NR_SYSTEM_GUID_F: "SystemGuid", 64, 64, Hex;
    IB_SA_NR_GUID_F: "Guid", 128, 64, Hex;
    IB_SA_NR_PORT_GUID_F: "PortGuid", 192, 64, Hex;
    IB_SA_NR_PARTITION_CAP_F: "PartCap", 256, 16, Uint;
    IB_SA_NR_DEVID_F: "DevId", 272, 16, Hex;
    IB_SA_NR_REVISION_F: "Revision", 288, 32, Hex;
    IB_SA_NR_LOCAL_PORT_F: "LocalPort", 320, 8, Uint;
    IB_SA_NR_VENDORID_F: "VendorId", 328, 24, Hex;
    IB_SA_NR_NODEDESC_F: "NodeDesc", 352, 512, String;
    IB_SA_NR_LAST_F;
}
PortSamplesResult {
    IB_PSR_TAG_F: "Tag", 0, 16, Hex;
    IB_PSR_SAMPLE_STATUS_F: "SampleStatus", 30, 2, Hex;
    IB_PSR_COUNTER0_F: "Counter0", 32, 32, Uint;
    IB_PSR_COUNTER1_F: "Counter1", 64, 32, Uint;
    IB_PSR_COUNTER2_F: "Counter2", 96, 32, Uint;
    IB_PSR_COUNTER3_F: "Counter3", 128, 32, Uint;
    IB_PSR_COUNTER4_F: "Counter4", 160, 32, Uint;
    IB_PSR_COUNTER5_F: "Counter5", 192, 32, Uint;
    IB_PSR_COUNTER6_F: "Counter6", 224, 32, Uint;
    IB_PSR_COUNTER7_F: "Counter7", 256, 32, Uint;
    IB_PSR_COUNTER8_F: "Counter8", 288, 32, Uint;
    IB_PSR_COUNTER9_F: "Counter9", 320, 32, Uint;
    IB_PSR_COUNTER10_F: "Counter10", 352, 32, Uint;
    IB_PSR_COUNTER11_F: "Counter11", 384, 32, Uint;
    IB_PSR_COUNTER12_F: "Counter12", 416, 32, Uint;
    IB_PSR_COUNTER13_F: "Counter13", 448, 32, Uint;
    IB_PSR_COUNTER14_F: "Counter14", 480, 32, Uint;
    IB_PSR_LAST_F;
}
PortInfoExtended {
    IB_PORT_EXT_CAPMASK_F | IB_PORT_EXT_FIRST_F: "CapMask", 0, 32, Hex;
    IB_PORT_EXT_FEC_MODE_ACTIVE_F: "FECModeActive", 32, 16, Uint;
    IB_PORT_EXT_FDR_FEC_MODE_SUPPORTED_F: "FDRFECModeSupported", 48, 16, Hex;
    IB_PORT_EXT_FDR_FEC_MODE_ENABLED_F: "FDRFECModeEnabled", 64, 16, Hex;
    IB_PORT_EXT_EDR_FEC_MODE_SUPPORTED_F: "EDRFECModeSupported", 80, 16, Hex;
    IB_PORT_EXT_EDR_FEC_MODE_ENABLED_F: "EDRFECModeEnabled", 96, 16, Hex;
    IB_PORT_EXT_LAST_F;
}
PortExtendedSpeedsCountersRSFEC {
    IB_PESC_RSFEC_PORT_SELECT_F | IB_PESC_RSFEC_FIRST_F: "PortSelect", 8, 8, Uint;
    IB_PESC_RSFEC_COUNTER_SELECT_F: "CounterSelect", 64, 64, Hex;
    IB_PESC_RSFEC_SYNC_HDR_ERR_CTR_F: "SyncHeaderErrorCounter", 128, 16, Uint;
    IB_PESC_RSFEC_UNK_BLOCK_CTR_F: "UnknownBlockCounter", 144, 16, Uint;
    IB_PESC_RSFEC_FEC_CORR_SYMBOL_CTR_LANE0_F: "FECCorrectableSymbolCtrLane0", 352, 32, Uint;
    IB_PESC_RSFEC_FEC_CORR_SYMBOL_CTR_LANE1_F: "FECCorrectableSymbolCtrLane1", 384, 32, Uint;
    IB_PESC_RSFEC_FEC_CORR_SYMBOL_CTR_LANE2_F: "FECCorrectableSymbolCtrLane2", 416, 32, Uint;
    IB_PESC_RSFEC_FEC_CORR_SYMBOL_CTR_LANE3_F: "FECCorrectableSymbolCtrLane3", 448, 32, Uint;
    IB_PESC_RSFEC_FEC_CORR_SYMBOL_CTR_LANE4_F: "FECCorrectableSymbolCtrLane4", 480, 32, Uint;
    IB_PESC_RSFEC_FEC_CORR_SYMBOL_CTR_LANE5_F: "FECCorrectableSymbolCtrLane5", 512, 32, Uint;
    IB_PESC_RSFEC_FEC_CORR_SYMBOL_CTR_LANE6_F: "FECCorrectableSymbolCtrLane6", 544, 32, Uint;
    IB_PESC_RSFEC_FEC_CORR_SYMBOL_CTR_LANE7_F: "FECCorrectableSymbolCtrLane7", 576, 32, Uint;
    IB_PESC_RSFEC_FEC_CORR_SYMBOL_CTR_LANE8_F: "FECCorrectableSymbolCtrLane8", 608, 32, Uint;
    IB_PESC_RSFEC_FEC_CORR_SYMBOL_CTR_LANE9_F: "FECCorrectableSymbolCtrLane9", 640, 32, Uint;
    IB_PESC_RSFEC_FEC_CORR_SYMBOL_CTR_LANE10_F: "FECCorrectableSymbolCtrLane10", 672, 32, Uint;
    IB_PESC_RSFEC_FEC_CORR_SYMBOL_CTR_LANE11_F: "FECCorrectableSymbolCtrLane11", 704, 32, Uint;
}
PortExtendedSpeedsCounters {
    IB_PESC_PORT_FEC_CORR_BLOCK_CTR_F: "PortFECCorrectableBlockCtr", 1120, 32, Uint;
    IB_PESC_PORT_FEC_UNCORR_BLOCK_CTR_F: "PortFECUncorrectableBlockCtr", 1152, 32, Uint;
    IB_PESC_PORT_FEC_CORR_SYMBOL_CTR_F: "PortFECCorrectedSymbolCtr", 1184, 32, Uint;
}
PortExtendedSpeedsCountersRSFEC {
    IB_PESC_RSFEC_LAST_F;
}
PortCountersExtended {
    IB_PC_EXT_COUNTER_SELECT2_F: "CounterSelect2", 32, 32, Hex;
    IB_PC_EXT_ERR_SYM_F: "SymbolErrorCounter", 576, 64, Uint;
    IB_PC_EXT_LINK_RECOVERS_F: "LinkErrorRecoveryCounter", 640, 64, Uint;
    IB_PC_EXT_LINK_DOWNED_F: "LinkDownedCounter", 704, 64, Uint;
    IB_PC_EXT_ERR_RCV_F: "PortRcvErrors", 768, 64, Uint;
    IB_PC_EXT_ERR_PHYSRCV_F: "PortRcvRemotePhysicalErrors", 832, 64, Uint;
    IB_PC_EXT_ERR_SWITCH_REL_F: "PortRcvSwitchRelayErrors", 896, 64, Uint;
    IB_PC_EXT_XMT_DISCARDS_F: "PortXmitDiscards", 960, 64, Uint;
    IB_PC_EXT_ERR_XMTCONSTR_F: "PortXmitConstraintErrors", 1024, 64, Uint;
    IB_PC_EXT_ERR_RCVCONSTR_F: "PortRcvConstraintErrors", 1088, 64, Uint;
    IB_PC_EXT_ERR_LOCALINTEG_F: "LocalLinkIntegrityErrors", 1152, 64, Uint;
    IB_PC_EXT_ERR_EXCESS_OVR_F: "ExcessiveBufferOverrunErrors", 1216, 64, Uint;
    IB_PC_EXT_VL15_DROPPED_F: "VL15Dropped", 1280, 64, Uint;
    IB_PC_EXT_XMT_WAIT_F: "PortXmitWait", 1344, 64, Uint;
    IB_PC_EXT_QP1_DROP_F: "QP1Dropped", 1408, 64, Uint;
    IB_PC_EXT_ERR_LAST_F;
}
PortCounters {
    IB_PC_QP1_DROP_F: "QP1Dropped", 160, 16, Uint;
}
PortInfoExtended {
    IB_PORT_EXT_HDR_FEC_MODE_SUPPORTED_F: "HDRFECModeSupported", 112, 16, Hex;
    IB_PORT_EXT_HDR_FEC_MODE_ENABLED_F: "HDRFECModeEnabled", 128, 16, Hex;
    IB_PORT_EXT_HDR_FEC_MODE_LAST_F;
    IB_PORT_EXT_NDR_FEC_MODE_SUPPORTED_F: "NDRFECModeSupported", 144, 16, Hex;
    IB_PORT_EXT_NDR_FEC_MODE_ENABLED_F: "NDRFECModeEnabled", 160, 16, Hex;
    IB_PORT_EXT_NDR_FEC_MODE_LAST_F;
}
PortInfo {
    IB_PORT_LINK_SPEED_EXT_ACTIVE_2_F: "LinkSpeedExtActive2", 449, 2, ExtendedSpeed2;
    IB_PORT_LINK_SPEED_EXT_SUPPORTED_2_F: "LinkSpeedExtSupported2", 451, 2, ExtendedSpeeds2;
    IB_PORT_LINK_SPEED_EXT_ENABLED_2_F: "LinkSpeedExtEnabled2", 453, 3, ExtendedSpeeds2;
    IB_PORT_LINK_SPEED_EXT_2_LAST_F;
}
Markers {
    IB_FIELD_LAST_;
}

}}}

pub(crate) use with_field_table;
