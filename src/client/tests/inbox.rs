//! What is kept of the messages that no request awaits.

use std::ops::Range;

use crate::client::inbox::{Inbox, Interest};
use crate::engine::Received;
use crate::host::Agent;
use crate::wire::packet::{MAD_SIZE, Mad};
use crate::wire::umad::FULL_SIZE;
use crate::wire::{Status, class, method};

const CAPACITY: usize = Interest::Everything.capacity();

/// Makes a message that has this index as its modifier.
type Kind = fn(usize) -> Box<Received>;

const REQUESTS: Kind = |index| received(get(class::PERFORMANCE, index), 0);
const OTHER_REQUESTS: Kind = |index| received(get(9, index), 0);
const REPLIES: Kind = |index| received(get(class::PERFORMANCE, index).response(Status::OK), 0);
const NOTICES: Kind = |index| received(get(class::PERFORMANCE, index), libc::ETIMEDOUT);
const REPORTS: Kind =
    |index| received(Mad::request(class::SA, method::REPORT, 2).with_modifier(index as u32), 0);

fn get(class: u8, index: usize) -> Mad {
    Mad::request(class, method::GET, 0).with_modifier(index as u32)
}

fn received(mad: Mad, status: i32) -> Box<Received> {
    let mut buffer = [&[0; FULL_SIZE][..], &mad.0].concat();
    buffer[4..8].copy_from_slice(&status.to_ne_bytes());
    Received::new(&buffer, FULL_SIZE, MAD_SIZE)
}

fn server(class: u8, class_version: u8) -> Interest {
    let methods = 1 << method::GET;
    Interest::of_server(&Agent { methods, ..Agent::client(class, class_version, None) })
}

fn deliver(inbox: &mut Inbox, arrivals: &[(Kind, Range<usize>)]) {
    for (kind, indexes) in arrivals {
        indexes.clone().for_each(|index| inbox.keep(kind(index)));
    }
}

fn take_all(inbox: &mut Inbox, interest: Interest) -> Vec<usize> {
    let messages = std::iter::from_fn(|| inbox.take(interest));
    messages.map(|message| message.mad.modifier() as usize).collect()
}

/// The indexes of what a C program gets after these messages have come.
fn kept_of(arrivals: &[(Kind, Range<usize>)], keeps_answers: bool) -> Vec<usize> {
    let mut inbox = Inbox::new();
    inbox.keeps_answers = keeps_answers;
    deliver(&mut inbox, arrivals);
    take_all(&mut inbox, Interest::Everything)
}

#[test]
fn a_full_mailbox_keeps_the_oldest_of_a_kind() {
    for kind in [REQUESTS, REPLIES, NOTICES] {
        assert_eq!(kept_of(&[(kind, 0..3 * CAPACITY)], true), Vec::from_iter(0..CAPACITY));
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
        let kept = kept_of(&[(lower, 0..CAPACITY + 5), (higher, 1000..1003)], true);
        assert_eq!(kept, Vec::from_iter((3..CAPACITY).chain(1000..1003)));
        let kept = kept_of(&[(higher, 0..CAPACITY), (lower, 1000..1003)], true);
        assert_eq!(kept, Vec::from_iter(0..CAPACITY));
    }
    let arrivals = [(REPLIES, 0..1), (NOTICES, 1..2), (REQUESTS, 2..CAPACITY + 1)];
    assert_eq!(kept_of(&arrivals, true)[..2], [0, 2]);
}

#[test]
fn a_flood_for_one_listener_takes_no_room_from_the_others() {
    let (flooded, mut inbox) = (server(class::PERFORMANCE, 1), Inbox::new());
    let others = [server(9, 1), Interest::Answers, Interest::Reports];
    assert!(others.into_iter().chain([flooded]).all(|interest| inbox.open(interest)));
    inbox.keeps_answers = true;
    let arrivals = [(REQUESTS, 0..2000), (OTHER_REQUESTS, 1..2), (REPLIES, 2..3), (REPORTS, 3..4)];
    for _ in ["while it listens", "after it has gone"] {
        deliver(&mut inbox, &arrivals);
        assert_eq!(others.map(|interest| take_all(&mut inbox, interest)), [[1], [2], [3]]);
        inbox.close(flooded);
    }
    assert!(inbox.open(flooded) && !inbox.has_message(flooded));
}

#[test]
fn a_server_gets_only_its_version_of_the_class() {
    let (servers, mut inbox) = ([0, 1].map(|version| server(9, version)), Inbox::new());
    assert!(servers.into_iter().all(|interest| inbox.open(interest)));
    inbox.keep(OTHER_REQUESTS(7));
    assert_eq!(servers.map(|interest| take_all(&mut inbox, interest)), [vec![], vec![7]]);
}

#[test]
fn a_mailbox_tells_of_its_overflow_after_its_last_message() {
    let (reports, mut inbox) = (Interest::Reports, Inbox::new());
    assert!(inbox.open(reports) && !inbox.open(reports));
    deliver(&mut inbox, &[(REPORTS, 0..reports.capacity() + 1)]);
    for _ in 0..reports.capacity() {
        assert!(!inbox.take_overflow(reports) && inbox.take(reports).is_some());
    }
    assert!(inbox.take_overflow(reports) && !inbox.take_overflow(reports));
    assert!(!inbox.has_message(reports) && !inbox.has_message(Interest::Everything));
}
