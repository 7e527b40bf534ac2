/* SPDX-License-Identifier: GPL-2.0-only */
/* What the files of the reader share. Other layers use recording.h. */
#ifndef PMUCTL_PERFDATA_READER_H
#define PMUCTL_PERFDATA_READER_H

#include "perfdata/cursor.h"
#include "perfdata/order.h"
#include "perfdata/recording.h"

#define RECORD_SIZE_MAX UINT16_MAX

#define THREADS_HINT \
	"pmuctl does not read the folders of 'perf record --threads'; record without it"

/* Memory that holds records: the mapped file, or a piece of a pipe or of decompressed data. */
struct chunk {
	const u8 *data;
	u64 offset; /* in the file: of data, or of the record that it was decompressed from */
	size_t users;
	bool mapped, decompressed;
	u8 buffer[];
};

/* Bytes that have arrived and are not yet cut into records. */
struct stream {
	struct chunk *chunk;
	const u8 *at, *end;
	u64 trailing; /* bytes to come that belong to the last record, outside its size */
	bool trailing_is_tracing_data;
};

/* A record as it lies in a chunk. */
struct raw_record {
	u32 type;
	u16 misc, size;
	struct cursor body;
	u64 offset;
};

struct reader {
	struct recording *recording;
	int fd;
	struct bytes file; /* all of it, unless it is a pipe */
	bool swap;
	bool cut_short; /* the data is known to end early, perhaps in rubbish */
	bool ended;	/* nothing more can be cut into records */
	struct stream outer, inner;
	struct ZSTD_DCtx_s *zstd;
	VEC(u8) tracing_data;

	struct order order;
	u64 round_time, round_size;
	bool marks_rounds;
	u64 chunk_bytes;
	struct {
		const u8 *low, *high;
		size_t bytes;
	} resident;

	struct table events_by_id;
	struct table last_counts; /* of group reads */
	u64 lost_records, lost_by_recorder, lost_by_hardware;
	u64 aligned[RECORD_SIZE_MAX / sizeof(u64)];
	u64 registers[64];

	record_visitor *visit;
	void *context;
};

/* header.c. Returns the file's section of records in @data. */
int header_read_file(struct reader *reader, struct bytes *data);
void header_take_record(struct reader *reader, struct raw_record *raw);
struct recorded_event *header_find_event(const struct reader *reader, u64 id);
struct build_id header_find_build_id(const struct reader *reader, const char *path);

/* decode.c. A time of 0 means that the record has none. */
u64 decode_time(const struct reader *reader, const struct raw_record *raw);
int decode_and_visit(struct reader *reader, struct raw_record *raw);

/* stream.c. With no visitor, stops before the first record that would need one. */
int stream_read(struct reader *reader);
void stream_start(struct reader *reader, struct bytes mapped);
void stream_free(struct reader *reader);

/* decompress.c. Returns the bytes written to @to, or -1 after damage. */
ssize_t decompress_record(struct reader *reader, struct raw_record *raw, u8 *to, size_t room);
void decompress_free(struct reader *reader);

#endif
