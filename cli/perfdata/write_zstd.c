// SPDX-License-Identifier: GPL-2.0-only
#include "perfdata/write_zstd.h"

#include <errno.h>
#include <zstd.h>

int compressor_pack(void **compressor, int level, const struct blob *records, struct blob *packed)
{
	if (!*compressor) {
		*compressor = ZSTD_createCCtx();
		if (!*compressor)
			return -ENOMEM;
		ZSTD_CCtx_setParameter(*compressor, ZSTD_c_compressionLevel, level);
	}
	/* Each slice is flushed, as perf gives up on a record that decompresses to nothing. */
	for (size_t at = 0; at < records->count; at += COMPRESSED_SLICE) {
		ZSTD_inBuffer in = { records->items + at,
				     MIN(records->count - at, COMPRESSED_SLICE) };
		struct perf_event_header header = { PERF_RECORD_COMPRESSED };
		ZSTD_outBuffer out = { .size = UINT16_MAX, .pos = sizeof(header) };

		vec_reserve(packed, out.size);
		out.dst = packed->items + packed->count;
		if (ZSTD_compressStream2(*compressor, &out, &in, ZSTD_e_flush))
			return -ENOMEM;
		header.size = out.pos;
		memcpy(out.dst, &header, sizeof(header));
		packed->count += out.pos;
	}
	return 0;
}

void compressor_free(void *compressor)
{
	ZSTD_freeCCtx(compressor);
}
