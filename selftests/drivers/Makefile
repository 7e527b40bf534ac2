# SPDX-License-Identifier: GPL-2.0-only
# Static kselftest programs for the PMU drivers, one for each C file in FROM:
#   make -C selftests/drivers O=FOLDER KERNEL_SOURCE=FOLDER [CC=COMPILER] [FROM=FOLDER]

FROM ?= .
CFLAGS ?= -O2 -g

ifeq ($(and $(O),$(KERNEL_SOURCE)),)
$(error Set O to the output folder and KERNEL_SOURCE to a kernel tree, which has kselftest_harness.h)
endif

# The harness includes its own neighbours and is not written for our warnings: hence -isystem.
FLAGS := -std=gnu11 -D_GNU_SOURCE -Ilib -isystem $(KERNEL_SOURCE)/tools/testing/selftests \
	 -Wall -Wextra -Wshadow -Wno-missing-field-initializers -Wno-sign-compare \
	 -Wno-unused-parameter -Werror

HEADERS := $(wildcard lib/*.h $(FROM)/*.h)
LIBRARY := $(patsubst lib/%.c,$(O)/lib/%.o,$(wildcard lib/*.c))
SOURCES := $(wildcard $(FROM)/*.c)
ifeq ($(filter aarch64%,$(shell $(CC) -dumpmachine)),)
LIBRARY := $(filter-out $(O)/lib/armv8_%,$(LIBRARY))
SOURCES := $(filter-out $(FROM)/armv8_%,$(SOURCES))
endif

.PHONY: all
.DELETE_ON_ERROR:
.SECONDARY: $(LIBRARY)

all: $(SOURCES:$(FROM)/%.c=$(O)/%)

$(O)/%: $(FROM)/%.c $(LIBRARY) $(HEADERS)
	$(CC) $(FLAGS) $(CFLAGS) -static -o $@ $< $(LIBRARY)

$(O)/lib/%.o: lib/%.c $(HEADERS)
	@mkdir -p $(@D)
	$(CC) $(FLAGS) $(CFLAGS) -c -o $@ $<
