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

# Loading seven libraries would take a quarter of a short "pmuctl stat", so they are linked in where
# their archives are installed. SHARED=1 is for packages, whose libraries are updated apart.
LINKED_IN := dw elf zstd traceevent z lzma bz2
ifeq ($(SMALL)$(SHARED),)
ARCHIVES := $(foreach name,$(LINKED_IN),$(shell $(CC) -print-file-name=lib$(name).a))
ifeq ($(filter-out /%,$(ARCHIVES)),)
CLI_LIBS := $(ARCHIVES) $(filter-out $(LINKED_IN:%=-l%),$(CLI_LIBS))
endif
endif

# sqrt() becomes an instruction, so that libm need not be loaded.
CLI_CPPFLAGS += -fno-math-errno
