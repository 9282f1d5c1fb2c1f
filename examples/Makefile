# Builds the examples against installed libraries: make [OUT=folder]
# For a private prefix, set PKG_CONFIG_PATH=PREFIX/lib/pkgconfig.
OUT ?= .
CFLAGS ?= -O2 -Wall -Wextra
PKG_CONFIG ?= pkg-config

all: $(OUT)/local_counters $(OUT)/sweep

$(OUT)/%: %.c
	flags=$$($(PKG_CONFIG) --cflags --libs libibmad libibumad) && \
	$(CC) $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) -o $@ $< $$flags

.PHONY: all
