//! Single calls, with the warnings and traces that they have always printed.

use std::ffi::c_int;

use super::dump::xdump;
use super::engine::transaction::REDIRECT;
use super::engine::{self, Calls, Message, Request, Step};
use super::packet::{Parts, warn_of_bad_route};
use super::port::Port;
use super::warnings::{debug, shown_error, warning};
use super::{Error, Failure, settings};
use crate::capi::abi::{IB_MAD_SIZE, PortId, RmppHeader, Rpc};
use crate::capi::log::{Pointer, ibwarn};
use crate::sys::libibumad;
use crate::sys::stdio::{Stream, Strerror};
use crate::wire::field::Field::*;
use crate::wire::place::copy_prefix;

const EXCHANGE: &str = "_do_madrpc";

/// A batch of one.
struct Single<F> {
    request: Option<Request>,
    is_traced: bool,
    finish: F,
}

impl<F: FnMut(&Request, Result<&mut Message, Error>)> Single<F> {
    #[inline]
    fn run(&mut self, port: &Port) {
        engine::run(port.switchboard(), &port.device(), &mut [None], self);
    }
}

impl<F: FnMut(&Request, Result<&mut Message, Error>)> Calls for Single<F> {
    fn next(&mut self) -> Option<(usize, Request)> {
        Some((0, self.request.take()?))
    }

    fn finish(&mut self, _: usize, request: &Request, outcome: Result<&mut Message, Error>) {
        (self.finish)(request, outcome);
    }

    fn observe(&mut self, step: Step, request: &Request) {
        let Request { message, timeout_ms, dest: PortId { lid, qp, qkey, sl, .. }, .. } = request;
        match step {
            _ if !self.is_traced => return,
            Step::Retry { tries_made } => {
                return shown_error!(EXCHANGE, "retry {tries_made} (timeout {timeout_ms} ms)");
            }
            Step::Redirected => debug!(
                "redirect_port",
                "redirected to lid {lid}, qp {qp:#x}, qkey {qkey:#x}, sl {sl:#x}"
            ),
            Step::First => {}
        }
        if settings::debug_level() > 1 {
            ibwarn!(EXCHANGE, ">>> sending: len {IB_MAD_SIZE} pktsz {}", message.buffer().len());
            xdump(Stream::stderr(), b"send buf\n", message.buffer());
        }
        settings::SAVED_MAD.fill(message.mad());
    }

    fn observe_answer(&mut self, answer: &Message) {
        let level = if self.is_traced { settings::debug_level() } else { 0 };
        if level > 2 {
            libibumad::dump_address(answer.buffer());
        }
        if level > 1 {
            ibwarn!(EXCHANGE, "rcv buf:");
            xdump(Stream::stderr(), b"rcv buf\n", answer.mad());
        }
    }
}

/// Runs one request, and gives its reply, of any status, to `read`.
#[inline]
fn exchange(
    function: &str,
    port: &Port,
    request: Request,
    dest: &mut PortId,
    mut read: impl FnMut(&Message, &mut PortId) -> Result<(), Error>,
) -> Result<(), Failure> {
    let mut result = Ok(());
    let finish = |request: &Request, outcome: Result<&mut Message, Error>| {
        if request.was_redirected {
            *dest = request.dest;
        }
        let outcome = outcome.inspect_err(|error| warn_of_no_reply(function, request, error));
        if let Err(error) = outcome.and_then(|reply| read(reply, dest)) {
            result = Err(port.failure_of(request, error));
        }
    };
    Single { request: Some(request), is_traced: true, finish }.run(port);
    result
}

/// Runs one request without printing anything, and gives its reply, of any status, to `read`.
pub fn exchange_silently<T>(
    port: &Port,
    request: Request,
    read: impl Fn(&mut Message) -> Result<T, Error>,
) -> Result<T, Failure> {
    let mut result = Err(Error::PortNotOpen.into());
    let finish = |request: &Request, outcome: Result<&mut Message, Error>| {
        result = outcome.and_then(&read).map_err(|error| port.failure_of(request, error));
    };
    Single { request: Some(request), is_traced: false, finish }.run(port);
    result
}

#[cold]
fn warn_of_no_reply(function: &str, request: &Request, error: &Error) {
    let why = Strerror(error.errno());
    match *error {
        // A late notice has always shown as `recv failed`, and on real kernels most are late.
        Error::Timeout { tries, notice_was_late: false, .. } => {
            let total = request.timeout_ms.wrapping_mul(tries);
            shown_error!(EXCHANGE, "timeout after {tries} retries, {total} ms");
        }
        Error::OutOfRange(_) => shown_error!(EXCHANGE, "max_retries {} <= 0", request.tries),
        Error::Send(_) | Error::NotRegistered(_) | Error::PortNotOpen => {
            warning!(EXCHANGE, "send failed; {why}");
        }
        _ => warning!(EXCHANGE, "recv failed: {why}"),
    }
    warning!(function, "_do_madrpc failed; dport ({})", request.dest);
}

