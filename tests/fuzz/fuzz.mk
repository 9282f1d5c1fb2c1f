# Coverage-guided fuzzing with libFuzzer, on stable Rust. docs/testing.md describes it.

FUZZ_SECONDS ?= 300
FUZZ_TARGETS ?= $(basename $(notdir $(wildcard tests/fuzz/src/bin/*.rs)))
FUZZ_HOME := $(abspath target/fuzz)
FUZZ_CARGO = --locked --manifest-path tests/fuzz/Cargo.toml --target-dir $(FUZZ_HOME)
FUZZ_COVERAGE := level=4 inline-8bit-counters pc-table trace-compares
# Naming the target keeps the instrumentation out of build scripts.
FUZZ_HOST = $(shell $(CARGO) -vV | sed -n 's/^host: //p')

.PHONY: fuzz fuzz-build lint-fuzz

fuzz-build:
	RUSTFLAGS='-Cpasses=sancov-module $(FUZZ_COVERAGE:%=-Cllvm-args=-sanitizer-coverage-%)' \
		$(CARGO) build --release --target $(FUZZ_HOST) $(FUZZ_CARGO)

# The sysfs target rewrites files for each input, which is slow on a disk.
fuzz: fuzz-build
	@cd $(FUZZ_HOME) && failed=0 && for name in $(FUZZ_TARGETS); do \
		mkdir -p corpus/$$name; \
		TMPDIR=$(firstword $(wildcard /dev/shm) .) $(FUZZ_HOST)/release/$$name corpus/$$name \
			-max_total_time=$(FUZZ_SECONDS) -timeout=30 -len_control=0 -entropic_scale_per_exec_time=1 \
			-artifact_prefix=$(FUZZ_HOME)/$$name- >$$name.log 2>&1 \
			|| { tail -n 30 $$name.log; failed=1; continue; }; \
		echo "$$name: $$(tail -n 1 $$name.log)"; \
	done && exit $$failed

lint: lint-fuzz
lint-fuzz:
	$(CARGO) fmt --check --manifest-path tests/fuzz/Cargo.toml
	$(CARGO) clippy $(FUZZ_CARGO) -- -D warnings
