/* SPDX-License-Identifier: GPL-2.0-only */
/* A binary's DWARF, opened at the first question that needs it. Internal to this layer. */
#ifndef PMUCTL_SYMBOLS_DEBUG_INFO_H
#define PMUCTL_SYMBOLS_DEBUG_INFO_H

#include <elfutils/libdwfl.h>

#include "symbols/binary.h"

/* Code that belongs to a compilation unit or a scope, which @owner numbers. */
struct code_range {
	u64 start, end;
	size_t owner;
};

struct code_ranges {
	VEC(struct code_range) all;
};

#define NO_SCOPE SIZE_MAX

/* A function, or a copy of one that was inlined into the scope @caller. */
struct scope {
	Dwarf_Die die;
	size_t caller;
};

struct unit {
	Dwarf_Die die;
	bool scopes_read;
	VEC(struct scope) scopes;
	struct code_ranges scope_ranges;
};

struct debug_info {
	Dwarf *dwarf; /* NULL if the binary has none */
	Dwarf *supplement;
	Elf *supplement_file;
	Dwfl *relocator;  /* owns the DWARF of a kernel module */
	u64 text_address; /* where that put the module's code */

	bool units_read;
	VEC(struct unit) units;
	struct code_ranges unit_ranges;
	struct table lines, frames; /* by position */
};

struct debug_info *binary_debug_info(struct binary *binary);

/* The unit that holds @position, and its @address there; NULL if none does. */
struct unit *binary_find_unit(struct binary *binary, u64 position, u64 *address);

/* The innermost scope at @address, or NO_SCOPE. */
size_t unit_find_scope(struct unit *unit, u64 address);

#endif
