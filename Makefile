# docs/packaging.md describes the variables, and docs/testing.md the test targets.

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
DATADIR ?= $(PREFIX)/share
MANDIR ?= $(PREFIX)/share/man

CARGO ?= cargo
RUST_TARGET ?= $(CARGO_BUILD_TARGET)
OBJCOPY ?= $(shell $(CC) -print-prog-name=objcopy)
ifeq ($(origin AR),default)
AR = $(shell $(CC) -print-prog-name=ar)
endif

BUILD ?= target/lib$(RUST_TARGET:%=-%)
STAGE := $(abspath target/stage)

VERSION := $(shell sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml)
# The release whose interface we have. Its numbers pass the version checks that were written for it.
RDMA_CORE := 65.0

LIBRARIES := umad mad netdisc common
VERSION_umad := 3.4.$(RDMA_CORE)
VERSION_mad := 5.5.$(RDMA_CORE)
VERSION_netdisc := 5.1.$(RDMA_CORE)
VERSION_common := 1.0.0
soname = libib$1.so.$(firstword $(subst ., ,$(VERSION_$1)))

RUST_SOURCES := Cargo.toml Cargo.lock $(shell find src -name '*.rs')
SHARED := $(LIBRARIES:%=$(BUILD)/libib%.so)
STATIC := $(LIBRARIES:%=$(BUILD)/libib%.a)
HEADERS := $(wildcard include/infiniband/*.h)
PAGES := $(wildcard man/man*/*)
MODULES = $(DATADIR)/libibmad-rs/compare

.PHONY: all check install uninstall clean stage compare headers check-headers test-rust lint-rust
.DELETE_ON_ERROR:
.SECONDARY:
# Each step prints one line. V=1 also shows the commands.
ifneq ($(V),1)
.SILENT:
QUIET := --quiet
endif

all: $(SHARED) $(STATIC)

# The builder's folders stay out of the libraries, so that builds are reproducible.
# Cancelling a thread in umad_recv needs unwind tables, which older Rust omits by default.
RUSTC_FLAGS = "--remap-path-prefix=$${CARGO_HOME:-$$HOME/.cargo}=cargo" \
	"--remap-path-prefix=$(CURDIR)=." $(RUSTFLAGS) -Cforce-unwind-tables

# A cdylib cannot carry symbol versions, so the C compiler links each library from an archive.
# Unlike RUSTFLAGS, the encoded form allows a space in a folder's name.
$(BUILD)/%.rust.a: $(RUST_SOURCES)
	echo "Compiling libib$*"
	CARGO_ENCODED_RUSTFLAGS="$$(printf '%s\037' $(RUSTC_FLAGS) | head -c -1)" \
	$(CARGO) rustc $(QUIET) --locked --lib --release --features $* \
		--crate-type staticlib --target-dir $(BUILD)/$* $(RUST_TARGET:%=--target %) -- --cfg c_library
	cp $(BUILD)/$*/$(RUST_TARGET)/release/libibmad.a $@

$(BUILD)/libibmad.so: $(BUILD)/libibumad.so
$(BUILD)/libibnetdisc.so: $(BUILD)/libibmad.so $(BUILD)/libibumad.so
$(BUILD)/libib%.so: $(BUILD)/%.rust.a src/capi/%/exports.map
	echo "Linking $@"
	$(CC) -shared -o $@ -Wl,-soname,$(call soname,$*) \
		-Wl,--version-script=src/capi/$*/exports.map,--no-undefined-version,--gc-sections \
		-Wl,-z,defs,-z,now,-z,relro,-z,noexecstack,--as-needed,--build-id $(LDFLAGS) \
		-Wl,--whole-archive $< -Wl,--no-whole-archive $(filter %.so,$^) -pthread -ldl

$(BUILD)/%.symbols: src/capi/%/exports.map | $(BUILD)/%.rust.a
	sed -n 's/^[[:space:]]*\([[:alnum:]_]*\);$$/\1/p' $< >$@

# Raw Rust archives collide with each other, so each becomes one object with only the C API global.
# That is weak: a program may define ibdebug, or any other name, as it may with the shared library.
$(BUILD)/libib%.a: $(BUILD)/%.rust.a $(BUILD)/%.symbols
	echo "Archiving $@"
	$(CC) -r -nostdlib -o $(BUILD)/ib$*.o -Wl,--gc-sections,--force-group-allocation,-S \
		$$(sed 's/^/-Wl,-u,/' $(BUILD)/$*.symbols) $<
	$(OBJCOPY) --keep-global-symbols=$(BUILD)/$*.symbols --weaken-symbols=$(BUILD)/$*.symbols \
		-R .llvmbc -R .llvmcmd --strip-unneeded $(BUILD)/ib$*.o
	$(AR) rcsD $@ $(BUILD)/ib$*.o

bin = "$(DESTDIR)$(BINDIR)"
modules = "$(DESTDIR)$(MODULES)"
lib = "$(DESTDIR)$(LIBDIR)"
headers = "$(DESTDIR)$(INCLUDEDIR)/infiniband"
man = "$(DESTDIR)$(MANDIR)"

require_absolute_folders = $(foreach name,LIBDIR INCLUDEDIR MANDIR BINDIR DATADIR,\
	$(if $(filter /%,$(firstword $($(name)))),,\
		$(error $(name) must be an absolute path, not "$($(name))")))

