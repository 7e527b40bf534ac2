/* SPDX-License-Identifier: GPL-2.0-only */
/* Writing perf.data, so that it is a valid file at every moment, or a stream for a pipe. */
#ifndef PMUCTL_PERFDATA_WRITE_H
#define PMUCTL_PERFDATA_WRITE_H

#include "perfdata/notes.h"
#include "perfdata/write_blob.h"

#define RECORD_SIZE_MAX 65528

struct written_event {
	struct perf_event_attr attr;
	const char *name;
	size_t members; /* of the group that it leads, itself included; 0 if it leads none */
	VEC(u64) ids;
};

struct writer {
	const char *path; /* "-" is standard output */
	int compression;  /* a zstd level, or 0 */
	/* Bodies that the caller fills in; the writer adds those that describe the events. */
	struct blob features[PERF_FEATURE_COMPRESSED + 1];

	bool is_pipe;
	int error; /* the first, a negative errno; nothing is written after it */
	u64 size;  /* so far */

	int fd;
	char *final_path, *draft_path;
	struct perf_file_header header;
	struct perf_file_section sections[PERF_FEATURE_COMPRESSED + 1];
	size_t table_size;
	struct blob records, packed;
	void *compressor;
};

/* Any recording at the path stays as it is until writer_publish(). Logs the cause of a failure. */
int writer_open(struct writer *writer);

/* Writes the events and the features, and empties the latter. Logs the cause of a failure. */
int writer_begin(struct writer *writer, const struct written_event *events, size_t count);

/* Moves the file to its path, and what was there to PATH.old. */
void writer_publish(struct writer *writer);

/* Room for a record of @size bytes, valid until the next call. */
void *writer_reserve(struct writer *writer, size_t size);

/* Appends a record whose header says @type and @misc, with the rest of it zeroed. */
void *writer_add_record(struct writer *writer, u32 type, u16 misc, size_t size);
void writer_add_note(struct writer *writer, enum note_kind kind, const void *payload, size_t size);

/* Makes the records so far readable, whatever becomes of this process. */
void writer_flush(struct writer *writer);

/* Flushes. In a file, features that were filled in again replace their earlier bodies. */
void writer_finish(struct writer *writer);

/* Removes a file that was never published. */
void writer_close(struct writer *writer);

#endif
