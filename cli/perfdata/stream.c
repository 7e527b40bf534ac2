// SPDX-License-Identifier: GPL-2.0-only
/* Cuts a file, a pipe or decompressed data into records, and holds them back for time order. */
#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/log.h"
#include "perfdata/notes.h"
#include "perfdata/reader.h"

#define CHUNK_SIZE	  (256 << 10)
#define HUGE_PAGE_SIZE	  (2U << 20)
#define RESIDENT_MAX	  (4 << 20)
#define CACHE_LINE	  64
#define PREFETCH_DISTANCE 2048
#define PREFETCH_MAX	  1024

/* Records wait in no more memory than this, and the ratio times the bytes read. */
#define WAITING_BYTES_MAX (64 << 20)
#define WAITING_RATIO_MAX 100

/* Stands for a round where the recorder marks none: more than all its buffers hold. */
#define UNMARKED_ROUND_SIZE (64 << 20)

#define AT_FIRST_VISIT 1

static int stream_cut(struct reader *reader, struct stream *stream);

static void chunk_put(struct reader *reader, struct chunk *chunk)
{
	if (!chunk || --chunk->users)
		return;
	reader->chunk_bytes -= CHUNK_SIZE;
	free(chunk);
}

static u64 chunk_offset(const struct chunk *chunk, const u8 *at)
{
	return chunk->offset + (chunk->decompressed ? 0 : at - chunk->data);
}

/* Returns the room at the stream's end. A record that is half there moves to a new chunk. */
static size_t stream_make_room(struct reader *reader, struct stream *stream)
{
	struct chunk *old = stream->chunk, *chunk;
	size_t kept = stream->end - stream->at;

	if (old && stream->end < old->data + CHUNK_SIZE)
		return old->data + CHUNK_SIZE - stream->end;

	chunk = must_realloc(NULL, 1, sizeof(*chunk) + CHUNK_SIZE);
	*chunk = (struct chunk){ .data = chunk->buffer, .users = 1 };
	chunk->offset = old ? chunk_offset(old, stream->at) : PERF_PIPE_HEADER_SIZE;
	if (kept)
		memcpy(chunk->buffer, stream->at, kept);
	stream->chunk = chunk;
	stream->at = chunk->data;
	stream->end = chunk->data + kept;
	reader->chunk_bytes += CHUNK_SIZE;
	chunk_put(reader, old);
	return CHUNK_SIZE - kept;
}

/* A fault also maps the pages around it, as far as a huge page reaches. */
static void release_resident(struct reader *reader)
{
	size_t start = (reader->resident.low - reader->file.data) / HUGE_PAGE_SIZE * HUGE_PAGE_SIZE;
	size_t end = reader->resident.high - reader->file.data;

	start -= MIN(start, HUGE_PAGE_SIZE);
	madvise((void *)(reader->file.data + start), end - start, MADV_DONTNEED);
	reader->resident = (typeof(reader->resident)){ 0 };
}

/* Mapped pages count as the process's memory, so those that were read are given back. */
static inline void note_resident(struct reader *reader, const u8 *at, size_t size)
{
	if (!reader->resident.bytes || at < reader->resident.low)
		reader->resident.low = at;
	reader->resident.high = MAX(reader->resident.high, at);
	reader->resident.bytes += size;
	if (reader->resident.bytes > RESIDENT_MAX)
		release_resident(reader);
}

/* Each record's size leads to the next, so the CPU cannot run ahead of a cache miss by itself. */
static __always_inline void prefetch_ahead(const u8 *at, size_t size, const u8 *end)
{
	size_t distance = MAX(size, PREFETCH_DISTANCE);

	if (distance + PREFETCH_MAX > (size_t)(end - at))
		return;
	for (size_t line = 0; line < MIN(size, PREFETCH_MAX); line += CACHE_LINE)
		__builtin_prefetch(at + distance + line);
}

/* The body is right only once the caller has checked the size. */
static __always_inline void record_at(const struct reader *reader, const struct chunk *chunk,
				      const u8 *at, struct raw_record *raw)
{
	struct cursor in = { at, at + sizeof(struct perf_event_header), reader->swap };

	raw->type = cursor_u32(&in);
	raw->misc = cursor_u16(&in);
	raw->size = cursor_u16(&in);
	raw->body = (struct cursor){ in.at, at + raw->size, reader->swap };
	raw->offset = chunk_offset(chunk, at);
}

