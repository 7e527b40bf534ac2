/* SPDX-License-Identifier: MIT */
/* For region.h, not for programs: finding a region by its name, and beginning and ending it. */
#ifndef PMU_REGION_MARKS_H
#define PMU_REGION_MARKS_H

#pragma GCC system_header

#include "region_counters.h"

#define PMU_REGION_LITERALS	 4096
#define PMU_REGION_BUCKETS	 512
#define PMU_REGION_NAME_OVERHEAD 10 /* finding a name costs as if it were this much longer */
#define PMU_REGION_EPOCH_STEP	 (1UL << 52) /* above every address */

/* Weak and visible: a program and the libraries that it links share one set of counters. */
#define PMU_PER_PROCESS __attribute__((__weak__, __visibility__("default")))
#define PMU_HOT		PMU_PER_MODULE __attribute__((__noinline__, __no_sanitize__("address", "thread")))

#ifdef __cplusplus
extern "C" {
#endif

/* A fork leaves its child zeroes here, as the parent's counters do not count the child. */
struct pmu_region_thread {
	struct pmu_region *last_opened; /* the open regions are a list */
	unsigned long *costs;
	struct pmu_region *pause; /* for work of ours that no other region is to include */
	struct pmu_region_thread *older;
	long tid;
	int counts; /* 0 if its counters could not be opened */
	struct pmu_counters counters;
	unsigned long now[2 + (PMU_GROUP_VALUES + 1) * PMU_REGION_MAX_COUNTERS];

	struct {
		unsigned long key;
		struct pmu_region *region;
	} literals[PMU_REGION_LITERALS];
	struct pmu_region *buckets[PMU_REGION_BUCKETS];
};

/* Wiped by a fork too. */
struct pmu_region_threads {
	struct pmu_region_thread *newest, *next_to_probe;
};

struct pmu_region_process {
	struct pmu_region_area *area; /* 0 without pmuctl */
	struct pmu_region_threads *threads;
	unsigned long epoch; /* moves on when a library, and so its literals, may have gone */
};

PMU_PER_PROCESS struct pmu_region_process pmu_region_process;
PMU_PER_PROCESS __thread struct pmu_region_thread *pmu_region_self;

/* Everything that a call does before or after its reading is the same each time. */
PMU_FAST void pmu_region_open(struct pmu_region_thread *thread, struct pmu_region *region)
{
	if (region->depth++)
		return;
	region->opened_before = thread->last_opened;
	thread->last_opened = region;
	pmu_counters_read(&thread->counters, region->words + thread->counters.word_count);
}

/* A recursive call lies within the outermost, which counts its events. */
PMU_HOT void pmu_region_close_inner(struct pmu_region *region)
{
	if (!region->depth) {
		region->unmatched_ends++;
		return;
	}
	region->latest_inner = PMU_REGION_PENDING(region) + 1;
	region->latest_outer = region->calls;
	region->inner_calls++;
	region->depth--;
}

PMU_FAST void pmu_region_close(struct pmu_region_thread *thread, struct pmu_region *region)
{
	unsigned long *sum = region->words, *start_words = sum + thread->counters.word_count;
	const unsigned long *now = thread->now, *start = start_words;
	struct pmu_region **link = &thread->last_opened;

	if (__builtin_expect(region->depth != 1, 0)) {
		pmu_region_close_inner(region);
		return;
	}
	pmu_counters_read(&thread->counters, thread->now);
	for (; sum < start_words; sum += 2, now += 2, start += 2) {
		unsigned long first = sum[0] + now[0] - start[0],
			      second = sum[1] + now[1] - start[1];

		sum[0] = first;
		sum[1] = second;
	}
	region->depth = 0;
	region->calls++;
	while (*link != region)
		link = &(*link)->opened_before;
	*link = region->opened_before;
}

PMU_SLOW void pmu_region_pause(struct pmu_region_thread *thread)
{
	pmu_region_open(thread, thread->pause);
}

/* Takes what the pause has counted out of every region that is open. */
PMU_SLOW void pmu_region_resume(struct pmu_region_thread *thread)
{
	unsigned long i, count = thread->counters.word_count, *paused = thread->pause->words;
	struct pmu_region *region;

	pmu_region_close(thread, thread->pause);
	for (i = 0; i < count; i++) {
		for (region = thread->last_opened; region; region = region->opened_before)
			region->words[count + i] += paused[i];
		paused[i] = 0;
	}
}

PMU_SLOW void *pmu_region_allocate(unsigned long wanted)
{
	struct pmu_region_area *area = pmu_region_process.area;
	unsigned long size = PMU_ROUND(wanted, PMU_CACHE_LINE);
	unsigned long offset = PMU_TAKE(area->head.used, size), at;

	if (offset + size > area->head.size) {
		PMU_STORE(area->head.failed, PMU_REGION_AREA_FULL);
		return 0;
	}
	/* Page faults are taken here, and not inside a region. */
	for (at = offset; at < offset + size; at += PMU_CACHE_LINE)
		PMU_STORE(((char *)area)[at], 0);
	return (char *)area + offset;
}

/* Its 64 bits stand for the text. */
PMU_FAST unsigned long pmu_region_hash(const char *name, unsigned long *length)
{
	unsigned long hash = 0xcbf29ce484222325UL;
	const char *at;

	for (at = name; *at; at++)
		hash = (hash ^ (unsigned char)*at) * 0x100000001b3UL;
	*length = at - name;
	return hash;
}

PMU_SLOW struct pmu_region *pmu_region_create(struct pmu_region_thread *thread, const char *name)
{
	unsigned long words = thread->counters.word_count, length;
	unsigned long hash = pmu_region_hash(name, &length);
	struct pmu_region *region, **bucket = &thread->buckets[hash % PMU_REGION_BUCKETS];

	if (!length || length > PMU_REGION_NAME_MAX) {
		PMU_STORE(pmu_region_process.area->head.failed, PMU_REGION_BAD_NAME);
		return 0;
	}
	region = (struct pmu_region *)pmu_region_allocate(PMU_REGION_SIZE(words, length));
	if (!region)
		return 0;
	__builtin_memcpy(PMU_REGION_NAME_OF(region, words), name, length);
	region->name_length = length;
	region->hash = hash;
	region->same_bucket = *bucket;
	*bucket = region;
	return region;
}

/* Lets pmuctl see it. */
PMU_SLOW void pmu_region_publish(struct pmu_region_thread *thread, struct pmu_region *region)
{
	struct pmu_region_area *area = pmu_region_process.area;

	region->costs = (char *)thread->costs - (char *)area;
	do {
		region->older = PMU_LOAD(area->newest);
	} while (!__sync_bool_compare_and_swap(&area->newest, region->older,
					       (char *)region - (char *)area));
}

PMU_FAST unsigned long pmu_region_key(const char *literal)
{
	return (unsigned long)literal + PMU_PEEK(pmu_region_process.epoch);
}

PMU_SLOW void pmu_region_remember(struct pmu_region_thread *thread, const char *literal,
				  struct pmu_region *region)
{
	unsigned long key = pmu_region_key(literal);

	thread->literals[key % PMU_REGION_LITERALS].key = key;
	thread->literals[key % PMU_REGION_LITERALS].region = region;
}

PMU_SLOW struct pmu_region_thread *pmu_region_enter_thread(void);

/* Returns 0 if the name cannot be counted. Its work is charged to the regions that are open. */
PMU_HOT struct pmu_region *pmu_region_find(const char *name, int is_literal)
{
	struct pmu_region_thread *thread = pmu_region_self;
	unsigned long length, hash = pmu_region_hash(name ? name : "", &length);
	struct pmu_region *region, *open;
	int has_slot;

	if (!thread || !thread->tid)
		thread = pmu_region_enter_thread();
	if (!thread || !thread->counts)
		return 0;
	for (open = thread->last_opened; open; open = open->opened_before)
		open->words[thread->counters.word_count + PMU_WORD_NAME_WORK] -=
			length + PMU_REGION_NAME_OVERHEAD;
	region = thread->buckets[hash % PMU_REGION_BUCKETS];
	while (region && region->hash != hash)
		region = region->same_bucket;
	/* A literal whose slot another one holds goes by its text. */
	has_slot = is_literal && thread->literals[pmu_region_key(name) % PMU_REGION_LITERALS].key <
					 pmu_region_key(0);
	if (region && !has_slot)
		return region;

	pmu_region_pause(thread);
	if (!region) {
		region = pmu_region_create(thread, name ? name : "");
		if (region)
			pmu_region_publish(thread, region);
	}
	if (region && has_slot)
		pmu_region_remember(thread, name, region);
	pmu_region_resume(thread);
	return region;
}

/* Gives this thread and its region of that name, as pmu_region_find() would. */
PMU_FAST int pmu_region_look_up(const char *name, int is_literal, struct pmu_region_thread **thread,
				struct pmu_region **region)
{
	unsigned long key = pmu_region_key(name), slot = key % PMU_REGION_LITERALS;

	*thread = pmu_region_self;
	if (is_literal && __builtin_expect(*thread && (*thread)->literals[slot].key == key, 1)) {
		*region = (*thread)->literals[slot].region;
		return 1;
	}
	*region = pmu_region_find(name, is_literal);
	*thread = pmu_region_self;
	return *region != 0;
}

#define PMU_REGION_ENTRY(function, is_literal, action)                      \
	PMU_HOT void function(const char *name)                             \
	{                                                                   \
		struct pmu_region_thread *thread;                           \
		struct pmu_region *region;                                  \
                                                                            \
		if (pmu_region_look_up(name, is_literal, &thread, &region)) \
			action(thread, region);                             \
	}

PMU_REGION_ENTRY(pmu_region_start, 0, pmu_region_open)
PMU_REGION_ENTRY(pmu_region_stop, 0, pmu_region_close)
PMU_REGION_ENTRY(pmu_region_start_literal, 1, pmu_region_open)
PMU_REGION_ENTRY(pmu_region_stop_literal, 1, pmu_region_close)

PMU_FAST void pmu_region_mark(const char *name, void (*mark)(const char *))
{
	if (__builtin_expect(PMU_PEEK(pmu_region_process.area) != 0, 0))
		mark(name);
}

#ifdef __cplusplus
}
#endif

#endif
