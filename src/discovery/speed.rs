//! Link speeds above QDR, which PortInfo spreads over several fields.

use crate::wire::PhysicalState;
use crate::wire::attribute::{NodeInfo, PortInfo};

const HAS_EXTENDED_SPEEDS: u32 = 1 << 14;
const HAS_CAPABILITY_MASK_2: u32 = 1 << 15;
const HAS_EXTENDED_SPEEDS_2: u16 = 1 << 11;

/// In LinkSpeedExtEnabled, this turns all extended speeds off.
const NONE_ENABLED: u32 = 30;
const QDR: u8 = 4;
const BULL: u32 = 0x119f;

/// Which of a port's extended speeds are meant.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Speeds {
    Active,
    Enabled,
    Supported,
}

impl Speeds {
    /// Joins a field and the one that continues it, whose bits move up by 5. `capabilities` says
    /// which of the two count, and for a switch is the PortInfo of port 0.
    pub(crate) fn join(self, capabilities: &PortInfo, first: u32, second: u32) -> u32 {
        let mask = capabilities.capability_mask();
        let has_second = mask & HAS_CAPABILITY_MASK_2 != 0
            && capabilities.capability_mask2() & HAS_EXTENDED_SPEEDS_2 != 0;
        let second = if has_second { second << 5 } else { 0 };
        match self {
            _ if mask & HAS_EXTENDED_SPEEDS == 0 => 0,
            Self::Active if second != 0 => second,
            Self::Enabled if first == NONE_ENABLED => second,
            _ => first | second,
        }
    }
}

/// Whether only Mellanox's ExtendedPortInfo can tell if this link runs at QDR or at FDR10.
pub(super) fn may_be_fdr10(node: &NodeInfo, capabilities: &PortInfo, port: &PortInfo) -> bool {
    let (first, second) = (port.link_speed_ext_active(), port.link_speed_ext2_active());
    has_extended_port_info(node)
        && port.physical_state() == PhysicalState::LinkUp
        && port.link_speed_active() == QDR
        && Speeds::Active.join(capabilities, first.into(), second.into()) == 0
}

fn has_extended_port_info(node: &NodeInfo) -> bool {
    match node.device_id() {
        // Mellanox's switches, then its adapters, under any vendor's name.
        0xc738..=0xc73b | 0xc839 | 0xcb20 | 0xcf08 | 0xcf09 | 0xd2f0 => true,
        0x1003..=0x101b | 0xa2d2 => true,
        // Bull's switches, then its adapters, with the same chips.
        0x1b02 | 0x1b50 | 0x1ba0 | 0x1bd0..=0x1bd5 | 0x1bf0 => node.vendor_id() == BULL,
        0x1b33 | 0x1b40 | 0x1b41 | 0x1b60 | 0x1b61 | 0x1b73 => node.vendor_id() == BULL,
        0x1b83 | 0x1b93 | 0x1b94 | 0x1bb4 | 0x1bb5 | 0x1bc4..=0x1bc6 => node.vendor_id() == BULL,
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn capable(mask: u16, mask2: u16) -> PortInfo {
        let mut bytes = [0; 64];
        bytes[22..24].copy_from_slice(&mask.to_be_bytes());
        bytes[60..62].copy_from_slice(&mask2.to_be_bytes());
        bytes.into()
    }

    #[test]
    fn only_the_fields_that_a_port_has_count() {
        assert_eq!(Speeds::Supported.join(&capable(0x8000, 0x800), 15, 1), 0);
        assert_eq!(Speeds::Supported.join(&capable(0x4000, 0x800), 15, 1), 15);
        assert_eq!(Speeds::Supported.join(&capable(0xc000, 0), 15, 1), 15);
        assert_eq!(Speeds::Supported.join(&capable(0xc000, 0x800), 15, 1), 47);
    }

    #[test]
    fn the_second_field_overrides_the_active_speed_and_30_enables_none() {
        let both = capable(0xc000, 0x800);
        assert_eq!(Speeds::Active.join(&both, 8, 1), 32);
        assert_eq!(Speeds::Active.join(&both, 8, 0), 8);
        assert_eq!(Speeds::Enabled.join(&both, 30, 1), 32);
    }
}
