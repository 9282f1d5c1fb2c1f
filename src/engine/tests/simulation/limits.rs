//! No limit is exceeded, and no request waits unless a limit makes it.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use crate::engine::{Service, Target, Window};

use super::fabric::queue_size;
use super::kernel::pace;
use super::ledger::{Entry, Flight, Ledger, Node, Stage};

/// For this long, a try counts for a default window.
const SOON: Duration = Duration::from_millis(10);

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

fn shares_window(window: Window, one: &Entry, other: &Entry) -> bool {
    let is_same_kind = one.node().1.is_smp() == other.node().1.is_smp();
    one.group == other.group && (window != Window::ByClass || is_same_kind)
}

/// Checks that there is room for a try of this entry. Once a request has had its turn, its further
/// tries wait only for the kernel and a given window, so that it keeps its deadline.
pub(super) fn check_room(ledger: &Ledger, index: usize, now: Instant) {
    let entry = &ledger.entries[index];
    let (node @ (target, service), window) = (entry.node(), ledger.groups[entry.group].window);
    let count = |counts: &dyn Fn(&Flight, &Entry) -> bool| {
        ledger.flights.iter().filter(|flight| counts(flight, &ledger.entries[flight.index])).count()
    };
    let is_recent = |flight: &Flight| !flight.is_retry && now < flight.sent + SOON;
    assert_eq!(count(&|flight, _| flight.index == index), 0, "{index} is in flight already");
    let for_agent = count(&|_, other| other.node().1 == service);
    assert!(for_agent < pace(service), "{index} exceeds the kernel's limit");

    let is_given = matches!(window, Window::Single | Window::Given(_));
    let in_window = count(&|flight, other| {
        shares_window(window, entry, other) && (is_recent(flight) || is_given && other.is_pending())
    });
    let is_first = entry.stage == Stage::Waiting;
    let has_room = in_window < window_size(window, service);
    assert!(has_room || !(is_first || is_given), "{index} exceeds {window:?}");

    if is_first && ledger.limited_node(index).is_some() {
        let is_probe = target == Target::Unknown;
        let for_node = count(&|flight, _| {
            ledger.limited_node(flight.index) == Some(node) && (!is_probe || is_recent(flight))
        });
        let is_lifted = !is_probe && ledger.nodes.get(&node).is_some_and(|node| node.is_silent);
        assert!(for_node < node_limit(node) || is_lifted, "{index} exceeds the limit of {node:?}");
    }
}

/// Checks that no earlier request to the entry's node still waits, or in a serial group none at all.
pub(super) fn check_order(ledger: &Ledger, index: usize) {
    let entry = &ledger.entries[index];
    let group = &ledger.groups[entry.group];
    let mut earlier =
        group.entries[..entry.id.serial() as usize].iter().map(|&i| &ledger.entries[i]);
    let is_overtaken = |other: &Entry| {
        other.stage == Stage::Waiting && (group.is_serial() || other.node() == entry.node())
    };
    assert!(!earlier.any(is_overtaken), "{index} has overtaken another request");
}

/// Checks that some limit is reached for each request that waits in a group at rest.
pub(super) fn check_no_place_is_idle(ledger: &Ledger, group: usize, now: Instant) {
    let may_hold_a_place = |entry: &&Entry| match (entry.stage, entry.last_sent) {
        (Stage::Cancelled, Some(sent)) => now <= sent + entry.timeout() + entry.grace(),
        (stage, _) => stage == Stage::Started,
    };
    let holders = Vec::from_iter(ledger.entries.iter().filter(may_hold_a_place));
    let is_recent = |entry: &Entry| entry.last_sent.is_some_and(|sent| now < sent + SOON);
    let calls =
        ledger.groups.iter().filter(|g| g.window == Window::Single && g.pending > 0).count();

    let window = ledger.groups[group].window;
    let waiting = ledger.groups[group].entries.iter().map(|&index| &ledger.entries[index]);
    let waiting = waiting.filter(|entry| entry.stage == Stage::Waiting);
    let is_serial = ledger.groups[group].is_serial();
    let waiting = waiting.take(if is_serial { 1 } else { usize::MAX });
    let own_unsent =
        holders.iter().any(|held| held.group == group && held.is_unsent && held.is_pending());
    for (node, entry) in BTreeMap::from_iter(waiting.map(|entry| (entry.node(), entry))) {
        let count = |counts: &dyn Fn(&Entry) -> bool| holders.iter().filter(|h| counts(h)).count();
        let is_given = matches!(window, Window::Single | Window::Given(_));
        let in_window = count(&|other| {
            shares_window(window, entry, other)
                && (is_recent(other) || is_given && other.is_pending())
        });
        let for_node =
            count(&|other| other.node() == node && (node.0 != Target::Unknown || is_recent(other)));
        let is_held = in_window >= window_size(window, node.1)
            || (!is_serial && for_node >= node_limit(node))
            || count(&|other| other.node().1 == node.1) + calls >= pace(node.1)
            // A retry that waits for the kernel goes before anything new.
            || own_unsent;
        assert!(is_held, "{:?} waits for nothing in {window:?}", entry.id);
    }
}
