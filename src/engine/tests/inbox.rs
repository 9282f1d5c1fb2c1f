//! What is kept of the messages that no request awaits.

use std::ops::Range;

use crate::engine::Received;
use crate::engine::inbox::INBOX_LIMIT;
use crate::wire::class::PERFORMANCE;
use crate::wire::packet::Mad;

use super::scene::{Scene, notice_of, received, reply_to, request};

type Kind = fn(&Mad) -> Received;

const REQUESTS: Kind = |mad| received(mad, 0);
const REPLIES: Kind = reply_to;
const NOTICES: Kind = notice_of;

/// The indexes of what the program gets after these messages have come.
fn kept_of(arrivals: &[(Kind, Range<usize>)], keeps_answers: bool) -> Vec<usize> {
    let mut scene = Scene::new();
    if keeps_answers {
        scene.engine.expect_answer(&Mad::ZEROS);
    }
    for (kind, indexes) in arrivals {
        indexes.clone().for_each(|index| scene.deliver(kind(&request(PERFORMANCE, 1, index).mad)));
    }
    let kept = std::iter::from_fn(|| scene.engine.poll_unsolicited());
    kept.map(|message| message.mad.modifier() as usize).collect()
}

#[test]
fn a_full_inbox_keeps_the_oldest_of_a_kind() {
    for kind in [REQUESTS, REPLIES, NOTICES] {
        assert_eq!(kept_of(&[(kind, 0..3 * INBOX_LIMIT)], true), Vec::from_iter(0..INBOX_LIMIT));
    }
}

#[test]
fn unclaimed_answers_are_kept_only_for_a_program_that_receives() {
    let arrivals = [(REPLIES, 1..2), (REQUESTS, 2..3), (NOTICES, 3..4)];
    assert_eq!(kept_of(&arrivals, false), [2]);
    assert_eq!(kept_of(&arrivals, true), [1, 2, 3]);
}

#[test]
fn requests_displace_replies_and_both_displace_notices() {
    for (lower, higher) in [(REPLIES, REQUESTS), (NOTICES, REPLIES), (NOTICES, REQUESTS)] {
        let kept = kept_of(&[(lower, 0..INBOX_LIMIT + 5), (higher, 1000..1003)], true);
        assert_eq!(kept, Vec::from_iter((3..INBOX_LIMIT).chain(1000..1003)));
        let kept = kept_of(&[(higher, 0..INBOX_LIMIT), (lower, 1000..1003)], true);
        assert_eq!(kept, Vec::from_iter(0..INBOX_LIMIT));
    }
    let arrivals = [(REPLIES, 0..1), (NOTICES, 1..2), (REQUESTS, 2..INBOX_LIMIT + 1)];
    assert_eq!(kept_of(&arrivals, true)[..2], [0, 2]);
}
