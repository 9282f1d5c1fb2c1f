//! Real threads on one port: requesters and listeners together, and the inbox between them.

use std::collections::VecDeque;
use std::ffi::c_int;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::thread;
use std::time::{Duration, Instant};

use ibmad::mad::Error;
use ibmad::mad::engine::{self, Calls, INBOX_LIMIT, Message, Request, Switchboard, Transport};
use ibmad::sys::Errno;
use parking_lot::{Condvar, Mutex};

use crate::checks::Source;
use crate::checks::engine::{index_of, request};
use crate::for_seeds;

const HEADER_SIZE: usize = 64;
const METHOD: usize = HEADER_SIZE + 3;
/// The index of the request that ends a listener.
const STOP: usize = 0xffff;

/// A device on which each send queues what `react` says.
struct Loopback<F> {
    state: Mutex<(VecDeque<Vec<u8>>, F)>,
    arrival: Condvar,
    is_read: AtomicBool,
    is_removed: AtomicBool,
}

trait Reaction: FnMut(&[u8], &mut VecDeque<Vec<u8>>) + Send {}
impl<F: FnMut(&[u8], &mut VecDeque<Vec<u8>>) + Send> Reaction for F {}

impl<F: Reaction> Loopback<F> {
    fn new(react: F) -> Self {
        let state = Mutex::new((VecDeque::new(), react));
        Self { state, arrival: Condvar::new(), is_read: false.into(), is_removed: false.into() }
    }

    fn push(&self, message: Vec<u8>) {
        self.state.lock().0.push_back(message);
        self.arrival.notify_all();
    }

    fn remove(&self) {
        let _state = self.state.lock();
        self.is_removed.store(true, Relaxed);
        self.arrival.notify_all();
    }
}

impl<F: Reaction> Transport for Loopback<F> {
    fn now(&self) -> Instant {
        Instant::now()
    }

    fn header_size(&self) -> usize {
        HEADER_SIZE
    }

    fn send(&self, _agent: c_int, buffer: &mut [u8], _timeout_ms: c_int) -> Result<(), Errno> {
        {
            let (queue, react) = &mut *self.state.lock();
            react(buffer, queue);
        }
        self.arrival.notify_all();
        thread::yield_now();
        Ok(())
    }

    /// Every wait but one of 0 ms is endless, so a lost reply or wake-up cannot pass for a delay.
    fn receive(&self, buffer: &mut [u8], timeout_ms: c_int) -> Result<usize, Errno> {
        assert!(!self.is_read.swap(true, Relaxed), "two threads read the device");
        let mut state = self.state.lock();
        while state.0.is_empty() && timeout_ms != 0 && !self.is_removed.load(Relaxed) {
            self.arrival.wait(&mut state);
        }
        self.is_read.store(false, Relaxed);
        let nothing = if self.is_removed.load(Relaxed) { Errno::EIO } else { Errno::EAGAIN };
        buffer.copy_from_slice(&state.0.pop_front().ok_or(nothing)?);
        Ok(buffer.len() - HEADER_SIZE)
    }
}

fn stray(index: usize) -> Vec<u8> {
    request(HEADER_SIZE, index, 0).message.buffer().to_vec()
}

fn reply_to(request: &[u8]) -> Vec<u8> {
    let mut reply = request.to_vec();
    reply[METHOD] |= 0x80;
    reply
}

fn notice_of(request: &[u8]) -> Vec<u8> {
    let mut notice = request.to_vec();
    notice[4..8].copy_from_slice(&libc::ETIMEDOUT.to_ne_bytes());
    notice
}

/// Runs the requests with these indexes and this TID, and gives how each ended.
fn ask(
    (board, device): (&Switchboard, &impl Transport),
    indexes: impl Iterator<Item = usize>,
    (window, trid): (usize, u64),
) -> Vec<Result<(), Error>> {
    struct Batch<I>(I, u64, Vec<Result<(), Error>>);
    impl<I: Iterator<Item = usize>> Calls for Batch<I> {
        fn next(&mut self) -> Option<(usize, Request)> {
            let index = self.0.next()?;
            Some((index, Request { tries: 100, ..request(HEADER_SIZE, index, self.1) }))
        }

        fn finish(&mut self, index: usize, _: &Request, outcome: Result<&mut Message, Error>) {
            self.2.push(outcome.map(|reply| {
                assert_eq!((reply.method(), index_of(reply.mad())), (0x81, index));
            }));
        }
    }
    let (mut batch, mut places) = (Batch(indexes, trid, Vec::new()), Vec::new());
    places.resize_with(window, || None);
    engine::run(board, device, &mut places, &mut batch);
    batch.2
}

/// The indexes of what a listener gets, until it is stopped or fails.
fn heard(board: &Switchboard, device: &impl Transport, timeout_ms: c_int) -> Vec<usize> {
    let messages = std::iter::from_fn(|| engine::listen(board, device, timeout_ms).ok());
    messages.map(|message| index_of(message.mad())).take_while(|&index| index != STOP).collect()
}

/// Turns a deadlock into a failure.
fn unless_stuck(test: impl FnOnce() + Send + 'static) {
    let (alive, ended) = channel::<()>();
    let runner = thread::spawn(move || (test(), drop(alive)));
    let outcome = ended.recv_timeout(Duration::from_secs(120));
    assert_eq!(outcome, Err(RecvTimeoutError::Disconnected), "a thread waits for ever");
    runner.join().unwrap();
}

