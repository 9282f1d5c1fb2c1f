//! Whole tables from the subnet administrator.

use super::fault::{Cause, Fault, good_reply};
use super::timing::Timing;
use crate::engine::{Completion, Received, Request};
use crate::wire::class::{self, SA_DATA_OFFSET};
use crate::wire::field::IB_SA_COMPMASK_F;
use crate::wire::method;
use crate::wire::packet::{MAD_SIZE, Mad};
use crate::wire::umad::Address;

/// The largest table that is accepted, in bytes.
pub const TABLE_LIMIT: usize = 256 * 1024 * 1024;

/// The records of `attribute` that match `pattern` in the components of `mask`.
pub struct TableQuery<'a> {
    pub attribute: u16,
    pub mask: u64,
    pub pattern: &'a [u8],
    pub sm_key: u64,
}

impl TableQuery<'_> {
    pub fn request(&self, sm: Address, timing: Timing) -> Request {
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

/// The reply to a GetTable, known to hold whole records.
pub struct Table<'a>(&'a Received);

impl<'a> Table<'a> {
    pub fn new(completion: &'a Completion) -> Result<Self, Fault> {
        let reply = good_reply(completion)?;
        let (length, record_size) = (reply.length(), reply.mad.record_size());
        let data = length.saturating_sub(SA_DATA_OFFSET);
        // The last record may lack its padding. A part must not pass for the whole.
        let is_whole = match data.next_multiple_of(8).checked_rem(record_size) {
            Some(rest) => rest == 0,
            None => length <= MAD_SIZE,
        };
        if !is_whole {
            return Err(Fault::of_request(Cause::CutTable { length }, &completion.request));
        }
        Ok(Self(reply))
    }

    /// The distance between records.
    pub fn record_size(&self) -> usize {
        self.0.mad.record_size()
    }

    /// The last record may lack its padding.
    pub fn bytes(&self) -> &'a [u8] {
        let records = self.0.bytes().get(SA_DATA_OFFSET..).filter(|_| self.record_size() > 0);
        records.unwrap_or_default()
    }

    pub fn records(&self) -> std::slice::Chunks<'a, u8> {
        self.bytes().chunks(self.record_size().max(1))
    }
}
