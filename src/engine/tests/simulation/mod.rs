//! Whatever the fabric and the callers do, every request ends once, in time, with its own answer or
//! with a failure that had a cause, and every limit holds.

mod causes;
mod fabric;
mod kernel;
mod ledger;
mod limits;
mod port;
mod storms;

pub(super) use port::check;
