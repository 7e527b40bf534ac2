/* SPDX-License-Identifier: MIT */
/* For region.h, not for programs: setting a thread up at its first region. */
#ifndef PMU_REGION_THREADS_H
#define PMU_REGION_THREADS_H

#pragma GCC system_header

#include "region_marks.h"

#define PMU_SYS_GETTID		   PMU_BY_CPU(186, 5178, 178)
#define PMU_SYS_TGKILL		   PMU_BY_CPU(234, 5225, 131)
#define PMU_MAP_PRIVATE_MEMORY	   PMU_BY_CPU(0x22L, 0x802L, 0x22L)
#define PMU_ESRCH		   3
#define PMU_REGION_TRIALS	   6
#define PMU_REGION_ADOPTION_PROBES 8

#ifdef __cplusplus
extern "C" {
#endif

PMU_SLOW void *pmu_region_private_memory(unsigned long size)
{
	long address = pmu_syscall(PMU_SYS_MMAP, 0L, size, PMU_READ_WRITE, PMU_MAP_PRIVATE_MEMORY,
				   -1L, 0L);

	if (address == -1 || pmu_syscall(PMU_SYS_MADVISE, address, size, PMU_WIPEONFORK))
		return 0;
	return (void *)address;
}

/* Keeps the smallest counts that any trial gave, and clears @region for the next. */
PMU_SLOW void pmu_region_keep_least(struct pmu_region_thread *thread, int cost,
				    struct pmu_region *region, int is_first_trial)
{
	unsigned long i, count = thread->counters.word_count, *least = thread->costs + cost * count;

	for (i = 0; i < count; i++) {
		if (is_first_trial || region->words[i] < least[i])
			least[i] = region->words[i];
		region->words[i] = 0;
	}
}

/* Measures what our own calls add to a region, for pmuctl to take off again. */
PMU_SLOW int pmu_region_measure_costs(struct pmu_region_thread *thread)
{
	static const char names[3][12] = { "\1outer", "\1inner", "\1a new text" };
	struct pmu_region *outer = pmu_region_create(thread, names[0]);
	struct pmu_region *inner = pmu_region_create(thread, names[1]);
	int trial;

	thread->pause = pmu_region_create(thread, "\1pause");
	thread->costs = (unsigned long *)pmu_region_allocate(PMU_COSTS * sizeof(unsigned long) *
							     thread->counters.word_count);
	if (!outer || !inner || !thread->pause || !thread->costs ||
	    !pmu_region_create(thread, names[2]))
		return 0;
	pmu_region_remember(thread, names[0], outer);
	pmu_region_remember(thread, names[1], inner);
	for (trial = 0; trial < PMU_REGION_TRIALS; trial++) {
		pmu_region_mark(names[0], pmu_region_start_literal);
		pmu_region_mark(names[1], pmu_region_start_literal);
		pmu_region_mark(names[1], pmu_region_stop_literal);
		pmu_region_mark(names[0], pmu_region_stop_literal);
		pmu_region_keep_least(thread, PMU_COST_EMPTY, inner, !trial);
		pmu_region_keep_least(thread, PMU_COST_NESTED, outer, !trial);

		pmu_region_mark(names[0], pmu_region_start_literal);
		pmu_region_mark(names[2], pmu_region_start);
		pmu_region_mark(names[2], pmu_region_stop);
		pmu_region_mark(names[0], pmu_region_stop_literal);
		pmu_region_keep_least(thread, PMU_COST_NESTED_BY_TEXT, outer, !trial);
	}
	return 1;
}

/* Regions that a thread left open stay uncounted, and its heir must not end them. */
PMU_SLOW void pmu_region_abandon(struct pmu_region_thread *thread)
{
	pmu_counters_close(&thread->counters);
	for (; thread->last_opened; thread->last_opened = thread->last_opened->opened_before) {
		struct pmu_region *region = thread->last_opened;

		region->lost_calls += PMU_REGION_PENDING(region);
		region->unended += region->depth;
		region->depth = 0;
		region->latest_inner = 0;
	}
}

/*
 * Nothing tells us of a thread's end without a library to link. So a new thread looks for one
 * that has ended, closes its counters and goes on with its sums.
 */
PMU_SLOW struct pmu_region_thread *pmu_region_adopt(struct pmu_region_threads *threads, long tid)
{
	struct pmu_region_thread *thread = PMU_LOAD(threads->next_to_probe);
	long pid = pmu_syscall(PMU_SYS_GETPID), owner;
	int probes;

	for (probes = 0; probes < PMU_REGION_ADOPTION_PROBES; probes++, thread = thread->older) {
		if (!thread)
			thread = PMU_LOAD(threads->newest);
		if (!thread)
			break;
		PMU_STORE(threads->next_to_probe, thread->older);
		owner = PMU_LOAD(thread->tid);
		if (pmu_syscall(PMU_SYS_TGKILL, pid, owner, 0L) && *pmu_errno() == PMU_ESRCH &&
		    __sync_bool_compare_and_swap(&thread->tid, owner, tid)) {
			pmu_region_abandon(thread);
			return thread;
		}
	}
	return 0;
}

PMU_SLOW struct pmu_region_thread *pmu_region_new_thread(struct pmu_region_threads *threads,
							 long tid)
{
	struct pmu_region_thread *thread =
		(struct pmu_region_thread *)pmu_region_private_memory(sizeof(*thread));
	unsigned long at;

	if (!thread)
		return 0;
	/* Page faults are taken here, and not by the first look at a table inside a region. */
	for (at = 0; at < sizeof(*thread); at += 1024)
		PMU_PEEK(((char *)thread)[at]);
	thread->tid = tid;
	do {
		thread->older = PMU_LOAD(threads->newest);
	} while (!__sync_bool_compare_and_swap(&threads->newest, thread->older, thread));
	return thread;
}

PMU_SLOW struct pmu_region_thread *pmu_region_enter_thread(void)
{
	struct pmu_region_area *area = pmu_region_process.area;
	int saved_errno = *pmu_errno();
	long tid = pmu_syscall(PMU_SYS_GETTID);
	struct pmu_region_thread *thread = pmu_region_adopt(pmu_region_process.threads, tid);

	if (!thread)
		thread = pmu_region_new_thread(pmu_region_process.threads, tid);
	pmu_region_self = thread;
	if (thread)
		thread->counts = pmu_counters_open(&thread->counters, area);
	else
		PMU_STORE(area->head.failed, PMU_REGION_NO_MEMORY);
	if (thread && thread->counts && !thread->costs)
		thread->counts = pmu_region_measure_costs(thread);
	*pmu_errno() = saved_errno;
	return thread;
}

#ifdef __cplusplus
}
#endif

#endif
