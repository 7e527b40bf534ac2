/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The tables that scripts/gen-events compiles from events/. They hold offsets for table_text() in
 * place of pointers, so they cost nothing at start-up. "Words" are separated by spaces.
 */
#ifndef PMUCTL_EVENT_TABLE_H
#define PMUCTL_EVENT_TABLE_H

#include <linux/perf_event.h>

#include "base/base.h"

#define TABLE_TYPE_TOOL 0xff

struct table_event {
	u32 name, alias_words, brief, details, scale_unit;
	u32 code;
	u16 minimum_period;
	u8 type;
	u8 counters;   /* a mask; 0: any */
	bool in_sysfs; /* drivers list it there exactly if the CPU has it */
};

struct table_metric {
	u32 name, group_words, brief, formula;
	u32 program; /* see scripts/eventgen/formula.py */
	u32 scale_unit;
};

/* What a driver counts for a generic event. The first that fits the PMU and the CPU wins. */
struct table_generic {
	u32 pmu, config, code;
	u8 type;
};

struct table_span {
	u16 first, count;
};

/* A core's table holds all that its architecture defines. What the core has is "listed". */
struct cpu_table {
	u32 name, name_words, arch, id_words;
	struct table_span events, metrics, generics;
};

const char *table_text(u32 offset);
bool words_have(const char *words, const char *word);

/* Splits "100% of slots" into its number, which is 1 if there is no text, and its unit. */
const char *table_unit(u32 scale_unit, double *scale);

/* The kernel's own events, and the metrics that need no others. */
const struct cpu_table *table_generic(void);
const struct cpu_table *table_by_name(const char *name);
const struct cpu_table *table_by_midr(u32 midr);

/* Whether @midr is the part @id, at its revision or a later one. */
bool midr_matches(u32 id, u32 midr);

/* Each returns NULL past the last. @listed may be NULL. */
const struct cpu_table *table_at(size_t index);
const struct table_event *table_event_at(const struct cpu_table *table, size_t index, bool *listed);
const struct table_metric *table_metric_at(const struct cpu_table *table, size_t index);
const struct table_generic *table_generic_at(const struct cpu_table *table, size_t index);

const struct table_event *table_find_event(const struct cpu_table *table, const char *name,
					   bool *listed);
const struct table_event *table_find_code(const struct cpu_table *table, u32 type, u64 code,
					  bool *listed);

#endif
