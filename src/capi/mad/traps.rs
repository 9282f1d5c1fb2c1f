//! Traps
//!
//! Nodes report events to the subnet manager, and its administrator (SA) forwards them to those who
//! have subscribed. A notice names what its trap concerns:
//!
//! - 64 and 65: a port came or went. `gid` is the port's.
//! - 66 and 67: a multicast group was created or deleted. `gid` is the group's.
//! - 68 and 69: paths are no longer valid, or have been recomputed.
//! - 128: a link went up or down. `lid` is the switch's. The trap does not say at which port.
//! - 129 to 131: a link has errors, at `lid` and `port`. OpenSM does not forward these.
//! - 144 and 145: the capabilities, description or system image GUID of `lid` have changed.
//! - 256 to 258: `lid` has sent a wrong M_Key, P_Key or Q_Key. 257 and 258 may have its `gid`.
//! - 259: the switch at `lid` has dropped a packet at `port` for its P_Key.
//!
//! The SA forwards a trap only if the subscriber shares a partition with the port that it is about.
//! A monitor's port should therefore be a full member of the default partition.
//!
//! Under ibsim, reports reach only a program that has `SIM_SET_ISSM=1` in its environment, and runs
//! on another node than OpenSM (`SIM_HOST`). Its port should also have `IB_SMI_CLASS` and
//! `IB_SMI_DIRECT_CLASS`: ibsim's preload crashes on OpenSM's SMPs without them, and only an SMP
//! shows a new subnet manager there.

use std::ffi::{c_char, c_int, c_uint};
use std::ptr::NonNull;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use super::error::{CallError, Mistake};
use super::handle::OpenPort;
use super::queue::{self, Conclusion};
use super::report::entry_codes;
use crate::capi::abi::MadQueue;
use crate::capi::abi::mad_traps::MadTrapEvent::*;
use crate::capi::abi::mad_traps::{MAD_TRAPS_MAX, MadNotice, MadSubscription};
use crate::capi::text::c_array;
use crate::client::Job;
use crate::client::fault::Fault;
use crate::client::traps::{News, Subscriber, Terms, Trap, TrapOptions};
use crate::wire::class;

const _: () = assert!(MAD_TRAPS_MAX == TrapOptions::MOST_TRAPS);

const NO_NOTICE: MadNotice = MadNotice {
    trap: 0,
    name: c"".as_ptr(),
    issuer_lid: 0,
    issuer_gid: [0; 16],
    lid: 0,
    port: 0,
    gid: [0; 16],
    text: [0; 160],
    data: [0; 80],
};

fn decoded(trap: &Trap) -> MadNotice {
    MadNotice {
        trap: trap.number().map_or(-1, c_int::from),
        name: trap.c_name().as_ptr(),
        issuer_lid: trap.issuer_lid().into(),
        issuer_gid: trap.issuer_gid().unwrap_or_default().0,
        lid: trap.lid().unwrap_or(0).into(),
        port: trap.port().unwrap_or(0).into(),
        gid: trap.gid().unwrap_or_default().0,
        text: c_array(trap.to_string().as_bytes()).map(|byte| byte as c_char),
        data: *trap.notice().as_bytes(),
    }
}

/// # Safety
/// `entry` is valid, the program has set its first four members, and `traps` is NULL or has
/// `trap_count` numbers.
unsafe fn read_choice(entry: *const MadSubscription) -> Result<(TrapOptions, u64), Mistake> {
    // SAFETY: the program has set these members.
    let (traps, count, sm_key, check_ms) =
        unsafe { ((*entry).traps, (*entry).trap_count, (*entry).sm_key, (*entry).check_ms) };
    let options = match count {
        1.. if traps.is_null() => return Err(Mistake::Null("traps")),
        // SAFETY: `traps` has `count` numbers.
        ..=MAD_TRAPS_MAX => TrapOptions::new().traps((0..count).map(|i| unsafe { *traps.add(i) })),
        _ => return Err(Mistake::OutOfRange("trap_count")),
    };
    Ok(match check_ms {
        0 => (options, sm_key),
        _ => (options.check_interval(Duration::from_millis(check_ms.into())), sm_key),
    })
}

