// SPDX-License-Identifier: GPL-2.0-only
#include "base/arena.h"

#define FIRST_BLOCK_SIZE 512
#define BLOCK_DOUBLINGS	 9

void *arena_take(struct arena *arena, size_t size)
{
	size = ALIGN_UP(size, sizeof(u64));
	if (size > arena->spare_size) {
		size_t doublings = MIN(arena->blocks.count, BLOCK_DOUBLINGS);

		arena->spare_size = MAX(size, (size_t)FIRST_BLOCK_SIZE << doublings);
		arena->spare = *vec_push(&arena->blocks, must_calloc(arena->spare_size, 1));
	}
	arena->spare += size;
	arena->spare_size -= size;
	return arena->spare - size;
}

void arena_free(struct arena *arena)
{
	vec_for_each(block, &arena->blocks)
		free(*block);
	vec_free(&arena->blocks);
	*arena = (struct arena){ 0 };
}
