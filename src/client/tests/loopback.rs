//! A device in memory, with a real descriptor, on which each send queues what a test says.

use std::collections::VecDeque;
use std::os::fd::RawFd;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::thread;
use std::time::Duration;

use crate::client::Transport;
use crate::engine::Request;
use crate::sys::Errno;
use crate::sys::wake::{self, EventFd};
use crate::wire::packet::{MAD_SIZE, Mad};
use crate::wire::umad::{Address, FULL_SIZE, Header};
use crate::wire::{class, method};
use parking_lot::Mutex;

pub(crate) enum Message {
    Mad(Mad),
    /// The driver's notice that this request went unanswered.
    Notice(Mad),
    /// A signal that ends a read.
    Signal,
    /// A MAD that comes again as soon as it is read.
    Flood(Mad),
}

impl Message {
    pub(crate) fn reply_to(mut request: Mad) -> Self {
        request.0[3] = method::response_to(request.method());
        Self::Mad(request)
    }
}

type Reaction = dyn FnMut(Mad, Address, &mut VecDeque<Message>) + Send;

struct State {
    queue: VecDeque<Message>,
    react: Box<Reaction>,
    is_removed: bool,
}

pub(crate) struct Loopback {
    state: Mutex<State>,
    readable: EventFd,
    is_read: AtomicBool,
    closings: AtomicUsize,
}

impl Loopback {
    pub(crate) fn new(
        react: impl FnMut(Mad, Address, &mut VecDeque<Message>) + Send + 'static,
    ) -> Self {
        let state = State { queue: VecDeque::new(), react: Box::new(react), is_removed: false };
        let (is_read, closings) = Default::default();
        Self { state: state.into(), readable: EventFd::new().unwrap(), is_read, closings }
    }

    pub(crate) fn answering() -> Self {
        Self::new(|request, _, queue| queue.push_back(Message::reply_to(request)))
    }

    pub(crate) fn push(&self, message: Message) {
        self.change(|state| state.queue.push_back(message));
    }

    pub(crate) fn remove(&self) {
        self.change(|state| state.is_removed = true);
    }

    pub(crate) fn closings(&self) -> usize {
        self.closings.load(SeqCst)
    }

    fn change<T>(&self, change: impl FnOnce(&mut State) -> T) -> T {
        assert_eq!(self.closings(), 0, "a closed device is used");
        let mut state = self.state.lock();
        let result = change(&mut state);
        if state.queue.is_empty() && !state.is_removed {
            self.readable.clear();
        } else {
            self.readable.set();
        }
        result
    }
}

impl Transport for Loopback {
    fn descriptor(&self) -> RawFd {
        self.readable.descriptor()
    }

    fn header_size(&self) -> usize {
        FULL_SIZE
    }

    fn agent(&self, _class: u8) -> Option<u32> {
        Some(0)
    }

    fn send(&self, _agent: u32, buffer: &mut [u8], _timeout_ms: u32) -> Result<(), Errno> {
        let (header, mad) = buffer.split_at(FULL_SIZE);
        let (address, mad) = (Header::new(header).unwrap().address(), Mad(mad.try_into().unwrap()));
        let outcome = self.change(|State { queue, react, is_removed }| {
            (!*is_removed).then(|| react(mad, address, queue)).ok_or(Errno::EIO)
        });
        // Another thread may then read the reply before this one has noted the send.
        if address.lid == YIELDING_LID {
            thread::yield_now();
        }
        assert_eq!(self.closings(), 0, "the device was closed under a send");
        outcome
    }

    fn receive(
        &self,
        buffer: &mut [u8],
        timeout: Option<Duration>,
    ) -> Result<Option<usize>, Errno> {
        assert!(!self.is_read.swap(true, SeqCst), "two threads read the device");
        wake::poll([Some(self.descriptor())], timeout).unwrap();
        let message = self.change(|state| (!state.is_removed).then(|| state.queue.pop_front()));
        self.is_read.store(false, SeqCst);
        let (status, mad) = match message.ok_or(Errno::EIO)? {
            Some(Message::Mad(mad)) => (0, mad),
            Some(Message::Notice(mad)) => (libc::ETIMEDOUT, mad),
            Some(Message::Signal) => return Err(Errno::EINTR),
            Some(Message::Flood(mad)) => {
                self.push(Message::Flood(mad.clone()));
                (0, mad)
            }
            None => return Ok(None),
        };
        buffer[4..8].copy_from_slice(&status.to_ne_bytes());
        buffer[FULL_SIZE..].copy_from_slice(&mad.0);
        Ok(Some(MAD_SIZE))
    }

    fn close(&self) {
        self.closings.fetch_add(1, SeqCst);
    }
}

/// After a send to this node, the thread gives up the processor.
pub(crate) const YIELDING_LID: u16 = 1;

/// A Get that carries `index` as its modifier. It never meets its deadline, so a lost reply or
/// wake-up cannot pass for a delay.
pub(crate) fn request(index: usize, lid: u16) -> Request {
    let mad = Mad::request(class::PERFORMANCE, method::GET, 0).with_modifier(index as u32);
    Request::new(mad, Address { lid, ..Address::default() }, u32::MAX, 100)
}

/// Turns a deadlock into a failure.
pub(crate) fn unless_stuck(test: impl FnOnce() + Send + 'static) {
    let (alive, ended) = channel::<()>();
    let runner = thread::spawn(move || (test(), drop(alive)));
    let outcome = ended.recv_timeout(Duration::from_secs(120));
    assert_eq!(outcome, Err(RecvTimeoutError::Disconnected), "a thread waits for ever");
    runner.join().unwrap();
}
