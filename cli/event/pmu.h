/* SPDX-License-Identifier: GPL-2.0-only */
/* The PMUs in sysfs, read when first needed. SYSFS_PATH names another root, as it does for perf. */
#ifndef PMUCTL_EVENT_PMU_H
#define PMUCTL_EVENT_PMU_H

#include "event/cpus.h"

struct pmu {
	char *name;
	char *path; /* its folder in sysfs */
	u32 type;
	bool is_core;	      /* counts inside CPUs; big.LITTLE has one for each cluster */
	bool is_uncore;	      /* counts for no task: open it with pid -1, on each of @cpus */
	struct cpu_list cpus; /* where its events can be opened; empty: anywhere */
};

/* All zeroes is a set that has read nothing yet. Its PMUs stay where they are until freed. */
struct pmu_set {
	VEC(struct pmu) all;
	bool scanned;
};

const char *sysfs_root(void);

/* Fills @set->all, once, in order of name with the core PMUs first. */
void pmu_set_scan(struct pmu_set *set);
void pmu_set_free(struct pmu_set *set);

/*
 * One of the files that only our driver has, such as "overflow_mode", "overflow_reason" or
 * "throttled", for the caller to free. NULL under any other driver.
 */
char *pmu_read_driver_file(const struct pmu *pmu, const char *file);

#endif
