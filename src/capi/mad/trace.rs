//! The traces of a single call's tries, redirects and replies, which `ibdebug` turns on.

use std::ffi::c_int;
use std::sync::atomic::Ordering::Relaxed;

use super::format::xdump;
use super::warnings::{debug, shown_error};
use super::{settings, umad_calls};
use crate::capi::log::ibwarn;
use crate::capi::pointers::Buffer;
use crate::capi::stdio::Stream;
use crate::capi::{cancel, libibumad};
use crate::client::Observer;
use crate::engine::{Received, Request, RequestEvent};
use crate::wire::bytes::padded;
use crate::wire::packet::{MAD_SIZE, Mad};
use crate::wire::umad::{Address, FULL_SIZE};

/// The function that rdma-core names in its lines about a request's tries.
pub(super) const EXCHANGE: &str = "_do_madrpc";

/// Traces one request, with its retries and redirects.
pub(super) struct Trace {
    timeout_ms: c_int,
}

impl Trace {
    pub(super) fn of(request: &Request) -> Self {
        Self { timeout_ms: request.timeout_ms as c_int }
    }
}

impl Observer for Trace {
    fn begin(&self, request: &Request) {
        trace_send(&request.mad, &request.address);
    }

    #[cold]
    fn observe(&mut self, event: RequestEvent) {
        // The thread may be cancelled while it prints.
        cancel::lending(event, |event| match &*event {
            RequestEvent::Discarded(answer) => trace_answer(answer),
            RequestEvent::Retrying { tries_made } => {
                shown_error!(EXCHANGE, "retry {tries_made} (timeout {} ms)", self.timeout_ms);
            }
            RequestEvent::Redirected(request) => {
                let Address { lid, qp, qkey, sl, .. } = request.address;
                debug!(
                    "redirect_port",
                    "redirected to lid {lid}, qp {qp:#x}, qkey {qkey:#x}, sl {sl:#x}"
                );
                trace_send(&request.mad, &request.address);
            }
            RequestEvent::Done(_) => {}
        });
    }
}

/// What a dump shows of a MAD.
pub(super) fn shown(mad: &Mad) -> Mad {
    if settings::HIDES_KEYS.load(Relaxed) { mad.without_keys() } else { mad.clone() }
}

fn trace_send(mad: &Mad, address: &Address) {
    if settings::debug_level() > 1 {
        let mut header = [0; FULL_SIZE];
        umad_calls::set_address(Buffer::of(&mut header), address);
        let buffer = [header.split_at(libibumad::header_size()).0, &shown(mad).0].concat();
        cancel::lending(buffer, |buffer| {
            ibwarn!(EXCHANGE, ">>> sending: len {MAD_SIZE} pktsz {}", buffer.len());
            xdump(Stream::stderr(), b"send buf\n", buffer);
        });
    } else {
        umad_calls::trace_address(address);
    }
    settings::SAVED_MAD.fill(&mad.0);
}

pub(super) fn trace_answer(answer: &Received) {
    if settings::debug_level() > 2 {
        umad_calls::dump_address(&padded(answer.header()));
    }
    if settings::debug_level() > 1 {
        ibwarn!(EXCHANGE, "rcv buf:");
        xdump(Stream::stderr(), b"rcv buf\n", &shown(&answer.mad).0);
    }
}
