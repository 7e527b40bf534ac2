/* SPDX-License-Identifier: GPL-2.0-only */
/* The running kernel's branch profile and branch tracer. Every failure is logged. */
#ifndef PMUCTL_BRANCHES_KERNEL_H
#define PMUCTL_BRANCHES_KERNEL_H

#include <stdio.h>

#include "branches/sites.h"

/* The text of both tables. Parsing waits until the end, so that little of our work is counted. */
struct kernel_snapshot {
	char *annotated, *all;
};

/* The tracefs of a kernel that profiles its branches, or NULL. */
const char *kernel_find_tracefs(void);

int kernel_snapshot_take(const char *tracefs, struct kernel_snapshot *snapshot);
void kernel_snapshot_free(struct kernel_snapshot *snapshot);

/* Adds what has been counted since @before, which it uses up. */
int kernel_collect(const char *tracefs, struct kernel_snapshot *before, struct sites *sites);

struct tracer {
	const char *tracefs;
	bool was_on;
};

/* Refuses if tracing is in use. A tracer that started is to be stopped, then finished. */
int tracer_start(struct tracer *tracer);
void tracer_stop(const struct tracer *tracer);

/* Prints the events in order of time, and leaves tracing as it was found. */
int tracer_finish(const struct tracer *tracer, FILE *out);

#endif
