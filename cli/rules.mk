# SPDX-License-Identifier: GPL-2.0-only
# How pmuctl is compiled and linked. The Makefile above includes this.

ifeq ($(origin CC),default)
CC := $(if $(CROSS_COMPILE),$(CROSS_COMPILE)gcc,cc)
endif
PKG_CONFIG ?= pkg-config

WARNINGS := -Wall -Wextra -Wshadow -Wmissing-prototypes -Wstrict-prototypes \
	    -Wno-missing-field-initializers
SOURCES := $(wildcard cli/*/*.c)
# By their names in pkg-config.
LIBRARIES := libelf liblzma libzstd zlib

ifdef SMALL
# A file that includes another library's header belongs to the full build.
FULL_ONLY := 'include <(elfutils|capstone|traceevent|libiberty|libdeflate)'
SOURCES := $(shell grep -LE $(FULL_ONLY) $(SOURCES))
ifeq ($(shell $(PKG_CONFIG) --silence-errors --modversion libelf),0.192)
SOURCES += scripts/packaging/libelf-0.192.c
endif
# Stripped, unless the user chooses the flags.
STRIP_FLAG := $(if $(filter undefined,$(origin CFLAGS)),-s)
CFLAGS ?= -O2
CLI_LIBS = -static $(STRIP_FLAG) $(shell $(PKG_CONFIG) --static --libs $(LIBRARIES))
else
LIBRARIES += libdeflate libdw libtraceevent
CFLAGS ?= -O2 -g
CLI_LIBS = $(shell $(PKG_CONFIG) --libs $(LIBRARIES)) -liberty
endif
CLI_LIBS += $(LDLIBS) -lm

OBJECTS := $(SOURCES:%.c=$(BUILD)/%.o)
EVENT_TABLES := $(BUILD)/generated/event_tables.h
# Without errno, sqrt() is an instruction, and libm need not be loaded.
CLI_CPPFLAGS = -std=gnu11 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -DPMUCTL_VERSION='"$(VERSION)"' \
	       $(if $(SMALL),-DFULL_BUILD=0) -Icli -Iinclude -I$(BUILD)/generated -fno-math-errno \
	       $(shell $(PKG_CONFIG) --cflags $(LIBRARIES))
CLI_CFLAGS = $(CLI_CPPFLAGS) $(CPPFLAGS) $(WARNINGS) -ffunction-sections -fdata-sections $(CFLAGS)
CLI_LINK = $(CFLAGS) $(LDFLAGS) -Wl,--gc-sections,--as-needed $(OBJECTS) $(CLI_LIBS)

$(BUILD)/pmuctl: $(OBJECTS) $(BUILD)/CLI_LINK.used
	$(CC) -o $@ $(CLI_LINK)

# WERROR is not kept, so that "make install" after the tests rebuilds nothing.
$(BUILD)/%.o: %.c $(BUILD)/CLI_CFLAGS.used | $(EVENT_TABLES)
	@mkdir -p $(@D)
	$(CC) $(WERROR) $(CLI_CFLAGS) -MMD -MP -c -o $@ $<

.PHONY: libraries
libraries:
	@$(PKG_CONFIG) --print-errors --exists $(LIBRARIES) || { \
		echo "pmuctl needs pkg-config and the headers of $(LIBRARIES):" \
		     "docs/install.md names their packages" >&2; exit 1; }

# These keep a variable's value, so that another compiler, other flags or a removed file rebuild.
$(BUILD)/CLI_CFLAGS.used $(BUILD)/CLI_LINK.used: $(BUILD)/%.used: libraries
	@mkdir -p $(@D)
	@value='$(subst ',,$(CC) $($*))'; echo "$$value" | cmp -s - $@ || echo "$$value" >$@

$(BUILD)/cli/view/html.o: $(wildcard cli/view/flamegraph*)

# What a system header includes is not among the dependencies that the compiler lists.
$(BUILD)/cli/branches/area.o: include/pmu/area.h

$(EVENT_TABLES): $(EVENT_SOURCES)
	$(PYTHON) scripts/gen-events --cli $@

# The fuzzer's targets; selftests/fuzz/run gives the flags.
FUZZ_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(wildcard selftests/fuzz/*.c))
$(FUZZ_OBJECTS:.o=): %: %.o $(BUILD)/selftests/fuzz/harness.o $(filter-out %/cmd/main.o,$(OBJECTS))
	$(CC) $(CFLAGS) -fsanitize=fuzzer -o $@ $^ $(CLI_LIBS)

-include $(OBJECTS:.o=.d) $(FUZZ_OBJECTS:.o=.d)
