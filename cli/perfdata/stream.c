// SPDX-License-Identifier: GPL-2.0-only
#include "perfdata/stream.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/log.h"
#include "perfdata/decompress.h"

#define CHUNK_CAPACITY (256 << 10)
#define HUGE_PAGE_SIZE (2U << 20)
#define RESIDENT_MAX   (4 << 20)

/* Records wait in no more memory than this, and the ratio times the compressed bytes read. */
#define WAITING_BYTES_MAX (64 << 20)
#define WAITING_RATIO_MAX 100

/* Stands for a round where the recorder marks none: more than all its buffers hold. */
#define UNMARKED_ROUND_SIZE (64 << 20)

/* Memory that holds records: a mapped file, or a piece of a pipe, a feed or decompressed data. */
struct chunk {
	const u8 *data;
	u64 offset; /* in the file: of data, or of the record that it was decompressed from */
	size_t users;
	bool decompressed;
	size_t mapped_size; /* 0 unless it is a file */
	struct {
		const u8 *low, *high;
		size_t bytes;
	} resident;
	u64 buffer[];
};

/* Bytes that have arrived and are not yet cut into records. */
struct stream {
	struct chunk *chunk;
	const u8 *at, *end;
	u64 trailing; /* bytes to come that belong to the last record, outside its size */
	bool trailing_is_tracing_data;
};

/* A file, a pipe or a feed. */
struct source {
	int pipe; /* or -1 */
	struct stream outer;
	struct stream inner; /* what the outer one's compressed records hold */
	struct decompressor decompressor;
	bool cut_short; /* the data is known to end early, perhaps in rubbish */
	bool broken;	/* nothing more can be cut into records */
	bool paused;	/* until it is this source's turn again */

	bool marks_rounds;
	u64 round_size;
	u64 latest_time; /* so far */
	u64 round_time;	 /* the latest when the last round ended */
	u64 safe_time;	 /* nothing to come is earlier; UINT64_MAX at the end */
};

static int stream_cut(struct reader *reader, struct source *source, struct stream *stream);

/* Chunks are used again, since new memory costs a page fault for every few samples. */
static struct chunk *chunk_get(struct reader *reader)
{
	struct chunk *chunk;

	if (reader->spare_chunks.count)
		chunk = reader->spare_chunks.items[--reader->spare_chunks.count];
	else
		chunk = must_realloc(NULL, 1, sizeof(*chunk) + CHUNK_CAPACITY);
	*chunk = (struct chunk){ .data = (const u8 *)chunk->buffer, .users = 1 };
	reader->chunk_bytes += CHUNK_CAPACITY;
	return chunk;
}

static void chunk_put(struct reader *reader, struct chunk *chunk)
{
	if (!chunk || --chunk->users)
		return;
	if (chunk->mapped_size) {
		munmap((void *)chunk->data, chunk->mapped_size);
		free(chunk);
		return;
	}
	reader->chunk_bytes -= CHUNK_CAPACITY;
	vec_push(&reader->spare_chunks, chunk);
}

static u64 chunk_offset(const struct chunk *chunk, const u8 *at)
{
	return chunk->offset + (chunk->decompressed ? 0 : at - chunk->data);
}

/* A fault also maps the pages around it, as far as a huge page reaches. */
static void release_resident(struct chunk *chunk)
{
	size_t start = (chunk->resident.low - chunk->data) / HUGE_PAGE_SIZE * HUGE_PAGE_SIZE;
	size_t end = chunk->resident.high - chunk->data;

	start -= MIN(start, HUGE_PAGE_SIZE);
	madvise((void *)(chunk->data + start), end - start, MADV_DONTNEED);
	chunk->resident = (typeof(chunk->resident)){ 0 };
}

/* Mapped pages count as the process's memory, so those that were read are given back. */
static inline void chunk_mark_read(struct chunk *chunk, const u8 *at, size_t size)
{
	if (!chunk->mapped_size)
		return;
	if (!chunk->resident.bytes || at < chunk->resident.low)
		chunk->resident.low = at;
	chunk->resident.high = MAX(chunk->resident.high, at);
	chunk->resident.bytes += size;
	if (chunk->resident.bytes > RESIDENT_MAX)
		release_resident(chunk);
}

