# docs/packaging.md describes the variables, and docs/testing.md the test targets.

PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
MANDIR ?= $(PREFIX)/share/man
CARGO ?= cargo
BUILD ?= target/lib
STAGE := $(abspath target/stage)

LIBRARIES := umad mad common
# The first two pass the version checks that were written for rdma-core.
VERSION_umad := 3.4.65.0
VERSION_mad := 5.5.65.0
VERSION_common := 1.0.0
soname = libib$1.so.$(firstword $(subst ., ,$(VERSION_$1)))

RUST_SOURCES := Cargo.toml Cargo.lock $(shell find src -name '*.rs')
SHARED := $(LIBRARIES:%=$(BUILD)/libib%.so)

.PHONY: all install stage headers check-headers test-rust lint-rust
.DELETE_ON_ERROR:
.SECONDARY:

all: $(SHARED)

# A cdylib cannot carry symbol versions, so the C compiler links each library from an archive.
# Cancelling a thread in umad_recv needs unwind tables, which older Rust omits by default.
$(BUILD)/%.rust.a: $(RUST_SOURCES)
	$(CARGO) rustc --locked --lib --release --no-default-features --features $* \
		--crate-type staticlib --target-dir $(BUILD)/$* -- -C force-unwind-tables
	cp $(BUILD)/$*/release/libibmad.a $@

$(BUILD)/libibmad.so: $(BUILD)/libibumad.so
$(BUILD)/libib%.so: $(BUILD)/%.rust.a src/ffi/%/exports.map
	$(CC) -shared -o $@ -Wl,-soname,$(call soname,$*) \
		-Wl,--version-script=src/ffi/$*/exports.map,--no-undefined-version,--gc-sections \
		-Wl,-z,defs,-z,now,-z,relro,--as-needed,--build-id $(LDFLAGS) \
		-Wl,--whole-archive $< -Wl,--no-whole-archive $(filter %.so,$^) -pthread -ldl

define install_library
install -m 755 $(BUILD)/libib$1.so $(DESTDIR)$(LIBDIR)/libib$1.so.$(VERSION_$1)
ln -sf libib$1.so.$(VERSION_$1) $(DESTDIR)$(LIBDIR)/$(call soname,$1)
ln -sf $(call soname,$1) $(DESTDIR)$(LIBDIR)/libib$1.so
sed -e 's|@PREFIX@|$(PREFIX)|' -e 's|@LIBDIR@|$(LIBDIR)|' -e 's|@INCLUDEDIR@|$(INCLUDEDIR)|' \
	-e 's|@VERSION@|$(VERSION_$1)|' pkgconfig/libib$1.pc.in >$(DESTDIR)$(LIBDIR)/pkgconfig/libib$1.pc

endef

install: all
	install -d $(DESTDIR)$(LIBDIR)/pkgconfig $(DESTDIR)$(INCLUDEDIR)/infiniband
	$(foreach library,$(LIBRARIES),$(call install_library,$(library)))
	$(if $(wildcard include/infiniband/*.h),install -m 644 include/infiniband/*.h $(DESTDIR)$(INCLUDEDIR)/infiniband)

stage: all
	$(MAKE) -s install DESTDIR= PREFIX=$(STAGE) LIBDIR=$(STAGE)/lib INCLUDEDIR=$(STAGE)/include \
		MANDIR=$(STAGE)/share/man

headers:
	$(CARGO) run --locked --quiet --example headers -- .

check-headers:
	rm -rf target/generated
	$(CARGO) run --locked --quiet --example headers -- target/generated
	diff -ru include target/generated/include
	diff -ru man target/generated/man

test-rust:
	$(CARGO) test --locked

lint-rust:
	$(CARGO) fmt --check
	$(CARGO) clippy --locked --all-targets -- -D warnings

-include ctests/tests.mk
