/* SPDX-License-Identifier: GPL-2.0-only */
/* The running kernel's functions, of which a recording carries those that its samples need. */
#ifndef PMUCTL_MEASURE_KERNEL_SYMBOLS_H
#define PMUCTL_MEASURE_KERNEL_SYMBOLS_H

#include "perfdata/write.h"

struct kernel_module {
	u64 start, end;
	u64 instance; /* differs once it has been loaded again, perhaps rebuilt, in the same place */
	char name[64];
};

struct kernel_symbols {
	const struct symbol_image *image; /* NULL if the kernel hides its addresses */
	size_t mapped_size;		  /* 0 if the image is on the heap */
	u64 text_start, text_end;
	const char *text_symbol;	   /* the one at text_start */
	VEC(struct kernel_module) modules; /* ascending */
	u8 *written;			   /* for each symbol */
	u64 *recent;			   /* addresses that need no second look */
};

/* Returns false if the kernel hides its addresses from this user, or has no symbols. */
bool kernel_symbols_load(struct kernel_symbols *symbols);
void kernel_symbols_free(struct kernel_symbols *symbols);

/* Writes a note for the function at @address, unless that has been done. */
void kernel_symbols_note(struct kernel_symbols *symbols, struct writer *writer, u64 address);

#endif
