//! Telling the operator why something failed.

pub(crate) mod local;
pub(crate) mod sentence;

pub(crate) use sentence::explain;
