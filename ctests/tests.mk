# The tests, the demo and the linters. docs/testing.md describes them.
# The including Makefile provides STAGE and the targets stage, test-rust, check-headers, lint-rust.

PYTHON ?= python3
# ARGS narrows a run, as in: make test-c ARGS='scenarios --match batch --show'
CTESTS = $(PYTHON) -B -m ctests --prefix $(STAGE) $(if $(REFERENCE),--reference $(REFERENCE))

.PHONY: test test-c test-valgrind conformance bench demo shell lint lint-c lint-shell lint-python

test: test-rust check-headers test-c

test-c: stage
	$(CTESTS) tests $(ARGS)

test-valgrind: stage
	$(CTESTS) valgrind $(ARGS)

conformance bench: stage
	$(CTESTS) $@ $(ARGS)

demo: stage
	@$(PYTHON) -B -m examples.demo --prefix $(STAGE)

shell: stage
	@$(PYTHON) -B -m examples.demo --prefix $(STAGE) --shell

lint: lint-rust lint-c lint-shell lint-python

lint-c lint-shell lint-python:
	$(PYTHON) -B -m ctests.lint $(@:lint-%=%)
