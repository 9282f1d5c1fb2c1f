# Big-endian and 32-bit machines, under qemu-user. docs/testing.md describes it.

CROSS_ARCHITECTURES ?= s390x i686

.PHONY: test-cross

test-cross:
	CARGO=$(CARGO) $(PYTHON) -B -m ctests.cross $(CROSS_ARCHITECTURES)
