//! What is wrong with a fabric
//!
//! A problem's sentence has the description and GUID of each node concerned. Any host can choose
//! its own description, so that is quoted, with an escape for each character that is not plain
//! text. A sentence is valid UTF-8, and safe to print as one line.
//!
//! Problems of one kind and with the same values form a group. A program that prints each `summary`
//! that is not NULL gives one line for each group.

use std::ffi::c_int;
use std::sync::atomic::Ordering::Relaxed;
use std::{fmt, ptr};

use super::list::{self, List, Pointers};
use super::mirror::Mirror;
use super::report;
use crate::capi::abi::netdisc::NetFabric;
use crate::capi::abi::netdisc_ext::NetProblemKind::{self, *};
use crate::capi::abi::netdisc_ext::{NetProblem, NetRouteCounts};
use crate::capi::pointers;
use crate::discovery::group::Alike;
use crate::discovery::{Finding, FindingKind, RouteCheck, health};
use crate::sys::Errno;

/// Lists what is wrong with a fabric, from `from_node` outward. A healthy fabric has no problem,
/// and one of a link is listed once. It sends nothing, prints nothing and takes linear time. It
/// goes by what was discovered or loaded, and not by what the program has changed since.
///
/// Subnet managers are checked only if the fabric was discovered with `IBND_CONFIG_MANAGERS`, and
/// their problems come first.
///
/// A cache file keeps nothing of the nodes that were left out. In a loaded fabric, each of them
/// shows as a silent far end, unless `max_hops` can explain the gap.
///
/// Returns the number of problems, and stores the first in `*problems`, or NULL if there is none.
/// Pass that pointer to `free`, which frees the whole list. Its nodes and ports are the fabric's. On
/// failure it returns -1 and stores NULL.
///
/// # Errors
///
/// - EINVAL: a pointer is NULL.
/// - ENOMEM: there is no memory for the list.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ibnd_problems(
    fabric: *mut NetFabric,
    problems: *mut *mut NetProblem,
) -> c_int {
    let list = |mirror: &Mirror| publish_unless_empty(mirror, &health::findings(&mirror.graph));
    // SAFETY: `fabric` is NULL or live, and `problems` is NULL or valid for writing.
    unsafe { list::deliver(fabric, problems, list) }
}

/// Lists the problems of `fabric` that the fabric `known` does not have, so that an operator can
/// accept a state and hear only of what is new. A problem is known if the same ports had it with
/// the same values: a link that has gone from 2X to 1X has a new problem.
///
/// A cache file does not keep subnet managers, bad answers or the second node of a GUID. If `known`
/// was loaded, such problems are therefore always new.
///
/// Returns what `ibnd_problems` does.
///
/// # Errors
///
/// The errors are those of `ibnd_problems`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ibnd_problems_since(
    known: *mut NetFabric,
    fabric: *mut NetFabric,
    problems: *mut *mut NetProblem,
) -> c_int {
    let list = |mirror: &Mirror| {
        // SAFETY: `known` is NULL or one of ours that has not been destroyed.
        let known = unsafe { Mirror::of(known) }.ok_or(Errno::EINVAL)?;
        publish_unless_empty(mirror, &health::findings_since(&mirror.graph, &known.graph))
    };
    // SAFETY: `fabric` is NULL or live, and `problems` is NULL or valid for writing.
    unsafe { list::deliver(fabric, problems, list) }
}

/// Follows the switches' forwarding tables from each host's port to each LID of every other, and
/// lists the routes that break, with the largest sets first. It sends nothing: the fabric must have
/// been discovered with `IBND_CONFIG_ROUTES`. Its time grows with the size of the tables.
///
/// Switches, routers and aggregation nodes are no hosts, since many routing engines leave them
/// without routes to each other. Nor is a port that has no LID or is not active.
///
/// Returns what `ibnd_problems` does, and fills `*counts`. A route that meets a table which has not
/// been read is no problem, but counts as `unchecked`.
///
/// # Errors
///
/// The errors are those of `ibnd_problems`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ibnd_check_routes(
    fabric: *mut NetFabric,
    counts: *mut NetRouteCounts,
    problems: *mut *mut NetProblem,
) -> c_int {
    let list = |mirror: &Mirror| {
        // SAFETY: `counts` is NULL or valid for writing.
        let counts = unsafe { pointers::output(counts) }.ok_or(Errno::EINVAL)?;
        let RouteCheck { findings, checked, broken, unchecked } =
            health::routes::check(&mirror.graph);
        counts.write(NetRouteCounts { checked, broken, unchecked });
        publish(mirror, &findings)
    };
    // SAFETY: `fabric` is NULL or live, and `problems` is NULL or valid for writing.
    unsafe { list::deliver(fabric, problems, list) }
}

