/* SPDX-License-Identifier: GPL-2.0-only */
/* A running measurement, summed one interval at a time, in memory that does not grow with time. */
#ifndef PMUCTL_TOP_TOP_H
#define PMUCTL_TOP_TOP_H

#include "profile/calltree.h"
#include "record/live.h"

struct top {
	/* The caller fills in live.sampling, live.workload.argv and these, and zeroes the rest. */
	struct live live;
	struct profile_options input;

	struct profile *profile; /* its sums are those of the current interval */
	struct calltree tree;
	VEC(char) kernel_names; /* all that the source has given, for the next profile */
	size_t binaries_max;
	u64 memory_max; /* 0 until the profile has seen an interval */
	bool started;
};

/* Each logs the cause of a failure. After top_open(), live.recording has the events. */
int top_open(struct top *top);
int top_start(struct top *top, struct calltree_options options);

/* Adds what comes within a moment, and at most @timeout_ns, to the tree. May set live.ended. */
void top_collect(struct top *top, s64 timeout_ns);

/* Empties the tree. */
void top_begin_interval(struct top *top);

/* Warns of the caveats. Leaves the workload to the caller. Also after a failure. */
void top_close(struct top *top);

#endif
