//! Performance management: reading and resetting counters.

use std::ffi::{c_int, c_uint};
use std::ops::Range;

use super::port::Port;
use super::warnings::{debug, warning};
use super::{Error, Failure, method, rpc};
use crate::capi::abi::GSI_ATTR_ID::IB_GSI_PORT_COUNTERS_EXT;
use crate::capi::abi::{Attribute, IB_MAD_SIZE, IB_PC_DATA_OFFS, IB_PC_DATA_SZ, PortId, Rpc};
use crate::wire::class;
use crate::wire::field::Field::*;

pub const DATA: Range<usize> = IB_PC_DATA_OFFS..IB_MAD_SIZE;

/// Keeps a queue pair that a redirect gave.
#[inline]
pub fn prepare(dest: &mut PortId, method: c_int, id: c_uint, timeout: c_uint) -> Rpc {
    dest.qp = dest.qp.max(1);
    dest.default_qkey();
    Rpc::new(class::PERFORMANCE, method, Attribute { id, r#mod: 0 }, DATA, timeout)
}

#[inline]
pub fn select_port(data: &mut [u8], number: c_int) {
    IB_PC_PORT_SELECT_F.set(data, number as u32);
}

/// One attribute of one port of a node.
pub struct Counters<'a> {
    /// Checked last, since old programs rely on the refusal of LID -1 without a port.
    pub through: Option<&'a Port>,
    pub dest: &'a mut PortId,
    pub number: c_int,
    pub attribute: c_uint,
    pub timeout: c_uint,
}

impl<'a> Counters<'a> {
    #[inline]
    fn checked_port(&self, function: &str) -> Result<&'a Port, Error> {
        if self.dest.lid == -1 {
            warning!(function, "only lid routed is supported");
            return Err(Error::NeedsLid);
        }
        self.through.ok_or(Error::Null("srcport"))
    }

    #[inline]
    fn call(self, port: &Port, method: c_int, data: &mut [u8]) -> Result<(), Failure> {
        select_port(data, self.number);
        let mut rpc = prepare(self.dest, method, self.attribute, self.timeout);
        rpc::in_place(port, &mut rpc, self.dest, data)
    }

    /// The rest of `data` goes out as it is, which is how programs pass other selectors.
    #[inline]
    pub fn query(self, data: &mut [u8; IB_PC_DATA_SZ]) -> Result<(), Failure> {
        const NAME: &str = "pma_query_via";
        debug!(NAME, "lid {} port {}", self.dest.lid as u32, self.number);
        let port = self.checked_port(NAME)?;
        self.call(port, method::GET, data)
    }

    /// `mask` holds CounterSelect, and CounterSelect2 above it. 0 selects all.
    pub fn reset(self, mask: c_uint, buffer: &mut [u8; IB_MAD_SIZE]) -> Result<(), Failure> {
        const NAME: &str = "performance_reset_via";
        debug!(NAME, "lid {} port {} mask {mask:#x}", self.dest.lid as u32, self.number);
        let port = self.checked_port(NAME)?;
        let mask = if mask == 0 { u32::MAX } else { mask };
        let is_extended = self.attribute == IB_GSI_PORT_COUNTERS_EXT as c_uint;
        let second =
            if is_extended { IB_PC_EXT_COUNTER_SELECT2_F } else { IB_PC_COUNTER_SELECT2_F };
        buffer.fill(0);
        IB_PC_COUNTER_SELECT_F.set(buffer, mask);
        second.set(buffer, mask >> 16);
        self.call(port, method::SET, &mut buffer[..IB_PC_DATA_SZ])
    }
}
