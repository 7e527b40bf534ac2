# SPDX-License-Identifier: GPL-2.0-only
# make                    build/pmuctl
# make SMALL=1            the static build for boards, which leaves out some analysis
# make modules [KDIR=]    build/pmuctl_pmu.ko; ARCH and CROSS_COMPILE as for the kernel
# make install            pmuctl, its headers, man pages and completion, under DESTDIR and PREFIX
# make check              the tests that need no guest
# make lint               linters and type checkers
# CC or CROSS_COMPILE, PKG_CONFIG, CPPFLAGS, CFLAGS, LDFLAGS and LDLIBS mean what they usually do.
# WERROR=-Werror makes warnings fatal.

VERSION := 0.1.0
BUILD ?= build
PYTHON ?= /usr/bin/python3
PREFIX ?= /usr/local
# The man pages come from its --help. After a cross build, name one that runs here.
MANUAL_FROM ?= $(BUILD)/pmuctl
KDIR ?= /lib/modules/$(shell uname -r)/build

# The files under some folders, and the folders, since a file's removal shows only in their times.
tree = $(shell find $1 -name '.*' -prune -o -print | sed 's/ /\\ /g')
EVENT_SOURCES := scripts/gen-events $(wildcard scripts/eventgen/*.py) $(call tree,events)
DRIVER_HEADERS := include/pmu/armv8.h include/pmu/godson2e.h
USER_HEADERS := $(filter-out $(DRIVER_HEADERS),$(wildcard include/pmu/*.h))

.PHONY: all modules install install-driver-source uninstall check lint print-cppflags clean
.DELETE_ON_ERROR:

all: $(BUILD)/pmuctl

include cli/rules.mk

# The driver with its generated tables: all that a kernel's build needs, and no Python.
$(BUILD)/driver-source: Makefile Kbuild $(EVENT_SOURCES) $(call tree,drivers include)
	rm -rf $@ $@.new
	mkdir -p $@.new
	cp -R --parents Kbuild drivers/pmu $(DRIVER_HEADERS) $@.new
	$(PYTHON) scripts/gen-events --driver $@.new/drivers/pmu/generated
	mv $@.new $@

modules: $(BUILD)/driver-source
	@grep -qsE '^CONFIG_(ARM64|CPU_LOONGSON2[EF])=y' $(KDIR)/.config || { \
		echo "$(KDIR) holds no headers of an arm64 or Loongson 2 kernel:" \
		     "install them, or name their folder with KDIR=" >&2; exit 1; }
	$(if $(word 2,$(abspath $(BUILD))),$(error The kernel builds no module in a path with \
		spaces, such as $(abspath $(BUILD)): name another folder with BUILD=))
	rm -rf $(BUILD)/modules
	cp -R $< $(BUILD)/modules
	$(MAKE) -C $(KDIR) M=$(abspath $(BUILD)/modules) modules
	find $(BUILD)/modules -name '*.ko' -exec cp {} $(BUILD) ';'

install: $(BUILD)/pmuctl
	install -D $(BUILD)/pmuctl "$(DESTDIR)$(PREFIX)/bin/pmuctl"
	install -D -m644 -t "$(DESTDIR)$(PREFIX)/include/pmu" $(USER_HEADERS)
	@if $(MANUAL_FROM) --version >/dev/null 2>&1; then umask 022 && \
		$(PYTHON) scripts/gen-manual $(MANUAL_FROM) "$(DESTDIR)$(PREFIX)/share/man/man1"; \
	else echo "No man pages, as $(MANUAL_FROM) does not run here:" \
		  "name a pmuctl that does with MANUAL_FROM=" >&2; fi
	install -D -m644 scripts/packaging/completion.bash \
		"$(DESTDIR)$(PREFIX)/share/bash-completion/completions/pmuctl"

uninstall:
	cd "$(DESTDIR)$(PREFIX)" && rm -f bin/pmuctl $(USER_HEADERS) share/man/man1/pmuctl.1 \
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
