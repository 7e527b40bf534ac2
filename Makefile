# SPDX-License-Identifier: GPL-2.0-only
# make                    build/pmuctl
# make SMALL=1            the static build for boards, on libc and libelf alone
# make SHARED=1           with shared libraries throughout, for packages
# make modules [KDIR=]    build/pmuctl_pmu.ko; ARCH and CROSS_COMPILE as for the kernel
# make install            pmuctl, branch.h, man pages and completion, under DESTDIR and PREFIX
# make check              the tests that need no guest
# make lint               linters and type checkers

VERSION := 0.1.0
BUILD ?= build
PYTHON ?= /usr/bin/python3
CFLAGS ?= -O2 -g
PREFIX ?= /usr/local
WERROR ?= -Werror
KDIR ?= /lib/modules/$(shell uname -r)/build

WARNINGS := -Wall -Wextra -Wshadow -Wmissing-prototypes -Wstrict-prototypes \
	    -Wno-missing-field-initializers $(WERROR)
CLI_CPPFLAGS := -std=gnu11 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -DPMUCTL_VERSION='"$(VERSION)"' \
		-Icli -Iinclude -I$(BUILD)/generated
SOURCES := $(wildcard cli/*/*.c)

ifdef SMALL
# A file that includes another library's header belongs to the full build.
SOURCES := $(shell grep -LE 'include <(elfutils|dwarf|zstd|capstone|traceevent|libiberty)' $(SOURCES))
CLI_CPPFLAGS += -DFULL_BUILD=0
CLI_LIBS := -static -lelf -lz
else
CLI_LIBS := -ldw -lelf -lzstd -ltraceevent -liberty
endif

OBJECTS := $(SOURCES:%.c=$(BUILD)/%.o)

.PHONY: all modules install install-driver-source uninstall check lint print-cppflags clean FORCE
.DELETE_ON_ERROR:

all: $(BUILD)/pmuctl

# A layer's own rules: generated files (add them to GENERATED), flags and libraries.
include $(wildcard cli/*/rules.mk)

$(BUILD)/pmuctl: $(OBJECTS)
	$(CC) $(CFLAGS) $(LDFLAGS) -Wl,--gc-sections,--as-needed -o $@ $^ $(CLI_LIBS) -lm

# Another compiler or other flags rebuild everything.
SETTINGS := $(subst ',,$(CC) $(CLI_CPPFLAGS) $(CPPFLAGS) $(CFLAGS) $(LDFLAGS)$(SHARED:%= shared))
$(BUILD)/settings: FORCE
	@mkdir -p $(@D)
	@echo '$(SETTINGS)' | cmp -s - $@ || echo '$(SETTINGS)' >$@

$(BUILD)/%.o: %.c $(BUILD)/settings | $(GENERATED)
	@mkdir -p $(@D)
	$(CC) $(CLI_CPPFLAGS) $(CPPFLAGS) $(WARNINGS) -ffunction-sections -fdata-sections \
		$(CFLAGS) -MMD -MP -c -o $@ $<

# The driver with its generated tables: all that a kernel's build needs, and no Python.
# Folders are prerequisites too, since a file's removal shows only in theirs.
$(BUILD)/driver-source: Kbuild scripts/gen-events $(wildcard scripts/eventgen/*.py) \
			$(shell find $(wildcard drivers include events))
	rm -rf $@ $@.new
	mkdir -p $@.new
	cp -R --parents Kbuild drivers/pmu $(filter-out %/branch.h,$(wildcard include/pmu/*.h)) $@.new
	$(PYTHON) scripts/gen-events --driver $@.new/drivers/pmu/generated
	mv $@.new $@

modules: $(BUILD)/driver-source
	@grep -qsE '^CONFIG_(ARM64|CPU_LOONGSON2E)=y' $(KDIR)/.config || { \
		echo "$(KDIR) holds no headers of an arm64 or Loongson 2E kernel:" \
		     "install them, or name their folder with KDIR=" >&2; exit 1; }
	rm -rf $(BUILD)/modules
	cp -R $< $(BUILD)/modules
	$(MAKE) -C $(KDIR) M=$(abspath $(BUILD)/modules) modules
	find $(BUILD)/modules -name '*.ko' -exec cp {} $(BUILD) ';'

install: $(BUILD)/pmuctl
	install -D $(BUILD)/pmuctl "$(DESTDIR)$(PREFIX)/bin/pmuctl"
	install -D -m644 include/pmu/branch.h "$(DESTDIR)$(PREFIX)/include/pmu/branch.h"
	umask 022 && $(PYTHON) scripts/gen-manual $< "$(DESTDIR)$(PREFIX)/share/man/man1"
	install -D -m644 scripts/packaging/completion.bash \
		"$(DESTDIR)$(PREFIX)/share/bash-completion/completions/pmuctl"

uninstall:
	cd "$(DESTDIR)$(PREFIX)" && rm -f bin/pmuctl include/pmu/branch.h share/man/man1/pmuctl.1 \
		share/man/man1/pmuctl-*.1 share/bash-completion/completions/pmuctl

# Where DKMS looks.
install-driver-source: $(BUILD)/driver-source
	mkdir -p "$(DESTDIR)/usr/src/pmuctl-$(VERSION)"
	cp -R $</. "$(DESTDIR)/usr/src/pmuctl-$(VERSION)"

lint:
	scripts/lint

print-cppflags: $(GENERATED)
	@printf '%s\n' $(CLI_CPPFLAGS)

check: all
	-scripts/install-packages
	PMUCTL=$(abspath $(BUILD)/pmuctl) $(PYTHON) -m pytest selftests/cli

clean:
	rm -rf $(BUILD)

-include $(OBJECTS:.o=.d)
