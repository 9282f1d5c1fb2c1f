//! Telling the operator why something failed.
//!
//! A failure is only noted when it happens. The host is looked at when someone wants the sentence,
//! so tools that probe for optional attributes pay nothing.

mod local;
mod sentence;

pub use sentence::{Explanation, class_title, explain};
