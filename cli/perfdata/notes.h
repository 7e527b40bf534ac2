/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What pmuctl adds to perf.data; docs/record.md describes it. Users keep these files, so a kind
 * and version, once released, never changes its meaning. Readers skip those that they do not know.
 */
#ifndef PMUCTL_PERFDATA_NOTES_H
#define PMUCTL_PERFDATA_NOTES_H

#include "base/table.h"
#include "perfdata/write_blob.h"

/*
 * Set until the recorder finishes the file. Its section means nothing and must not be read; the
 * rest of such a file is valid, and ends at the last flush.
 */
#define PERF_FEATURE_UNFINISHED 0

/* perf refuses record types that it does not know, but skips this one, which it has retired. */
#define NOTE_RECORD_TYPE PERF_RECORD_HEADER_EVENT_TYPE
#define NOTE_MAGIC	 "PMUCTL"
#define NOTE_VERSION	 1

enum note_kind {
	NOTE_KERNEL_SYMBOLS = 1,
	NOTE_VDSO = 2,
	NOTE_DRIVER = 3,
	NOTE_COVERAGE = 4,
	NOTE_GAP = 5,
	NOTE_NAMES = 7,
	NOTE_UNWINDING = 9,
	NOTE_FAILURE = 10,
	NOTE_EXCERPT = 11,
};

struct note_record {
	struct perf_event_header header;
	char magic[6];
	u8 kind;
	u8 version;
	char payload[]; /* followed by at least one NUL, and padded with them to 8 bytes */
};

/* What pmuctl's driver said of one PMU. */
struct noted_driver {
	const char *timer_reason; /* NULL unless it was in timer mode */
	u64 dropped;
};

/* For how many nanoseconds an event should have counted, and for how many it did. */
struct coverage {
	u64 enabled, running;
	const char *cause; /* of the difference, with the cure on further lines; or NULL */
};

/* What the notes have said so far. All zeroes is an empty one. */
struct notes {
	struct bytes vdso_image;
	struct table drivers;	/* struct noted_driver, by PMU name */
	VEC(const char *) gaps; /* what the recording misses: the cause, then lines of cure */
	/* If the recorder unwound the user stacks: how many bytes of each it saw. Otherwise 0. */
	u64 unwound_bytes;
	const char *failure;	 /* how the command ended, if it failed: "exited with 3" */
	const char *excerpt;	 /* which part of the run was recorded, unless it was all */
	VEC(const char *) names; /* texts, which symbols/carried.c reads */

	struct table coverage, strings;
};

/* Reading. @payload is that of a note of NOTE_VERSION. NOTE_KERNEL_SYMBOLS is left to the caller. */
void notes_take(struct notes *notes, u8 kind, struct bytes payload);
void notes_free(struct notes *notes);

/* Of the recording's event with this index; zeroes if unknown. */
struct coverage notes_coverage(const struct notes *notes, u32 event);

/* A chain that lacks its outermost frames ends with a second user context, which is empty. */
bool chain_is_cut(const u64 *chain, size_t length);

/* Writing. Each appends one record to @out. */
void note_kernel_function(struct blob *out, u64 start, u64 size, const char *name, size_t length);
void note_vdso(struct blob *out, struct bytes image);
void note_driver(struct blob *out, const char *pmu, const char *mode, const char *reason,
		 u64 dropped);
void note_coverage(struct blob *out, u32 event, const struct coverage *coverage);
void note_gap(struct blob *out, const char *text);
void note_unwinding(struct blob *out, u64 stack_bytes);
void note_failure(struct blob *out, const char *ending);
void note_excerpt(struct blob *out, const char *part);
void note_names(struct blob *out, const char *text);

#endif
