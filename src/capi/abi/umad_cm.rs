//! The numbers of communication management (`umad_cm.h`).

/// The messages of communication management.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CmAttribute {
    /// Connection request.
    UMAD_CM_ATTR_REQ = 0x0010,
    /// Message receipt acknowledgement.
    UMAD_CM_ATTR_MRA = 0x0011,
    /// Rejection.
    UMAD_CM_ATTR_REJ = 0x0012,
    /// Reply to a connection request.
    UMAD_CM_ATTR_REP = 0x0013,
    /// Ready to use.
    UMAD_CM_ATTR_RTU = 0x0014,
    /// Disconnection request.
    UMAD_CM_ATTR_DREQ = 0x0015,
    /// Reply to a disconnection request.
    UMAD_CM_ATTR_DREP = 0x0016,
    /// Service id resolution request.
    UMAD_CM_ATTR_SIDR_REQ = 0x0017,
    /// Service id resolution reply.
    UMAD_CM_ATTR_SIDR_REP = 0x0018,
    /// Load alternate path.
    UMAD_CM_ATTR_LAP = 0x0019,
    /// Alternate path response.
    UMAD_CM_ATTR_APR = 0x001a,
    /// Suggest alternate path.
    UMAD_CM_ATTR_SAP = 0x001b,
    /// Suggest path response.
    UMAD_CM_ATTR_SPR = 0x001c,
}
