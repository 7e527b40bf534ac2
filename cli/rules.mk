# SPDX-License-Identifier: GPL-2.0-only
# How pmuctl is compiled and linked. The Makefile above includes this.

WARNINGS := -Wall -Wextra -Wshadow -Wmissing-prototypes -Wstrict-prototypes \
	    -Wno-missing-field-initializers
# Without errno, sqrt() is an instruction, and libm need not be loaded.
CLI_CPPFLAGS := -std=gnu11 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -DPMUCTL_VERSION='"$(VERSION)"' \
		-Icli -Iinclude -I$(BUILD)/generated -fno-math-errno
SOURCES := $(wildcard cli/*/*.c)

ifdef SMALL
# A file that includes another library's header belongs to the full build.
SOURCES := $(shell grep -LE 'include <(elfutils|dwarf|zstd|capstone|traceevent|libiberty)' $(SOURCES))
CLI_CPPFLAGS += -DFULL_BUILD=0
# It has to stay under 1 MB, half of which is glibc. On arm64, RELRO is padded to a page of 64 kB.
CLI_LIBS := -static -lelf -lz -Wl,-z,norelro,-T,cli/small.ld
ifeq ($(origin CFLAGS),undefined)
CFLAGS := -Os -fno-asynchronous-unwind-tables -fno-unwind-tables
CLI_LIBS += -s
endif
else
CFLAGS ?= -O2 -g
# Loading seven libraries would take a quarter of a short "pmuctl stat", so they are linked in if
# all their archives are installed. SHARED=1 is for packages, whose libraries are updated apart.
ARCHIVES := $(foreach name,dw elf zstd traceevent z lzma bz2,$(shell $(CC) -print-file-name=lib$(name).a))
ifeq ($(SHARED)$(filter-out /%,$(ARCHIVES)),)
CLI_LIBS := $(ARCHIVES)
else
CLI_LIBS := -ldw -lelf -lzstd -ltraceevent
endif
# libdeflate is always linked in, so that commands which inflate nothing do not pay for loading it.
CLI_LIBS += -liberty -lz -l:libdeflate.a
endif
CLI_LIBS += -lm

OBJECTS := $(SOURCES:%.c=$(BUILD)/%.o)
EVENT_TABLES := $(BUILD)/generated/event_tables.h
CLI_CFLAGS := $(CLI_CPPFLAGS) $(CPPFLAGS) $(WARNINGS) -ffunction-sections -fdata-sections $(CFLAGS)
CLI_LINK := $(CFLAGS) $(LDFLAGS) -Wl,--gc-sections,--as-needed $(OBJECTS) $(CLI_LIBS)

$(BUILD)/pmuctl: $(OBJECTS) cli/small.ld $(BUILD)/CLI_LINK.used
	$(CC) -o $@ $(CLI_LINK)

# WERROR is not kept, so that "make install" after "make WERROR=" rebuilds nothing.
$(BUILD)/%.o: %.c $(BUILD)/CLI_CFLAGS.used | $(EVENT_TABLES)
	@mkdir -p $(@D)
	$(CC) $(WERROR) $(CLI_CFLAGS) -MMD -MP -c -o $@ $<

# These keep a variable's value, so that another compiler, other flags or a removed file rebuild.
$(BUILD)/CLI_CFLAGS.used $(BUILD)/CLI_LINK.used: $(BUILD)/%.used: FORCE
	@mkdir -p $(@D)
	@value='$(subst ',,$(CC) $($*))'; echo "$$value" | cmp -s - $@ || echo "$$value" >$@

$(BUILD)/cli/view/html.o: cli/view/flamegraph.html

$(EVENT_TABLES): $(EVENT_SOURCES)
	$(PYTHON) scripts/gen-events --cli $@

# The fuzzer; selftests/fuzz/run gives the flags.
$(BUILD)/recording: $(BUILD)/selftests/fuzz/recording.o $(filter-out %/cmd/main.o,$(OBJECTS))
	$(CC) $(CFLAGS) -fsanitize=fuzzer -o $@ $^ $(CLI_LIBS)

-include $(OBJECTS:.o=.d) $(BUILD)/selftests/fuzz/recording.d
