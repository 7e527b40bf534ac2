/* SPDX-License-Identifier: GPL-2.0-only */
/* The parts of a target that get lines of their own: CPUs, sets of CPUs, or threads. */
#ifndef PMUCTL_STAT_PLACES_H
#define PMUCTL_STAT_PLACES_H

#include "counter/tally.h"

enum place_kind {
	PLACE_MACHINE,
	PLACE_NODE,
	PLACE_SOCKET,
	PLACE_DIE,
	PLACE_CLUSTER,
	PLACE_CORE,
	PLACE_CPU,
	PLACE_THREAD,
};

/* Numbers that are finer than its kind are 0. A node or a CPU has only its own. */
struct place {
	int node, socket, die, cluster, core, cpu;
	struct cpu_list cpus;
	pid_t tid;
	char *thread_name;
};

struct place_list {
	enum place_kind kind;
	struct place *items; /* in the order of their numbers */
	size_t count, capacity;
};

/* Fills @places, of which only the kind is set, with those of @target. */
void place_list_find(struct place_list *places, const struct target *target);
struct place_filter place_filter(const struct place_list *places, const struct place *place);
void place_list_free(struct place_list *places);

#endif
