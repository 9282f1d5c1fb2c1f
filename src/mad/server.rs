//! Sending without waiting, receiving, and responding.

use std::ffi::c_int;

use super::dump::xdump;
use super::engine::{self, Message, Request, Transport};
use super::packet::{self, Parts, warn_of_bad_route};
use super::port::Port;
use super::warnings::{debug, warning};
use super::{Error, Failure, method, settings};
use crate::capi::abi::umad_header::{self, FULL_SIZE};
use crate::capi::abi::{Attribute, PortId, Rpc};
use crate::capi::log::{Pointer, ibwarn};
use crate::sys::memory::header_of;
use crate::sys::stdio::{Stream, Strerror};
use crate::wire::class;
use crate::wire::field::Field::*;

fn transmit(port: &Port, class: u8, buffer: &mut [u8], timeout_ms: c_int) -> Result<(), Error> {
    port.device().send(port.agent(class)?, buffer, timeout_ms).map_err(Error::Send)
}

/// `rmpp_address` is where the program keeps `parts.rmpp`, for the trace.
pub fn send(
    port: &Port,
    rpc: &mut Rpc,
    dest: &PortId,
    parts: Parts<'_>,
    rmpp_address: Pointer,
) -> Result<(), Failure> {
    const NAME: &str = "mad_send_via";
    debug!(NAME, "rmpp {rmpp_address} data {}", Pointer::of_data(parts.payload));
    let mut request = port.request(rpc, dest, parts).map_err(warn_of_bad_route)?;
    let Request { message, timeout_ms, .. } = &mut request;
    if settings::debug_level() != 0 {
        ibwarn!(NAME, "data offs {} sz {}", rpc.dataoffs, rpc.datasz);
        xdump(Stream::stderr(), b"mad send data\n", rpc.data(message.mad()));
    }
    port.switchboard().keep_answers();
    transmit(port, rpc.class(), message.buffer_mut(), *timeout_ms).map_err(|error| {
        warning!(NAME, "send failed; {}", Strerror(error.errno()));
        port.failure_of(&request, error)
    })
}

pub fn receive(port: &Port, timeout_ms: c_int) -> Result<Message, Failure> {
    if port.fd() < 0 {
        return Err(Error::PortNotOpen.into());
    }
    engine::listen(port.switchboard(), &port.device(), port.timeout_ms(timeout_ms)).map_err(
        |errno| {
            debug!("mad_receive_via", "recv failed: {}", Strerror(errno));
            port.failure(Error::Receive(errno))
        },
    )
}

/// Where the message in `buffer` came from.
fn sender(buffer: &[u8], header_size: usize) -> PortId {
    let address = header_of(buffer).map(|header| header.address).unwrap_or_default();
    let pkey_index = if header_size == FULL_SIZE { umad_header::pkey_index(buffer) } else { 0 };
    PortId {
        lid: address.lid().into(),
        qp: address.qp(),
        qkey: u32::from_be_bytes(address.qkey),
        sl: address.sl,
        pkey_idx: pkey_index.into(),
        // RoCE refuses a MAD without its global route.
        grh_present: address.grh_present.into(),
        gid: address.gid,
        ..PortId::LOCAL
    }
}

/// Turns the request in `buffer` into its response, and sends it to `dest` or else back.
pub fn respond(
    port: &Port,
    buffer: &mut [u8],
    dest: Option<&mut PortId>,
    status: u32,
) -> Result<(), Failure> {
    const NAME: &str = "mad_respond_via";
    let header_size = port.device().header_size();
    let mut sender = sender(buffer, header_size);
    let dest = dest.unwrap_or(&mut sender);
    debug!(NAME, "dest {dest}");

    let mad = buffer.get(header_size..).unwrap_or_default();
    let class = IB_MAD_MGMTCLASS_F.get(mad) as u8;
    let method = match IB_MAD_METHOD_F.get(mad) as c_int {
        method::SEND => method::SEND,
        method::SET => method::GET | method::RESPONSE,
        method => method | method::RESPONSE,
    };
    let attr = Attribute { id: IB_MAD_ATTRID_F.get(mad), r#mod: IB_MAD_ATTRMOD_F.get(mad) };
    let mut rpc = Rpc {
        trid: IB_MAD_TRID_F.get64(mad),
        oui: IB_VEND2_OUI_F.get(mad),
        rstatus: status,
        ..Rpc::new(class, method, attr, 0..0, 0)
    };
    let parts = Parts { cc_key: IB_CC_CCKEY_F.get64(mad), ..Parts::default() };
    dest.qp = if class::is_smp(class) { 0 } else { dest.qp.max(1) };
    if dest.qp == 1 {
        dest.default_qkey();
    }
    debug!(
        NAME,
        "qp {:#x} class {class:#x} method {method} attr {:#x} mod {:#x} datasz 0 off 0 qkey {:x}",
        dest.qp,
        attr.id,
        attr.r#mod,
        dest.qkey
    );
    packet::build(buffer, header_size, &mut rpc, dest, parts).map_err(warn_of_bad_route)?;
    if settings::debug_level() > 1 {
        xdump(
            Stream::stderr(),
            b"mad respond pkt\n",
            buffer.get(header_size..).unwrap_or_default(),
        );
    }
    transmit(port, class, buffer, port.timeout_ms(0)).map_err(|error| {
        debug!(NAME, "send failed; {}", Strerror(error.errno()));
        port.failure(error)
    })
}
