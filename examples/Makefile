# Builds the examples against installed libraries: make [OUT=folder]
# For a private prefix, set PKG_CONFIG_PATH=PREFIX/lib/pkgconfig.
OUT ?= .
CFLAGS ?= -O2 -Wall -Wextra
PKG_CONFIG ?= pkg-config
MODULES = libibmad libibumad

all: $(OUT)/health $(OUT)/local_counters $(OUT)/poll_ports $(OUT)/sweep

$(OUT)/health $(OUT)/poll_ports $(OUT)/sweep: MODULES += libibnetdisc

$(OUT)/%: %.c
	flags=$$($(PKG_CONFIG) --cflags --libs $(MODULES)) && \
	$(CC) $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) -o $@ $< $$flags

.PHONY: all