static int visit_until(struct reader *reader, u64 limit)
{
	struct raw_record raw;
	struct run *run;
	int err = 0;

	while (!err && (run = order_first(&reader->order, limit))) {
		record_at(reader, run->chunk, run->at, &raw);
		prefetch_ahead(run->at, raw.size, run->end);
		err = decode_and_visit(reader, &raw);
		if (run->chunk->mapped)
			note_resident(reader, run->at, raw.size);
		run->at += raw.size;
		if (run->at < run->end) {
			record_at(reader, run->chunk, run->at, &raw);
			run->time = decode_time(reader, &raw);
		} else {
			chunk_put(reader, run->chunk);
		}
		order_settle(&reader->order);
	}
	return err;
}

/* A round copies every buffer once, so nothing to come is older than the round before. */
static int finish_round(struct reader *reader)
{
	u64 limit = reader->round_time;

	reader->round_time = reader->order.latest_time;
	reader->round_size = 0;
	return visit_until(reader, limit);
}

static int bound_waiting_records(struct reader *reader, u64 offset)
{
	if (reader->chunk_bytes <= WAITING_BYTES_MAX + WAITING_RATIO_MAX * offset)
		return 0;
	return visit_until(reader, UINT64_MAX);
}

static int take_compressed(struct reader *reader, struct raw_record *raw)
{
	struct stream *inner = &reader->inner;
	ssize_t size;
	size_t room;
	int err;

	if (!FULL_BUILD) {
		log_error("%s is compressed, which the small build cannot read\n"
			  "use a full pmuctl on any machine, or record without -z",
			  reader->recording->path);
		return -ENOTSUP;
	}
	if (raw->type == PERF_RECORD_COMPRESSED2)
		raw->body = cursor_part(&raw->body, cursor_u64(&raw->body));
	if (raw->body.overrun) {
		recording_damage(reader->recording, raw->offset,
				 "compressed data is larger than its record");
		reader->ended = true;
		return 0;
	}
	do {
		room = stream_make_room(reader, inner);
		inner->chunk->decompressed = true;
		inner->chunk->offset = raw->offset;
		size = decompress_record(reader, raw, (u8 *)inner->end, room);
		reader->ended = size < 0;
		inner->end += MAX(size, 0);
		err = stream_cut(reader, inner) ?: bound_waiting_records(reader, raw->offset);
	} while (!err && !reader->ended && (size_t)size == room);
	return err;
}

static int take_record(struct reader *reader, struct stream *stream, struct raw_record *raw)
{
	u64 time;

	switch (raw->type) {
	case 0 ... PERF_RECORD_HEADER_ATTR - 1:
		time = decode_time(reader, raw);
		if (!time)
			return decode_and_visit(reader, raw);
		if (order_add(&reader->order, stream->chunk, stream->at, raw->size, time))
			stream->chunk->users++;
		reader->round_size += raw->size;
		if (reader->round_size < UNMARKED_ROUND_SIZE || reader->marks_rounds ||
		    stream->chunk->mapped)
			return 0;
		return finish_round(reader);
	case NOTE_RECORD_TYPE:
		return decode_and_visit(reader, raw);
	case PERF_RECORD_FINISHED_ROUND:
		reader->marks_rounds = true;
		return finish_round(reader);
	case PERF_RECORD_COMPRESSED:
	case PERF_RECORD_COMPRESSED2:
		if (stream == &reader->outer)
			return take_compressed(reader, raw);
		recording_damage(reader->recording, raw->offset,
				 "a compressed record lies inside another");
		return 0;
	case PERF_RECORD_HEADER_TRACING_DATA:
		stream->trailing = cursor_u32(&raw->body);
		reader->recording->tracing_data_offset = raw->offset;
		stream->trailing_is_tracing_data =
			!reader->recording->tracing_data.size && stream == &reader->outer;
		return 0;
	case PERF_RECORD_AUXTRACE:
		stream->trailing = cursor_u64(&raw->body);
		stream->trailing_is_tracing_data = false;
		reader->recording->has_hardware_trace = true;
		return 0;
	default:
		header_take_record(reader, raw);
		return 0;
	}
}

