//! The header that precedes every MAD that is read from or written to an `ib_umad` device. It holds
//! the agent, the timeout and the remote address.

use super::id::Gid;

/// The header's size on a descriptor without a P_Key index.
pub(crate) const SHORT_SIZE: usize = 56;
/// Its size with the index.
pub(crate) const FULL_SIZE: usize = 64;
/// The Q_Key of the general services' queue pair.
pub(crate) const DEFAULT_QKEY: u32 = 0x8001_0000;

// The offsets of the header's fields. The first five and the P_Key index are in the host's byte
// order, and the others in the network's.
const AGENT: usize = 0;
const STATUS: usize = 4;
const TIMEOUT_MS: usize = 8;
const RETRIES: usize = 12;
const LENGTH: usize = 16;
const QP: usize = 20;
const QKEY: usize = 24;
const LID: usize = 28;
const SL: usize = 30;
const PATH_BITS: usize = 31;
const GRH_PRESENT: usize = 32;
const HOP_LIMIT: usize = 34;
const TRAFFIC_CLASS: usize = 35;
const GID: usize = 36;
const FLOW_LABEL: usize = 52;
const PKEY_INDEX: usize = 56;

/// The remote end of a MAD.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Address {
    pub lid: u16,
    pub qp: u32,
    pub qkey: u32,
    pub sl: u8,
    pub pkey_index: u16,
    pub global_route: Option<GlobalRoute>,
}

/// What a global route header (GRH) says.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct GlobalRoute {
    pub gid: Gid,
    pub flow_label: u32,
    pub hop_limit: u8,
    pub traffic_class: u8,
}

impl GlobalRoute {
    pub(crate) fn to(gid: Gid) -> Self {
        Self { gid, hop_limit: u8::MAX, ..Self::default() }
    }
}

/// A header in a buffer. A setter changes only its own bytes, since programs fill the rest.
pub(crate) struct Header<B>(B);

impl<B: AsRef<[u8]>> Header<B> {
    /// `bytes` is the header alone. It has a P_Key index if it is of [`FULL_SIZE`].
    #[inline]
    pub(crate) fn new(bytes: B) -> Option<Self> {
        (bytes.as_ref().len() >= SHORT_SIZE).then_some(Self(bytes))
    }

    /// Reads a field. A short header lacks the P_Key index, which then reads as 0.
    #[inline]
    fn get<const N: usize>(&self, offset: usize) -> [u8; N] {
        self.0.as_ref().get(offset..).and_then(<[u8]>::first_chunk).copied().unwrap_or([0; N])
    }

    /// 0, or the `errno` of a send that went unanswered.
    pub(crate) fn status(&self) -> u32 {
        u32::from_ne_bytes(self.get(STATUS))
    }

    /// The length of the whole message, this header included.
    pub(crate) fn length(&self) -> u32 {
        u32::from_ne_bytes(self.get(LENGTH))
    }

    /// The low bits of the local port's LID.
    pub(crate) fn path_bits(&self) -> u8 {
        u8::from_be_bytes(self.get(PATH_BITS))
    }

    pub(crate) fn address(&self) -> Address {
        let global_route = || GlobalRoute {
            gid: Gid(self.get(GID)),
            flow_label: u32::from_be_bytes(self.get(FLOW_LABEL)),
            hop_limit: u8::from_be_bytes(self.get(HOP_LIMIT)),
            traffic_class: u8::from_be_bytes(self.get(TRAFFIC_CLASS)),
        };
        Address {
            lid: u16::from_be_bytes(self.get(LID)),
            qp: u32::from_be_bytes(self.get(QP)),
            qkey: u32::from_be_bytes(self.get(QKEY)),
            sl: u8::from_be_bytes(self.get(SL)),
            pkey_index: u16::from_ne_bytes(self.get(PKEY_INDEX)),
            global_route: (self.get(GRH_PRESENT) != [0]).then(global_route),
        }
    }
}

impl<B: AsMut<[u8]>> Header<B> {
    /// Writes a field. A short header lacks the P_Key index, which is then left out.
    #[inline]
    fn set<const N: usize>(&mut self, offset: usize, bytes: [u8; N]) {
        if let Some(place) = self.0.as_mut().get_mut(offset..).and_then(<[u8]>::first_chunk_mut) {
            *place = bytes;
        }
    }

    /// Says which agent sends the MAD, and how long the kernel awaits the reply to its one try.
    #[inline]
    pub(crate) fn set_sender(&mut self, agent: u32, timeout_ms: u32) {
        self.set(AGENT, agent.to_ne_bytes());
        self.set(TIMEOUT_MS, timeout_ms.to_ne_bytes());
        self.set(RETRIES, [0; 4]);
    }

    #[inline]
    pub(crate) fn set_address(&mut self, address: &Address) {
        self.set(LID, address.lid.to_be_bytes());
        self.set(QP, address.qp.to_be_bytes());
        self.set(SL, [address.sl]);
        self.set(QKEY, address.qkey.to_be_bytes());
        self.set_global_route(address.global_route);
        self.set(PKEY_INDEX, address.pkey_index.to_ne_bytes());
    }

    #[inline]
    pub(crate) fn set_global_route(&mut self, route: Option<GlobalRoute>) {
        self.set(GRH_PRESENT, [route.is_some().into()]);
        if let Some(route) = route {
            self.set(GID, route.gid.0);
            self.set(FLOW_LABEL, route.flow_label.to_be_bytes());
            self.set(HOP_LIMIT, [route.hop_limit]);
            self.set(TRAFFIC_CLASS, [route.traffic_class]);
        }
    }
}
