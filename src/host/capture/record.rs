//! The format of a capture file: pcap with the link type ERF, and ERF records of the type
//! InfiniBand.
//!
//! The kernel gives us only the MAD and its remote address, so the packet's other headers are made
//! up from those.

use std::time::Duration;

use crate::wire::bytes::padded;
use crate::wire::class;
use crate::wire::id::PERMISSIVE_LID;
use crate::wire::packet::MAD_SIZE;
use crate::wire::umad::{Address, DEFAULT_QKEY};

const PCAP_RECORD_HEADER_SIZE: usize = 16;
const ERF_HEADER_SIZE: usize = 16;
const CRC_SIZE: usize = 4 + 2;
/// LRH, BTH, DETH, the MAD and the CRCs.
const PACKET_SIZE: usize = 8 + 12 + 8 + MAD_SIZE + CRC_SIZE;
pub(crate) const RECORD_SIZE: usize = PCAP_RECORD_HEADER_SIZE + ERF_HEADER_SIZE + PACKET_SIZE;

#[rustfmt::skip]
pub(crate) const FILE_HEADER: [u8; 24] = [
    0xd4, 0xc3, 0xb2, 0xa1, // Little-endian, microseconds
    2, 0, 4, 0,             // Version 2.4
    0, 0, 0, 0, 0, 0, 0, 0, // UTC
    0xff, 0xff, 0, 0,       // The longest record
    197, 0, 0, 0,           // ERF
];

const ERF_INFINIBAND: u8 = 21;
const ERF_VARYING_LENGTH: u8 = 0x04;
const LRH_NEXT_IS_BTH: u8 = 2;
const UD_SEND_ONLY: u8 = 0x64;
const MANAGEMENT_VL: u8 = 15;
const DEFAULT_PKEY: u16 = 0xffff;

/// The end of the RMPP header. What follows counts as payload, the class's header included.
const RMPP_PAYLOAD_OFFSET: usize = 36;
const RMPP_ACTIVE: u8 = 1;
const RMPP_FIRST: u8 = 2;
const RMPP_LAST: u8 = 4;

/// The values are ERF's capture interfaces.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Direction {
    Sent = 0,
    Received = 1,
}

/// How a message travelled.
pub(crate) struct Trip {
    pub time: Duration,
    pub direction: Direction,
    /// With its path bits.
    pub local_lid: u16,
    pub remote: Address,
}

/// One record, or one for each segment of a message that the kernel splits or has joined.
pub(crate) fn records(trip: &Trip, message: &[u8]) -> Vec<u8> {
    let class = message.get(1).copied().unwrap_or(0);
    let mut out = Vec::with_capacity(RECORD_SIZE);
    let offset = class::rmpp_data_offset(class).filter(|_| message.len() > MAD_SIZE);
    let Some((headers, data)) = offset.and_then(|offset| message.split_at_checked(offset)) else {
        push_record(&mut out, trip, class, &padded(message));
        return out;
    };
    let class_header_size = headers.len() - RMPP_PAYLOAD_OFFSET;
    let segments = data.chunks(MAD_SIZE - headers.len());
    let count = segments.len();
    for (number, segment) in (1..).zip(segments) {
        let (position, payload_length) = match number {
            1 => (RMPP_FIRST, data.len() + count * class_header_size),
            _ if number == count => (RMPP_LAST, segment.len() + class_header_size),
            _ => (0, 0),
        };
        let mut mad: [u8; MAD_SIZE] = padded(&[headers, segment].concat());
        mad[26] = mad[26] & !(RMPP_FIRST | RMPP_LAST) | RMPP_ACTIVE | position;
        mad[28..32].copy_from_slice(&(number as u32).to_be_bytes());
        mad[32..36].copy_from_slice(&(payload_length as u32).to_be_bytes());
        push_record(&mut out, trip, class, &mad);
    }
    out
}

