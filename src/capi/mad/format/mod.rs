//! Fields and attributes as text. The wording is rdma-core's, since scripts parse it.

mod capabilities;
mod link;
mod number;
mod tables;

use std::ffi::c_int;

pub(crate) use link::node_type;
pub(crate) use tables::xdump;

use crate::capi::mad::label::HEADING_SIZE;
use crate::capi::mad_field::MadField;
use crate::capi::text::Text;
use crate::wire::text::until_nul;

/// The formats in which a field's value can be printed. The table of fields names one for each.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Format {
    Int,
    Uint,
    Hex,
    RawHex,
    Array,
    String,
    NodeDescription,
    SlToVl,
    VlArbitration,
    Bitfield,
    NodeType,
    Capabilities,
    Capabilities2,
    PortState,
    PhysicalState,
    LinkDownDefaultState,
    Mtu,
    VlCapability,
    OperationalVls,
    Width,
    WidthsSupported,
    WidthsEnabled,
    Speed,
    Speeds,
    ExtendedSpeed,
    ExtendedSpeedsSupported,
    ExtendedSpeedsEnabled,
    ExtendedSpeed2,
    ExtendedSpeeds2,
}

impl Format {
    /// How many bytes of the program's memory the format reads at most.
    ///
    /// `size` is the value's size on the wire, in whole bytes. Programs pass a table's size that
    /// only the text's `room` bounds, so no more is read than can be shown.
    pub(crate) fn input_size(self, size: c_int, room: usize) -> usize {
        let given = usize::try_from(size).unwrap_or(0);
        match self {
            Self::Int | Self::Uint | Self::Hex | Self::RawHex => match size {
                1..=4 => 4,
                5..=8 => 8,
                _ => 0,
            },
            Self::Array => given.min(room.div_ceil(2)),
            Self::VlArbitration => given.min(room.saturating_mul(2)),
            Self::String | Self::NodeDescription => given,
            Self::SlToVl => 8,
            _ => 4,
        }
    }

    /// `value` is as C holds it: a native `uint32_t` or `uint64_t`, or an array.
    pub(crate) fn write(self, text: &mut Text<'_>, value: &[u8], size: c_int) {
        let number = match (value.first_chunk(), value.first_chunk()) {
            (Some(&wide), _) if size > 4 => u64::from_ne_bytes(wide),
            (_, Some(&narrow)) => u32::from_ne_bytes(narrow).into(),
            _ => 0,
        };
        self.write_decoded(text, number, value, size);
    }

    /// Each format takes either `number` or `bytes`.
    pub(crate) fn write_decoded(self, text: &mut Text<'_>, number: u64, bytes: &[u8], size: c_int) {
        let word = number as i32;
        let limit = usize::try_from(size).unwrap_or(0);
        match self {
            Self::Int | Self::Uint | Self::Hex | Self::RawHex => {
                number::write(self, text, number, size);
            }
            Self::Array => tables::array(text, bytes),
            // The quotes and a terminator count against the value's own size.
            Self::String => text.limited(limit.saturating_sub(1), |text| {
                text.push("'");
                text.push(until_nul(bytes));
                text.push("'");
            }),
            Self::NodeDescription => text.limited(limit, |text| text.push(until_nul(bytes))),
            Self::SlToVl => tables::sl_to_vl(text, bytes),
            Self::VlArbitration => tables::vl_arbitration(text, bytes),
            Self::Bitfield => number::bitfield(text, word as u32),
            Self::NodeType => link::node_type(text, word),
            Self::Capabilities => capabilities::write(text, word as u32, &capabilities::FIRST),
            Self::Capabilities2 => capabilities::write(text, word as u32, &capabilities::SECOND),
            Self::PortState => link::listed(text, word, 0, &link::PORT_STATES),
            Self::PhysicalState => link::listed(text, word, 0, &link::PHYSICAL_STATES),
            Self::LinkDownDefaultState => link::listed(text, word, 0, &link::PHYSICAL_STATES[..3]),
            Self::Mtu => link::listed(text, word, 1, &link::MTUS),
            Self::VlCapability => link::listed(text, word, 1, &link::VLS[1..]),
            Self::OperationalVls => link::listed(text, word, 0, &link::VLS),
            Self::Width => link::width(text, word),
            Self::WidthsSupported => link::widths_supported(text, word),
            Self::WidthsEnabled => link::any_of(text, word, &link::WIDTHS),
            Self::Speed => link::speed(text, word, "Extended speed", &link::SPEEDS),
            Self::Speeds => link::speeds(text, word),
            Self::ExtendedSpeed => link::speed(text, word, "No Extended Speed", &link::EXTENDED),
            Self::ExtendedSpeedsSupported => link::extended_speeds(text, word),
            Self::ExtendedSpeedsEnabled => link::extended_speeds_enabled(text, word),
            Self::ExtendedSpeed2 => link::speed(text, word, "No Extended Speed 2", &link::XDR),
            Self::ExtendedSpeeds2 => link::extended_speeds2(text, word),
        }
    }
}

/// A field's size in whole bytes, as its format expects it in `valsz`.
pub(crate) fn wire_size(field: MadField) -> c_int {
    field.place().bits().div_ceil(8) as c_int
}

/// Starts a line with a label that the program chose.
pub(crate) fn custom_heading(text: &mut Text<'_>, label: &[u8]) {
    text.push(label);
    text.push(":");
    (label.len() + 1..HEADING_SIZE).for_each(|_| text.push("."));
}