/// # Safety
/// `entry` is valid.
unsafe fn store(entry: *mut MadSubscription, news: Result<News, Fault>, port: &OpenPort) {
    let (event, missed, fault, notice) = match news {
        Ok(News::Subscribed { may_have_missed }) => {
            (MAD_TRAP_SUBSCRIBED, may_have_missed, None, NO_NOTICE)
        }
        Ok(News::Trap(trap)) => (MAD_TRAP_NOTICE, false, None, decoded(&trap)),
        Ok(News::Interrupted(fault)) => (MAD_TRAP_INTERRUPTED, false, Some(fault), NO_NOTICE),
        Err(fault) => (MAD_TRAP_ENDED, false, Some(fault), NO_NOTICE),
    };
    let codes = entry_codes(fault.map(|fault| port.error(fault)).as_ref());
    // SAFETY: `entry` is valid, and these members are only written.
    unsafe {
        ((*entry).event, (*entry).missed, (*entry).notice) = (event, missed.into(), notice);
        ((*entry).error, (*entry).status) = codes;
    }
}

/// Subscribes to traps. The queue's port must have `IB_SA_CLASS`. A `timeout_ms` of 0 means the
/// port's timeout, for each request to the SA.
///
/// Unlike other entries, this one stays in the queue: `mad_queue_next` returns `subscription` once
/// for each event, and its `event` says which. Do not submit it again. The first event is normally
/// `MAD_TRAP_SUBSCRIBED`, and each trap is then a `MAD_TRAP_NOTICE`. The queue answers the SA's
/// reports and drops their repeats, and `mad_receive_via` sees none of them.
///
/// The queue checks every `check_ms` that the SA still has the subscription. It subscribes again
/// after the subnet manager has restarted or changed, or the local link has been down, and then
/// gives `MAD_TRAP_SUBSCRIBED` with `missed` set: a program that keeps a picture of the fabric should
/// discover it again. While the SA cannot be reached, even at the start, the queue goes on trying,
/// and says so once with `MAD_TRAP_INTERRUPTED`. Its `error` is then ETIMEDOUT, ENXIO if the port is
/// down or has no subnet manager, or EIO with the SA's `status`. The pause between its attempts
/// doubles up to 30 s.
///
/// OpenSM answers nothing while it computes routes. If the queue's port has `IB_SMI_CLASS`, the queue
/// tells that from a broken path with an SMP, and gives no event unless five checks in a row fail.
///
/// `MAD_TRAP_ENDED` is the last event. It comes with EIO and a `status` if the SA refuses the first
/// subscription, with EIO if the device is gone, and with EBADF if the port is closed. After either
/// kind of error, `mad_last_error` gives the cause.
///
/// `mad_queue_cancel` and `mad_queue_free` unsubscribe, and do not wait for the SA's answer. Call
/// one of them before `mad_rpc_close_port`, which waits for it for up to half a second.
///
/// Returns 0, or -1 on failure. The entry is then untouched and not in the queue.
///
/// # Errors
/// - EADDRINUSE: the adapter's port has a subscription already, in this program or another. The
///   kernel gives its reports to one receiver.
/// - EINVAL: a pointer is NULL, `trap_count` is over `MAD_TRAPS_MAX`, or the port lacks the class.
/// - EBUSY: the entry is already in the queue.
/// - EBADF: the port has been closed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mad_queue_subscribe(
    queue: *mut MadQueue,
    subscription: *mut MadSubscription,
    timeout_ms: c_uint,
) -> c_int {
    let start = |entry: NonNull<MadSubscription>, port: &Arc<OpenPort>| -> Result<_, CallError> {
        // SAFETY: the program has filled the entry.
        let (options, sm_key) = unsafe { read_choice(entry.as_ptr()) }?;
        let (timing, m_key) = (port.timing(timeout_ms as c_int)?, port.m_key.load(Relaxed));
        port.agent(class::SA)?;
        let terms = Terms { options, timing, sm_key, m_key };
        let subscriber = Subscriber::new(port.connection(), port.entry()?, terms);
        Ok(subscriber.map_err(|cause| port.error(cause))?.map(move |news| -> Conclusion {
            // SAFETY: the entry stays valid until it is cancelled or has ended.
            Box::new(move |port| unsafe { store(entry.as_ptr(), news, port) })
        }))
    };
    // SAFETY: `queue` is NULL or this thread's.
    unsafe { queue::submit(queue, (subscription, "subscription"), start) }
}
