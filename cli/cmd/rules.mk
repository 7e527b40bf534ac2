# SPDX-License-Identifier: GPL-2.0-only
# What keeps the static build under 1 MB, of which glibc alone takes more than half.
ifdef SMALL
ifeq ($(origin CFLAGS),file)
CFLAGS := -Os -fno-asynchronous-unwind-tables -fno-unwind-tables
CLI_LIBS += -s
endif
# On arm64, RELRO is padded to a page of 64 kB.
CLI_LIBS += -Wl,-z,norelro,-T,cli/cmd/small.ld
endif