fn push_record(out: &mut Vec<u8>, trip: &Trip, class: u8, mad: &[u8; MAD_SIZE]) {
    let (seconds, size) = (trip.time.as_secs() as u32, (ERF_HEADER_SIZE + PACKET_SIZE) as u16);
    for word in [seconds, trip.time.subsec_micros(), size.into(), size.into()] {
        out.extend(word.to_le_bytes());
    }
    let fraction = (u64::from(trip.time.subsec_nanos()) << 32) / 1_000_000_000;
    out.extend((u64::from(seconds) << 32 | fraction).to_le_bytes());
    out.extend([ERF_INFINIBAND, ERF_VARYING_LENGTH | trip.direction as u8]);
    let lost = 0;
    for half_word in [size, lost, PACKET_SIZE as u16] {
        out.extend(half_word.to_be_bytes());
    }
    push_packet_headers(out, trip, class);
    out.extend(mad);
    out.extend([0; CRC_SIZE]);
}

fn push_packet_headers(out: &mut Vec<u8>, trip: &Trip, class: u8) {
    let is_smp = class::is_smp(class);
    let local_lid = match trip.remote.lid {
        PERMISSIVE_LID if class == class::DIRECTED_SMP => PERMISSIVE_LID,
        _ => trip.local_lid,
    };
    let local = (local_lid, u32::from(!is_smp));
    let remote = (trip.remote.lid, trip.remote.qp & 0xff_ffff);
    let ((source_lid, source_qp), (destination_lid, destination_qp)) = match trip.direction {
        Direction::Sent => (local, remote),
        Direction::Received => (remote, local),
    };
    // The driver ignores the Q_Key in its header, and reports none.
    let (vl, qkey) = if is_smp { (MANAGEMENT_VL, 0) } else { (0, DEFAULT_QKEY) };

    // LRH
    out.extend([vl << 4, trip.remote.sl << 4 | LRH_NEXT_IS_BTH]);
    for half_word in [destination_lid, (PACKET_SIZE / 4) as u16, source_lid] {
        out.extend(half_word.to_be_bytes());
    }
    // BTH and DETH
    out.extend([UD_SEND_ONLY, 0]);
    out.extend(DEFAULT_PKEY.to_be_bytes());
    let sequence_number = 0;
    for word in [destination_qp, sequence_number, qkey, source_qp] {
        out.extend(word.to_be_bytes());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MAD_OFFSET: usize = 60;

    fn trip(direction: Direction) -> Trip {
        let remote = Address { lid: 0x0105, qp: 7, sl: 3, ..Address::default() };
        Trip { time: Duration::new(2, 500_000_000), direction, local_lid: 0x11, remote }
    }

    #[test]
    fn a_record_has_golden_headers() {
        let record = records(&trip(Direction::Sent), &[1, class::PERFORMANCE, 1, 1]);
        #[rustfmt::skip]
        let headers = [
            2, 0, 0, 0, 0x20, 0xa1, 7, 0, 0x32, 1, 0, 0, 0x32, 1, 0, 0,
            0, 0, 0, 0x80, 2, 0, 0, 0, 21, 4, 1, 0x32, 0, 0, 1, 0x22,
            0, 0x32, 1, 5, 0, 72, 0, 0x11,
            0x64, 0, 0xff, 0xff, 0, 0, 0, 7, 0, 0, 0, 0,
            0x80, 1, 0, 0, 0, 0, 0, 1,
        ];
        assert_eq!(record.len(), RECORD_SIZE);
        assert_eq!(record[..MAD_OFFSET], headers);
        assert_eq!(record[MAD_OFFSET..][..5], [1, 4, 1, 1, 0]);
    }

    #[test]
    fn a_table_becomes_its_segments() {
        let mut table = vec![0; 56];
        table[1] = class::SA;
        table.extend((0..450).map(|index| index as u8));
        let records = records(&trip(Direction::Received), &table);
        let mads: Vec<_> = records.chunks(RECORD_SIZE).map(|r| &r[MAD_OFFSET..][..256]).collect();
        let rmpp: Vec<_> = mads.iter().map(|mad| (mad[26], mad[31], mad[34], mad[35])).collect();
        assert_eq!(rmpp, [(3, 1, 1, 254), (1, 2, 0, 0), (5, 3, 0, 70)]);
        let data: Vec<u8> = mads.iter().flat_map(|mad| &mad[56..]).copied().collect();
        assert_eq!(data[..450], table[56..]);
    }
}
