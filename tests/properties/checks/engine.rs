//! Whatever the fabric does, every request ends once, in time, with its own answer or with an
//! error that the fabric gave cause for.

use std::ffi::c_int;
use std::time::{Duration, Instant};

use ibmad::capi::abi::{Attribute, PortId, Rpc};
use ibmad::mad::engine::transaction::REDIRECT_LIMIT;
use ibmad::mad::engine::{self, Calls, INBOX_LIMIT, Message, Request, Switchboard, Transport};
use ibmad::mad::packet::{self, Parts};
use ibmad::mad::{Error, method};
use ibmad::sys::Errno;
use ibmad::wire::class;

use super::Source;
pub use super::kernel::index_of;
use super::kernel::{
    FIRST_LID, FLOOD_INTERVAL, FOREIGN_TIDS, Kernel, MAD_SIZE, World, redirection,
};

/// A Get of PortCounters that carries `index`. A `trid` of 0 has one chosen.
pub fn request(header_size: usize, index: usize, trid: u64) -> Request {
    let attr = Attribute { id: 0x12, r#mod: index as u32 };
    let mut rpc = Rpc { trid, ..Rpc::new(class::PERFORMANCE, method::GET, attr, 64..MAD_SIZE, 0) };
    let dest = PortId { lid: FIRST_LID.into(), qp: 1, ..PortId::LOCAL };
    let mut message = Message::new(header_size);
    packet::build(message.buffer_mut(), header_size, &mut rpc, &dest, Parts::default()).unwrap();
    Request {
        message,
        agent: Ok(0),
        dest,
        was_redirected: false,
        follows_redirects: true,
        timeout_ms: c_int::MAX,
        tries: 1,
        reply_size: MAD_SIZE,
        reply_limit: MAD_SIZE,
    }
}

struct Judge<'k, 'a, 'b> {
    kernel: &'k Kernel<'a, 'b>,
    window: usize,
    /// How many requests have been, and may be, handed out.
    started: Vec<Instant>,
    allowed: usize,
    outcomes: Vec<Option<Result<(), Error>>>,
    open: usize,
}

impl Calls for Judge<'_, '_, '_> {
    fn next(&mut self) -> Option<(usize, Request)> {
        let (index, header_size) = (self.started.len(), self.kernel.header_size());
        if index == self.allowed {
            return None;
        }
        let World { source, faults, now, .. } = &mut *self.kernel.0.borrow_mut();
        self.started.push(*now);
        self.open += 1;
        assert!(self.open <= self.window, "the window is exceeded");
        // Programs choose TIDs that collide. Only the kernel's filter tells those replies apart.
        let collides = !faults.passes_everything && source.chance(20);
        let trid = if collides { source.within(1..=FOREIGN_TIDS as usize + 2) } else { 0 };
        let request = Request {
            timeout_ms: if faults.floods { 5 } else { source.pick(&[100, 1, 10, 1000]) },
            tries: source.pick(&[3, 1, 2, 5]),
            reply_size: source.pick(&[MAD_SIZE, 128]),
            reply_limit: source.pick(&[MAD_SIZE, 1200]),
            ..request(header_size, index, trid as u64)
        };
        Some((index, request))
    }

    fn finish(&mut self, index: usize, request: &Request, outcome: Result<&mut Message, Error>) {
        let world = self.kernel.0.borrow();
        let waiting = self.allowed - self.started.len();
        let has_failed_at_once = world.histories[index].tries.is_empty();
        assert!(waiting == 0 || self.open == self.window || has_failed_at_once, "a place is idle");
        self.open -= 1;
        assert_eq!(index_of(request.message.mad()), index);

        let (outcome, elapsed) = (outcome.map(|reply| &*reply), world.now - self.started[index]);
        let summary = outcome.map(drop);
        let limit = time_limit(&world, request, self.window);
        assert!(elapsed <= limit, "{index}: {summary:?} took {elapsed:?}, over {limit:?}");
        assert!(
            has_cause(&world, index, request, outcome, elapsed),
            "{index}: {summary:?} after {elapsed:?} and the tries {:?}, with {:?}",
            world.histories[index].tries,
            world.faults
        );
        assert!(self.outcomes[index].replace(summary).is_none(), "{index} ended twice");
    }
}

