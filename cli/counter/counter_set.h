/* SPDX-License-Identifier: GPL-2.0-only */
/* The events of a request, opened on every thread and CPU of its target. */
#ifndef PMUCTL_COUNTER_COUNTER_SET_H
#define PMUCTL_COUNTER_COUNTER_SET_H

#include "counter/request.h"
#include "host/hotplug.h"

struct reading {
	u64 value;
	u64 enabled, running; /* nanoseconds that it wanted a counter, and had one */
	u64 lost;	      /* records that found no room, if the kernel tells */
};

struct counter {
	int fd;
	pid_t tid;    /* -1: every task */
	int cpu;      /* -1: wherever the thread runs */
	size_t event; /* its index; nothing for a clock */
	bool leads;   /* its group, which starts and stops with it */
	bool waits_for_exec;

	bool evicted; /* it is pinned, found no room on the PMU, and has stopped for good */
	struct reading last, base; /* as of counter_set_read() and counter_set_rebase() */
};

struct counter_set {
	struct request request;
	/*
	 * The request's events as they are opened, with their final names and attrs. In counting,
	 * one that this machine does not have gets its "lacking" set, and is no failure.
	 */
	struct event_list events;
	const bool *left_out; /* if not NULL, true at the leaders of groups not to be opened */

	VEC(struct counter) counters;
	/* If needed, idle events that time the tasks: on each CPU, or anywhere. They have no ring. */
	VEC(struct counter) clocks;
	struct hotplug hotplug;
	struct cpu_list missed_cpus; /* came online, and could not be measured from then on */
	bool restricted;	     /* for lack of privilege, some event leaves the kernel out */
	char *diagnosis;	     /* the cause and cure of the last failure */
};

/* What @request points to must outlive @set. Its events are never changed. */
void counter_set_init(struct counter_set *set, const struct request *request);
void counter_set_free(struct counter_set *set);

/*
 * Opens the events, stopped, in place of any that are open. Adapts them as far as they allow: to
 * user space, to a lower precision, to counting apart. A failure is not logged: see "diagnosis".
 *
 * Sampling opens a task's events on each CPU that is present, even if it is offline.
 */
int counter_set_open(struct counter_set *set);
void counter_set_close(struct counter_set *set);
void counter_set_note_restriction(const struct counter_set *set);

static inline bool counter_set_leaves_out(const struct counter_set *set, size_t event)
{
	return set->left_out && set->left_out[set->events.items[event].leader];
}

/* Starts the event that only tracks processes, if there is one that no exec will start. */
void counter_set_start_tracker(const struct counter_set *set);

/* Start and stop all other events. The first start leaves to the command's exec what it can. */
void counter_set_start(struct counter_set *set);
void counter_set_stop(struct counter_set *set);

/* Enough before reading, as a lone counter is read as quickly as it is stopped. */
void counter_set_stop_groups(const struct counter_set *set);

void counter_set_read(struct counter_set *set);

/* Makes tallies count from the last reading on. */
void counter_set_rebase(struct counter_set *set);

/* Makes them count from the opening again. */
void counter_set_unbase(struct counter_set *set);

#endif
