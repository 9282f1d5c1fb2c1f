//! Who goes next, and how many at once.

use crate::engine::{Priority, Request, Target, Window};
use crate::wire::Guid;
use crate::wire::class::{DIRECTED_SMP, PERFORMANCE, SA, SMP};

use super::scene::{OVERDUE, QUICK, Scene, TIMEOUT, indexes, notice_of, reply_to, request, sweep};

#[test]
fn many_nodes_are_asked_at_once_and_each_in_order() {
    let mut scene = Scene::new();
    let group = scene.open(Window::Given(2), sweep(PERFORMANCE, 3, 2));
    let sent = Vec::from_iter(scene.run(group, |_| QUICK).tries.into_iter().map(|sent| sent.mad));
    assert_eq!(indexes(&sent), [0, 2, 1, 3, 4, 5]);
}

#[test]
fn an_urgent_request_goes_ahead_of_those_that_wait() {
    let mut scene = Scene::new();
    let group = scene.open(Window::Given(1), sweep(PERFORMANCE, 2, 2));
    let first = scene.send(group);
    scene.deliver(reply_to(&first[0]));
    scene.submit(group, Request { priority: Priority::Urgent, ..request(PERFORMANCE, 1, 9) });
    assert_eq!(indexes(&scene.send(group)), [9]);
}

#[test]
fn each_limit_is_used_in_full_also_after_a_cancelled_batch() {
    let mut scene = Scene::new();
    for (class, nodes, window, expected) in [
        (SMP, 1, Window::Given(500), 1),
        (PERFORMANCE, 1, Window::Given(500), 1),
        (SA, 1, Window::Given(500), 16),
        (SA, 3, Window::Given(500), 16),
        (SMP, 300, Window::Given(500), 124),
        (PERFORMANCE, 300, Window::Given(200), 200),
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
fn a_silent_cable_does_not_hold_up_the_exploring_of_others() {
    let mut scene = Scene::measured(DIRECTED_SMP);
    let unknown = |request| Request { target: Target::Unknown, ..request };
    let group = scene.open(Window::Default(8), sweep(DIRECTED_SMP, 9, 1).map(unknown));
    assert_eq!(indexes(&scene.send(group)), [0, 1]);
    scene.wait(OVERDUE);
    assert_eq!(scene.send(group).len(), 2);
}

#[test]
fn two_groups_take_turns_at_a_node_until_a_try_is_overdue() {
    let mut scene = Scene::measured(SMP);
    let groups = [0, 1, 2].map(|index| scene.open(Window::ByClass, [request(SMP, 1, index)]));
    let sent = groups.map(|group| scene.send(group));
    assert_eq!(sent.each_ref().map(Vec::len), [1, 0, 0]);
    scene.deliver(reply_to(&sent[0][0]));
    assert_eq!(groups.map(|group| scene.send(group).len()), [0, 1, 0]);
    scene.wait(OVERDUE);
    assert_eq!(groups.map(|group| scene.send(group).len()), [0, 0, 1]);
}

#[test]
fn a_node_that_is_known_by_guid_and_lid_is_one_node() {
    for (lid, expected) in [(Some(7), 0), (None, 1)] {
        let mut scene = Scene::new();
        let target = Target::Identified { guid: Guid(0x2_c903), lid };
        let discovery = scene
            .open(Window::Default(8), [Request { target, ..request(DIRECTED_SMP, 0xffff, 0) }]);
        let batch = scene.open(Window::ByClass, [request(SMP, 7, 1)]);
        assert_eq!([discovery, batch].map(|group| scene.send(group).len()), [1, expected]);
    }
}

#[test]
fn a_cancelled_try_holds_its_node_and_its_window_only_until_it_is_overdue() {
    for window in [Window::ByClass, Window::Given(1), Window::Given(2)] {
        let mut scene = Scene::measured(SMP);
        let group = scene.open(window, []);
        let ids = Vec::from_iter(sweep(SMP, 1, 2).map(|request| scene.submit(group, request)));
        assert_eq!(scene.send(group).len(), 1);
        scene.engine.cancel(ids[0]);
        assert_eq!(scene.send(group).len(), 0);
        scene.wait(OVERDUE);
        assert_eq!(indexes(&scene.send(group)), [1]);
    }
}

#[test]
fn a_withdrawn_try_fills_a_given_window_for_as_long_as_the_kernel_holds_it() {
    let mut scene = Scene::measured(SMP);
    let group = scene.open(Window::Given(1), []);
    let ids = Vec::from_iter(sweep(SMP, 2, 1).map(|request| scene.submit(group, request)));
    let sent = scene.send(group);
    scene.engine.withdraw(ids[0]);
    scene.wait(TIMEOUT / 2);
    assert_eq!(scene.send(group).len(), 0);
    scene.deliver(notice_of(&sent[0]));
    assert_eq!(indexes(&scene.send(group)), [1]);
}

#[test]
fn a_call_finds_room_in_the_kernel_after_a_closed_queue() {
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
fn a_call_that_is_cancelled_in_line_passes_its_turn_on() {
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