fn check_status(function: &str, status: u16, dest: &PortId) -> Result<(), Error> {
    if status != 0 {
        shown_error!(function, "MAD completed with error status {status:#x}; dport ({dest})");
        return Err(Error::Status(status));
    }
    Ok(())
}

/// A request that is built, so that its reply may overwrite its payload.
pub struct Call<'a> {
    port: &'a Port,
    rpc: &'a mut Rpc,
    dest: &'a mut PortId,
    request: Request,
}

impl<'a> Call<'a> {
    #[inline]
    pub fn new(
        port: &'a Port,
        rpc: &'a mut Rpc,
        dest: &'a mut PortId,
        parts: Parts<'_>,
    ) -> Result<Self, Error> {
        let request = port.request(rpc, dest, parts).map_err(warn_of_bad_route)?;
        Ok(Self { port, rpc, dest, request })
    }

    /// `mad_rpc`: follows redirects, and copies the reply's data to `data`.
    #[inline]
    pub fn run(self, data: &mut [u8]) -> Result<(), Failure> {
        const NAME: &str = "mad_rpc";
        let Self { port, rpc, dest, request } = self;
        exchange(NAME, port, request, dest, |reply, dest| {
            rpc.rstatus = reply.status().into();
            if reply.status() == REDIRECT {
                dest.lid = 0;
                warning!("redirect_port", "GID-based redirection is not supported");
            }
            check_status(NAME, reply.status(), dest)?;
            copy_prefix(data, rpc.data(reply.mad()));
            Ok(())
        })
    }

    /// `mad_rpc_rmpp`: also reads the reply's RMPP header and record size.
    pub fn run_rmpp(
        self,
        mut rmpp: Option<&mut RmppHeader>,
        data: &mut [u8],
    ) -> Result<(), Failure> {
        let Self { port, rpc, dest, request } = self;
        exchange(
            RMPP,
            port,
            Request { follows_redirects: false, ..request },
            dest,
            |reply, dest| {
                let mad = reply.mad();
                check_status(RMPP, IB_MAD_STATUS_F.get(mad) as u16, dest)?;
                if let Some(rmpp) = rmpp.as_deref_mut() {
                    read_rmpp_header(mad, rmpp)?;
                }
                copy_prefix(data, rpc.data(mad));
                rpc.recsz = IB_SA_ATTROFFS_F.get(mad);
                Ok(())
            },
        )
    }
}

const RMPP: &str = "mad_rpc_rmpp";

pub fn trace_rmpp(rmpp: Pointer, data: Pointer) {
    debug!(RMPP, "rmpp {rmpp} data {data}");
}

fn read_rmpp_header(mad: &[u8], rmpp: &mut RmppHeader) -> Result<(), Error> {
    const ACTIVE_OR_FIRST: c_int = 3;
    rmpp.flags = IB_SA_RMPP_FLAGS_F.get(mad) as c_int;
    if rmpp.flags & ACTIVE_OR_FIRST != 0 && IB_SA_RMPP_VERS_F.get(mad) != 1 {
        warning!(RMPP, "bad rmpp version");
        return Err(Error::RmppVersion);
    }
    rmpp.r#type = IB_SA_RMPP_TYPE_F.get(mad) as c_int;
    rmpp.status = IB_SA_RMPP_STATUS_F.get(mad) as c_int;
    rmpp.d1 = IB_SA_RMPP_D1_F.get(mad);
    rmpp.d2 = IB_SA_RMPP_D2_F.get(mad);
    debug!(RMPP, "rmpp type {} status {}", rmpp.r#type, rmpp.status);
    Ok(())
}

/// `mad_rpc`, where the reply's data replaces the request's. `data` may be empty.
#[inline]
pub fn in_place(
    port: &Port,
    rpc: &mut Rpc,
    dest: &mut PortId,
    data: &mut [u8],
) -> Result<(), Failure> {
    Call::new(port, rpc, dest, Parts::payload(data))?.run(data)
}

/// As [`in_place`], for `mad_rpc_rmpp` without an RMPP header.
pub fn in_place_rmpp(
    port: &Port,
    rpc: &mut Rpc,
    dest: &mut PortId,
    data: &mut [u8],
) -> Result<(), Failure> {
    trace_rmpp(Pointer::NULL, Pointer::of_data(data));
    Call::new(port, rpc, dest, Parts::payload(data))?.run_rmpp(None, data)
}