/// With `listeners` at 0, the strays wait in the inbox until the end.
fn share_a_port(seed: u64, requesters: usize, listeners: usize, (window, trid): (usize, u64)) {
    const EACH: usize = 12;
    let (mut source, mut strays) = (Source::Seeded(seed), 0);
    let device = Loopback::new(|request: &[u8], queue: &mut VecDeque<_>| {
        let answer = if source.chance(20) { notice_of(request) } else { reply_to(request) };
        queue.insert(source.within(0..=queue.len()), answer);
        // The inbox holds them all, and the listeners' stops too.
        if source.chance(40) && strays < INBOX_LIMIT - listeners {
            queue.push_back(stray(strays));
            strays += 1;
        }
    });
    let port = (&Switchboard::default(), &device);
    let mut all_heard = thread::scope(|scope| {
        let listen = |_| scope.spawn(|| heard(port.0, port.1, -1));
        let listeners: Vec<_> = (0..listeners).map(listen).collect();
        let request = |number: usize| {
            scope.spawn(move || {
                let indexes = number * EACH..(number + 1) * EACH;
                if window > 1 {
                    return ask(port, indexes, (window, trid));
                }
                indexes.flat_map(|index| ask(port, index..index + 1, (1, trid))).collect()
            })
        };
        for requester in (0..requesters).map(request).collect::<Vec<_>>() {
            assert_eq!(requester.join().unwrap(), [Ok(()); EACH]);
        }
        listeners.iter().for_each(|_| device.push(stray(STOP)));
        listeners.into_iter().flat_map(|listener| listener.join().unwrap()).collect::<Vec<_>>()
    });
    assert!(!port.0.is_busy());
    if listeners == 0 {
        all_heard = heard(port.0, port.1, 0);
    }
    all_heard.sort_unstable();
    drop(device);
    assert_eq!(all_heard, Vec::from_iter(0..strays));
}

#[test]
fn threads_get_their_own_replies_and_listeners_the_rest() {
    for_seeds(40, |source| {
        // 40 threads are more than the switchboard has condition variables.
        let (seed, requesters) = (source.number(), source.pick(&[2, 3, 8, 40]));
        let (listeners, window) = (source.within(0..=3), source.pick(&[1, 1, 4]));
        let trid = source.pick(&[0, 0, 7]);
        unless_stuck(move || share_a_port(seed, requesters, listeners, (window, trid)));
    });
}

#[test]
fn a_dead_node_stalls_only_its_caller_and_removal_wakes_everyone() {
    const DEAD: usize = 1000;
    unless_stuck(|| {
        let (sent, was_sent) = channel();
        let device = Loopback::new(|request: &[u8], queue: &mut VecDeque<_>| {
            match index_of(&request[HEADER_SIZE..]) {
                DEAD => sent.send(()).unwrap(),
                _ => queue.push_back(reply_to(request)),
            }
        });
        let port = (&Switchboard::default(), &device);
        thread::scope(|scope| {
            let listener = scope.spawn(|| engine::listen(port.0, port.1, -1).err());
            let stalled = [(); 4].map(|()| scope.spawn(|| ask(port, DEAD..DEAD + 1, (1, 0))));
            stalled.iter().for_each(|_| was_sent.recv().unwrap());
            assert_eq!(ask(port, 0..50, (1, 0)), [Ok(()); 50]);
            device.remove();
            assert_eq!(listener.join().unwrap(), Some(Errno::EIO));
            for caller in stalled {
                assert_eq!(caller.join().unwrap(), [Err(Error::Receive(Errno::EIO))]);
            }
        });
    });
}

/// What a listener gets after `arrivals` came during a request.
fn kept_of(arrivals: impl Iterator<Item = Vec<u8>>, keeps_answers: bool) -> Vec<usize> {
    let device =
        Loopback::new(|request: &[u8], queue: &mut VecDeque<_>| queue.push_back(reply_to(request)));
    let board = Switchboard::default();
    if keeps_answers {
        board.keep_answers();
    }
    arrivals.for_each(|message| device.push(message));
    assert_eq!(ask((&board, &device), 0..1, (1, 0)), [Ok(())]);
    heard(&board, &device, 0)
}

#[test]
fn a_full_inbox_keeps_the_oldest_requests() {
    assert_eq!(kept_of((0..3 * INBOX_LIMIT).map(stray), false), Vec::from_iter(0..INBOX_LIMIT));
}

#[test]
fn unclaimed_answers_are_kept_only_for_a_program_that_receives() {
    let arrivals = [reply_to(&stray(1)), stray(2), notice_of(&stray(3))];
    assert_eq!(kept_of(arrivals.clone().into_iter(), false), [2]);
    assert_eq!(kept_of(arrivals.into_iter(), true), [1, 2, 3]);
}

#[test]
fn in_a_full_inbox_the_oldest_answers_make_room_for_requests() {
    let answers = (0..INBOX_LIMIT + 5).map(|index| reply_to(&stray(index)));
    let kept = kept_of(answers.chain((1000..1003).map(stray)), true);
    assert_eq!(kept, Vec::from_iter((3..INBOX_LIMIT).chain(1000..1003)));
}
