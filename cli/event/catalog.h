/* SPDX-License-Identifier: GPL-2.0-only */
/* Everything that can be named after -e or -M, on this machine or in one CPU's table. */
#ifndef PMUCTL_EVENT_CATALOG_H
#define PMUCTL_EVENT_CATALOG_H

#include "event/table.h"

enum catalog_kind {
	CATALOG_HARDWARE,
	CATALOG_CACHE,
	CATALOG_SOFTWARE,
	CATALOG_TOOL,
	CATALOG_PMU,
	CATALOG_METRIC,
	CATALOG_TRACEPOINT,
};

/* Lasts for one visit. A string that does not apply is empty or NULL. */
struct catalog_entry {
	enum catalog_kind kind;
	const char *name, *aliases, *brief, *details;
	const char *pmu, *cpu; /* the PMU in sysfs, and the table that describes it */
	const char *encoding;  /* terms of the PMU, or the raw event behind a generic one */
	const char *formula, *groups, *scale_unit;
	const char *obstacle; /* why it cannot be measured; NULL if it can */
	bool expected;	      /* the core's table lists it, so it is shown even with an obstacle */
	u32 counters, minimum_period;
};

struct catalog_query {
	const struct cpu_table *table; /* NULL: this machine */
	/* Kinds, globs or plain text, of which one must match. NULL ends them. */
	char *const *filters;
	bool with_unsupported;
	void (*visit)(void *context, const struct catalog_entry *entry);
	void *context;
};

void catalog_walk(const struct catalog_query *query);

#endif
