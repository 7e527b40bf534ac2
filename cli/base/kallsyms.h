/* SPDX-License-Identifier: GPL-2.0-only */
/* The text of /proc/kallsyms and System.map: "ADDRESS TYPE NAME [MODULE]" a line. */
#ifndef PMUCTL_BASE_KALLSYMS_H
#define PMUCTL_BASE_KALLSYMS_H

#include "base/base.h"

/* The strings point into the text and have no terminator. */
struct kallsyms_entry {
	u64 address; /* 0 where kptr_restrict hides it */
	char type;
	const char *name, *module; /* the module without brackets; empty for the kernel itself */
	size_t name_length, module_length;
};

/* Reads the next entry and moves @cursor past its line. Skips other lines; false at @end. */
bool kallsyms_next(const char **cursor, const char *end, struct kallsyms_entry *entry);

bool kallsyms_is_code(const struct kallsyms_entry *entry);
bool kallsyms_is_named(const struct kallsyms_entry *entry, const char *name);

#endif
