// SPDX-License-Identifier: GPL-2.0-only
#include "symbols/inflate.h"

#include <libdeflate.h>

#include "base/alloc.h"

size_t inflate_whole(void *to, size_t room, struct bytes packed)
{
	struct libdeflate_decompressor *state = must_have(libdeflate_alloc_decompressor());
	size_t size;

	if (libdeflate_zlib_decompress(state, packed.data, packed.size, to, room, &size))
		size = 0;
	libdeflate_free_decompressor(state);
	return size;
}
