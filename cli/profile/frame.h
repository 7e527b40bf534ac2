/* SPDX-License-Identifier: GPL-2.0-only */
/* A function, or a line of one, as call trees and their rows show it. */
#ifndef PMUCTL_PROFILE_FRAME_H
#define PMUCTL_PROFILE_FRAME_H

#include "symbols/symbols.h"

#define FRAME_TEXT_SIZE 4200 /* a path and a line number */

/* Within one tree equal strings are one pointer, so that the struct is a key. */
struct frame {
	u64 address; /* stands in for a function that has no name */
	u32 line;
	u16 inlined, kernel;
	struct binary *binary;
	struct symbol *symbol; /* tells functions of one name apart */
	const char *dso, *name, *file;
	const char *holder; /* the real function: name, unless that is inlined */
};

/* Its name, or else its address, which is written to @spare. */
const char *frame_name(const struct frame *frame, char spare[FRAME_TEXT_SIZE]);

/* "file:line", or "??:0", which is written to @spare. */
const char *frame_line(const struct frame *frame, char spare[FRAME_TEXT_SIZE]);

/* Orders by name, then by all else that can be shown. */
int frame_compare(const struct frame *a, const struct frame *b);

#endif
