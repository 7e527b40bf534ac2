/* SPDX-License-Identifier: GPL-2.0-only */
/* Splitting events into sets that each fit the counters at once. */
#ifndef PMUCTL_STAT_PASSES_H
#define PMUCTL_STAT_PASSES_H

#include "stat/meter.h"

struct passes {
	size_t count;
	size_t *pass_of; /* for each event. Software events are in the first */
	bool *left_out;
};

/* Sets @pass_of[i], from 0, for each event and returns the number of passes. Keeps groups whole. */
size_t passes_assign(const struct event_list *events, size_t *pass_of);

/* The same for an initialised @meter, or one pass for all without @split. Logs a failure. */
int passes_plan(struct passes *passes, struct meter *meter, bool split);
void passes_free(struct passes *passes, struct meter *meter);

/* The meter's next run counts the events of @pass. */
void passes_choose(struct passes *passes, const struct meter *meter, size_t pass);

#endif
