//! Whole sweeps in bad weather, on the simulated clock. Nothing may fail while the path delivers, and
//! queues must seldom overflow.

use std::time::Duration;

use super::fabric::{Faults, MILLISECOND};
use super::kernel::{History, Kernel};
use crate::engine::tests::dice::{Dice, for_seeds};
use crate::engine::tests::scene::{by_default, owner, request};
use crate::engine::{Engine, RequestEvent, RequestFailure, Window};
use crate::wire::class::{PERFORMANCE, SMP};

const NODES: usize = 200;
const REQUESTS: usize = 10 * NODES;
const SECOND: Duration = Duration::from_secs(1);

#[derive(Debug)]
struct Outcome {
    took: Duration,
    failed: usize,
    sent: usize,
    dropped: usize,
}

/// Asks each node ten times. Now and then the process is held up, and then sends a burst.
fn sweep(dice: &mut Dice, class: u8, faults: Faults) -> Outcome {
    let mut kernel = Kernel::new(dice, faults);
    kernel.histories.resize_with(REQUESTS + 1, History::default);
    let (mut engine, start) = (Engine::new(dice.number() as u32), kernel.now);
    let group = engine.open(Window::Default(if class == SMP { 8 } else { 64 }));
    for index in 0..REQUESTS {
        engine.submit(
            group,
            owner(index),
            by_default(request(class, 1 + (index * NODES / REQUESTS) as u16, index + 1)),
        );
    }
    let (mut ended, mut failed, mut sent) = (0, 0, 0);
    while ended < REQUESTS {
        if let Some((_, event)) = engine.poll_event(group) {
            if let RequestEvent::Done(completion) = event {
                (ended, failed) = (ended + 1, failed + usize::from(completion.result.is_err()));
            }
        } else if let Some(transmit) = engine.poll_transmit(group) {
            engine.handle_sent(
                group,
                kernel.send(dice, &transmit).map_err(RequestFailure::Send),
                kernel.now,
            );
            sent += 1;
        } else if let Some(message) = kernel.read().unwrap() {
            engine.handle_packet(message, kernel.now);
        } else if engine.poll_timeout().is_some_and(|due| due <= kernel.now) {
            engine.handle_timeout(kernel.now);
        } else if !engine.has_event(group) {
            let next = engine.poll_timeout().into_iter().chain(kernel.next_change()).min().unwrap();
            let delay = if dice.chance(1) { MILLISECOND } else { MILLISECOND / 25 };
            let next = next + dice.up_to(delay);
            kernel.advance(dice, next);
        }
        while engine.poll_woken().is_some() {}
    }
    assert_eq!(kernel.paced, 0, "the kernel has held a request back");
    Outcome { took: kernel.now - start, failed, sent, dropped: kernel.fabric.dropped }
}

#[test]
fn a_calm_subnet_gets_each_request_once() {
    for_seeds(2, |dice| {
        for class in [SMP, PERFORMANCE] {
            let Outcome { failed, sent, dropped, .. } = sweep(dice, class, Faults::default());
            assert_eq!((failed, sent, dropped), (0, REQUESTS, 0));
        }
    });
}

#[test]
fn a_short_queue_seldom_overflows() {
    for_seeds(3, |dice| {
        for room in [1, 2, 3, 4, 8] {
            let work = dice.pick(&[MILLISECOND / 10, MILLISECOND / 20]);
            let got = sweep(dice, SMP, Faults { switch: Some((work, room)), ..Faults::default() });
            assert!(got.failed == 0 && got.dropped <= REQUESTS / 25, "{room}: {got:?}");
        }
    });
}

#[test]
fn lost_packets_cost_no_result_and_little_time() {
    for_seeds(3, |dice| {
        for (class, loss) in [(SMP, 1), (SMP, 3), (PERFORMANCE, 1), (PERFORMANCE, 10)] {
            let got = sweep(dice, class, Faults { loss, ..Faults::default() });
            // One call after another would wait a second for each of 20 losses or more. Here that
            // happens only where a copy is lost too.
            assert!(got.failed == 0 && got.dropped == 0, "{loss}: {got:?}");
            assert!(got.took <= 5 * SECOND, "{loss}: {got:?}");
        }
    });
}

#[test]
fn a_paused_switch_is_not_filled_up() {
    for_seeds(6, |dice| {
        let length = dice.up_to(900 * MILLISECOND);
        let pause = Some((dice.within(100..=1000), length));
        let faults = Faults { pause, switch: Some((MILLISECOND / 50, 16)), ..Faults::default() };
        let got = sweep(dice, SMP, faults);
        assert!(got.failed == 0 && got.dropped <= 1, "{got:?}");
        assert!(got.took <= length + 100 * MILLISECOND, "{length:?}: {got:?}");
    });
}

#[test]
fn a_node_that_is_deaf_for_a_while_loses_nothing() {
    for_seeds(6, |dice| {
        let (class, length) =
            (dice.pick(&[SMP, PERFORMANCE]), dice.pick(&[5, 60, 600, 2500]) * MILLISECOND);
        let got = sweep(dice, class, Faults { deafness: Some((70, length)), ..Faults::default() });
        assert!(got.failed == 0 && got.dropped == 0, "{got:?}");
        assert!(got.took <= length + SECOND + 200 * MILLISECOND, "{length:?}: {got:?}");
    });
}

#[test]
fn nothing_fails_in_an_outage_that_ends_within_the_patience() {
    for_seeds(40, |dice| {
        let (class, length) = (dice.pick(&[SMP, PERFORMANCE]), dice.up_to(31 * SECOND));
        let outage = Some((dice.within(0..=1500), length));
        let got = sweep(dice, class, Faults { outage, ..Faults::default() });
        assert!(got.failed == 0 && got.took <= length + 2 * SECOND, "{length:?}: {got:?}");
        // Beyond one window, four probes go out in each second.
        assert!(got.sent <= REQUESTS + 150 + 8 * length.as_secs() as usize, "{length:?}: {got:?}");
    });
}

#[test]
fn a_fabric_that_dies_for_good_is_reported_in_half_a_minute() {
    for_seeds(6, |dice| {
        let (class, start) = (dice.pick(&[SMP, PERFORMANCE]), dice.pick(&[0, 700]));
        let got = sweep(
            dice,
            class,
            Faults { outage: Some((start, 3600 * SECOND)), ..Faults::default() },
        );
        assert_eq!(got.failed, REQUESTS - start);
        assert!((33 * SECOND..35 * SECOND).contains(&got.took), "{got:?}");
    });
}

#[test]
fn dead_nodes_cost_one_wait_wherever_they_are() {
    for_seeds(1, |dice| {
        for (first, count, step) in [(1, 20, 10), (1, 20, 1), (90, 20, 1), (181, 20, 1)] {
            let dead_lids = Vec::from_iter((first..).step_by(step).take(count));
            let got = sweep(dice, SMP, Faults { dead_lids, ..Faults::default() });
            assert_eq!((got.failed, got.dropped), (count * REQUESTS / NODES, 0));
            assert!((3 * SECOND..4 * SECOND).contains(&got.took), "from {first}: {got:?}");
        }
    });
}

#[test]
fn a_slow_agent_is_not_buried_in_copies() {
    for_seeds(3, |dice| {
        let class = dice.pick(&[SMP, PERFORMANCE]);
        let got = sweep(dice, class, Faults { slow_lid: Some(70), ..Faults::default() });
        assert!(got.failed == 0 && got.dropped == 0 && got.sent <= REQUESTS + 2, "{got:?}");
    });
}