define install_pkg_config
sed -e 's|@PREFIX@|$(PREFIX)|' -e 's|@LIBDIR@|$(LIBDIR)|' -e 's|@INCLUDEDIR@|$(INCLUDEDIR)|' \
	-e 's|@VERSION@|$2|' -e 's|dir=$(PREFIX)/|dir=$${prefix}/|' \
	pkgconfig/$1.pc.in >$(lib)/pkgconfig/$1.pc
chmod 644 $(lib)/pkgconfig/$1.pc
endef

# install -C leaves an unchanged file alone, so a program that starts meanwhile still finds it.
define install_library
install -C -m 755 $(BUILD)/libib$1.so $(lib)/libib$1.so.$(VERSION_$1)
ln -sf libib$1.so.$(VERSION_$1) $(lib)/$(call soname,$1)
ln -sf $(call soname,$1) $(lib)/libib$1.so
$(call install_pkg_config,libib$1,$(VERSION_$1))

endef

define install_compare
install -C -m 644 tools/compare/*.py $(modules)
install -C -m 644 tools/compare/ibmad-compare.1 $(man)/man1
sed -e 's|@BINDIR@|$(BINDIR)|' -e 's|@LIBDIR@|$(LIBDIR)|' -e 's|@MODULES@|$(MODULES)|' \
	-e 's|@VERSION@|$(VERSION)|' tools/compare/ibmad-compare.in >$(bin)/ibmad-compare
chmod 755 $(bin)/ibmad-compare
endef

install: all
	$(require_absolute_folders)
	echo "Installing into $(DESTDIR)$(PREFIX)"
	umask 022 && mkdir -p $(lib)/pkgconfig $(headers) $(bin) $(modules) \
		$(man)/man1 $(man)/man3 $(man)/man7
	$(foreach library,$(LIBRARIES),$(call install_library,$(library)))
	$(call install_pkg_config,libibmad-rs,$(VERSION))
	install -C -m 644 $(STATIC) $(lib)
	install -C -m 644 $(HEADERS) $(headers)
	install -C -m 644 man/man3/* $(man)/man3
	install -C -m 644 man/man7/* $(man)/man7
	while read -r name page; do ln -sf $$page $(man)/man3/$$name || exit; done <man/links
	$(install_compare)

library_files = libib$1.so.$(VERSION_$1) $(call soname,$1) libib$1.so libib$1.a pkgconfig/libib$1.pc

uninstall:
	$(require_absolute_folders)
	rm -f $(foreach library,$(LIBRARIES),$(addprefix $(lib)/,$(call library_files,$(library))))
	rm -f $(lib)/pkgconfig/libibmad-rs.pc
	rm -f $(addprefix $(headers)/,$(notdir $(HEADERS)))
	rm -f $(addprefix $(man)/,$(PAGES:man/%=%))
	while read -r name page; do rm -f $(man)/man3/$$name || exit; done <man/links
	rm -f $(bin)/ibmad-compare $(man)/man1/ibmad-compare.1
	rm -rf $(modules)
	rmdir "$(DESTDIR)$(DATADIR)/libibmad-rs" 2>/dev/null || true

clean:
	rm -rf $(BUILD)

# Each library is optimised on one core, so they are built side by side unless -j says otherwise.
stage:
	$(MAKE) --no-print-directory $(if $(filter -j%,$(MAKEFLAGS)),,-j$$(nproc)) install DESTDIR= \
		PREFIX=$(STAGE) LIBDIR=$(STAGE)/lib INCLUDEDIR=$(STAGE)/include MANDIR=$(STAGE)/share/man \
		BINDIR=$(STAGE)/bin DATADIR=$(STAGE)/share

# The only target that touches a real fabric, so no other may depend on it.
compare: stage
	$(STAGE)/bin/ibmad-compare $(ARGS)

headers:
	$(CARGO) run --locked --quiet --package headers -- .

check-headers:
	rm -rf target/generated
	$(CARGO) run --locked --quiet --package headers -- target/generated
	diff -ru include target/generated/include
	diff -ru man target/generated/man

# For a package's build: it downloads nothing, and leaves out the generator with its cbindgen.
check: check-abi
	$(CARGO) test --locked --all-features

test-rust:
	$(CARGO) test --locked --workspace --all-features

lint-rust:
	$(CARGO) fmt --all --check
	$(CARGO) fmt --check -- $(wildcard ctests/tests/*.rs ctests/packaging/consumer/*.rs)
	$(CARGO) clippy --locked --workspace --all-features --all-targets -- -D warnings
	$(CARGO) fmt --check --manifest-path examples/tokio/Cargo.toml
	$(CARGO) clippy --locked --manifest-path examples/tokio/Cargo.toml --target-dir target -- -D warnings
	for feature in '' $(LIBRARIES); do \
		$(CARGO) clippy --locked --features "$$feature" -- -D warnings || exit; \
	done
	RUSTDOCFLAGS='-D warnings' $(CARGO) doc --locked --no-deps
	RUSTDOCFLAGS='-D warnings' $(CARGO) doc --locked --no-deps --all-features

include ctests/tests.mk tests/fuzz/fuzz.mk packaging/packaging.mk
