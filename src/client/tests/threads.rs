//! Real threads on one port: single calls, batches, event loops and listeners together.

use std::ops::Range;
use std::os::fd::AsRawFd;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, channel};
use std::thread;
use std::time::Duration;

use crate::client::{Connection, Driver, EventDriver, Exchange, Interest, Job, Progress, Receive};
use crate::engine::{Received, Request, RequestFailure, Tid, Window};
use crate::sys::{Errno, wake};
use crate::wire::class;

use crate::client::tests::loopback::{Loopback, Message, request, unless_stuck};
use crate::engine::tests::dice::{Dice, for_seeds};

type Port = Arc<Connection<Loopback>>;
type Outcome = Result<(), RequestFailure>;

/// The index of the request that ends a listener.
const STOP: usize = 0xffff;
const DEAD_LID: u16 = 1000;

#[derive(Clone, Copy, Debug)]
enum Style {
    Calls,
    BlockingQueue(Window),
    EventLoop(Window),
}

const STYLES: [Style; 6] = [
    Style::Calls,
    Style::Calls,
    Style::BlockingQueue(Window::Given(4)),
    Style::BlockingQueue(Window::ByClass),
    Style::EventLoop(Window::Given(1)),
    Style::EventLoop(Window::Default(8)),
];

fn stray(index: usize) -> Message {
    Message::Mad(Arc::unwrap_or_clone(request(index, 1).mad))
}

fn job(request: Request) -> impl Job<Output = Outcome> {
    let index = request.mad.modifier();
    Exchange::new(request, ()).map(move |completion| {
        completion.result.map(|reply| {
            assert!(reply.mad.is_response());
            assert_eq!(reply.mad.modifier(), index, "another request's reply");
        })
    })
}

fn outcomes(mut next: impl FnMut() -> Option<Progress<Outcome>>) -> Vec<Outcome> {
    std::iter::from_fn(|| Some(next()?.output)).collect()
}

fn receive(port: &Port, timeout: Option<Duration>) -> Result<Box<Received>, RequestFailure> {
    Driver::new(port.clone(), Window::Single).run(&mut Receive::new(Interest::Everything, timeout))
}

/// Runs the requests, and gives how each ended.
fn ask(port: &Port, style: Style, requests: impl Iterator<Item = Request>) -> Vec<Outcome> {
    match style {
        Style::Calls => requests
            .map(|one| Driver::new(port.clone(), Window::Single).run(&mut job(one)))
            .collect(),
        Style::BlockingQueue(window) => {
            let mut queue = EventDriver::new(port.clone(), window).unwrap();
            requests.for_each(|request| _ = queue.submit(job(request)));
            outcomes(|| queue.wait())
        }
        Style::EventLoop(window) => {
            let mut queue = EventDriver::new(port.clone(), window).unwrap();
            requests.for_each(|request| _ = queue.submit(job(request)));
            let mut all = Vec::new();
            while let Some(timeout) = queue.timeout() {
                wake::poll([Some(queue.descriptor().as_raw_fd())], Some(timeout)).unwrap();
                all.extend(outcomes(|| queue.poll()));
            }
            all
        }
    }
}

/// The indexes of what a listener gets, until it is stopped or fails.
fn heard(port: &Port, timeout: Option<Duration>) -> Vec<usize> {
    let messages = std::iter::from_fn(|| receive(port, timeout).ok());
    messages.map(|message| message.mad.modifier() as usize).take_while(|&i| i != STOP).collect()
}

/// What all callers of a case ask for.
#[derive(Clone, Copy)]
struct Load {
    /// The SA's limit in the kernel makes callers wait for each other.
    class: u8,
    nodes: usize,
    /// A TID that all requests come with.
    tid: Option<u64>,
}

impl Load {
    const EACH: usize = 12;

    fn new(dice: &mut Dice) -> Self {
        let class = dice.pick(&[class::PERFORMANCE, class::SMP, class::SA]);
        Self { class, nodes: dice.pick(&[1, 3]), tid: dice.chance(30).then_some(7) }
    }

    fn of_caller(self, number: usize) -> impl Iterator<Item = Request> {
        (number * Self::EACH..(number + 1) * Self::EACH).map(move |index| {
            let mut request = request(index, 1 + (index % self.nodes) as u16);
            Arc::make_mut(&mut request.mad).0[1] = self.class;
            if let Some(tid) = self.tid {
                Arc::make_mut(&mut request.mad).set_tid(tid);
                request.tid = Tid::Used;
            }
            request
        })
    }
}

fn any_styles(dice: &mut Dice) -> Vec<Style> {
    (0..dice.pick(&[2, 3, 8, 40])).map(|_| dice.pick(&STYLES)).collect()
}

