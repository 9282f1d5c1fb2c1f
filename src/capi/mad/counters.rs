//! Counters in one call
//!
//! Which attribute holds a counter, and how wide it is, depends on the node. These functions hide
//! that: each counter has a number in `enum mad_counter`, a name, and a 64-bit value.

use std::ffi::{c_char, c_int, c_uint};
use std::ops::Deref;
use std::ptr::{self, NonNull};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use super::batch::{entries, window_or};
use super::error::{CallError, Mistake, required};
use super::handle::{self, OpenPort};
use super::ports::with_port;
use super::queue::{self, Conclusion};
use super::report::{call, entry_codes};
use crate::capi::abi::MadCountersOption::*;
use crate::capi::abi::{
    MAD_COUNTERS_MAX, MadCounter, MadPort, MadPortCounters, MadQueue, MadSweep,
};
use crate::client::Job;
use crate::client::counters::{
    Counter, CounterOptions, CounterReader, CounterValues, PortReading, Readout,
};
use crate::engine::Window;
use crate::wire::class;
use crate::wire::umad::Address;

const _: () = assert!(MadCounter::MAD_COUNTER_LOOPING_ERRORS as usize + 1 == Counter::ALL.len());
const _: () = assert!(Counter::ALL.len() <= MAD_COUNTERS_MAX);

fn options_of(flags: c_uint) -> Result<CounterOptions, Mistake> {
    let known = [
        MAD_COUNTERS_DISCARD_DETAILS,
        MAD_COUNTERS_ERROR_DETAILS,
        MAD_COUNTERS_RESET,
        MAD_COUNTERS_RESET_TRAFFIC,
        MAD_COUNTERS_RESET_ERRORS,
    ];
    if known.iter().fold(flags, |rest, &flag| rest & !(flag as c_uint)) != 0 {
        return Err(Mistake::OutOfRange("options"));
    }
    let [discards, details, all, traffic, errors] = known.map(|flag| flags & flag as c_uint != 0);
    let options = CounterOptions::new().discard_details(discards).error_details(details);
    Ok(options.reset_traffic(all || traffic).reset_errors(all || errors))
}

/// # Safety
/// The entry's `dest` and `port` are set, and `dest` is NULL or valid.
unsafe fn target(entry: NonNull<MadPortCounters>) -> Result<(Address, u8), Mistake> {
    // SAFETY: these two members are set, and the others are not read.
    let (dest, number) = unsafe { ((*entry.as_ptr()).dest.as_ref(), (*entry.as_ptr()).port) };
    let address = required(dest, "dest")?.pma_address()?;
    Ok((address, number.try_into().map_err(|_| Mistake::PortNumber(number))?))
}

/// Fills an entry's outputs, and tells whether it has an error.
///
/// # Safety
/// The entry is valid for writing.
unsafe fn conclude(
    entry: NonNull<MadPortCounters>,
    read: Result<CounterValues, CallError>,
    reset: Option<CallError>,
) -> bool {
    let (code, status) = entry_codes(read.as_ref().err().or(reset.as_ref()));
    let error = if read.is_err() { code } else { 0 };
    let reset_error = reset.map_or(0, |error| error.errno() as c_int);
    let has_failed = read.is_err() || reset.is_some();
    let CounterValues { values, present, saturated } = read.unwrap_or_default();
    let value = std::array::from_fn(|counter| values.get(counter).copied().unwrap_or(0));
    let entry = entry.as_ptr();
    // SAFETY: the entry has room for its outputs, which are only written.
    unsafe {
        ((*entry).error, (*entry).reset_error, (*entry).status) = (error, reset_error, status);
        ((*entry).present, (*entry).saturated, (*entry).value) = (present, saturated, value);
    }
    has_failed
}

/// A program's array of ports.
struct Entries<P> {
    port: P,
    start: NonNull<MadPortCounters>,
    count: usize,
    failed: c_int,
}

impl<P> Entries<P> {
    fn entry(&self, index: usize) -> NonNull<MadPortCounters> {
        // SAFETY: `reader` was promised `count` entries, and the index is below that.
        unsafe { self.start.add(index.min(self.count.saturating_sub(1))) }
    }
}

impl<P: Deref<Target = OpenPort>> Readout for Entries<P> {
    /// How many ports have an error.
    type Output = c_int;

    fn count(&self) -> usize {
        self.count
    }

    fn target(&mut self, index: usize) -> Option<(Address, u8)> {
        let entry = self.entry(index);
        // SAFETY: `reader` was promised that the entry's inputs are set.
        unsafe {
            let refuse = |mistake: Mistake| conclude(entry, Err(mistake.into()), None);
            target(entry).map_err(|mistake| self.failed += c_int::from(refuse(mistake))).ok()
        }
    }

    fn conclude(&mut self, index: usize, outcome: PortReading) {
        let read = outcome.fault.map_or(Ok(outcome.values), |fault| Err(self.port.error(*fault)));
        let reset = outcome.reset_fault.map(|fault| self.port.error(*fault));
        // SAFETY: `reader` was promised the entry.
        self.failed += c_int::from(unsafe { conclude(self.entry(index), read, reset) });
    }

    fn finish(&mut self) -> c_int {
        self.failed
    }
}

/// # Safety
/// While the job lives, `ports` is NULL or has `count` entries whose inputs are set.
unsafe fn reader<P: Deref<Target = OpenPort>>(
    port: P,
    (ports, count): (*mut MadPortCounters, usize),
    options: c_uint,
    timeout_ms: c_uint,
) -> Result<CounterReader<Entries<P>>, CallError> {
    // SAFETY: `ports` is NULL or has `count` entries.
    let start = unsafe { entries(ports, count, "ports") }?.next().unwrap_or(NonNull::dangling());
    let (timing, options) = (port.timing(timeout_ms as c_int)?, options_of(options)?);
    let pm_key = port.pm_key();
    Ok(CounterReader::new(Entries { port, start, count, failed: 0 }, timing, pm_key, options))
}

