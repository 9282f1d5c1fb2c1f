use crate::{checks, for_seeds};

#[test]
fn addresses_follow_their_grammar() {
    for_seeds(10_000, checks::addresses::check);
}

#[test]
fn sysfs_values_are_read_back() {
    for_seeds(5000, checks::sysfs::check);
}
