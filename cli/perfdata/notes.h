/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What pmuctl adds to perf.data; docs/record.md describes it. Users keep these files, so a kind
 * and version, once released, never changes its meaning. Readers skip those that they do not know.
 */
#ifndef PMUCTL_PERFDATA_NOTES_H
#define PMUCTL_PERFDATA_NOTES_H

#include "perfdata/format.h"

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
	/* Lines of "ADDRESS SIZE NAME", in hex. Each comes before the first sample that needs it. */
	NOTE_KERNEL_SYMBOLS = 1,
	/* The ELF image of the recorder's own vdso. */
	NOTE_VDSO = 2,
	/*
	 * Lines of "key=value": pmu, overflow_mode, overflow_reason and dropped, the samples that
	 * the driver has dropped since recording began. It replaces an earlier note for that PMU.
	 */
	NOTE_DRIVER = 3,
};

struct note_record {
	struct perf_event_header header;
	char magic[6];
	u8 kind;
	u8 version;
	char payload[]; /* followed by at least one NUL, and padded with them to 8 bytes */
};

#endif
