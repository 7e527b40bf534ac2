/* SPDX-License-Identifier: GPL-2.0-only */
/* The events that the kernel names alike on every CPU. */
#ifndef PMUCTL_EVENT_GENERIC_H
#define PMUCTL_EVENT_GENERIC_H

#include "event/pmu.h"

/* A generic hardware, cache or software event, in any of perf's spellings. */
const struct table_event *generic_find(const char *name);

static inline bool generic_needs_pmu(u32 type)
{
	return type == PERF_TYPE_HARDWARE || type == PERF_TYPE_HW_CACHE;
}

static inline bool type_needs_core(u32 type)
{
	return generic_needs_pmu(type) || type == PERF_TYPE_RAW;
}

/* The code that @pmu's driver counts for a generic event, going by its table, or -1. */
s64 generic_code(struct pmu *pmu, u32 type, u64 config);

#endif
