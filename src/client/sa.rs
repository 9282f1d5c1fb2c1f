//! Whole tables from the subnet administrator.

use std::fmt;

use super::exchange::Exchange;
use super::fault::{Cause, Fault};
use super::job::{Job, Step};
use super::timing::Timing;
use crate::engine::{Completion, Received, Request, RequestEvent, RequestFailure, Tag};
use crate::sys::Errno;
use crate::wire::attribute::Record;
use crate::wire::class::{self, SA_DATA_OFFSET};
use crate::wire::field::IB_SA_COMPMASK_F;
use crate::wire::packet::{MAD_SIZE, Mad};
use crate::wire::umad::{Address, GlobalRoute};
use crate::wire::{Status, method};

/// The largest table that is accepted, in bytes.
pub(crate) const TABLE_LIMIT: usize = 256 * 1024 * 1024;

/// The records of `attribute` that match `pattern` in the components of `mask`.
pub(crate) struct TableQuery<'a> {
    pub attribute: u16,
    pub mask: u64,
    pub pattern: &'a [u8],
    pub sm_key: u64,
}

impl TableQuery<'_> {
    pub(crate) fn request(&self, sm: Address, timing: Timing) -> Request {
        let mut mad =
            Mad::request(class::SA, method::GET_TABLE, self.attribute).with_key(self.sm_key);
        IB_SA_COMPMASK_F.write(&mut mad.0, self.mask);
        mad.set_data(self.pattern);
        // Each retry would make the SA build the table again, so one try gets all the time.
        let timeout_ms = timing.timeout_ms.saturating_mul(timing.tries);
        Request {
            follows_redirects: false,
            reply_limit: SA_DATA_OFFSET + TABLE_LIMIT,
            ..Request::new(mad, sm, timeout_ms, 1)
        }
    }
}

/// The job that fetches a table.
pub(crate) struct TableFetch {
    exchange: Exchange,
    /// What to add if the kernel refuses the request. Sysfs does not show that a port needs it.
    global_route: Option<GlobalRoute>,
}

impl TableFetch {
    pub(crate) fn new(request: Request, global_route: Option<GlobalRoute>) -> Self {
        Self { exchange: Exchange::new(request, ()), global_route }
    }
}

impl Job for TableFetch {
    type Output = Result<Records, Fault>;

    fn poll(&mut self) -> Step<Self::Output> {
        let completion = match self.exchange.poll() {
            Step::Done(completion) => *completion,
            Step::Ask(tag, request) => return Step::Ask(tag, request),
            _ => return Step::Wait,
        };
        match (&completion.result, self.global_route.take()) {
            (Err(RequestFailure::Send(Errno::EINVAL)), global_route @ Some(_)) => {
                let address = Address { global_route, ..completion.request.address };
                self.exchange = Exchange::new(Request { address, ..completion.request }, ());
                Step::Continue
            }
            _ => Step::Done(Records::new(completion)),
        }
    }

    fn handle(&mut self, tag: Tag, event: RequestEvent) {
        self.exchange.handle(tag, event);
    }
}

/// The reply to a GetTable, known to hold whole records.
#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Records(Box<Received>);

/// It leaves out the records, which can hold keys.
impl fmt::Debug for Records {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{} bytes of attribute {:#x}", self.bytes().len(), self.attribute())
    }
}

impl Records {
    pub(super) fn new(Completion { request, result, .. }: Completion) -> Result<Self, Fault> {
        let fault = |cause| Fault::of_request(cause, &request);
        let reply = result.map_err(|failure| fault(Cause::Request(failure)))?;
        let (length, record_size) = (reply.length(), reply.mad.record_size());
        let data = length.saturating_sub(SA_DATA_OFFSET);
        // The last record may lack its padding. A part must not pass for the whole.
        let is_whole = match data.next_multiple_of(8).checked_rem(record_size) {
            Some(rest) => rest == 0,
            None => length <= MAD_SIZE,
        };
        match reply.mad.status() {
            Status::OK if is_whole => Ok(Self(reply)),
            Status::OK => Err(fault(Cause::CutTable { length })),
            status => Err(fault(Cause::Status(status))),
        }
    }

    pub(crate) fn attribute(&self) -> u16 {
        self.0.mad.attribute()
    }

    /// The distance between records.
    pub(crate) fn record_size(&self) -> usize {
        self.0.mad.record_size()
    }

    /// The last record may lack its padding.
    pub(crate) fn bytes(&self) -> &[u8] {
        let records = self.0.bytes().get(SA_DATA_OFFSET..).filter(|_| self.record_size() > 0);
        records.unwrap_or_default()
    }

    pub(crate) fn read<R: Record>(&self) -> Vec<R> {
        self.bytes().chunks(self.record_size().max(1)).map(R::read).collect()
    }
}
