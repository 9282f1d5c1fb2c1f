//! What is wrong with a fabric
//!
//! A problem's sentence has the description and GUID of each node concerned. Any host can choose
//! its own description, so that is quoted, with an escape for each character that is not plain
//! text. A sentence is valid UTF-8, and safe to print as one line.

use std::ffi::c_int;
use std::ptr;

use super::mirror::Mirror;
use super::{list, report};
use crate::capi::abi::netdisc::NetFabric;
use crate::capi::abi::netdisc_ext::NetProblem;
use crate::capi::abi::netdisc_ext::NetProblemKind::{self, *};
use crate::capi::cancel::without_cancellation;
use crate::discovery::{FindingKind, health};
use crate::sys::Errno;

/// Lists what is wrong with a fabric, from `from_node` outward. A healthy fabric has no problem,
/// and one of a link is listed once. It sends nothing, prints nothing and takes linear time. It
/// goes by what was discovered or loaded, and not by what the program has changed since.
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
    if problems.is_null() {
        return report::null("problems", -1);
    }
    // SAFETY: `fabric` is NULL or one of ours that has not been destroyed.
    let mirror = unsafe { Mirror::of(fabric) }.ok_or(Errno::EINVAL);
    // A new hash table can be a cancellation point.
    let listed = without_cancellation(|| mirror.and_then(list_problems));
    // SAFETY: `problems` is not NULL, so the program has given it for writing.
    unsafe { list::deliver(listed, problems) }
}

/// Turns libibnetdisc's lines on stderr off if `set` is 0, and on if it is greater, for the whole
/// process. They are on at first. A negative `set` changes nothing.
///
/// Returns whether they are on now.
#[unsafe(no_mangle)]
pub extern "C" fn ibnd_show_errors(set: c_int) -> c_int {
    if set >= 0 {
        report::show_errors(set != 0);
    }
    report::shows_errors().into()
}

fn list_problems(mirror: &Mirror) -> Result<(*mut NetProblem, c_int), Errno> {
    if mirror.graph.start.is_none() {
        return list::publish(&["no node answers at the start"], |_, next, text| {
            let (node, [port, neighbour, other]) = (ptr::null_mut(), [ptr::null_mut(); 3]);
            NetProblem { next, kind: IBND_PROBLEM_SILENT, node, port, neighbour, other, text }
        });
    }
    list::publish(&health::findings(&mirror.graph), |finding, next, text| {
        let node = mirror.node(Some(finding.node.index));
        let [port, neighbour, other] = [finding.port, finding.neighbour, finding.other]
            .map(|port| mirror.port(port.map(|port| port.index)));
        NetProblem { next, kind: kind(finding.kind), node, port, neighbour, other, text }
    })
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
    }
}
