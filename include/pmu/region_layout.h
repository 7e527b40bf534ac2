/* SPDX-License-Identifier: MIT */
/* For region.h and pmuctl, not for programs: the memory that they share. */
#ifndef PMU_REGION_LAYOUT_H
#define PMU_REGION_LAYOUT_H

#include "area.h"

#define PMU_REGION_MAGIC	0x02c4e7d1756d7052
#define PMU_REGION_VARIABLE	"PMU_REGION_AREA" /* "/proc/PID/fd/N" */
#define PMU_REGION_NAME		"pmuctl-regions"
#define PMU_REGION_FD		918 /* N, out of the way of programs and scripts */
#define PMU_REGION_MAX_COUNTERS 256
#define PMU_REGION_NAME_MAX	1024
#define PMU_REGION_ATTR_WORDS	32

/* Why the area's head says "failed". A smaller number is the errno of perf_event_open(). */
enum {
	PMU_REGION_NO_MEMORY = 4096,
	PMU_REGION_AREA_FULL,
	PMU_REGION_BAD_NAME,
	PMU_REGION_COUNTER_LOST
};

/*
 * A reading is an array of words. The first counts the thread's readings. Then each group has
 * these, and a word for each member.
 */
enum {
	PMU_GROUP_SIZE,
	PMU_GROUP_ENABLED, /* nanoseconds */
	PMU_GROUP_RUNNING,
	PMU_GROUP_VALUES
};

/* A group's size is constant, so a region's sum has room there for the work of finding names. */
#define PMU_WORD_READINGS  0
#define PMU_WORD_NAME_WORK (1 + PMU_GROUP_SIZE)

/* What every thread opens on itself. */
struct pmu_region_counter {
	unsigned long attr[PMU_REGION_ATTR_WORDS]; /* a struct perf_event_attr */
	int cpu;
	unsigned int members;	 /* of the group that it leads, itself included; or 0 */
	unsigned int try_direct; /* the whole group may be readable without a system call */
};

struct pmu_region_area {
	struct pmu_area head;
	unsigned long newest; /* the offset of the last region that was made, or 0 */
	unsigned long counter_count;
	unsigned long word_count; /* of a reading; even, as words are added two at a time */
	struct pmu_region_counter counters[PMU_REGION_MAX_COUNTERS];
};

/*
 * One name in one thread. Its words are the sum over its calls, then the reading at the start of
 * the call in progress. The name follows them.
 */
struct pmu_region {
	unsigned long older, costs; /* offsets in the area */
	unsigned long name_length, hash;
	unsigned long calls, inner_calls; /* the latter were recursive */
	unsigned long depth, unended, unmatched_ends;
	/* Of the inner calls, the latest lie in the outermost that began when "calls" was this. */
	unsigned long latest_inner, latest_outer;
	unsigned long lost_calls; /* inner ones of a call that another thread never ended */
	struct pmu_region *same_bucket, *opened_before;
	unsigned long words[];
};

/* What region.h's own calls count in one thread: these readings' sums, one after the other. */
enum {
	PMU_COST_EMPTY,		 /* a region with nothing in it */
	PMU_COST_NESTED,	 /* one with an empty region in it */
	PMU_COST_NESTED_BY_TEXT, /* the same, where the inner name is no literal */
	PMU_COSTS
};

/* The inner calls of the call in progress, which count only once that has ended. */
#define PMU_REGION_PENDING(region) \
	((region)->depth && (region)->latest_outer == (region)->calls ? (region)->latest_inner : 0)
#define PMU_REGION_NAME_OF(region, word_count) ((char *)((region)->words + 2 * (word_count)))
#define PMU_REGION_SIZE(word_count, name_length) \
	(sizeof(struct pmu_region) + 2 * sizeof(unsigned long) * (word_count) + (name_length))

#endif
