/* SPDX-License-Identifier: GPL-2.0-only */
/* What a recording misses of the run, and why, put into notes for whoever reads it. */
#ifndef PMUCTL_RECORD_SHORTFALL_H
#define PMUCTL_RECORD_SHORTFALL_H

#include "counter/control.h"
#include "record/backlog.h"
#include "record/synthesize.h"

#define COMM_SIZE 16

/* A PMU under our driver, which drops samples where the kernel's own would throttle. */
struct driver_state {
	const struct pmu *pmu;
	char *mode, *reason;
	u64 dropped;
};

/* A process that has begun to run a program, and has not mapped it yet. */
struct fresh_exec {
	u32 pid;
	char comm[COMM_SIZE];
};

struct shortfall {
	const struct counter_set *set;
	const struct workload *workload;
	const struct recording *recording;
	struct synthesized *out;
	VEC(struct driver_state) drivers;
	VEC(struct fresh_exec) execs;
	struct table gaps; /* the texts that have been noted */
};

/* Notes what is known from the start, and warns of a driver in timer mode. */
void shortfall_begin(struct shortfall *shortfall);
void shortfall_free(struct shortfall *shortfall);

/* Takes each record but the samples. */
void shortfall_observe(struct shortfall *shortfall, const struct record *record);

/* For a file, at its end: notes if the user has had only a part of the run recorded. */
void shortfall_note_excerpt(struct shortfall *shortfall, const struct control *control);

/* Notes how things stand. The counters must have been read before @batch was taken and decoded. */
void shortfall_update(struct shortfall *shortfall, const struct batch *batch, bool at_end);

#endif
