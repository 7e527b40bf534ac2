/* SPDX-License-Identifier: GPL-2.0-only */
/* Events as users name them, turned into what perf_event_open() takes. */
#ifndef PMUCTL_EVENT_EVENT_H
#define PMUCTL_EVENT_EVENT_H

#include <linux/perf_event.h>

#include "event/pmu.h"

#define EVENT_MODIFIERS "ukhIGHpPSDWe"

/* Times that perf lets users name like events. They are measured by the tool, not opened. */
enum event_tool {
	EVENT_TOOL_NONE,
	EVENT_TOOL_DURATION,
	EVENT_TOOL_USER,
	EVENT_TOOL_SYSTEM
};

enum call_graph_mode {
	CALL_GRAPH_UNSET,
	CALL_GRAPH_NONE,
	CALL_GRAPH_UNWOUND, /* both a frame pointer chain and a stack dump */
	CALL_GRAPH_FP,
	CALL_GRAPH_DWARF,
};

#define STACK_DUMP_MAX 65528

/* What is 0 was not chosen. */
struct call_graph {
	enum call_graph_mode mode;
	u64 stack_size;
};

struct event {
	char *name; /* as typed, or its name= term: "cycles:u" */
	/*
	 * What to count: size, type, configs, exclude_*, precise_ip, pinned and exclusive. The
	 * period or frequency is set only if the event gave its own, which wins over -c and -F.
	 */
	struct perf_event_attr attr;
	const struct pmu *pmu; /* NULL for software, tracepoint and breakpoint events, or no PMU */
	char *unit;	       /* of count * scale: "msec"; NULL for a plain count */
	double scale;
	char *tracepoint_path; /* its folder in tracefs, or NULL */
	char *filter;	       /* of a tracepoint, from --filter; or NULL */
	char *cgroup;	       /* from -G, or NULL */
	/* Why this CPU cannot count it, or NULL. Do not open it: some drivers would count 0. */
	char *lacking;

	/* Index of its group's leader, or its own. A group's members follow their leader. */
	size_t leader;
	/*
	 * On big.LITTLE an event, or its whole group, is listed once for each cluster. The copies
	 * share a name and this index of the first of them; their counts add up.
	 */
	size_t first_copy;

	struct call_graph call_graph; /* from its terms, which win over the options */
	enum event_tool tool;
	bool only_tracks;  /* added to report processes and their maps: it takes no samples */
	bool unasked;	   /* one of stat's defaults: if it is lacking, nobody needs the reason */
	bool chose_modes;  /* :u, :k or :h was given, so event_restrict_to_user() would overrule */
	bool chose_host;   /* :G or :H was given */
	bool sample_read;  /* :S */
	bool weak_group;   /* :W: if the group does not fit, count its members apart */
	bool most_precise; /* :P: lower attr.precise_ip from 3 until the event opens */
};

/* All zeroes is an empty list. Use vec_for_each() to walk it. */
struct event_list {
	struct event *items;
	size_t count, capacity;
	struct pmu_set pmus;
	size_t last_parsed;	/* the first event of the last -e */
	size_t next_for_cgroup; /* the first event after the last -G */
};

/* Appends a copy of @event, as a group and a first copy of its own, and returns it. */
struct event *event_list_add(struct event_list *list, const struct event *event);

/* Drops the events from index @count on. */
void event_list_truncate(struct event_list *list, size_t count);
void event_list_free(struct event_list *list);

static inline bool event_is_uncore(const struct event *event)
{
	return event->pmu && event->pmu->is_uncore;
}

static inline bool event_is_core(const struct event *event)
{
	return event->pmu && event->pmu->is_core;
}

static inline bool events_share_cgroup(const struct event *a, const struct event *b)
{
	return !strcmp(a->cgroup ?: "", b->cgroup ?: "");
}

/* Whether the event's PMU covers @cpu. */
bool event_runs_on(const struct event *event, int cpu);

/* Whether this machine has any copy of the event whose first copy is at @first. */
bool event_is_supported(const struct event_list *events, size_t first);

/* The index after the last member of the group that @leader leads. */
size_t group_end(const struct event_list *events, size_t leader);
bool is_grouped(const struct event_list *events, size_t index);
bool group_runs_on(const struct event_list *events, size_t leader, int cpu);

/* Appends @modifiers to the name, as perf would spell them. */
void event_add_to_name(struct event *event, const char *modifiers);

/* Leaves out the kernel and the hypervisor, and adds the "u" modifier to the name. */
void event_restrict_to_user(struct event *event);

/* perf_event_open(), closed on exec. Returns a descriptor or a negative errno. */
int event_attr_open(const struct perf_event_attr *attr, int pid, int cpu, int group);
int event_attr_open_cgroup(const struct perf_event_attr *attr, int cgroup, int cpu, int group);

/* Whether this thread could count @attr in user space: 0 or a negative errno. */
int event_attr_try(struct perf_event_attr attr);

/* The same for an idle event in the open @cgroup. */
int event_attr_try_cgroup(int cgroup);

/* perf's name for an event of which nothing else is known, for the caller to free. */
char *event_attr_name(const struct perf_event_attr *attr);

#endif
