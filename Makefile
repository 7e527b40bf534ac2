# SPDX-License-Identifier: GPL-2.0-only
# make                    build/pmuctl
# make SMALL=1            the static build for boards, on libc and libelf alone
# make SHARED=1           with shared libraries, for packages
# make modules [KDIR=]    build/pmuctl_pmu.ko; ARCH and CROSS_COMPILE as for the kernel
# make install            pmuctl, branch.h, man pages and completion, under DESTDIR and PREFIX
# make check              the tests that need no guest
# make lint               linters and type checkers

VERSION := 0.1.0
BUILD ?= build
PYTHON ?= /usr/bin/python3
PREFIX ?= /usr/local
WERROR ?= -Werror
KDIR ?= /lib/modules/$(shell uname -r)/build

# The files under some folders, and the folders, since a file's removal shows only in their times.
tree = $(shell find $1 -name '.*' -prune -o -print | sed 's/ /\\ /g')
EVENT_SOURCES := scripts/gen-events $(wildcard scripts/eventgen/*.py) $(call tree,events)

.PHONY: all modules install install-driver-source uninstall check lint print-cppflags clean FORCE
.DELETE_ON_ERROR:

all: $(BUILD)/pmuctl

include cli/rules.mk

# The driver with its generated tables: all that a kernel's build needs, and no Python.
$(BUILD)/driver-source: Makefile Kbuild $(EVENT_SOURCES) $(call tree,drivers include)
	rm -rf $@ $@.new
	mkdir -p $@.new
	cp -R --parents Kbuild drivers/pmu $(filter-out %/branch.h,$(wildcard include/pmu/*.h)) $@.new
	$(PYTHON) scripts/gen-events --driver $@.new/drivers/pmu/generated
	mv $@.new $@

modules: $(BUILD)/driver-source
	@grep -qsE '^CONFIG_(ARM64|CPU_LOONGSON2E)=y' $(KDIR)/.config || { \
		echo "$(KDIR) holds no headers of an arm64 or Loongson 2E kernel:" \
		     "install them, or name their folder with KDIR=" >&2; exit 1; }
	$(if $(word 2,$(abspath $(BUILD))),$(error The kernel builds no module in a path with \
		spaces, such as $(abspath $(BUILD)): name another folder with BUILD=))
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

print-cppflags: $(EVENT_TABLES)
	@printf '%s\n' $(CLI_CPPFLAGS)

# Away from Debian the packages are the user's to install.
check: all
	-scripts/install-packages
	PMUCTL="$(abspath $(BUILD)/pmuctl)" $(PYTHON) -m pytest selftests/cli

clean:
	rm -rf $(BUILD)
