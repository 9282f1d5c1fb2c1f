//! Whether the next request is sent while its job is still at work.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use crate::client::tests::loopback::{Loopback, Message, request};
use crate::client::{Connection, Driver, Job, Step};
use crate::engine::{RequestEvent, Tag, Window};

const REQUESTS: usize = 4;

/// Asks some nodes, works for some steps, and notes at each answer how many requests have been sent.
struct Counting<const KEEPS_WINDOW_FULL: bool> {
    asked: usize,
    steps_left: usize,
    sent: Arc<AtomicUsize>,
    seen: Vec<usize>,
}

impl<const KEEPS_WINDOW_FULL: bool> Job for Counting<KEEPS_WINDOW_FULL> {
    type Output = Vec<usize>;

    fn poll(&mut self) -> Step<Vec<usize>> {
        if self.asked < REQUESTS {
            self.asked += 1;
            return Step::Ask(self.asked as Tag, request(self.asked, 10 + self.asked as u16));
        }
        if self.steps_left > 0 {
            self.steps_left -= 1;
            return Step::Continue;
        }
        if self.seen.len() < REQUESTS { Step::Wait } else { Step::Done(self.seen.clone()) }
    }

    fn handle(&mut self, _tag: Tag, _event: RequestEvent) {
        self.seen.push(self.sent.load(SeqCst));
    }

    fn keeps_window_full() -> bool {
        KEEPS_WINDOW_FULL
    }
}

fn sent_at_each_answer<const KEEPS_WINDOW_FULL: bool>(steps_left: usize) -> Vec<usize> {
    let sent = Arc::new(AtomicUsize::new(0));
    let job = Counting::<KEEPS_WINDOW_FULL> {
        asked: 0,
        steps_left,
        sent: Arc::clone(&sent),
        seen: Vec::new(),
    };
    let device = Loopback::new(move |request, _, queue| {
        sent.fetch_add(1, SeqCst);
        queue.push_back(Message::reply_to(request));
    });
    Driver::new(Connection::new(device), Window::Given(2)).run(&mut job.map(|seen| seen))
}

#[test]
fn only_a_job_that_allows_it_has_its_window_refilled_before_it_gets_an_answer() {
    assert_eq!(sent_at_each_answer::<false>(0), [2, 3, 4, 4]);
    assert_eq!(sent_at_each_answer::<true>(0), [3, 4, 4, 4]);
}

#[test]
fn only_a_job_that_allows_it_has_its_window_refilled_during_long_work() {
    assert_eq!(sent_at_each_answer::<false>(2), [2, 3, 4, 4]);
    assert_eq!(sent_at_each_answer::<true>(2), [4, 4, 4, 4]);
}
