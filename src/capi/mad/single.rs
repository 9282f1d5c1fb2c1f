//! One blocking request, as `mad_rpc` and every function built on it makes. It prints the warnings
//! that rdma-core prints.

use std::ffi::c_int;

use super::encode::{self, Parts, warn_of_bad_route};
use super::error::{CallError, Mistake};
use super::handle::OpenPort;
use super::trace::{EXCHANGE, Trace, trace_answer};
use super::warnings::{debug, shown_error, warning};
use crate::capi::abi::{PortId, RmppHeader, Rpc};
use crate::capi::cancel;
use crate::capi::log::Pointer;
use crate::capi::pointers::Buffer;
use crate::capi::stdio::Strerror;
use crate::client::Exchange;
use crate::client::fault::{Cause, Fault};
use crate::engine::{Completion, Request, RequestFailure, Tid};
use crate::wire::Status;
use crate::wire::field::*;
use crate::wire::packet::Mad;

const RMPP: &str = "mad_rpc_rmpp";

/// One call of `mad_rpc` or `mad_rpc_rmpp`.
pub(super) struct Call<'a> {
    pub port: &'a OpenPort,
    pub rpc: &'a mut Rpc,
    pub dest: &'a mut PortId,
    pub parts: Parts<'a>,
    pub reply: Buffer<'a>,
}

impl<'a> Call<'a> {
    /// A call whose reply replaces its data.
    pub(super) fn in_place(
        port: &'a OpenPort,
        rpc: &'a mut Rpc,
        dest: &'a mut PortId,
        data: Buffer<'a>,
    ) -> Self {
        Self { port, rpc, dest, parts: Parts::payload(data), reply: data }
    }

    /// `mad_rpc`: follows redirects, and reports the status in `rpc`.
    pub(super) fn run(mut self) -> Result<(), CallError> {
        const NAME: &str = "mad_rpc";
        self.exchange(NAME, true, |call, reply| {
            call.rpc.rstatus = u16::from(reply.status()).into();
            if reply.status() == Status::REDIRECT {
                call.dest.lid = 0;
                warning!("redirect_port", "GID-based redirection is not supported");
            }
            check_status(NAME, reply.status(), call.dest)
        })
    }

    /// `mad_rpc_rmpp`: also reads the reply's RMPP header and record size.
    pub(super) fn run_rmpp(mut self, rmpp: Option<&mut RmppHeader>) -> Result<(), CallError> {
        let header = rmpp.as_deref().map_or(Pointer::NULL, |header| Pointer::of(header));
        debug!(RMPP, "rmpp {header} data {}", Pointer::of_buffer(self.reply));
        self.exchange(RMPP, false, |call, reply| {
            check_status(RMPP, (IB_MAD_STATUS_F.read(&reply.0) as u16).into(), call.dest)?;
            if let Some(rmpp) = rmpp {
                read_rmpp_header(&reply.0, rmpp)?;
            }
            call.rpc.recsz = IB_SA_ATTROFFS_F.read(&reply.0) as u32;
            Ok(())
        })
    }

    /// Sends the request, lets `check` look at its reply, and stores the data of a good one.
    fn exchange(
        &mut self,
        function: &str,
        follows_redirects: bool,
        check: impl FnOnce(&mut Self, &Mad) -> Result<(), Cause>,
    ) -> Result<(), CallError> {
        let request = self.request(function, follows_redirects)?;
        let trace = Trace::of(&request);
        let completion = self.port.call(Exchange::new(request, trace));
        // The thread may be cancelled while it prints.
        cancel::lending(completion, |completion| self.conclude(function, completion, check)).1
    }

    fn conclude(
        &mut self,
        function: &str,
        completion: &Completion,
        check: impl FnOnce(&mut Self, &Mad) -> Result<(), Cause>,
    ) -> Result<(), CallError> {
        if completion.was_redirected {
            self.dest.redirect(&completion.request.address);
        }
        let outcome = match &completion.result {
            Ok(reply) => {
                trace_answer(reply);
                check(self, &reply.mad).map(|()| self.reply.write(self.rpc.data(&reply.mad)))
            }
            Err(failure) => {
                warn_of_no_reply(*failure, &completion.request);
                warning!(function, "_do_madrpc failed; dport ({})", self.dest);
                Err(Cause::Request(*failure))
            }
        };
        outcome.map_err(|cause| self.port.error(Fault::of_request(cause, &completion.request)))
    }

    fn request(&mut self, function: &str, follows_redirects: bool) -> Result<Request, Mistake> {
        let tid = if self.rpc.fill_tid() { Tid::Unused } else { Tid::Used };
        let timing = self.port.timing(self.rpc.timeout).inspect_err(|_| {
            shown_error!(EXCHANGE, "max_retries {} <= 0", self.port.tries());
            warning!(function, "_do_madrpc failed; dport ({})", self.dest);
        })?;
        let rpc = self.rpc.with_pm_key(self.port.pm_key());
        let request = encode::request(&rpc, self.dest, self.parts, timing);
        Ok(timing.single(Request { tid, follows_redirects, ..request.map_err(warn_of_bad_route)? }))
    }
}

fn check_status(function: &str, status: Status, dest: &PortId) -> Result<(), Cause> {
    if status != Status::OK {
        shown_error!(function, "MAD completed with error status {status}; dport ({dest})");
        return Err(Cause::Status(status));
    }
    Ok(())
}

fn read_rmpp_header(mad: &[u8], rmpp: &mut RmppHeader) -> Result<(), Cause> {
    const ACTIVE_OR_FIRST: c_int = 3;
    rmpp.flags = IB_SA_RMPP_FLAGS_F.read(mad) as c_int;
    if rmpp.flags & ACTIVE_OR_FIRST != 0 && IB_SA_RMPP_VERS_F.read(mad) != 1 {
        warning!(RMPP, "bad rmpp version");
        return Err(Cause::RmppVersion);
    }
    rmpp.r#type = IB_SA_RMPP_TYPE_F.read(mad) as c_int;
    rmpp.status = IB_SA_RMPP_STATUS_F.read(mad) as c_int;
    rmpp.d1 = IB_SA_RMPP_D1_F.read(mad) as u32;
    rmpp.d2 = IB_SA_RMPP_D2_F.read(mad) as u32;
    debug!(RMPP, "rmpp type {} status {}", rmpp.r#type, rmpp.status);
    Ok(())
}

fn warn_of_no_reply(failure: RequestFailure, request: &Request) {
    let (tries, timeout_ms) = (request.allowed_tries(), request.timeout_ms);
    let why = Strerror(failure.errno());
    match failure {
        // A late notice has always shown as `recv failed`, and on real kernels most are late.
        RequestFailure::Timeout { notice_was_late: false, .. } => {
            // Scripts match this line, so it gives the settings even where tries were sent early.
            let total = timeout_ms.wrapping_mul(tries) as c_int;
            shown_error!(EXCHANGE, "timeout after {tries} retries, {total} ms");
        }
        RequestFailure::Send(_) | RequestFailure::NotRegistered(_) | RequestFailure::Closed => {
            warning!(EXCHANGE, "send failed; {why}");
        }
        _ => warning!(EXCHANGE, "recv failed: {why}"),
    }
}
