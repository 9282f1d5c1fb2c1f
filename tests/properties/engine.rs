use std::collections::HashSet;
use std::mem::discriminant;

use crate::{checks, for_seeds};

#[test]
fn every_request_ends_once_with_its_own_answer_or_an_error() {
    let mut endings = HashSet::new();
    for_seeds(1000, |source| {
        // The engine remembers fewer abandoned requests than the wide window holds.
        let windows: &[usize] = if source.chance(3) { &[100] } else { &[1, 1, 2, 4, 16] };
        let outcomes = checks::engine::check(source, windows);
        endings.extend(outcomes.iter().map(|outcome| outcome.as_ref().err().map(discriminant)));
    });
    // An answer, a timeout, a short reply, a long one, a redirect loop, and no send or receive.
    assert_eq!(endings.len(), 7, "the simulation no longer reaches every ending");
}