fn all_tries(request: &Request) -> Duration {
    Duration::from_millis((request.timeout_ms * request.tries) as u64)
}

/// All tries, once more after a redirect, and one wait for a late notice.
fn time_limit(world: &World<'_, '_>, request: &Request, window: usize) -> Duration {
    let timeout = Duration::from_millis(request.timeout_ms as u64);
    let grace = timeout / 8 + Duration::from_millis(20);
    // A wait is in whole milliseconds, and a flood is read for a while before a try is given up.
    let flood =
        if world.faults.floods { FLOOD_INTERVAL * (window as u32 + 66) } else { Duration::ZERO };
    let slack = (Duration::from_micros(1500) + flood) * request.tries as u32;
    all_tries(request) * (1 + u32::from(request.was_redirected)) + grace + slack
}

fn has_cause(
    world: &World<'_, '_>,
    index: usize,
    request: &Request,
    outcome: Result<&Message, Error>,
    elapsed: Duration,
) -> bool {
    let history = &world.histories[index];
    let last_reply = history.replies.last().map_or(&[][..], Vec::as_slice);
    let redirects: Vec<u16> = history.replies.iter().filter_map(|r| redirection(r)).collect();
    let lids = || history.tries.iter().map(|&(lid, _)| lid);
    assert!(lids().all(|lid| lid == FIRST_LID || redirects.contains(&lid)), "a wrong destination");
    assert!(lids().count() <= request.tries as usize * (redirects.len() + 1), "too many tries");
    let reached_dest = lids().rev().take_while(|&lid| c_int::from(lid) == request.dest.lid).count();
    match outcome {
        Ok(reply) => {
            let has_data = reply.length() >= request.reply_size || reply.status() != 0;
            let is_final = redirection(last_reply).is_none() && reached_dest > 0;
            reply.whole() == last_reply
                && has_data
                && is_final
                && reply.length() <= request.reply_limit
        }
        Err(Error::Timeout { tries, .. }) => {
            let has_tried = tries == request.tries && reached_dest >= tries as usize;
            has_tried && elapsed >= all_tries(request) && !history.is_answered_in_time
        }
        Err(Error::ShortReply { length }) => {
            length == last_reply.len() && length < request.reply_size
        }
        Err(Error::LongReply { length, .. }) => {
            length == last_reply.len() && length > request.reply_limit
        }
        Err(Error::RedirectLoop) => {
            let is_spent =
                redirects.len() > REDIRECT_LIMIT as usize || elapsed > all_tries(request);
            redirection(last_reply).is_some() && is_spent
        }
        Err(Error::Send(Errno::EINVAL)) => history.is_refused,
        Err(Error::Send(Errno::EIO) | Error::Receive(Errno::EIO)) => world.is_removed(),
        Err(_) => false,
    }
}

/// Runs two batches on one port, so that the second meets what the first left behind. Returns
/// how each request ended.
pub fn check(source: &mut Source<'_>, windows: &[usize]) -> Vec<Result<(), Error>> {
    let window = source.pick(windows);
    let counts = [(); 2].map(|()| source.within(0..=2 * window + 1));
    let total = counts.iter().sum();
    let (kernel, board) = (Kernel::new(source, total, window), Switchboard::default());
    let (started, outcomes) = (Vec::new(), vec![None; total]);
    let mut judge = Judge { kernel: &kernel, window, started, allowed: 0, outcomes, open: 0 };
    let mut places: Vec<_> = (0..window).map(|_| None).collect();
    for count in counts {
        judge.allowed += count;
        engine::run(&board, &kernel, &mut places, &mut judge);
        assert_eq!((judge.started.len(), judge.open), (judge.allowed, 0), "requests are left");
        assert!(!board.is_busy());
    }

    kernel.0.borrow_mut().fall_silent();
    let kept = std::iter::from_fn(|| engine::listen(&board, &kernel, 0).ok());
    let kept: Vec<_> = kept.map(|message| index_of(message.mad())).collect();
    let strays = &kernel.0.borrow().strays_read;
    assert_eq!(kept, strays[..strays.len().min(INBOX_LIMIT)], "the inbox");
    judge.outcomes.into_iter().map(Option::unwrap).collect()
}
