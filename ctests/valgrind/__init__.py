"""`make test-valgrind`: the C tests under valgrind."""