/// Reads the counters of `count` ports, which may be in any order. The port needs
/// `IB_PERFORMANCE_CLASS`. `options` is 0 or a sum of `enum mad_counters_option`. `window` and
/// `timeout_ms` are as for `pma_query_batch`.
///
/// It asks each node for its capabilities once, and takes each counter from the widest attribute
/// that has it. Data is counted in octets. A counter that a port does not have is 0, and lacks its
/// bit in `present`. Details that are refused or lost are absent too, and no error. So are those of
/// a host whose driver answers for them with other counters or with zeros, as Linux's mlx5 and
/// mlx4 do.
///
/// Each request has the service level, P_Key index and global route of its entry's `dest`, and the
/// key from `pma_key_set`. A zeroed `dest` means service level 0, and the SA is not asked for one.
///
/// With `MAD_COUNTERS_RESET`, the counters that a port has reported are reset, in each attribute that
/// has them. `MAD_COUNTERS_RESET_TRAFFIC` and `MAD_COUNTERS_RESET_ERRORS` each reset their own kind
/// alone. A port is reset within a few round trips of its reading, and what it counts in between is
/// lost. A port that could not be read is not reset. With the default tries a reset is sent once: if
/// its reply is lost, `reset_error` is ETIMEDOUT, and the counters may or may not have been reset.
///
/// Port 255 gives the sum of a node's ports. Where the node does not offer that, the entry's `error`
/// is EOPNOTSUPP. If port 255 is named, or one port twice, all the node's entries are read before
/// any is reset.
/// Port 255 gets a `reset_error` instead if that would clear a port that could not be read. Name
/// each node by one LID, since two look like two nodes.
///
/// Returns how many ports have an `error` or a `reset_error`, or -1 if the call itself is wrong. It
/// prints nothing.
///
/// # Errors
/// - EINVAL: `port` or `ports` is NULL, `count` is above `INT_MAX`, or an option is unknown.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mad_read_counters(
    port: *const MadPort,
    ports: *mut MadPortCounters,
    count: usize,
    options: c_uint,
    window: c_uint,
    timeout_ms: c_uint,
) -> c_int {
    let work = |port: &OpenPort| {
        // SAFETY: the array is NULL or valid until this call returns, which drops the job.
        let reader = unsafe { reader(port, (ports, count), options, timeout_ms) }?;
        Ok(port.run(window_or(window, || Window::ByClass), reader))
    };
    // SAFETY: `port` is NULL or open.
    call(-1, || unsafe { handle::using(port, "port", work) })
}

/// Submits what `mad_read_counters` does to a queue, as one entry. The sweep's array and
/// destinations must stay valid until it is returned or cancelled. A sweep that is cancelled may have
/// filled some of its ports, and if it resets counters, those that it has read are lost.
///
/// Returns 0, or -1 on failure.
///
/// # Errors
/// The errors are those of `mad_queue_smp` and `mad_read_counters`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mad_queue_counters(
    queue: *mut MadQueue,
    sweep: *mut MadSweep,
    timeout_ms: c_uint,
) -> c_int {
    let start = |sweep: NonNull<MadSweep>, port: &Arc<OpenPort>| {
        let sweep = sweep.as_ptr();
        // SAFETY: the sweep's inputs are set, and its array stays valid while it is queued.
        let job = unsafe {
            reader(Arc::clone(port), ((*sweep).ports, (*sweep).count), (*sweep).options, timeout_ms)
        }?;
        port.agent(class::PERFORMANCE)?;
        Ok(job.map(move |failed| -> Conclusion {
            // SAFETY: the sweep stays valid until it is returned, which is now.
            Box::new(move |_| unsafe { (*sweep).failed = failed })
        }))
    };
    // SAFETY: `queue` is NULL or this thread's.
    unsafe { queue::submit(queue, (sweep, "sweep"), start) }
}

/// Gives the name of a counter, such as "xmit_bytes" for `MAD_COUNTER_XMIT_BYTES`. Names stay the
/// same in every release, and suit a metric.
///
/// Returns a constant string, or NULL if `counter` is past the last one. A loop from 0 until NULL
/// therefore covers the counters of later releases too.
#[unsafe(no_mangle)]
pub extern "C" fn mad_counter_name(counter: c_uint) -> *const c_char {
    let counter = Counter::ALL.get(counter as usize);
    counter.map_or(ptr::null(), |counter| counter.terminated_name().as_ptr().cast())
}

/// Sets the PM_Key of the port's performance requests: single calls, batches, queues and
/// `mad_read_counters`. It starts as 0. An `ib_rpc_t` whose `mkey` is not 0 sends that instead.
///
/// The key goes in bytes 24 to 31 of the MAD, where SMPs, baseboard management and congestion control
/// have theirs. No open source confirms that place, and no agent that demands a key has been tried.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pma_key_set(srcport: *mut MadPort, pm_key: u64) {
    // SAFETY: `srcport` is NULL or open.
    unsafe { with_port(srcport, (), |port| port.pm_key.store(pm_key, Relaxed)) }
}

/// Gives the PM_Key of the port's performance requests.
///
/// Returns the key, or 0 on failure.
///
/// # Errors
/// - EINVAL: `srcport` is NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pma_key_get(srcport: *const MadPort) -> u64 {
    // SAFETY: `srcport` is NULL or open.
    unsafe { with_port(srcport, 0, |port| port.pm_key()) }
}
