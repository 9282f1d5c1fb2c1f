//! What silent tries hold up: a window until the path shows life, and their node until it is given up.

use std::sync::Arc;

use super::scene::{OVERDUE, Scene, TIMEOUT, early, indexes, notice_of, reply_to, request, sweep};
use crate::engine::{Event, Failure, GroupId, Request, Schedule, Window};
use crate::wire::class::{PERFORMANCE, SMP};

/// How many tries each request of the group has had, of those that have timed out.
fn timeouts(scene: &mut Scene, group: GroupId) -> Vec<u32> {
    let mut tries = Vec::new();
    while let Some(completion) = scene.completion(group) {
        if let Err(Failure::Timeout { tries: made, .. }) = completion.result {
            tries.push(made);
        }
    }
    tries
}

#[test]
fn a_stuck_path_gets_one_more_try_at_doubling_intervals() {
    let mut scene = Scene::measured(SMP);
    let group = scene.open(Window::Default(4), sweep(SMP, 50, 1));
    let sent = scene.run_in_silence(group, TIMEOUT / 2);
    let times = Vec::from_iter(sent.iter().map(|(ms, _)| *ms));
    assert_eq!(times, [0, 0, 0, 0, 5, 15, 35, 75, 155, 315]);
}

#[test]
fn an_answer_to_a_later_try_frees_the_window_of_overdue_ones() {
    for (answered, more) in [(4, 4), (0, 1)] {
        let mut scene = Scene::measured(SMP);
        let group = scene.open(Window::Default(4), sweep(SMP, 50, 1));
        let sent = scene.run_in_silence(group, 2 * OVERDUE);
        scene.deliver(reply_to(&sent[answered].1));
        assert_eq!(scene.send(group).len(), more);
    }
}

#[test]
fn a_given_window_counts_every_try_to_its_end() {
    let mut scene = Scene::measured(SMP);
    let group = scene.open(Window::Given(4), (1..=3).map(|lid| early(SMP, lid, 0)));
    assert_eq!(scene.run_in_silence(group, TIMEOUT).len(), 4);
}

#[test]
fn a_node_that_has_answered_is_asked_again_to_show_that_the_path_delivers() {
    for (schedule, has_witness) in [(Schedule::Early, true), (Schedule::Fixed, false)] {
        let mut scene = Scene::measured(SMP);
        let group =
            scene.open(Window::Default(2), sweep(SMP, 9, 1).map(|own| Request { schedule, ..own }));
        let first = scene.send(group).remove(0);
        scene.deliver(reply_to(&first));
        assert!(scene.completion(group).is_some());
        let (_, extra) = scene.run_in_silence(group, OVERDUE * 3 / 2).remove(1);
        assert_eq!(extra.modifier() == first.modifier(), has_witness);
        scene.deliver(reply_to(&extra));
        assert_eq!(scene.completion(group).is_none(), has_witness);
        assert_eq!(scene.send(group).len(), 2);
    }
}

#[test]
fn a_silent_node_keeps_its_limit_until_its_requests_fail_together() {
    let mut scene = Scene::measured(SMP);
    let group = scene.open(Window::Given(100), sweep(SMP, 1, 20));
    let sent = scene.run_in_silence(group, 4 * TIMEOUT);
    assert_eq!(Vec::from_iter(sent.iter().map(|(_, mad)| mad.modifier())), [0, 1, 0, 1, 0, 1]);
    assert_eq!(timeouts(&mut scene, group), [&[3; 2][..], &[0; 18]].concat());
    scene.submit(group, request(SMP, 1, 20));
    assert_eq!(indexes(&scene.send(group)), [20], "a later request gets its own tries");
}

#[test]
fn another_attribute_does_not_fail_with_an_ignored_one() {
    let mut scene = Scene::measured(PERFORMANCE);
    let mut other = request(PERFORMANCE, 1, 9);
    Arc::make_mut(&mut other.mad).0[17] = 0x12;
    let group = scene.open(Window::ByClass, sweep(PERFORMANCE, 1, 9).chain([other]));
    let (_, last) = scene.run_in_silence(group, 4 * TIMEOUT).pop().unwrap();
    assert_eq!((timeouts(&mut scene, group).len(), last.modifier()), (9, 9));
}

#[test]
fn a_few_losses_do_not_give_a_node_up() {
    let mut scene = Scene::measured(PERFORMANCE);
    let group = scene
        .open(Window::ByClass, sweep(PERFORMANCE, 1, 9).map(|own| Request { tries: 1, ..own }));
    assert_eq!(scene.run_in_silence(group, 2 * TIMEOUT).len(), 8);
    assert_eq!(timeouts(&mut scene, group), [1; 4]);
}

#[test]
fn many_requests_fail_together_a_few_in_each_call() {
    let mut scene = Scene::measured(SMP);
    let group = scene.open(Window::ByClass, sweep(SMP, 1, 1000));
    scene.run_in_silence(group, 4 * TIMEOUT);
    let mut ended = 0;
    while ended < 1000 {
        let events = std::iter::from_fn(|| scene.engine.poll_event(group));
        let done = events.filter(|(_, event)| matches!(event, Event::Done(_))).count();
        assert!((1..=32).contains(&done));
        ended += done;
        assert_eq!(scene.send(group).len(), 0);
    }
}

#[test]
fn retries_that_nobody_sends_hold_their_node_for_one_timeout() {
    let mut scene = Scene::measured(SMP);
    let idle = scene.open(Window::ByClass, sweep(SMP, 1, 2));
    let sent = scene.send(idle);
    scene.wait(TIMEOUT);
    sent.iter().for_each(|mad| scene.deliver(notice_of(mad)));
    let other = scene.open(Window::ByClass, [request(SMP, 1, 7)]);
    let (ms, mad) = scene.run_in_silence(other, TIMEOUT * 3 / 2).remove(0);
    assert_eq!((ms, mad.modifier()), (TIMEOUT.as_millis(), 7));
}

#[test]
fn a_retry_that_has_its_place_at_a_node_overtakes_one_that_has_lost_it() {
    let mut scene = Scene::measured(SMP);
    let group = scene.open(Window::Default(8), sweep(SMP, 1, 4).chain([request(SMP, 2, 4)]));
    let mut sent = scene.send(group);
    scene.wait(2 * OVERDUE);
    // The node answers its second request, so the first stops counting, and two more take its places.
    scene.deliver(reply_to(&sent[2]));
    sent.extend(scene.send(group));
    assert_eq!(indexes(&sent), [0, 4, 1, 2, 3]);
    // Another node's late answer shows that the path delivers.
    scene.submit(group, request(SMP, 3, 5));
    let witness = scene.send(group).remove(0);
    scene.deliver(reply_to(&witness));
    scene.wait(TIMEOUT);
    [0, 3, 4].iter().for_each(|&place| scene.deliver(notice_of(&sent[place])));
    assert_eq!(indexes(&scene.send(group)), [2, 3]);
}