/// Turns libibnetdisc's lines on stderr off if `set` is 0, and on if it is greater, for the whole
/// process. They are on at first. A negative `set` changes nothing.
///
/// Returns whether they are on now.
#[unsafe(no_mangle)]
pub extern "C" fn ibnd_show_errors(set: c_int) -> c_int {
    if set >= 0 {
        report::SHOWS_ERRORS.store(set != 0, Relaxed);
    }
    report::SHOWS_ERRORS.load(Relaxed).into()
}

/// The one problem of a fabric that has no node. Only C can have such a fabric.
struct NoNode;

impl fmt::Display for NoNode {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("no node answers at the start")
    }
}

impl Alike for NoNode {
    fn plural(&self) -> &str {
        "fabrics are empty"
    }
}

fn publish_unless_empty(mirror: &Mirror, findings: &[Finding<'_>]) -> List<NetProblem> {
    match mirror.graph.start {
        Some(_) => publish(mirror, findings),
        None => {
            list::publish(&[NoNode], |_| [&[], &[]], |_, own| placeless(IBND_PROBLEM_SILENT, own))
        }
    }
}

pub(super) fn publish(mirror: &Mirror, findings: &[Finding<'_>]) -> List<NetProblem> {
    let convert = |finding: &Finding<'_>, pointers| {
        let node = mirror.node(Some(finding.node.index));
        let [port, neighbour, other] = [finding.port, finding.neighbour, finding.other]
            .map(|port| mirror.port(port.map(|port| port.index)));
        NetProblem { node, port, neighbour, other, ..placeless(kind(finding.kind), pointers) }
    };
    list::publish(findings, |finding| [&finding.sources, &finding.destinations], convert)
}

fn placeless(kind: NetProblemKind, pointers: Pointers<NetProblem>) -> NetProblem {
    let Pointers { next, next_alike, text, summary, lids: [sources, destinations] } = pointers;
    let (node, [port, neighbour, other]) = (ptr::null_mut(), [ptr::null_mut(); 3]);
    NetProblem {
        next,
        kind,
        node,
        port,
        neighbour,
        other,
        text,
        summary,
        next_alike,
        sources,
        destinations,
    }
}

fn kind(kind: FindingKind) -> NetProblemKind {
    match kind {
        FindingKind::Silent => IBND_PROBLEM_SILENT,
        FindingKind::DuplicateGuid => IBND_PROBLEM_DUPLICATE_GUID,
        FindingKind::DuplicateLid => IBND_PROBLEM_DUPLICATE_LID,
        FindingKind::NoLid => IBND_PROBLEM_NO_LID,
        FindingKind::NotActive => IBND_PROBLEM_NOT_ACTIVE,
        FindingKind::Degraded => IBND_PROBLEM_DEGRADED,
        FindingKind::BadAnswer => IBND_PROBLEM_BAD_ANSWER,
        FindingKind::TooFar => IBND_PROBLEM_TOO_FAR,
        FindingKind::NoMaster => IBND_PROBLEM_NO_MASTER,
        FindingKind::SeveralMasters => IBND_PROBLEM_SEVERAL_MASTERS,
        FindingKind::Limited => IBND_PROBLEM_LIMITED,
        FindingKind::MtuMismatch => IBND_PROBLEM_MTU_MISMATCH,
        FindingKind::VirtualLaneMismatch => IBND_PROBLEM_VIRTUAL_LANE_MISMATCH,
        FindingKind::PlaneDown => IBND_PROBLEM_PLANE_DOWN,
        FindingKind::BrokenRoutes => IBND_PROBLEM_BROKEN_ROUTES,
        FindingKind::Flapping => IBND_PROBLEM_FLAPPING,
        FindingKind::RisingErrors => IBND_PROBLEM_RISING_ERRORS,
        FindingKind::Saturated => IBND_PROBLEM_SATURATED,
        FindingKind::NoCounters => IBND_PROBLEM_NO_COUNTERS,
    }
}
