//! What is sent while every try in the window is overdue.

use super::scene::*;
use crate::engine::{Priority, Request, RequestFailure, Window};
use crate::wire::class::{PERFORMANCE, SMP};

#[test]
fn a_silent_path_gets_one_probe_at_doubling_intervals_up_to_a_quarter_of_the_timeout() {
    let mut scene = Scene::measured(SMP);
    let group = scene.open(Window::ByClass, sweep(SMP, 100, 1).map(by_default));
    let run = scene.run(group, |_| None);
    let times = Vec::from_iter(run.tries.iter().map(|sent| sent.ms).take(14));
    assert_eq!(times, [0, 0, 0, 0, 5, 10, 20, 40, 80, 160, 320, 570, 820, 1070]);
}

#[test]
fn probes_repeat_an_answered_get_start_a_far_request_and_resend_in_turn() {
    let mut scene = Scene::measured(SMP);
    let group = scene.open(Window::ByClass, sweep(SMP, 100, 1).map(by_default));
    let run = scene.run(group, |sent| QUICK.filter(|_| sent.lid == 1 && sent.ms == 0));
    let lids = Vec::from_iter(run.tries.iter().map(|sent| sent.lid));
    assert_eq!(lids[..8], [1, 2, 3, 4, 5, 1, 100, 6]);
    assert!(
        run.times_to(2).iter().any(|&ms| (1010..2000).contains(&ms)),
        "a resend is a probe too"
    );
}

#[test]
fn urgent_requests_do_not_keep_probes_from_the_middle_of_the_list() {
    let mut scene = Scene::measured(SMP);
    let urgent = (101..=120).map(|lid| request(SMP, lid, lid.into()));
    let urgent = urgent.map(|request| Request { priority: Priority::Urgent, ..request });
    let group = scene.open(Window::ByClass, sweep(SMP, 100, 1).chain(urgent).map(by_default));
    let run = scene.run(group, |_| None);
    let lids = run.tries.iter().map(|sent| sent.lid);
    assert_eq!(Vec::from_iter(lids.filter(|&lid| lid <= 100).take(3)), [100, 99, 50]);
}

#[test]
fn dead_nodes_at_the_head_of_the_list_do_not_pass_for_a_silent_path() {
    for window in [Window::ByClass, Window::Given(2), Window::Given(1000)] {
        let mut scene = Scene::new();
        let group = scene.open(window, sweep(SMP, 300, 1).map(by_default));
        let run = scene.run(group, |sent| QUICK.filter(|_| sent.lid > 200));
        assert_eq!(run.failed(), Vec::from_iter(0..200), "{window:?}");
        assert!(
            !run.endings
                .iter()
                .any(|(.., failure)| matches!(failure, Some(RequestFailure::SilentPath { .. })))
        );
    }
}

#[test]
fn an_answer_from_the_local_node_does_not_end_an_outage() {
    let mut scene = Scene::measured(PERFORMANCE);
    scene.engine.subnet.local_lid = Some(200);
    let group = scene.open(Window::ByClass, sweep(PERFORMANCE, 200, 1).map(by_default));
    let run = scene.run(group, |sent| QUICK.filter(|_| sent.lid == 200 || sent.ms > 10_000));
    assert_eq!((run.failed(), run.times_to(200).len()), (vec![], 1));
}

#[test]
fn an_outage_costs_requests_with_one_try_only_a_window_and_the_probes() {
    let mut scene = Scene::measured(PERFORMANCE);
    let group =
        scene.open(Window::ByClass, sweep(PERFORMANCE, 1000, 1).map(as_set).map(by_default));
    let run = scene.run(group, |sent| QUICK.filter(|_| sent.ms > 10_000));
    assert_eq!(run.tries.len(), 1000);
    assert!((64..=64 + 50).contains(&run.failed().len()), "{}", run.failed().len());
}
