//! SMI/GSI pairs. A multi-plane adapter shows up as two devices that share a port GUID: one
//! for subnet management and one for general services. Any other adapter pairs with itself.

use std::collections::BTreeMap;
use std::ffi::c_int;

use super::Error;
use super::adapter::{Adapter, Port, STATE_DOWN};
use super::choice::Wish;
use super::nodes::Nodes;
use crate::capi::abi::CaPair;
use crate::capi::text::c_array;
use crate::sys::Errno;
use crate::wire::text::until_nul;

/// An adapter with its ports, and the GUID of each InfiniBand port by its index in `ports`.
struct Member {
    adapter: Adapter,
    ports: Vec<Port>,
    guids: Vec<(usize, Option<u64>)>,
}

struct Pair<'a> {
    guid: Option<u64>,
    smi: Option<&'a Member>,
    gsi: Option<&'a Member>,
}

fn survey() -> Vec<Member> {
    let member = |adapter: Adapter| {
        let ports = adapter.ports().ok()?;
        let infiniband = ports.iter().enumerate().filter(|(_, port)| port.is_infiniband());
        let guids = infiniband.map(|(index, port)| (index, port.guid()));
        // A virtual function has GUID 0 until it is given one.
        let guids = guids.filter(|&(_, guid)| guid != Some(0)).collect();
        Some(Member { adapter, ports, guids })
    };
    Adapter::sorted().into_iter().flatten().filter_map(member).collect()
}

/// Each adapter joins the pair of its first port for which there is room.
fn pair_up(members: &[Member], limit: usize) -> Vec<Pair<'_>> {
    let mut ports_by_guid = BTreeMap::<u64, usize>::new();
    for guid in members.iter().flat_map(|member| &member.guids).filter_map(|&(_, guid)| guid) {
        *ports_by_guid.entry(guid).or_default() += 1;
    }
    let mut pairs: Vec<Pair<'_>> = Vec::new();
    for member in members {
        for &(index, guid) in &member.guids {
            let known = pairs.iter().position(|pair| guid.is_some() && pair.guid == guid);
            let place = known.unwrap_or(pairs.len());
            if known.is_none() && pairs.len() < limit {
                pairs.push(Pair { guid, smi: None, gsi: None });
            }
            let Some(pair) = pairs.get_mut(place) else { continue };
            let takes_smps = member.ports.get(index).is_some_and(Port::takes_smps);
            let is_shared = guid.and_then(|guid| ports_by_guid.get(&guid)) > Some(&1);
            if takes_smps {
                pair.smi = Some(member);
            }
            if !(takes_smps && is_shared) {
                pair.gsi = Some(member);
            }
            break;
        }
    }
    pairs
}

impl Pair<'_> {
    fn names(&self) -> CaPair {
        let name = |side: Option<&Member>| c_array(side.map_or(&[], |side| &side.adapter.name));
        CaPair { smi_name: name(self.smi), gsi_name: name(self.gsi), ..CaPair::default() }
    }

    /// The pair with its ports chosen, if it can meet the wish.
    fn meet(&self, wish: Wish<'_>) -> Option<CaPair> {
        let gsi = self.gsi.filter(|_| self.smi.is_some() || !wish.needs_smi)?;
        // The port number is that of the device that was named, or else of the SMI device.
        let mut sides = [Some(gsi), self.smi].into_iter().flatten();
        let member = match wish.adapter {
            Some(name) => sides.find(|side| side.adapter.name == name)?,
            None => sides.next_back()?,
        };
        let numbered = |number| member.ports.iter().find(|port| port.number == number);
        let is_up = |port: &&Port| port.state().is_ok_and(|state| state > STATE_DOWN);
        let first_up = || member.ports.iter().find(is_up).map(|port| port.number as u32);

        let has_one_port = member.ports.last().is_some_and(|port| port.number == 1);
        let (own, other) = if wish.port != 0 || has_one_port || member.adapter.is_switch() {
            let port = match wish.port {
                0 if has_one_port => member.ports.first(),
                number => numbered(number),
            };
            // A program that names the device gets it even when the link is down.
            let number = port.filter(|port| wish.adapter.is_some() || is_up(port))?.number as u32;
            let is_one_device = self.smi.is_some_and(|smi| std::ptr::eq(smi, gsi));
            (number, if is_one_device { number } else { first_up().unwrap_or(0) })
        } else {
            first_up().map(|number| (number, number))?
        };
        let (gsi_preferred_port, smi_preferred_port) =
            if std::ptr::eq(member, gsi) { (own, other) } else { (other, own) };
        Some(CaPair { smi_preferred_port, gsi_preferred_port, ..self.names() })
    }
}

/// At most `limit` pairs, without ports.
pub fn all(limit: usize) -> Vec<CaPair> {
    pair_up(&survey(), limit).iter().map(Pair::names).collect()
}

/// The first pair that meets the wish, preferring one that has a device node. A host without
/// pairs gives an empty one, which then fails to open.
pub fn choose(wish: Wish<'_>) -> Result<CaPair, Error> {
    let members = survey();
    let pairs = pair_up(&members, usize::MAX);
    if pairs.is_empty() {
        return Ok(CaPair::default());
    }
    let mut fitting = pairs.iter().filter_map(|pair| pair.meet(wish));
    let first = fitting.next().ok_or(Errno::ENODEV)?;
    let nodes = Nodes::default();
    let is_present = |pair: &CaPair| {
        nodes.is_present(until_nul(&pair.gsi_name), pair.gsi_preferred_port as c_int)
    };
    if wish.adapter.is_some() || is_present(&first) {
        return Ok(first);
    }
    Ok(fitting.find(is_present).unwrap_or(first))
}
