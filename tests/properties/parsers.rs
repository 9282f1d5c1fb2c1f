use crate::{checks, for_seeds};

#[test]
fn an_accepted_address_reaches_the_node_that_rdma_core_would() {
    for_seeds(20_000, checks::addresses::check_mistyped);
}

#[test]
fn addresses_are_accepted_as_tools_print_them() {
    for_seeds(3000, checks::addresses::check_clean);
}

#[test]
fn a_destination_parses_what_it_displays() {
    for_seeds(3000, checks::addresses::check_destination);
}
