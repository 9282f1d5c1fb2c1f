//! Seeded property tests. `PROPERTY_SEED` chooses other inputs, and `PROPERTY_SCALE` more.

mod allocation;
mod checks;
mod engine;
mod fields;
mod formatters;
mod parsers;
mod switchboard;

use checks::Source;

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

/// Odd values make the formatters warn on C's stderr, which the test runner does not capture.
fn discard_warnings() {
    unsafe extern "C" {
        static mut stderr: *mut libc::FILE;
    }
    static ONCE: std::sync::Once = std::sync::Once::new();
    // SAFETY: glibc lets a program assign `stderr`, and each test that prints there calls this first.
    ONCE.call_once(|| unsafe { stderr = libc::fopen(c"/dev/null".as_ptr(), c"w".as_ptr()) });
}
