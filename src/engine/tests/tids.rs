//! When a transaction id may be used again.

use std::sync::Arc;

use crate::engine::{Received, Request, RequestFailure, Tid, Window};
use crate::sys::Errno;
use crate::wire::class::SA;
use crate::wire::field::{IB_SA_RMPP_FLAGS_F, IB_SA_RMPP_VERS_F};
use crate::wire::packet::Mad;

use super::scene::{Scene, notice_of, reply_to, request};

const CHOSEN: u64 = 77;
const REFUSAL: RequestFailure = RequestFailure::Send(Errno::EINVAL);

fn with_tid(tid: Tid) -> Request {
    let mut request = Request { tid, ..request(SA, 1, 0) };
    Arc::make_mut(&mut request.mad).set_tid(CHOSEN);
    request
}

fn reply(request: &Mad) -> Option<Box<Received>> {
    Some(reply_to(request))
}

fn rmpp_reply(request: &Mad) -> Option<Box<Received>> {
    let mut reply = reply_to(request);
    IB_SA_RMPP_VERS_F.write(&mut reply.mad.0, 1);
    IB_SA_RMPP_FLAGS_F.write(&mut reply.mad.0, 7);
    Some(reply)
}

#[test]
fn a_tid_is_used_again_only_after_a_plain_reply() {
    let is_reused = |answer: fn(&Mad) -> Option<Box<Received>>| {
        let mut scene = Scene::new();
        assert_eq!(scene.call(with_tid(Tid::Used), answer)[0].tid(), CHOSEN);
        scene.call(with_tid(Tid::Used), reply)[0].tid() == CHOSEN
    };
    assert!(is_reused(reply));
    assert!(!is_reused(rmpp_reply));
    assert!(!is_reused(|mad| Some(notice_of(mad))));
    assert!(!is_reused(|_| None));
}

#[test]
fn a_tid_that_the_engine_chose_is_not_taken_back_from_the_program() {
    let mut scene = Scene::new();
    let first = scene.call(with_tid(Tid::Fresh), |mad| Some(notice_of(mad))).remove(0);
    let again = Request { mad: first.clone().into(), ..with_tid(Tid::Used) };
    assert_ne!(scene.call(again, reply)[0].tid(), first.tid());
}

#[test]
fn a_retry_keeps_its_tid_only_if_the_kernel_has_let_go_of_it() {
    let tids = |tries: Vec<Mad>| Vec::from_iter(tries.iter().map(Mad::tid));
    let after_notices = Scene::new().call(with_tid(Tid::Unused), |mad| Some(notice_of(mad)));
    assert_eq!(tids(after_notices), [CHOSEN; 3]);
    let without = tids(Scene::new().call(with_tid(Tid::Unused), |_| None));
    assert!(matches!(without[..], [CHOSEN, b, c] if b != c && ![b, c].contains(&CHOSEN)));
}

#[test]
fn a_refused_request_is_resent_only_where_its_tid_may_be_the_cause() {
    for (tid, writes) in [(Tid::Fresh, 1), (Tid::Unused, 1), (Tid::Used, 2)] {
        let mut scene = Scene::new();
        let group = scene.open(Window::Single, [with_tid(tid)]);
        let sent = Vec::from_iter(std::iter::from_fn(|| scene.write(group, Err(REFUSAL))));
        assert_eq!(sent.len(), writes, "{tid:?}");
        assert!(sent[1..].iter().all(|mad| mad.tid() != CHOSEN));
        assert_eq!(scene.completion(group).unwrap().result.err(), Some(REFUSAL));
    }
}

#[test]
fn a_late_reply_is_neither_the_next_request_s_nor_the_program_s() {
    let mut scene = Scene::new();
    let lost = scene.call(with_tid(Tid::Used), |_| None);
    let group = scene.open(Window::Single, [with_tid(Tid::Used)]);
    assert_eq!(scene.send(group).len(), 1);
    lost.iter().for_each(|mad| scene.deliver(reply_to(mad)));
    assert!(scene.completion(group).is_none() && scene.unsolicited.is_empty());

    // Once the program sends that TID by itself, the answer is its own.
    scene.engine.expect_answer(&lost[0]);
    scene.deliver(reply_to(&lost[0]));
    assert_eq!(scene.unsolicited.len(), 1);
}