/// With `listeners` at 0, the strays wait in the inbox until the end.
fn share_a_port(seed: u64, styles: &[Style], listeners: usize, load: Load) {
    let (mut dice, (made, strays)) = (Dice::new(seed), channel());
    // The inbox holds them all, and the listeners' stops too.
    let mut numbers = 0..Interest::Everything.capacity() - listeners;
    let port = &Connection::new(Loopback::new(move |request, _, queue| {
        let answer = if dice.chance(20) { Message::Notice } else { Message::reply_to };
        queue.insert(dice.within(0..=queue.len()), answer(request));
        if let Some(number) = dice.chance(40).then(|| numbers.next()).flatten() {
            queue.push_back(stray(number));
            made.send(number).unwrap();
        }
    }));
    let mut all_heard = thread::scope(|scope| {
        let listeners = Vec::from_iter((0..listeners).map(|_| scope.spawn(|| heard(port, None))));
        let call = |(number, &style)| scope.spawn(move || ask(port, style, load.of_caller(number)));
        for caller in Vec::from_iter(styles.iter().enumerate().map(call)) {
            assert_eq!(caller.join().unwrap(), [Ok(()); Load::EACH]);
        }
        listeners.iter().for_each(|_| port.devices().gsi.push(stray(STOP)));
        listeners.into_iter().flat_map(|listener| listener.join().unwrap()).collect::<Vec<_>>()
    });
    if listeners == 0 {
        all_heard = heard(port, Some(Duration::ZERO));
    }
    all_heard.sort_unstable();
    assert_eq!(all_heard, Vec::from_iter(strays.try_iter()));
    assert_eq!(Arc::strong_count(port), 1);
}

#[test]
fn threads_get_their_own_replies_and_listeners_the_rest() {
    for_seeds(60, |dice| {
        let (seed, styles) = (dice.number(), any_styles(dice));
        let (listeners, load) = (dice.within(0..=3), Load::new(dice));
        unless_stuck(move || share_a_port(seed, &styles, listeners, load));
    });
}

/// A port where nodes from `DEAD_LID` on never answer, and word of each request to them.
fn port_with_dead_nodes() -> (Port, Receiver<()>) {
    let (sent, was_sent) = channel();
    let device = Loopback::new(move |request, address, queue| match address.lid {
        DEAD_LID.. => sent.send(()).unwrap(),
        _ => queue.push_back(Message::reply_to(request)),
    });
    (Connection::new(device), was_sent)
}

fn to_node(lid: u16, indexes: Range<usize>) -> impl Iterator<Item = Request> {
    indexes.map(move |index| request(index, lid))
}

/// Lets a listener and a caller of each kind wait for ever, until `end` makes them fail.
fn stall_everyone_until(end: impl FnOnce(&Port), failure: RequestFailure) -> Port {
    let (port, was_sent) = port_with_dead_nodes();
    thread::scope(|scope| {
        let port = &port;
        let listener = scope.spawn(|| receive(port, None).err());
        let stall = |(style, lid)| scope.spawn(move || ask(port, style, to_node(lid, 0..1)));
        let stalled = Vec::from_iter(STYLES.into_iter().zip(DEAD_LID..).map(stall));
        stalled.iter().for_each(|_| was_sent.recv().unwrap());
        for style in STYLES {
            assert_eq!(ask(port, style, to_node(1, 0..50)), [Ok(()); 50], "{style:?}");
        }
        end(port);
        assert_eq!(listener.join().unwrap(), Some(failure));
        stalled.into_iter().for_each(|caller| assert_eq!(caller.join().unwrap(), [Err(failure)]));
    });
    port
}

#[test]
fn a_dead_node_stalls_only_its_caller_and_removal_wakes_everyone() {
    let remove = |port: &Port| port.devices().gsi.remove();
    for_seeds(5, |_| {
        unless_stuck(move || {
            drop(stall_everyone_until(remove, RequestFailure::Receive(Errno::EIO)))
        });
    });
}

#[test]
fn closing_ends_the_calls_that_wait() {
    for_seeds(5, |_| {
        unless_stuck(|| {
            let port = stall_everyone_until(|port| port.close(), RequestFailure::Closed);
            assert_eq!(ask(&port, Style::Calls, to_node(1, 0..1)), [Err(RequestFailure::Closed)]);
            port.close();
            assert_eq!(port.devices().gsi.closings(), 1);
        });
    });
}

/// Closes the port after `sends` tries. The device fails the test if it is used after its closing.
fn close_midway(styles: &[Style], load: Load, sends: usize) {
    let (sent, was_sent) = channel();
    let port = &Connection::new(Loopback::new(move |request, _, queue| {
        queue.push_back(Message::reply_to(request));
        sent.send(()).unwrap();
    }));
    thread::scope(|scope| {
        let call = |(number, &style)| scope.spawn(move || ask(port, style, load.of_caller(number)));
        let callers = Vec::from_iter(styles.iter().enumerate().map(call));
        (0..sends).for_each(|_| was_sent.recv().unwrap());
        port.close();
        for outcomes in callers.into_iter().map(|caller| caller.join().unwrap()) {
            assert_eq!(outcomes.len(), Load::EACH);
            assert!(
                outcomes
                    .iter()
                    .all(|outcome| matches!(outcome, Ok(()) | Err(RequestFailure::Closed)))
            );
        }
    });
    assert_eq!(port.devices().gsi.closings(), 1);
}

