//! Who goes next, and when a limit gives way.

use crate::engine::{Request, Target, Window};
use crate::wire::class::{DIRECTED_SMP, PERFORMANCE, SA, SMP};

use super::scene::{OVERDUE, Scene, TIMEOUT, indexes, notice_of, reply_to, request, sweep};

#[test]
fn nodes_take_turns_whatever_the_order_of_submission() {
    let mut scene = Scene::new();
    let group = scene.open(Window::Given(2), sweep(PERFORMANCE, 3, 3));
    let mut sent = scene.send(group);
    for answered in 0..9 {
        scene.deliver(reply_to(&sent[answered]));
        sent.extend(scene.send(group));
    }
    assert_eq!(indexes(&sent), [0, 3, 6, 1, 4, 7, 2, 5, 8]);
}

#[test]
fn each_limit_is_used_in_full_also_after_a_cancelled_batch() {
    let mut scene = Scene::new();
    for (class, nodes, window, expected) in [
        (SMP, 1, Window::Given(500), 2),
        (PERFORMANCE, 1, Window::Given(500), 4),
        (SA, 1, Window::Given(500), 16),
        (SA, 3, Window::Given(500), 16),
        (SMP, 70, Window::Given(500), 124),
        (PERFORMANCE, 70, Window::Given(200), 200),
        (SMP, 70, Window::ByClass, 4),
        (PERFORMANCE, 70, Window::ByClass, 64),
        (SMP, 70, Window::Default(8), 8),
    ] {
        let group = scene.open(window, sweep(class, nodes, 20));
        assert_eq!(scene.send(group).len(), expected, "class {class} in {window:?}");
        scene.engine.close(group);
        scene.wait(2 * TIMEOUT);
        assert_eq!(scene.engine.poll_timeout(), None);
    }
}

#[test]
fn a_silent_cable_does_not_hold_up_other_probes() {
    let mut scene = Scene::measured(DIRECTED_SMP);
    let probes =
        sweep(DIRECTED_SMP, 9, 1).map(|probe| Request { target: Target::Unknown, ..probe });
    let group = scene.open(Window::Default(8), probes);
    assert_eq!(indexes(&scene.send(group)), [0, 1]);
    scene.wait(OVERDUE);
    assert_eq!(indexes(&scene.send(group)), [2, 3]);
}

#[test]
fn a_node_that_loses_one_request_keeps_its_limit() {
    let mut scene = Scene::measured(SMP);
    let group = scene.open(Window::Given(100), sweep(SMP, 1, 36));
    let sent = scene.send(group);
    scene.deliver(reply_to(&sent[1]));
    assert_eq!(indexes(&scene.send(group)), [2]);
    // The first is not in the node's queue, since the second has been answered.
    scene.wait(OVERDUE);
    let next = scene.send(group);
    assert_eq!(indexes(&next), [3]);
    scene.deliver(notice_of(&sent[0]));
    assert_eq!(indexes(&scene.send(group)), [], "a retry obeys the node's limit");
    scene.deliver(reply_to(&next[0]));
    assert_eq!(indexes(&scene.send(group)), [0, 4]);
}

#[test]
fn cancelled_tries_hold_their_node_only_until_they_are_overdue() {
    for window in [Window::ByClass, Window::Given(2)] {
        let mut scene = Scene::measured(SMP);
        let group = scene.open(window, []);
        let ids = Vec::from_iter(sweep(SMP, 1, 3).map(|request| scene.submit(group, request)));
        assert_eq!(scene.send(group).len(), 2);
        ids[..2].iter().for_each(|&id| scene.engine.cancel(id));
        assert_eq!(scene.send(group).len(), 0);
        scene.wait(OVERDUE);
        assert_eq!(indexes(&scene.send(group)), [2]);
    }
}

#[test]
fn a_call_finds_a_place_in_the_kernel_after_a_closed_queue() {
    let mut scene = Scene::new();
    let queue = scene.open(Window::Given(200), sweep(SMP, 200, 1));
    scene.send(queue);
    scene.engine.close(queue);
    let call = scene.open(Window::Single, [request(SMP, 300, 0)]);
    assert_eq!(scene.send(call).len(), 1);
}

#[test]
fn a_single_call_waits_only_for_the_kernel_and_goes_first_there() {
    let mut scene = Scene::new();
    let batch = scene.open(Window::ByClass, sweep(SMP, 1, 9).chain(sweep(SA, 1, 40)));
    let sent = scene.send(batch);
    let [smp, first, second] =
        [SMP, SA, SA].map(|class| scene.open(Window::Single, [request(class, 1, 99)]));
    assert_eq!([smp, first, second].map(|call| scene.send(call).len()), [1, 0, 0]);
    let mut to_the_sa = sent.iter().filter(|mad| mad.class() == SA);
    for expected in [[0, 0, 1], [0, 1, 0], [1, 0, 0]] {
        scene.deliver(reply_to(to_the_sa.next().unwrap()));
        assert_eq!([batch, second, first].map(|group| scene.send(group).len()), expected);
    }
}

#[test]
fn a_call_that_is_cancelled_in_line_passes_its_place_on() {
    let mut scene = Scene::new();
    let batch = scene.open(Window::ByClass, sweep(SA, 1, 16));
    let sent = scene.send(batch);
    let calls = [(); 2].map(|()| scene.open(Window::Single, [request(SA, 1, 99)]));
    assert_eq!(calls.map(|call| scene.send(call).len()), [0, 0]);
    scene.deliver(reply_to(&sent[0]));
    while scene.engine.poll_woken().is_some() {}
    scene.engine.close(calls[0]);
    assert!(std::iter::from_fn(|| scene.engine.poll_woken()).any(|group| group == calls[1]));
    assert_eq!(scene.send(calls[1]).len(), 1);
}
