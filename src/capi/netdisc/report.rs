//! The lines that libibnetdisc prints. Monitoring scripts match them, so they have rdma-core's words.

use std::fmt::Arguments;
use std::sync::atomic::{AtomicBool, Ordering};

use super::origin::Origin;
use crate::capi::abi::PortId;
use crate::capi::mad::{format, settings};
use crate::capi::stdio::{Stream, Strerror};
use crate::capi::text::Text;
use crate::discovery::{Event, Failure, NodePort, Problem};
use crate::sys::Errno;
use crate::wire::text::until_nul;

/// Where such lines came from in the release that exporters were written for.
const PREFIX: &str = "src/query_smp.c:197; ";
/// Room for two of the longest destinations, or a long path.
const LINE_SIZE: usize = 2048;

pub(super) static SHOWS_ERRORS: AtomicBool = AtomicBool::new(true);

/// Prints a line in one write.
fn print(stream: Stream, write: impl FnOnce(&mut Text<'_>)) {
    let mut buffer = [0; LINE_SIZE];
    let mut text = Text::new(&mut buffer);
    text.line(write);
    stream.write(text.finish());
}

pub(super) fn error(message: Arguments<'_>) {
    if SHOWS_ERRORS.load(Ordering::Relaxed) {
        print(Stream::stderr(), |line| line.format(format_args!("{PREFIX}{message}")));
    }
}

pub(super) fn debug(message: Arguments<'_>) {
    if settings::debug_level() != 0 {
        print(Stream::stdout(), |line| line.format(format_args!("{PREFIX}{message}")));
    }
}

/// Refuses a call that was given a NULL pointer.
pub(super) fn null<T>(parameter: &str, failed: T) -> T {
    debug(format_args!("{parameter} parameter NULL"));
    Errno::EINVAL.set();
    failed
}

pub(super) fn event(origin: &Origin, shows_progress: bool, event: Event<'_>) {
    match event {
        Event::Arrived { port, destination, is_new } => {
            let place = origin.port_id(&destination);
            let (guid, age) = (port.node().guid(), if is_new { "new" } else { "old" });
            debug(format_args!("Found {age} node GUID {guid:#x} ({place})"));
            if shows_progress {
                progress(&place, port, is_new);
            }
        }
        Event::ReadAgain(port) => {
            let guid = port.guid();
            error(format_args!("Duplicate Port: Port with guid {guid} already exists in ports DB"));
            error(format_args!("Error Occurred when trying to insert new port guid {guid} to DB"));
        }
        Event::Problem(met) => problem(origin, met),
    }
}

fn progress(place: &PortId, port: NodePort<'_>, is_new: bool) {
    let (node, port) = (&port.node().entry.facts, &port.entry.facts);
    let number = if node.is_switch() { 0 } else { port.number };
    let (first, last) = (port.lid, u32::from(port.lid) + (1 << port.lmc) - 1);
    print(Stream::stdout(), |line| {
        line.format(format_args!("{place} -> {} ", if is_new { "new" } else { "known" }));
        format::node_type(line, u8::from(node.node_type).into());
        line.format(format_args!(" {{{:016x}}} portnum {number} lid {first}-{last} \"", node.guid));
        line.push(until_nul(node.description.as_bytes()));
        line.push("\"");
    });
}

fn problem(origin: &Origin, problem: &Problem) {
    let place = |destination| origin.port_id(destination);
    match problem {
        Problem::Query { destination, attribute, modifier, failure } => {
            let line = |layer: &str, status: Arguments<'_>| {
                let place = place(destination);
                error(format_args!(
                    "{layer} ({place} Attr {attribute:#x}:{modifier}) bad status {status}"
                ));
            };
            let errno = |errno: Errno, remark: &str| {
                line("umad", format_args!("{}; {}{remark}", errno as i32, Strerror(errno)))
            };
            match *failure {
                Failure::TimedOut => errno(Errno::ETIMEDOUT, ""),
                Failure::NoKey => errno(Errno::ETIMEDOUT, "; the folder of keys has no key for it"),
                Failure::SilentPath => {
                    errno(
                        Errno::ETIMEDOUT,
                        "; no node answers any more, so discovery has given up",
                    );
                }
                Failure::Malformed => errno(Errno::EPROTO, ""),
                Failure::Refused(status) => line("mad", format_args!("{status}")),
            }
        }
        Problem::WrongPort { destination, guid, port } => {
            let place = place(destination);
            error(format_args!("node {guid} ({place}) names port {port}, which it lacks"));
        }
        Problem::DuplicateGuid { guid, first, second } => {
            let (first, second) = (place(first), place(second));
            error(format_args!("duplicate GUID {guid} at {first} and at {second}"));
        }
        Problem::TooFar { destination, port } => {
            error(format_args!("add port {port} to DR path failed; {}", place(destination)));
        }
    }
}
