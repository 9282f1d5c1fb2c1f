//! A batch as one job.

use std::cell::Cell;
use std::collections::BTreeSet;
use std::sync::mpsc::channel;

use crate::client::tests::loopback::{Loopback, Message, request};
use crate::client::{Batch, Connection, Driver, ToRequest};
use crate::engine::{Completion, Request, Window};
use crate::wire::Mad;

/// Sends what the cell holds at the time, as a C entry sends its payload. Without one it is invalid.
struct Entry<'a>(Option<&'a Cell<usize>>);

impl ToRequest for Entry<'_> {
    type Error = ();

    fn request(&self) -> Result<Request, ()> {
        self.0.map(|payload| request(payload.get(), 2)).ok_or(())
    }
}

/// What each entry sent, where every reply counts `payload` up.
fn run(entries: Vec<Entry<'_>>, payload: &Cell<usize>) -> Vec<Option<u32>> {
    let mut sent = vec![Some(u32::MAX); entries.len()];
    let conclude = |index: usize, _: &Entry<'_>, outcome: Result<&Completion, ()>| {
        sent[index] = outcome.ok().map(|done| done.result.as_ref().unwrap().mad.modifier());
        payload.set(payload.get() + usize::from(outcome.is_ok()));
    };
    Driver::new(Connection::new(Loopback::answering()), Window::Given(1)).run(&mut Batch::new(
        entries,
        Window::Given(1),
        conclude,
    ));
    sent
}

#[test]
fn in_a_window_of_one_each_request_sees_the_outcomes_before_it() {
    let payload = Cell::new(0);
    let entries = (0..3).map(|_| Entry(Some(&payload))).collect();
    assert_eq!(run(entries, &payload), [Some(0), Some(1), Some(2)]);
}

#[test]
fn an_invalid_entry_ends_alone() {
    let payload = Cell::new(0);
    let entries = vec![Entry(None), Entry(Some(&payload)), Entry(None)];
    assert_eq!(run(entries, &payload), [None, Some(0), None]);
}

/// A request's modifier and its LID.
impl ToRequest for (usize, u16) {
    type Error = ();

    fn request(&self) -> Result<Request, ()> {
        Ok(request(self.0, self.1))
    }
}

/// Every try and its LID, in the order of sending. Each entry must get the reply to its own request.
fn tries(entries: &[(usize, u16)], window: Window) -> Vec<(Mad, u16)> {
    let (sent, tries) = channel();
    let device = Loopback::new(move |request, address, queue| {
        sent.send((request.clone(), address.lid)).unwrap();
        let mut reply = request;
        reply.data_mut()[..2].copy_from_slice(&address.lid.to_be_bytes());
        queue.push_back(Message::reply_to(reply));
    });
    let mut answered = vec![None; entries.len()];
    let conclude = |index: usize, _: &(usize, u16), outcome: Result<&Completion, ()>| {
        let reply = &outcome.unwrap().result.as_ref().unwrap().mad;
        let lid = u16::from_be_bytes([reply.data()[0], reply.data()[1]]);
        answered[index] = Some((reply.modifier() as usize, lid));
    };
    let mut batch = Batch::new(entries.to_vec(), window, conclude);
    Driver::new(Connection::new(device), window).run(&mut batch);
    assert_eq!(answered, Vec::from_iter(entries.iter().copied().map(Some)));
    tries.try_iter().collect()
}

const HOSTS_AND_SWITCHES: [(usize, u16); 7] =
    [(0, 11), (1, 10), (2, 20), (3, 30), (4, 30), (5, 20), (6, 30)];

fn order_of_sending(window: Window) -> Vec<u32> {
    tries(&HOSTS_AND_SWITCHES, window).iter().map(|(mad, _)| mad.modifier()).collect()
}

#[test]
fn the_busiest_lids_begin_and_each_keeps_its_order() {
    assert_eq!(order_of_sending(Window::Given(2)), [3, 2, 4, 5, 6, 0, 1]);
}

#[test]
fn a_window_of_one_keeps_the_order_of_the_array() {
    assert_eq!(order_of_sending(Window::Given(1)), [0, 1, 2, 3, 4, 5, 6]);
}

#[test]
fn equal_mads_to_different_nodes_have_tids_of_their_own() {
    let tries = tries(&[(1, 10), (1, 11), (1, 12)], Window::Given(3));
    assert_eq!(BTreeSet::from_iter(tries.iter().map(|(mad, _)| mad.tid())).len(), 3);
}
