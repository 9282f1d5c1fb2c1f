//! A request ends in time, and in a way that the fabric gave cause for.

use crate::engine::{Completion, Failure, REDIRECT_LIMIT, Schedule};
use crate::sys::Errno;
use crate::wire::{Status, class};

use super::fabric::redirection;
use super::kernel::{Kernel, REPLIER};
use super::ledger::Entry;

pub(super) fn check_ending(kernel: &Kernel, index: usize, entry: &Entry, completion: &Completion) {
    assert_eq!(completion.request.mad.modifier() as usize, index);
    let summary = completion.result.as_ref().map(drop);
    // All tries, once more after a redirect, and one wait for late notices.
    let tries = entry.request.tries + u32::from(entry.schedule() == Schedule::Persistent);
    let rounds = tries * (1 + u32::from(completion.was_redirected));
    let limit = entry.timeout() * rounds + entry.grace() + entry.held_up;
    let elapsed = kernel.now - entry.first_sent.unwrap_or(kernel.now);
    assert!(elapsed <= limit, "{index}: {summary:?} took {elapsed:?}, over {limit:?}");
    assert!(
        has_cause(kernel, index, entry, completion),
        "{index}: {summary:?} after {elapsed:?}, with {:?} and {:?}",
        kernel.histories[index],
        kernel.faults
    );
}

fn has_cause(kernel: &Kernel, index: usize, entry: &Entry, completion: &Completion) -> bool {
    let (history, request) = (&kernel.histories[index], &entry.request);
    let redirects: Vec<u16> = entry.replies.iter().filter_map(|r| redirection(r)).collect();
    let lids = || history.tries.iter().map(|&(lid, _)| lid);
    let is_known = |lid| lid == request.address.lid || redirects.contains(&lid);
    assert!(lids().all(is_known), "a wrong destination");
    // Copies come at growing intervals, and twice in a timeout at most once those are long.
    let most =
        if entry.schedule() == Schedule::Fixed { request.tries } else { 4 * request.tries + 16 };
    assert!(lids().count() <= most as usize * (redirects.len() + 1), "too many tries");
    let at_last_lid = lids().rev().take_while(|&lid| lid == completion.request.address.lid).count();
    let got = |length: usize| entry.replies.iter().any(|reply| reply.len() == length);
    let all_tries = entry.timeout() * request.tries;
    let elapsed = kernel.now - entry.first_sent.unwrap_or(kernel.now);
    match completion.result {
        Ok(ref reply) => {
            // An SA reply may end with its records.
            let may_be_short = reply.mad.status() != Status::OK || reply.mad.class() == class::SA;
            entry.replies.iter().any(|own| own == reply.bytes())
                && (reply.length() >= request.reply_size || may_be_short)
                && reply.length() <= request.reply_limit
                && redirection(reply.bytes()).is_none()
                && reply.bytes()[REPLIER..][..2] == completion.request.address.lid.to_be_bytes()
        }
        Err(Failure::Timeout { tries: 0, .. }) => history.tries.is_empty() && entry.is_hopeless,
        Err(Failure::Timeout { tries, elapsed: stated, .. }) => {
            let least =
                if entry.schedule() == Schedule::Brief { entry.timeout() } else { all_tries };
            // The reply to a try from before a redirect does not count.
            let ended = entry.first_sent.unwrap() + stated;
            let is_answered = history.answered.is_some_and(|answered| answered < ended);
            (tries == request.tries || tries > request.tries && entry.schedule() != Schedule::Fixed)
                && at_last_lid >= tries as usize
                && (least..=elapsed).contains(&stated)
                && (!is_answered || completion.was_redirected)
        }
        Err(Failure::ShortReply { length }) => got(length) && length < request.reply_size,
        Err(Failure::LongReply { length, .. }) => got(length) && length > request.reply_limit,
        Err(Failure::RedirectLoop) => {
            redirects.len() > REDIRECT_LIMIT as usize
                || !redirects.is_empty() && elapsed > all_tries
        }
        Err(Failure::Send(Errno::EINVAL)) => history.is_invalid,
        Err(Failure::Send(Errno::EIO) | Failure::Receive(Errno::EIO)) => kernel.is_removed(),
        Err(_) => false,
    }
}
