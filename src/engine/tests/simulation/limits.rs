//! No limit is exceeded, and no request waits unless a limit makes it.

use std::time::{Duration, Instant};

use crate::engine::limits::Service;
use crate::engine::{Schedule, Target, Window};

use super::fabric::{MILLISECOND, queue_size, redirection};
use super::kernel::pace;
use super::ledger::{Entry, Flight, Ledger, Node, Stage};

fn node_limit((target, service): Node) -> usize {
    if target == Target::Unknown { 2 } else { queue_size(service) }
}

fn window_size(window: Window, service: Service) -> usize {
    match window {
        Window::Single => 1,
        Window::Given(size) | Window::Default(size) => size,
        Window::ByClass if service.is_smp() => 4,
        Window::ByClass => 64,
    }
}

/// No first try is overdue sooner.
fn is_fresh(flight: &Flight, now: Instant) -> bool {
    let age: Duration = now - flight.sent;
    flight.is_first && age < (5 * MILLISECOND).min((flight.due - flight.sent) / 4)
}

/// Checks that there is room for a try of this entry.
pub(super) fn check_room(ledger: &Ledger, index: usize, now: Instant) {
    let entry = &ledger.entries[index];
    let (node @ (target, service), window) = (entry.node(), ledger.groups[entry.group].window);
    let count = |counts: &dyn Fn(&Flight, &Entry) -> bool| {
        ledger.flights.iter().filter(|flight| counts(flight, &ledger.entries[flight.index])).count()
    };
    let is_early = entry.schedule() != Schedule::Fixed;
    let is_redirected = entry.replies.iter().any(|reply| redirection(reply).is_some());
    let own = count(&|flight, _| flight.index == index);
    assert!(is_early || own == 0, "{index} is sent early");
    assert!(
        is_redirected
            || !entry.is_pending()
            || count(&|f, _| f.index == index && is_fresh(f, now)) == 0,
        "{index} is not overdue"
    );
    let for_agent = count(&|_, other| other.node().1 == service);
    assert!(for_agent < pace(service), "{index} exceeds the kernel's limit");

    let in_window = |flight: &Flight| ledger.share_a_window(index, flight.index);
    if let Window::Given(size) = window {
        let tries = count(&|flight, other| {
            in_window(flight) && (other.stage != Stage::Cancelled || is_fresh(flight, now))
        });
        assert!(tries < size, "{index} exceeds {window:?}");
    }
    // A retry may take the place of the try that has timed out.
    let is_retry =
        entry.is_pending() && entry.first_sent.is_some_and(|first| now >= first + entry.timeout());
    if is_retry || ledger.limited_node(index).is_none() {
        return;
    }
    // One more try may go beyond a limit, but only once all that count are overdue.
    let fresh = count(&|flight, _| in_window(flight) && is_fresh(flight, now));
    let stuck = count(&|f, _| in_window(f) && f.is_first && !is_fresh(f, now) && !f.is_overtaken);
    assert!(
        fresh == 0 || fresh + stuck < window_size(window, service),
        "{index} exceeds {window:?}"
    );

    let at_node = |flight: &Flight| ledger.limited_node(flight.index) == Some(node);
    let fresh = count(&|flight, _| at_node(flight) && is_fresh(flight, now));
    let stuck = count(&|flight, other| {
        // A request whose resend was refused has ended, though its driver may not know yet.
        let is_awaited = other.is_pending() && other.refusals == 0;
        let counts = flight.is_first && is_awaited && target != Target::Unknown;
        at_node(flight) && counts && !is_fresh(flight, now) && !flight.is_overtaken_at_node
    });
    let has_room = fresh + stuck < node_limit(node) || (fresh == 0 && is_early);
    assert!(has_room, "{index} exceeds the limit of {node:?}");
}

/// Checks that no earlier request to the entry's node still waits, or in a serial group none at all.
pub(super) fn check_order(ledger: &Ledger, index: usize) {
    let entry = &ledger.entries[index];
    let group = &ledger.groups[entry.group];
    let mut earlier = group.entries[..entry.id.serial as usize].iter().map(|&i| &ledger.entries[i]);
    let is_overtaken = |other: &Entry| {
        other.stage == Stage::Waiting && (group.is_serial() || other.node() == entry.node())
    };
    assert!(!earlier.any(is_overtaken), "{index} has overtaken another request");
}

/// Checks that some limit is reached for each request that waits in a group at rest. On a calm subnet
/// no window shrinks, and the kernel has only the tries that are in the ledger.
pub(super) fn check_no_place_is_idle(ledger: &Ledger, group: usize) {
    let window = ledger.groups[group].window;
    let count =
        |counts: &dyn Fn(usize) -> bool| ledger.flights.iter().filter(|f| counts(f.index)).count();
    for &index in &ledger.groups[group].entries {
        let node = ledger.entries[index].node();
        let is_held = ledger.entries[index].stage != Stage::Waiting
            || count(&|other| ledger.share_a_window(index, other)) >= window_size(window, node.1)
            || count(&|other| ledger.entries[other].node() == node) >= node_limit(node)
            || count(&|other| ledger.entries[other].node().1 == node.1) >= pace(node.1).min(124);
        assert!(is_held, "{index} waits for nothing in {window:?}");
    }
}