/* Returns the room at the stream's end. A record that is half there moves to a new chunk. */
static size_t stream_make_room(struct reader *reader, struct stream *stream)
{
	struct chunk *old = stream->chunk, *chunk;
	size_t kept = stream->end - stream->at;

	if (old && stream->end < old->data + CHUNK_CAPACITY)
		return old->data + CHUNK_CAPACITY - stream->end;

	chunk = chunk_get(reader);
	chunk->offset = old ? chunk_offset(old, stream->at) : PERF_PIPE_HEADER_SIZE;
	if (kept)
		memcpy(chunk->buffer, stream->at, kept);
	stream->chunk = chunk;
	stream->at = chunk->data;
	stream->end = chunk->data + kept;
	chunk_put(reader, old);
	return CHUNK_CAPACITY - kept;
}

/* The body is right only once the caller has checked the size. */
static __always_inline void record_at(const struct reader *reader, const struct chunk *chunk,
				      const u8 *at, struct raw_record *raw)
{
	bool swap = reader->recording->foreign_byte_order;
	struct cursor in = { at, at + sizeof(struct perf_event_header), swap };

	raw->type = cursor_u32(&in);
	raw->misc = cursor_u16(&in);
	raw->size = cursor_u16(&in);
	raw->body = (struct cursor){ in.at, at + raw->size, swap };
	raw->offset = chunk_offset(chunk, at);
}

static int visit_until(struct reader *reader, u64 limit)
{
	struct stretch *first;
	struct raw_record raw;
	int err = 0;

	while (!err && (first = order_first(&reader->order, limit))) {
		record_at(reader, first->chunk, first->at, &raw);
		err = decode_and_visit(&reader->decoder, &raw);
		chunk_mark_read(first->chunk, first->at, raw.size);
		first->at += raw.size;
		if (first->at < first->end) {
			record_at(reader, first->chunk, first->at, &raw);
			first->time = decode_time(reader->recording, &raw);
		} else {
			chunk_put(reader, first->chunk);
		}
		order_settle(&reader->order);
	}
	return err;
}

/* The source that holds up all others. */
static struct source *furthest_behind(const struct reader *reader)
{
	struct source *behind = reader->sources.items[0];

	vec_for_each(source, &reader->sources)
		if ((*source)->safe_time < behind->safe_time)
			behind = *source;
	return behind;
}

/* A round copies every buffer once, so nothing to come is older than the round before. */
static int end_round(struct reader *reader, struct source *source)
{
	struct source *behind;

	source->safe_time = source->round_time;
	source->round_time = source->latest_time;
	source->round_size = 0;
	behind = furthest_behind(reader);
	source->paused = behind != source;
	return visit_until(reader, behind->safe_time);
}

static int bound_waiting_records(struct reader *reader)
{
	if (reader->chunk_bytes <= WAITING_BYTES_MAX + WAITING_RATIO_MAX * reader->compressed_bytes)
		return 0;
	return visit_until(reader, UINT64_MAX);
}

static int take_compressed(struct reader *reader, struct source *source, struct raw_record *raw)
{
	struct stream *inner = &source->inner;
	ssize_t size;
	size_t room;
	int err;

	if (raw->type == PERF_RECORD_COMPRESSED2)
		raw->body = cursor_part(&raw->body, cursor_u64(&raw->body));
	if (raw->body.overrun) {
		recording_damage(reader->recording, raw->offset,
				 "compressed data is larger than its record");
		source->broken = true;
		return 0;
	}
	reader->compressed_bytes += raw->size;
	do {
		room = stream_make_room(reader, inner);
		inner->chunk->decompressed = true;
		inner->chunk->offset = raw->offset;
		size = decompress_record(&source->decompressor, reader->recording, raw,
					 (u8 *)inner->end, room);
		source->broken = size < 0;
		inner->end += MAX(size, 0);
		err = stream_cut(reader, source, inner) ?: bound_waiting_records(reader);
	} while (!err && !source->broken && (size_t)size == room);
	return err;
}

