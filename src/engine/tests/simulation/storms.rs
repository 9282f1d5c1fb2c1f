//! Whole sweeps in bad weather, on the simulated clock. Nothing may fail while the path delivers, and
//! queues must seldom overflow.

use std::time::Duration;

use super::fabric::{Faults, MILLISECOND};
use super::kernel::{History, Kernel};
use crate::engine::tests::dice::{Dice, for_seeds};
use crate::engine::tests::scene::early;
use crate::engine::{Engine, Event, Failure, Window};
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
    let mut kernel = Kernel::new(dice, Faults { spare_room: 2, ..faults });
    kernel.histories.resize_with(REQUESTS, History::default);
    let (mut engine, start) = (Engine::new(dice.number() as u32), kernel.now);
    let group = engine.open(Window::Default(if class == SMP { 8 } else { 64 }));
    let request = |index| early(class, 1 + (index * NODES / REQUESTS) as u16, index);
    (0..REQUESTS).for_each(|index| _ = engine.submit(group, &request(index)));
    let (mut ended, mut failed, mut sent) = (0, 0, 0);
    while ended < REQUESTS {
        let build = |id: crate::engine::Id| Some(request(id.serial as usize));
        if let Some((_, event)) = engine.poll_event(group) {
            if let Event::Done(completion) = event {
                (ended, failed) = (ended + 1, failed + usize::from(completion.result.is_err()));
            }
        } else if let Some((id, transmit)) = engine.poll_transmit(group, kernel.now, build) {
            engine.handle_sent(id, kernel.send(dice, &transmit).map_err(Failure::Send), kernel.now);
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
fn the_window_finds_the_size_of_a_short_queue() {
    for_seeds(3, |dice| {
        for room in [1, 2, 3, 4, 8] {
            let work = dice.pick(&[MILLISECOND / 10, MILLISECOND / 20]);
            let got = sweep(dice, SMP, Faults { switch: Some((work, room)), ..Faults::default() });
            // A window as large as the queue never overflows it.
            let safe = (work + MILLISECOND / 6).div_f32(room as f32).max(work) * REQUESTS as u32;
            assert!(got.failed == 0 && got.dropped <= 45, "{room}: {got:?}");
            assert!(got.took <= safe * 5 / 4 + 60 * MILLISECOND, "{room}: {got:?} {safe:?}");
        }
    });
}

#[test]
fn a_lost_packet_costs_milliseconds() {
    for_seeds(3, |dice| {
        for (class, loss) in [(SMP, 1), (SMP, 3), (PERFORMANCE, 1), (PERFORMANCE, 10)] {
            let got = sweep(dice, class, Faults { loss, ..Faults::default() });
            let allowed = 100 * MILLISECOND + 10 * MILLISECOND * (got.sent - REQUESTS) as u32;
            assert!(got.failed == 0 && got.dropped == 0 && got.took <= allowed, "{loss}: {got:?}");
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
fn a_deaf_node_is_asked_again_in_proportion_to_its_silence() {
    for_seeds(6, |dice| {
        let (class, length) =
            (dice.pick(&[SMP, PERFORMANCE]), dice.pick(&[5, 60, 600, 2500]) * MILLISECOND);
        let got = sweep(dice, class, Faults { deafness: Some((70, length)), ..Faults::default() });
        assert!(got.failed == 0 && got.dropped == 0, "{got:?}");
        assert!(
            got.took <= length + (4 * length).min(SECOND / 2) + 100 * MILLISECOND,
            "{length:?}: {got:?}"
        );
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
