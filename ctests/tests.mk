# The tests, the demo and the linters. docs/testing.md describes them.
# The including Makefile provides STAGE and the targets stage, test-rust, check-headers, lint-rust.

PYTHON ?= python3
# ARGS narrows a run, as in: make test-c ARGS='scenarios --match batch --show'
suite = $(PYTHON) -B -m ctests $1 --prefix=$(STAGE) $(REFERENCE:%=--reference=%) $(ARGS)

.PHONY: test test-c test-valgrind test-sanitizer test-cross conformance bench demo shell
.PHONY: lint lint-c lint-shell lint-python

test: test-rust check-headers test-c

test-c: stage
	$(call suite,tests)

test-valgrind: stage
	$(call suite,valgrind)

test-sanitizer:
	$(call suite,sanitizer)

conformance bench: stage
	$(call suite,$@)

test-cross:
	CARGO=$(CARGO) CROSS_ARCHITECTURES='$(CROSS_ARCHITECTURES)' $(call suite,cross)

demo: stage
	$(PYTHON) -B -m examples.demo --prefix $(STAGE)

shell: stage
	$(PYTHON) -B -m examples.demo --prefix $(STAGE) --shell

lint: lint-rust lint-c lint-shell lint-python

lint-c lint-shell lint-python:
	$(PYTHON) -B -m ctests.lint $(@:lint-%=%)
