//! Converts `ib_portid_t` and `ib_dr_path_t` to and from text, and to the address that the kernel
//! needs.

use std::ffi::c_int;
use std::fmt::{self, Write};

use super::error::Mistake;
use super::warnings::debug;
use crate::capi::abi::{DrPath, LOCAL_PORT, PortId};
use crate::capi::stdio::gid_text;
use crate::capi::text::shown;
use crate::wire::bytes::copy_prefix;
use crate::wire::id::PERMISSIVE_LID;
use crate::wire::packet::DirectedPath;
use crate::wire::umad::{Address, DEFAULT_QKEY, GlobalRoute};
use crate::wire::{Destination, Gid, ParseAddressError, Route, address_text, class};

/// Room for the text of any destination.
pub(super) const TEXT_SIZE: usize = 384;

/// A route's LID, where 0 stands for the permissive one.
fn or_permissive(lid: u16) -> u16 {
    if lid == 0 { PERMISSIVE_LID } else { lid }
}

impl DrPath {
    pub(super) fn on_the_wire(&self) -> Result<DirectedPath<'_>, Mistake> {
        let hops = u8::try_from(self.cnt).ok().filter(|&hops| usize::from(hops) <= Route::MAX_HOPS);
        Ok(DirectedPath {
            ports: &self.p,
            hops: hops.ok_or(Mistake::HopCount(self.cnt))?,
            source_lid: or_permissive(self.drslid),
            destination_lid: or_permissive(self.drdlid),
        })
    }

    /// Bad text leaves the ports alone and makes the count -1.
    pub(super) fn read_text(
        &mut self,
        text: &[u8],
        drslid: u16,
        drdlid: u16,
    ) -> Result<(), ParseAddressError> {
        debug!("str2drpath", "DR str: {}", shown(text));
        (self.cnt, self.drslid, self.drdlid) = (-1, or_permissive(drslid), or_permissive(drdlid));
        let entries = address_text::route(text)?;
        copy_prefix(&mut self.p, &entries);
        self.cnt = entries.len() as c_int - 1;
        Ok(())
    }
}

impl fmt::Display for DrPath {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { drslid, drdlid, p: [start, hops @ ..], cnt } = self;
        write!(out, "slid {drslid}; dlid {drdlid}; {start}")?;
        let mut hops = hops.iter().take((*cnt).try_into().unwrap_or(0));
        hops.try_for_each(|port| out.write_char(',').and_then(|()| port.fmt(out)))
    }
}

impl PortId {
    /// Aims at QP0, and returns the class that reaches this destination.
    pub(super) fn aim_at_sma(&mut self) -> u8 {
        (self.sl, self.qp) = (0, 0);
        let has_route = [self.drpath.drslid, self.drpath.drdlid].contains(&PERMISSIVE_LID);
        if self.lid <= 0 || has_route { class::DIRECTED_SMP } else { class::SMP }
    }

    /// Aims at the general services' queue pair, keeping a Q_Key that the program chose.
    pub(super) fn aim_at_gsi(&mut self) {
        self.qp = 1;
        self.default_qkey();
    }

    /// As `aim_at_gsi`, also keeping a queue pair that a redirect gave.
    pub(super) fn aim_at_pma(&mut self) {
        self.qp = self.qp.max(1);
        self.default_qkey();
    }

    pub(super) fn default_qkey(&mut self) {
        if self.qkey == 0 {
            self.qkey = DEFAULT_QKEY;
        }
    }

    /// What the driver's header gets for a MAD of `class`.
    pub(super) fn address(&self, class: u8) -> Address {
        let (lid, Self { qp, qkey, sl, .. }) = (self.lid as u16, *self);
        let starts_by_lid = self.lid > 0 && self.drpath.drslid != PERMISSIVE_LID;
        match class {
            class::DIRECTED_SMP if starts_by_lid => Address { lid, ..Address::default() },
            class::DIRECTED_SMP => Address { lid: PERMISSIVE_LID, ..Address::default() },
            class::SMP => Address { lid, qp, ..Address::default() },
            _ => {
                let global_route = (self.grh_present != 0).then(|| GlobalRoute::to(Gid(self.gid)));
                Address { lid, qp, qkey, sl, pkey_index: self.pkey_idx as u16, global_route }
            }
        }
    }

    /// As `address`, refusing a LID whose low bits would be another node's.
    pub(super) fn checked_address(&self, class: u8) -> Result<Address, Mistake> {
        if self.lid > u16::MAX.into() {
            Err(Mistake::Lid(self.lid))
        } else {
            Ok(self.address(class))
        }
    }

    /// Checks that a MAD of `class` would go to one particular port. Only the functions of
    /// `mad_ext.h` ask this: rdma-core's send to any LID.
    pub(super) fn check_lids(&self, class: u8) -> Result<(), Mistake> {
        let mut destination = Destination::from_lid(self.address(class).lid);
        if class == class::DIRECTED_SMP {
            destination = match or_permissive(self.drpath.drdlid) {
                PERMISSIVE_LID => destination.with_route(Route::LOCAL),
                onward_lid => destination.with_onward_lid(onward_lid),
            };
        } else if self.lid < 0 {
            return Err(Mistake::Lid(self.lid));
        } else if self.grh_present != 0 {
            destination = destination.with_gid(Gid(self.gid));
        }
        destination.check_lids(class).map_err(Mistake::PortlessLid)
    }

    /// The address of the node's performance agent. RoCE has a GID in place of a LID.
    pub(super) fn pma_address(mut self) -> Result<Address, Mistake> {
        self.aim_at_pma();
        self.agent_address(class::PERFORMANCE)
    }

    /// The checked address of the node's agent for a class other than the SMPs'.
    pub(super) fn agent_address(&self, class: u8) -> Result<Address, Mistake> {
        if self.lid <= 0 && self.grh_present == 0 && self.drpath.cnt > 0 {
            return Err(Mistake::NeedsLid);
        }
        let address = self.checked_address(class)?;
        self.check_lids(class).map(|()| address)
    }

    /// The sender of a message that came from `address`.
    pub(super) fn of_sender(address: &Address) -> Self {
        let mut sender = Self {
            pkey_idx: address.pkey_index.into(),
            // RoCE refuses a MAD without its global route.
            grh_present: address.global_route.is_some().into(),
            gid: address.global_route.unwrap_or_default().gid.0,
            ..LOCAL_PORT
        };
        sender.redirect(address);
        sender
    }

    pub(super) fn redirect(&mut self, to: &Address) {
        (self.lid, self.qp, self.qkey, self.sl) = (to.lid.into(), to.qp, to.qkey, to.sl);
    }
}

impl fmt::Display for PortId {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.lid > 0 {
            write!(out, "Lid {}", self.lid)?;
            if self.grh_present != 0 {
                write!(out, " Gid {}", shown(&gid_text(&self.gid)))?;
            }
            if self.drpath.cnt == 0 {
                return Ok(());
            }
            out.write_char(' ')?;
        }
        write!(out, "DR path {}", self.drpath)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_longest_destination_fits_its_buffer() {
        let drpath = DrPath { cnt: 63, p: [255; 64], drslid: 0xffff, drdlid: 0xffff };
        let id = PortId { lid: c_int::MAX, drpath, grh_present: 1, gid: [0xee; 16], ..LOCAL_PORT };
        assert_eq!(id.to_string().matches("255").count(), 64);
        assert!(id.to_string().len() < TEXT_SIZE);
    }
}
