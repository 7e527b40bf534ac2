// SPDX-License-Identifier: GPL-2.0-only
/* All compressed records of a file make up one zstd stream. */
#include <zstd.h>

#include "perfdata/reader.h"

ssize_t decompress_record(struct reader *reader, struct raw_record *raw, u8 *to, size_t room)
{
	ZSTD_inBuffer input = { raw->body.at, cursor_left(&raw->body) };
	ZSTD_outBuffer output = { to, room };

	if (!reader->zstd)
		reader->zstd = must_have(ZSTD_createDCtx());
	do {
		size_t result = ZSTD_decompressStream(reader->zstd, &output, &input);

		if (ZSTD_isError(result)) {
			recording_damage(reader->recording, raw->offset,
					 "cannot decompress a record: %s",
					 ZSTD_getErrorName(result));
			return -1;
		}
	} while (input.pos < input.size && output.pos < output.size);
	cursor_take(&raw->body, input.pos);
	return output.pos;
}

void decompress_free(struct reader *reader)
{
	ZSTD_freeDCtx(reader->zstd);
}
