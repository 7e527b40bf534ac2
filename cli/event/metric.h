/* SPDX-License-Identifier: GPL-2.0-only */
/* Metrics: formulas over event counts, from the CPU's table. */
#ifndef PMUCTL_EVENT_METRIC_H
#define PMUCTL_EVENT_METRIC_H

#include "event/event.h"

/* One word of a formula in postfix form. */
struct metric_step {
	char operation; /* '#' pushes @value; '$' pushes @value times the count of @event */
	double value;
	size_t event;
};

struct metric {
	char *name;	   /* "ipc"; "retiring [armv8_cortex_a78]" if it is for one cluster */
	const char *unit;  /* "per cycle", "% of slots" or "" */
	size_t shown_with; /* index of the event beside which perf would print it */
	VEC(struct metric_step) steps;
	double scale;
};

/* All zeroes is an empty list. Use vec_for_each() to walk it. */
struct metric_list {
	struct metric *items;
	size_t count, capacity;
};

/*
 * Appends the metrics and metric groups of one -M option, and to @events whatever they need that
 * it lacks. Logs the cause and returns a negative errno to refuse it.
 */
int metric_list_parse(struct metric_list *metrics, struct event_list *events, const char *text);
void metric_list_free(struct metric_list *metrics);

/* For a list of @event_count events that is about to stand @times times in a row. */
void metric_list_repeat(struct metric_list *metrics, size_t times, size_t event_count);

/* Why @pmu, which may be NULL, cannot give @metric, for the caller to free; NULL if it can. */
char *metric_obstacle(const struct table_metric *metric, struct pmu *pmu);

/*
 * @counts is indexed like the event list. At each first copy it holds the count, corrected for
 * multiplexing and summed over the copies, or NAN if the event never ran. Returns NAN if the
 * formula needs such a count or divides by zero.
 */
double metric_evaluate(const struct metric *metric, const double *counts);

#endif
