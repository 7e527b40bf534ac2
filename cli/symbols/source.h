/* SPDX-License-Identifier: GPL-2.0-only */
/* Source lines and inlined functions, from DWARF. Full build only. */
#ifndef PMUCTL_SYMBOLS_SOURCE_H
#define PMUCTL_SYMBOLS_SOURCE_H

#include "symbols/symbol.h"

struct source_line {
	const char *file; /* the whole path, one pointer per path; NULL if unknown */
	u32 number;
};

/* @line lies in @function; the next frame is where that was inlined. */
struct source_frame {
	const char *function; /* demangled; NULL if unknown */
	struct source_line line;
};

/* The innermost call that is inlined at @position, or NULL. It reads no lines, and is not cached. */
const struct inlined_call *binary_find_inlined(struct binary *binary, u64 position);

/* Without it, nothing seems to be inlined. */
bool binary_has_dwarf(struct binary *binary);

/* For a return address, pass a position inside the call: one less. */
struct source_line binary_find_line(struct binary *binary, u64 position);

/*
 * Returns the number of @frames, innermost first. All but the last are inlined; the last is the
 * function that the symbol names. 0 without debug information.
 */
size_t binary_find_frames(struct binary *binary, u64 position, const struct source_frame **frames);

#endif
