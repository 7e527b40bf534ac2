# SPDX-License-Identifier: GPL-2.0-only
# make            build/pmuctl
# make SMALL=1    the static build for boards, on libc and libelf alone

VERSION := 0.1.0
BUILD ?= build
PYTHON ?= /usr/bin/python3
CFLAGS ?= -O2 -g

WARNINGS := -Wall -Wextra -Wshadow -Wmissing-prototypes -Wstrict-prototypes \
	    -Wno-missing-field-initializers -Werror
CLI_CPPFLAGS := -std=gnu11 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -DPMUCTL_VERSION='"$(VERSION)"' \
		-Icli -Iinclude -I$(BUILD)/generated
SOURCES := $(wildcard cli/*/*.c)

ifdef SMALL
# A file that includes another library's header belongs to the full build.
SOURCES := $(shell grep -LE 'include <(elfutils|dwarf|zstd|capstone|traceevent|libiberty)' $(SOURCES))
CLI_CPPFLAGS += -DFULL_BUILD=0
CLI_LIBS := -static -lelf -lz
else
CLI_LIBS := -ldw -lelf -lzstd -ltraceevent -lcapstone -liberty
endif

OBJECTS := $(SOURCES:%.c=$(BUILD)/%.o)

.PHONY: all check clean
.DELETE_ON_ERROR:

all: $(BUILD)/pmuctl

# A layer's own rules: generated files (add them to GENERATED), flags and libraries.
include $(wildcard cli/*/rules.mk)

$(BUILD)/pmuctl: $(OBJECTS)
	$(CC) $(CFLAGS) $(LDFLAGS) -Wl,--gc-sections,--as-needed -o $@ $^ $(CLI_LIBS) -lm

$(BUILD)/%.o: %.c | $(GENERATED)
	@mkdir -p $(@D)
	$(CC) $(CLI_CPPFLAGS) $(CPPFLAGS) $(WARNINGS) -ffunction-sections -fdata-sections \
		$(CFLAGS) -MMD -MP -c -o $@ $<

check: all
	PMUCTL=$(abspath $(BUILD)/pmuctl) $(PYTHON) -m pytest selftests/cli

clean:
	rm -rf $(BUILD)

-include $(OBJECTS:.o=.d)
