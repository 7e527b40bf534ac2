/* SPDX-License-Identifier: GPL-2.0-only */
/* What counters counted: summed over threads, CPUs and clusters, and averaged over runs. */
#ifndef PMUCTL_MEASURE_COUNTS_H
#define PMUCTL_MEASURE_COUNTS_H

#include "measure/counters.h"

struct mean {
	double value, squares;
	u64 samples;
};

/* As the kernel reports a counter. Times are in nanoseconds. */
struct reading {
	u64 value, enabled, running;
};

struct count {
	bool opened;
	struct mean value; /* corrected for multiplexing; no samples if the event never ran */
	struct mean enabled, running;
};

struct counts {
	const struct event_list *events;
	const struct cpu_list *cpus;	   /* a row for each of them; NULL for one row of totals */
	struct count *cells;		   /* only the first copy of an event has a count */
	struct mean elapsed, user, system; /* nanoseconds */
};

void mean_add(struct mean *mean, double sample);

/* The standard error of the mean, which is what perf shows after "+-". */
double mean_error(const struct mean *mean);

static inline size_t counts_rows(const struct counts *counts)
{
	return counts->cpus ? counts->cpus->count : 1;
}

static inline struct count *counts_at(const struct counts *counts, size_t row, size_t event)
{
	return &counts->cells[row * counts->events->count + event];
}

/* Allocates the cells if need be, and forgets what they held. */
void counts_reset(struct counts *counts);

/*
 * Adds one run or interval. @readings has an entry for each open counter. @stays is NULL, or has
 * for each online CPU the time that the measured tasks ran on it.
 */
void counts_add(struct counts *counts, const struct counters *counters,
		const struct reading *readings, const u64 *stays);

#endif
