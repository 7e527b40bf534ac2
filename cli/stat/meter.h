/* SPDX-License-Identifier: GPL-2.0-only */
/* Counting events over one run of a command, or one stretch of time. It can be run many times. */
#ifndef PMUCTL_STAT_METER_H
#define PMUCTL_STAT_METER_H

#include "counter/control.h"
#include "counter/tally.h"
#include "stat/places.h"
#include "stat/replay.h"

struct meter {
	/* The caller fills these, resolves the target, and frees them. */
	struct event_list events;
	struct target target;
	struct workload workload; /* its command and streams may change between runs */
	u64 interval_ms;
	u64 interval_limit, timeout_ms; /* 0: none */
	bool sums_intervals;		/* after the last interval, take the run as a whole */
	bool same_input;		/* every run is to read the same standard input */
	bool terse; /* a script reads standard error, and notes would be in its way */
	/* Called when an interval's counts are ready, with the time since the start. */
	void (*take_interval)(void *context, s64 time_ns);
	void (*tidy)(void *context); /* or NULL; called at least once a second during a command */
	void *context;

	/* Of the last run or interval. The workload has the status and the rusage. */
	struct counter_set set;	  /* its events have the final names and attrs */
	struct place_list places; /* the caller may choose their kind */
	bool is_interval;
	s64 elapsed_ns;
	s64 user_ns, system_ns; /* -1 unless the counts are of a whole command */

	struct control control;
	struct replay replay;
	struct name_list warnings; /* given so far */
	s64 read_at_ns;		   /* of the time that the events were on */
	s64 hidden_ns;		   /* CPU time of the command that its counters did not see */
};

/* These log the cause of a failure. */
int meter_init(struct meter *meter);

/* Returns when the command has ended. Warns, once for all runs, of what the counts leave out. */
int meter_run(struct meter *meter);

/* Says which events of an opened @set are lacking, or count less than was asked. */
void meter_explain_events(struct meter *meter, const struct counter_set *set);

/* As tally_events(), with the events that are times. */
void meter_tally(const struct meter *meter, struct place_filter place, struct tally *tallies);
void meter_free(struct meter *meter);

#endif
