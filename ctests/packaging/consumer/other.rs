//! Another project's archive, whose panics unwind while ours abort.

#[unsafe(no_mangle)]
pub extern "C" fn catches_a_panic() -> i32 {
    std::panic::catch_unwind(|| panic!("on purpose")).is_err().into()
}
