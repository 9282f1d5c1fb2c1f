//! Subnet administration: single records and whole tables.

use std::ffi::{c_int, c_uint};
use std::mem;
use std::ops::Range;

use super::engine::transaction::{ends_with_a_record, record_size};
use super::engine::{Message, Request};
use super::packet::Parts;
use super::port::Port;
use super::warnings::{debug, warning};
use super::{Error, Failure, method, rpc};
use crate::capi::abi::SA_ATTR_ID::{self, IB_SA_ATTR_NODERECORD, IB_SA_ATTR_PATHRECORD};
use crate::capi::abi::{
    Attribute, Gid, IB_MAD_SIZE, IB_SA_DATA_OFFS, IB_SA_DATA_SIZE, IB_SA_NR_RECSZ, IB_SA_PR_RECSZ,
    MAD_SA_TABLE_MAX, PortId, Rpc, SaCall,
};
use crate::wire::class;
use crate::wire::field::Field::*;

pub type Record = [u8; IB_SA_DATA_SIZE];

const DATA: Range<usize> = IB_SA_DATA_OFFS..IB_MAD_SIZE;
const PATH_BY_GIDS: u64 = 1 << 2 | 1 << 3;
const NODE_BY_PORT_GUID: u64 = 1 << 8;

fn prepare(sm: &mut PortId, call: &SaCall, timeout: c_uint) -> Result<Rpc, Error> {
    if sm.lid <= 0 {
        return Err(Error::NeedsLid);
    }
    sm.aim_at_gsi();
    let attr = Attribute { id: call.attrid, r#mod: call.r#mod };
    let rpc = Rpc::new(class::SA, call.method as c_int, attr, DATA, timeout);
    Ok(Rpc { mask: call.mask, trid: call.trid, ..rpc })
}

/// `data` is sent and replaced, and may be empty.
pub fn call(
    port: &Port,
    sm: &mut PortId,
    call: &mut SaCall,
    timeout: c_uint,
    data: &mut [u8],
) -> Result<(), Failure> {
    const NAME: &str = "sa_rpc_call";
    debug!(NAME, "attr {:#x} mod {:#x} route {sm}", call.attrid, call.r#mod);
    let mut rpc = prepare(sm, call, timeout)
        .inspect_err(|_| warning!(NAME, "only lid routes are supported"))?;
    let outcome = rpc::in_place_rmpp(port, &mut rpc, sm, data);
    call.recsz = rpc.recsz;
    outcome
}

fn get(
    port: &Port,
    sm: &mut PortId,
    id: SA_ATTR_ID,
    mask: u64,
    record: &mut Record,
) -> Result<(), Failure> {
    let mut get =
        SaCall { attrid: id as c_uint, mask, method: method::GET as c_uint, ..SaCall::default() };
    call(port, sm, &mut get, 0, record)
}

/// Fetches a PathRecord, and returns its destination LID.
pub fn path(
    port: &Port,
    sm: &mut PortId,
    source: &Gid,
    destination: &Gid,
    record: &mut Record,
) -> Result<c_int, Failure> {
    record[..IB_SA_PR_RECSZ].fill(0);
    IB_SA_PR_DGID_F.set_array(record, destination);
    IB_SA_PR_SGID_F.set_array(record, source);
    get(port, sm, IB_SA_ATTR_PATHRECORD, PATH_BY_GIDS, record)
        .inspect_err(|_| warning!("ib_path_query_via", "sa call path_query failed"))?;
    Ok(IB_SA_PR_DLID_F.get(record) as c_int)
}

pub fn node(
    port: &Port,
    sm: &mut PortId,
    port_guid: u64,
    record: &mut Record,
) -> Result<(), Failure> {
    record[..IB_SA_NR_RECSZ].fill(0);
    IB_SA_NR_PORT_GUID_F.set64(record, port_guid);
    get(port, sm, IB_SA_ATTR_NODERECORD, NODE_BY_PORT_GUID, record)
        .inspect_err(|_| warning!("ib_node_query_via", "sa call node_query failed"))
}

/// The reply to a GetTable, known to hold whole records.
pub struct Table(Message);

impl Table {
    fn new(reply: &mut Message) -> Result<Self, Error> {
        let length = reply.length();
        let lacks_record_size = length > IB_MAD_SIZE && record_size(reply) == 0;
        match IB_MAD_STATUS_F.get(reply.mad()) as u16 {
            // ibsim cuts a table to one MAD, and a part must not pass for the whole.
            0 if !ends_with_a_record(reply) || lacks_record_size => {
                Err(Error::ShortReply { length })
            }
            0 => Ok(Self(mem::replace(reply, Message::new(0)))),
            status => Err(Error::Status(status)),
        }
    }

    pub fn record_size(&self) -> usize {
        record_size(&self.0)
    }

    /// The last record may lack its padding.
    pub fn records(&self) -> &[u8] {
        let records = self.0.whole().get(IB_SA_DATA_OFFS..).filter(|_| self.record_size() > 0);
        records.unwrap_or_default()
    }

    pub fn count(&self) -> usize {
        self.records().len().div_ceil(self.record_size().max(1))
    }
}

/// Fetches the records that match `pattern` in the components of `mask`. It prints nothing.
pub fn table(
    port: &Port,
    mut sm: PortId,
    attribute: c_uint,
    mask: u64,
    pattern: &[u8],
    timeout: c_uint,
) -> Result<Table, Failure> {
    if pattern.len() > IB_SA_DATA_SIZE {
        return Err(Error::OutOfRange("pattern_size").into());
    }
    let attrid = u16::try_from(attribute).map_err(|_| Error::OutOfRange("attr"))?.into();
    let call = SaCall { attrid, mask, method: method::GET_TABLE as c_uint, ..SaCall::default() };
    let mut rpc = prepare(&mut sm, &call, timeout)?;
    let request = Request {
        follows_redirects: false,
        reply_limit: IB_SA_DATA_OFFS + MAD_SA_TABLE_MAX,
        ..port.request(&mut rpc, &sm, Parts::payload(pattern))?
    };
    rpc::exchange_silently(port, request, Table::new)
}
