//! Destinations, and their text in both directions.
//!
//! The parsers refuse what they do not wholly understand: a guess would reach another node.

use std::ffi::c_int;
use std::fmt;
use std::net::Ipv6Addr;

use super::Error;
use super::warnings::debug;
use crate::capi::abi::{
    DrPath, Gid, IB_DEFAULT_QP1_QKEY, IB_MAX_UCAST_LID, IB_MIN_UCAST_LID, IB_SUBNET_PATH_HOPS_MAX,
    PortId,
};
use crate::capi::text::{Text, shown};
use crate::sys::stdio::gid_text;
use crate::wire::text::{leading_c_number, leading_number, until_nul, whole_number};

pub const PERMISSIVE_LID: u16 = 0xffff;
/// Room for the text of any destination.
pub const TEXT_SIZE: usize = 384;

const LID: &str = "a LID from 1 to 0xbfff";
const ROUTE: &str = "a directed route such as 0,1,5, with at most 63 hops and ports up to 255";

pub fn is_unicast(lid: c_int) -> bool {
    (IB_MIN_UCAST_LID..=IB_MAX_UCAST_LID).contains(&lid)
}

/// A route's LID, where 0 stands for the permissive one.
#[inline]
pub fn or_permissive(lid: u16) -> u16 {
    if lid == 0 { PERMISSIVE_LID } else { lid }
}

impl DrPath {
    pub const LOCAL: Self = Self { cnt: 0, p: [0; IB_SUBNET_PATH_HOPS_MAX], drslid: 0, drdlid: 0 };

    pub fn write(&self, text: &mut Text<'_>) {
        text.push("slid ");
        text.decimal(self.drslid.into());
        text.push("; dlid ");
        text.decimal(self.drdlid.into());
        text.push("; ");
        let [start, hops @ ..] = &self.p;
        text.decimal((*start).into());
        for &port in hops.iter().take(self.cnt.try_into().unwrap_or(0)) {
            text.push(",");
            text.decimal(port.into());
        }
    }

    /// Reads `0,1,5`. Bad text leaves the ports alone and makes the count -1.
    pub fn read(&mut self, text: &[u8], drslid: u16, drdlid: u16) -> Result<(), Error> {
        debug!("str2drpath", "DR str: {}", shown(text));
        (self.cnt, self.drslid, self.drdlid) = (-1, or_permissive(drslid), or_permissive(drdlid));
        let trimmed = text.trim_ascii();
        let words = trimmed.strip_suffix(b",").unwrap_or(trimmed).split(|&byte| byte == b',');
        let (mut ports, mut last) = (self.p, 0);
        for (index, word) in words.enumerate() {
            let port = whole_number(leading_number(word, 10)).and_then(|n| u8::try_from(n).ok());
            let (place, port) =
                ports.get_mut(index).zip(port).ok_or(Error::address(text, ROUTE))?;
            (*place, last) = (port, index);
        }
        (self.p, self.cnt) = (ports, last as c_int);
        Ok(())
    }
}

impl PortId {
    pub const LOCAL: Self = Self {
        lid: 0,
        drpath: DrPath::LOCAL,
        grh_present: 0,
        gid: [0; 16],
        qp: 0,
        qkey: 0,
        sl: 0,
        pkey_idx: 0,
    };

    /// Aims at the general services' queue pair, keeping a Q_Key that the program chose.
    pub fn aim_at_gsi(&mut self) {
        self.qp = 1;
        self.default_qkey();
    }

    pub fn default_qkey(&mut self) {
        if self.qkey == 0 {
            self.qkey = IB_DEFAULT_QP1_QKEY;
        }
    }

    /// What `portid2portnum` has always returned: the entry before the route's last, or -1 for a LID.
    pub fn port_number(&self) -> Result<c_int, Error> {
        let count = self.drpath.cnt;
        match usize::try_from(count) {
            _ if self.lid > 0 => Ok(-1),
            Ok(0) => Ok(0),
            index => {
                let port = index.ok().and_then(|index| self.drpath.p.get(index - 1));
                port.map(|&port| port.into()).ok_or(Error::HopCount(count))
            }
        }
    }

