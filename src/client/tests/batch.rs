//! A batch as one job.

use std::cell::Cell;

use crate::client::tests::loopback::{Loopback, request};
use crate::client::{Batch, Connection, Driver, ToRequest};
use crate::engine::{Completion, Request, Window};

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