#[test]
fn closing_at_any_moment_ends_every_request_and_closes_the_device_last() {
    for_seeds(60, |dice| {
        let (styles, load) = (any_styles(dice), Load::new(dice));
        let sends = dice.within(0..=styles.len() * Load::EACH / 2);
        unless_stuck(move || close_midway(&styles, load, sends));
    });
}

#[test]
fn a_blocking_call_keeps_the_replies_of_an_event_loop_and_tells_it() {
    unless_stuck(|| {
        let port = &Connection::new(Loopback::answering());
        let mut queue = EventDriver::new(port.clone(), Window::Given(4)).unwrap();
        to_node(2, 0..4).for_each(|request| _ = queue.submit(job(request)));
        assert_eq!(ask(port, Style::Calls, to_node(3, 4..5)), [Ok(())]);
        let readable = |fd| wake::poll([Some(fd)], Some(Duration::ZERO)) == Ok([true]);
        assert!(readable(queue.descriptor().as_raw_fd()));
        assert_eq!(queue.timeout(), Some(Duration::ZERO));
        assert_eq!(outcomes(|| queue.poll()), [Ok(()); 4]);
        assert!(!readable(queue.descriptor().as_raw_fd()) && queue.timeout().is_none());
    });
}

#[test]
fn signals_fail_no_request() {
    unless_stuck(|| {
        let port = &Connection::new(Loopback::new(|request, _, queue| {
            queue.extend([Message::Signal, Message::Signal, Message::reply_to(request)]);
        }));
        for style in STYLES {
            assert_eq!(ask(port, style, to_node(2, 0..9)), [Ok(()); 9], "{style:?}");
        }
    });
}

fn hurried(request: Request) -> Request {
    Request { timeout_ms: 1, tries: 1, ..request }
}

#[test]
fn a_request_times_out_in_an_endless_flood() {
    unless_stuck(|| {
        let (port, _was_sent) = port_with_dead_nodes();
        port.devices().gsi.push(Message::Flood(Arc::unwrap_or_clone(request(0, 1).mad)));
        for style in STYLES {
            let outcomes = ask(&port, style, to_node(DEAD_LID, 0..1).map(hurried));
            assert!(matches!(outcomes[..], [Err(RequestFailure::Timeout { .. })]), "{style:?}");
        }
    });
}

#[test]
fn nothing_times_out_while_its_reply_lies_unread() {
    let port = Connection::new(Loopback::new(|request, _, queue| {
        queue.extend((0..10).map(stray).chain([Message::reply_to(request)]));
    }));
    let mut queue = EventDriver::new(port, Window::Given(100)).unwrap();
    (2..102).for_each(|lid| _ = queue.submit(job(hurried(request(0, lid)))));
    // This is past every deadline, and the grace for late notices.
    thread::sleep(Duration::from_millis(50));
    assert_eq!(outcomes(|| queue.wait()), [Ok(()); 100]);
}

fn is_readable<J: Job>(queue: &EventDriver<Loopback, J>) -> bool {
    wake::poll([Some(queue.descriptor().as_raw_fd())], Some(Duration::ZERO)) == Ok([true])
}

#[test]
fn a_long_run_of_replies_is_cut_into_turns() {
    const COUNT: usize = 20_000;
    let mut queue =
        EventDriver::new(Connection::new(Loopback::answering()), Window::ByClass).unwrap();
    (0..COUNT).for_each(|index| _ = queue.submit(job(request(index, 2 + index as u16 / 36))));
    let mut turns = vec![outcomes(|| queue.poll()).len()];
    while let Some(timeout) = queue.timeout() {
        assert!(timeout.is_zero() && is_readable(&queue), "the loop would sleep on work");
        turns.push(outcomes(|| queue.poll()).len());
    }
    assert_eq!(turns.iter().sum::<usize>(), COUNT);
    assert!(turns.len() > 1, "one turn has returned every entry");
}

#[test]
fn an_idle_queue_goes_quiet_once_the_device_is_gone() {
    let port = Connection::new(Loopback::answering());
    let mut queue = EventDriver::new(port.clone(), Window::ByClass).unwrap();
    port.devices().gsi.remove();
    assert!(is_readable(&queue));
    assert!(queue.poll().is_none() && !is_readable(&queue));
    assert_eq!(queue.read_error(), Some(Errno::EIO));
    queue.submit(job(request(0, 2)));
    assert_eq!(outcomes(|| queue.poll()), [Err(RequestFailure::Send(Errno::EIO))]);
    assert!(!is_readable(&queue));
}

#[test]
fn a_loop_that_resubmits_to_a_device_that_is_gone_still_gets_its_turn() {
    let port = Connection::new(Loopback::answering());
    let mut queue = EventDriver::new(port.clone(), Window::ByClass).unwrap();
    port.devices().gsi.remove();
    let resubmit = |_: &usize| {
        queue.submit(job(request(0, 2)));
        queue.poll().is_some()
    };
    assert!((0..1_000_000).take_while(resubmit).count() < 1_000_000);
}
