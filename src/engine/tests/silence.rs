//! An agent that has just used up a call's tries gets one try.

use std::time::Duration;

use crate::engine::Request;
use crate::wire::class::{PERFORMANCE, SMP};

use super::scene::{Scene, notice_of, reply_to, request};

fn sparing(class: u8, lid: u16) -> Request {
    Request { spares_silent_agent: true, timeout_ms: 1, ..request(class, lid, 0) }
}

/// How many tries a call makes that gets punctual notices.
fn tries(scene: &mut Scene, request: Request) -> usize {
    scene.call(request, |mad| Some(notice_of(mad))).len()
}

#[test]
fn only_that_agent_is_spared_and_only_where_nobody_chose_the_tries() {
    let scene = &mut Scene::new();
    let calls = [
        sparing(SMP, 1),
        sparing(SMP, 1),
        sparing(PERFORMANCE, 1),
        sparing(SMP, 2),
        request(SMP, 1, 0),
        sparing(SMP, 1),
    ];
    assert_eq!(calls.map(|call| tries(scene, call)), [3, 1, 3, 3, 3, 1]);
}

#[test]
fn an_answer_restores_its_tries() {
    let scene = &mut Scene::new();
    assert_eq!(tries(scene, sparing(SMP, 1)), 3);
    for lid in [1, 2] {
        scene.call(sparing(SMP, lid), |mad| Some(reply_to(mad)));
    }
    assert_eq!([(); 2].map(|()| tries(scene, sparing(SMP, 1))), [3, 1]);
}

#[test]
fn the_agent_that_answered_last_keeps_its_tries_once_more_if_notices_are_punctual() {
    for (is_punctual, expected) in [(true, [3, 3, 1]), (false, [3, 1, 1])] {
        let mut scene = Scene::new();
        scene.call(sparing(SMP, 1), |mad| Some(reply_to(mad)));
        let call =
            |()| scene.call(sparing(SMP, 1), |mad| is_punctual.then(|| notice_of(mad))).len();
        assert_eq!([(); 3].map(call), expected);
    }
}

#[test]
fn a_minute_without_a_request_restores_its_tries() {
    let scene = &mut Scene::new();
    let after = |seconds| {
        scene.wait(Duration::from_secs(seconds));
        tries(scene, sparing(SMP, 1))
    };
    assert_eq!([0, 59, 59, 60, 0].map(after), [3, 1, 1, 3, 1]);
}

#[test]
fn the_agents_that_were_asked_longest_ago_are_forgotten() {
    let scene = &mut Scene::new();
    for lid in 1..=1100 {
        assert_eq!(tries(scene, sparing(SMP, lid)), 3);
    }
    assert_eq!([1100, 600, 1].map(|lid| tries(scene, sparing(SMP, lid))), [1, 1, 3]);
}
