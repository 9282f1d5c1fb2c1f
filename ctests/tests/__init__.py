"""`make test`: every test here states its own expectation, and needs no reference."""