    pub fn write(&self, text: &mut Text<'_>) {
        if self.lid > 0 {
            text.push("Lid ");
            text.signed(self.lid);
            if self.grh_present != 0 {
                text.push(" Gid ");
                text.push(until_nul(&gid_text(&self.gid)));
            }
            if self.drpath.cnt == 0 {
                return;
            }
            text.push(" ");
        }
        text.push("DR path ");
        self.drpath.write(text);
    }
}

impl fmt::Display for PortId {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut buffer = [0; TEXT_SIZE];
        let mut text = Text::new(&mut buffer);
        self.write(&mut text);
        shown(text.finish()).fmt(out)
    }
}

fn unicast(number: u64) -> Option<c_int> {
    number.try_into().ok().filter(|&lid| is_unicast(lid))
}

pub fn parse_lid(text: &[u8]) -> Result<c_int, Error> {
    whole_number(leading_c_number(text)).and_then(unicast).ok_or(Error::address(text, LID))
}

/// Splits `6,0,3` or `6 0,3` into the LID and the text of the route that starts there.
pub fn parse_lid_and_route(text: &[u8]) -> Result<(c_int, &[u8]), Error> {
    let split = || match leading_c_number(text)? {
        (lid, rest) if !rest.first()?.is_ascii_alphanumeric() => {
            let rest = rest.trim_ascii_start();
            let has_separator = rest.first()?.is_ascii_punctuation();
            Some((unicast(lid)?, rest.get(has_separator.into()..)?))
        }
        _ => None,
    };
    split().ok_or(Error::address(text, "a LID followed by a directed route, such as 6,0,3"))
}

pub fn parse_guid(text: &[u8]) -> Result<u64, Error> {
    let guid = whole_number(leading_c_number(text)).filter(|&guid| guid != 0);
    guid.ok_or(Error::address(text, "a GUID such as 0x0002c90300000123"))
}

pub fn parse_gid(text: &[u8]) -> Result<Gid, Error> {
    let gid = std::str::from_utf8(text.trim_ascii()).ok().and_then(|text| text.parse().ok());
    gid.as_ref()
        .map(Ipv6Addr::octets)
        .ok_or(Error::address(text, "a GID such as fe80::2:c903:0:77"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn route(text: &str) -> Option<Vec<u8>> {
        let mut path = DrPath::LOCAL;
        path.read(text.as_bytes(), 0, 0).ok()?;
        Some(path.p[..=path.cnt as usize].to_vec())
    }

    #[test]
    fn a_route_may_have_stray_spaces_and_a_last_comma() {
        for text in ["0,1,36", " 0 , 01,+36\r\n", "0,1,36,", "0,1,36, \n"] {
            assert_eq!(route(text), Some(vec![0, 1, 36]), "{text}");
        }
    }

    #[test]
    fn a_mistyped_route_is_refused() {
        for text in ["", ",", "0,257", "0,1,zz", "0,,2", "0,-1", "0 1", "0,0x1", "0,1,,"] {
            assert_eq!(route(text), None, "{text}");
        }
    }

    #[test]
    fn a_lid_and_a_route_need_a_separator() {
        for text in ["6,0,3", "6 0,3", " 0x6 , 0,3", "6:0,3"] {
            let (lid, rest) = parse_lid_and_route(text.as_bytes()).unwrap();
            assert_eq!((lid, rest.trim_ascii()), (6, b"0,3".as_slice()), "{text}");
        }
        for text in ["6", "6 ", "6x0,3", "0,1"] {
            assert!(parse_lid_and_route(text.as_bytes()).is_err(), "{text}");
        }
    }

    #[test]
    fn the_longest_destination_fits_its_buffer() {
        let drpath = DrPath { cnt: 63, p: [255; 64], drslid: 0xffff, drdlid: 0xffff };
        let id =
            PortId { lid: c_int::MAX, drpath, grh_present: 1, gid: [0xee; 16], ..PortId::LOCAL };
        assert_eq!(id.to_string().matches("255").count(), 64);
    }
}