static int take_kernel_record(struct reader *reader, struct source *source, struct stream *stream,
			      struct raw_record *raw)
{
	u64 time = decode_time(reader->recording, raw);

	if (!time)
		return decode_and_visit(&reader->decoder, raw);
	if (order_add(&reader->order, stream->chunk, stream->at, raw->size, time))
		stream->chunk->users++;
	source->latest_time = MAX(source->latest_time, time);
	source->round_size += raw->size;
	/* Records in a mapped file wait at no cost. */
	if (source->round_size < UNMARKED_ROUND_SIZE || source->marks_rounds ||
	    stream->chunk->mapped_size)
		return 0;
	return end_round(reader, source);
}

static int take_record(struct reader *reader, struct source *source, struct stream *stream,
		       struct raw_record *raw)
{
	struct recording *recording = reader->recording;

	if (raw->type < PERF_RECORD_HEADER_ATTR)
		return take_kernel_record(reader, source, stream, raw);
	switch (raw->type) {
	case NOTE_RECORD_TYPE:
		return decode_and_visit(&reader->decoder, raw);
	case PERF_RECORD_FINISHED_ROUND:
		source->marks_rounds = true;
		return end_round(reader, source);
	case PERF_RECORD_COMPRESSED:
	case PERF_RECORD_COMPRESSED2:
		if (stream == &source->outer)
			return take_compressed(reader, source, raw);
		recording_damage(recording, raw->offset, "a compressed record lies inside another");
		return 0;
	case PERF_RECORD_HEADER_TRACING_DATA:
		stream->trailing = cursor_u32(&raw->body);
		recording->tracing_data_offset = raw->offset;
		stream->trailing_is_tracing_data =
			!recording->tracing_data.size && stream == &source->outer;
		return 0;
	case PERF_RECORD_AUXTRACE:
		stream->trailing = cursor_u64(&raw->body);
		stream->trailing_is_tracing_data = false;
		recording->has_hardware_trace = true;
		return 0;
	default:
		header_take_record(recording, raw);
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

/* Takes the whole records that have arrived. A source pauses only between its outer records. */
static int stream_cut(struct reader *reader, struct source *source, struct stream *stream)
{
	struct raw_record raw;
	int err = 0;

	while (!err && !source->broken && !(source->paused && stream == &source->outer)) {
		if (stream->trailing)
			take_trailing(reader, stream);
		if ((size_t)(stream->end - stream->at) < sizeof(struct perf_event_header))
			break;
		record_at(reader, stream->chunk, stream->at, &raw);
		if (raw.size < sizeof(struct perf_event_header)) {
			if (!source->cut_short)
				recording_damage(
					reader->recording, raw.offset,
					"a record claims to have %u bytes; nothing after it can be read",
					raw.size);
			source->broken = true;
			break;
		}
		if (raw.size > stream->end - stream->at)
			break;
		if (!reader->decoder.visit && needs_visitor(raw.type)) {
			source->paused = true;
			break;
		}
		err = take_record(reader, source, stream, &raw);
		chunk_mark_read(stream->chunk, stream->at, raw.size);
		stream->at += raw.size;
	}
	return err;
}

static ssize_t read_pipe(struct reader *reader, struct source *source)
{
	size_t room = stream_make_room(reader, &source->outer);
	ssize_t size = read(source->pipe, (u8 *)source->outer.end, room);
	int err = errno;

	if (size < 0) {
		log_error("cannot read %s: %s", reader->recording->path, strerror(err));
		return -err;
	}
	source->outer.end += size;
	return size;
}

/* Until the source pauses or has no more. */
static int read_source(struct reader *reader, struct source *source)
{
	ssize_t size;

	source->paused = false;
	do {
		int err = stream_cut(reader, source, &source->outer);

		if (err || source->paused || source->broken || source->pipe < 0)
			return err;
		size = read_pipe(reader, source);
	} while (size > 0);
	return size;
}

static void check_end(struct recording *recording, const struct source *source)
{
	const struct stream *outer = &source->outer, *inner = &source->inner;
	const struct chunk *chunk = outer->chunk;
	u64 offset = chunk_offset(chunk, outer->at);
	bool whole = outer->at == outer->end && !outer->trailing;

	if (source->broken || source->cut_short || (whole && inner->at == inner->end))
		return;
	if (!whole && outer->end < chunk->data + chunk->mapped_size) {
		recording_damage(recording, offset, "a record runs past the end of the data");
		return;
	}
	recording_lacks_end(
		recording, "truncated in a record at offset %llu; using what comes before", offset);
}

int stream_read_header(struct reader *reader)
{
	return read_source(reader, reader->sources.items[0]);
}

int stream_read(struct reader *reader)
{
	struct source *source;

	while ((source = furthest_behind(reader))->safe_time != UINT64_MAX) {
		int err = read_source(reader, source);

		if (err)
			return err;
		if (!source->paused) {
			check_end(reader->recording, source);
			source->safe_time = UINT64_MAX;
		}
	}
	return stream_flush(reader);
}

int stream_feed(struct reader *reader, const void *bytes, size_t size)
{
	struct source *source = reader->sources.items[0];
	int err = 0;

	/* Nothing takes bytes out of a broken source, so it would run out of room. */
	for (size_t done = 0, part; !err && !source->broken && done < size; done += part) {
		size_t room = stream_make_room(reader, &source->outer);

		part = MIN(size - done, room);
		memcpy((u8 *)source->outer.end, (const u8 *)bytes + done, part);
		source->outer.end += part;
		err = stream_cut(reader, source, &source->outer);
	}
	return err;
}

int stream_end_round(struct reader *reader)
{
	return end_round(reader, reader->sources.items[0]);
}

int stream_flush(struct reader *reader)
{
	return visit_until(reader, UINT64_MAX) ?: decoder_finish(&reader->decoder);
}

static struct source *add_source(struct reader *reader, int pipe)
{
	struct source *source = must_calloc(1, sizeof(*source));

	source->pipe = pipe;
	vec_push(&reader->sources, source);
	return source;
}

void stream_add_file(struct reader *reader, struct bytes file, u64 offset,
		     const struct data_section *data)
{
	struct source *source = add_source(reader, -1);
	struct chunk *chunk = must_calloc(1, sizeof(*chunk));

	*chunk = (struct chunk){
		.data = file.data, .offset = offset, .users = 1, .mapped_size = file.size
	};
	source->outer.chunk = chunk;
	source->outer.at = data->bytes.data ?: file.data;
	source->outer.end = source->outer.at + data->bytes.size;
	source->cut_short = data->cut_short;
}

void stream_add_pipe(struct reader *reader, int fd)
{
	stream_make_room(reader, &add_source(reader, fd)->outer);
}

void stream_add_feed(struct reader *reader)
{
	add_source(reader, -1)->marks_rounds = true;
}

static void free_source(struct reader *reader, struct source *source)
{
	chunk_put(reader, source->outer.chunk);
	chunk_put(reader, source->inner.chunk);
	if (source->pipe >= 0)
		close(source->pipe);
	decompressor_free(&source->decompressor);
	free(source);
}

void stream_free(struct reader *reader)
{
	vec_for_each(stretch, &reader->order.heap)
		chunk_put(reader, stretch->chunk);
	vec_free(&reader->order.heap);
	chunk_put(reader, reader->order.growing.chunk);
	vec_for_each(source, &reader->sources)
		free_source(reader, *source);
	vec_free(&reader->sources);
	vec_for_each(chunk, &reader->spare_chunks)
		free(*chunk);
	vec_free(&reader->spare_chunks);
	vec_free(&reader->tracing_data);
	decoder_free(&reader->decoder);
}