static void take_trailing(struct reader *reader, struct stream *stream)
{
	size_t size = MIN(stream->trailing, (u64)(stream->end - stream->at));
	typeof(reader->tracing_data) *kept = &reader->tracing_data;

	stream->trailing -= size;
	if (stream->trailing_is_tracing_data && size) {
		vec_reserve(kept, size);
		memcpy(kept->items + kept->count, stream->at, size);
		kept->count += size;
		if (!stream->trailing)
			reader->recording->tracing_data =
				(struct bytes){ kept->items, kept->count };
	}
	stream->at += size;
}

static bool needs_visitor(u32 type)
{
	return type < PERF_RECORD_HEADER_ATTR || type == NOTE_RECORD_TYPE ||
	       type == PERF_RECORD_COMPRESSED || type == PERF_RECORD_COMPRESSED2;
}

/* Takes every whole record that has arrived. */
static int stream_cut(struct reader *reader, struct stream *stream)
{
	struct raw_record raw;
	int err = 0;

	while (!err && !reader->ended) {
		if (stream->trailing)
			take_trailing(reader, stream);
		if ((size_t)(stream->end - stream->at) < sizeof(struct perf_event_header))
			break;
		record_at(reader, stream->chunk, stream->at, &raw);
		if (raw.size < sizeof(struct perf_event_header)) {
			if (!reader->cut_short)
				recording_damage(
					reader->recording, raw.offset,
					"a record claims to have %u bytes; nothing after it can be read",
					raw.size);
			reader->ended = true;
			break;
		}
		if (raw.size > stream->end - stream->at)
			break;
		if (!reader->visit && needs_visitor(raw.type))
			return AT_FIRST_VISIT;
		prefetch_ahead(stream->at, raw.size, stream->end);
		err = take_record(reader, stream, &raw);
		if (stream->chunk->mapped)
			note_resident(reader, stream->at, raw.size);
		stream->at += raw.size;
	}
	return err;
}

static ssize_t read_pipe(struct reader *reader)
{
	size_t room = stream_make_room(reader, &reader->outer);
	ssize_t size = read(reader->fd, (u8 *)reader->outer.end, room);

	if (size < 0) {
		log_error("cannot read %s: %s", reader->recording->path, strerror(errno));
		return -errno;
	}
	reader->outer.end += size;
	return size;
}

static void check_end(struct reader *reader)
{
	const struct stream *outer = &reader->outer, *inner = &reader->inner;
	u64 offset = chunk_offset(outer->chunk, outer->at);
	bool whole = outer->at == outer->end && !outer->trailing;

	if (reader->ended || reader->cut_short || (whole && inner->at == inner->end))
		return;
	if (!whole && reader->file.data && outer->end < reader->file.data + reader->file.size)
		recording_damage(reader->recording, offset,
				 "a record runs past the end of the data");
	else
		log_warning("%s is truncated in a record at offset %llu; using what comes before",
			    reader->recording->path, offset);
}

int stream_read(struct reader *reader)
{
	ssize_t size = 0;

	do {
		int err = stream_cut(reader, &reader->outer);

		if (err)
			return reader->visit || err < 0 ? err : 0;
		if (!reader->file.data && !reader->ended)
			size = read_pipe(reader);
	} while (size > 0 && !reader->ended);

	if (size < 0 || !reader->visit)
		return MIN(size, 0);
	check_end(reader);
	return visit_until(reader, UINT64_MAX);
}

void stream_start(struct reader *reader, struct bytes mapped)
{
	struct chunk *chunk;

	if (!reader->file.data) {
		stream_make_room(reader, &reader->outer);
		return;
	}
	chunk = must_calloc(1, sizeof(*chunk));
	*chunk = (struct chunk){ .data = reader->file.data, .users = 1, .mapped = true };
	reader->outer = (struct stream){ chunk, mapped.data, mapped.data + mapped.size };
}

void stream_free(struct reader *reader)
{
	vec_for_each(run, &reader->order.heap)
		chunk_put(reader, run->chunk);
	vec_free(&reader->order.heap);
	chunk_put(reader, reader->order.growing.chunk);
	chunk_put(reader, reader->outer.chunk);
	chunk_put(reader, reader->inner.chunk);
	vec_free(&reader->tracing_data);
	if (FULL_BUILD)
		decompress_free(reader);
}
