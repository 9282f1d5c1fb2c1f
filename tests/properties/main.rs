//! Seeded property tests. `PROPERTY_SEED` chooses other inputs, and `PROPERTY_SCALE` more.

mod allocation;
mod checks;
mod fields;
mod formatters;
mod parsers;

use checks::{Source, discard_warnings};

fn setting(name: &str) -> Option<u64> {
    Some(std::env::var(name).ok()?.parse().unwrap_or_else(|_| panic!("{name} is not a number")))
}

/// Runs `property` on `cases` seeds in a row.
fn for_seeds(cases: u64, mut property: impl FnMut(&mut Source<'_>)) {
    struct Running(u64);
    impl Drop for Running {
        fn drop(&mut self) {
            if std::thread::panicking() {
                eprintln!("To start with this case: PROPERTY_SEED={}", self.0);
            }
        }
    }
    let first = setting("PROPERTY_SEED").unwrap_or(1);
    for case in 0..cases * setting("PROPERTY_SCALE").unwrap_or(1) {
        let running = Running(first.wrapping_add(case));
        property(&mut Source::Seeded(running.0));
    }
}
