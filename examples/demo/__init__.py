"""A simulated fabric to try the libraries on: `make demo` and `make shell`."""
