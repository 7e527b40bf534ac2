/* SPDX-License-Identifier: GPL-2.0-only */
/* Commands run in turns, with the time, memory and counts of each run. */
#ifndef PMUCTL_COMPARE_COMPARISON_H
#define PMUCTL_COMPARE_COMPARISON_H

#include "compare/quantity.h"
#include "stat/passes.h"

struct comparison {
	/* The caller fills these, and the meter's events and target. */
	char **commands;
	size_t command_count;
	VEC(struct quantity) quantities;
	const char *before; /* a shell command for before each run, or NULL */
	u64 warm_ups;
	u64 wanted_rounds; /* 0: as many as the warm-up says are quick enough */
	void (*show_progress)(
		const struct comparison *comparison); /* after each turn; may be NULL */

	struct meter meter;
	struct passes
		passes; /* a command's turn is one run for each, so that no count is an estimate */
	bool uses_shell;
	u64 rounds; /* timed and complete */
	u64 runs;   /* turns so far, with the warm-up's */
	s64 started_ns;
};

/* Logs the cause of a failure. After an interrupt it keeps the rounds that were complete. */
int comparison_run(struct comparison *comparison);
void comparison_free(struct comparison *comparison);

#endif
