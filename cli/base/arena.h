/* SPDX-License-Identifier: GPL-2.0-only */
/* Many small allocations that are freed together. All zeroes is an empty one. */
#ifndef PMUCTL_BASE_ARENA_H
#define PMUCTL_BASE_ARENA_H

#include "base/vec.h"

struct arena {
	VEC(char *) blocks;
	char *spare;
	size_t spare_size;
};

/* Zeroed, and aligned to 8 bytes. */
void *arena_take(struct arena *arena, size_t size);
void arena_free(struct arena *arena);

#endif
