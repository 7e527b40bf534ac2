// SPDX-License-Identifier: GPL-2.0-only
#include "regions/plan.h"

#include <assert.h>
#include <errno.h>
#include <unistd.h>

#include "base/log.h"
#include "stat/passes.h"

#define OWN_GROUP_NONE SIZE_MAX

/* Counters with equal keys form a group. */
struct group_key {
	const struct pmu *pmu; /* NULL for software */
	size_t pass;
	size_t own_group; /* the leader of a group that the user wrote, which stays as it is */
	int cpu;
};

static bool same_group(const struct group_key *a, const struct group_key *b)
{
	return a->pmu == b->pmu && a->pass == b->pass && a->own_group == b->own_group &&
	       a->cpu == b->cpu;
}

static int check_events(const struct event_list *events)
{
	vec_for_each(event, events) {
		if (event->tool)
			log_error(
				"--regions cannot measure '%s'; task-clock gives a region's CPU time",
				event->name);
		else if (event_is_uncore(event))
			log_error(
				"'%s' counts for the whole machine, and not for a region; leave it out",
				event->name);
		else if (event->filter)
			log_error("--regions cannot be combined with --filter");
		else
			continue;
		return -EINVAL;
	}
	return 0;
}

static struct group_key *find_keys(const struct counter_set *set)
{
	const struct event_list *events = &set->events;
	struct group_key *keys = must_calloc(set->counters.count, sizeof(*keys)), *hardware = NULL;
	size_t *pass_of = must_calloc(events->count, sizeof(*pass_of));
	bool several = set->clocks.count;

	passes_assign(events, pass_of);
	for (size_t i = 0; i < set->counters.count; i++) {
		const struct counter *counter = &set->counters.items[i];
		const struct event *event = &events->items[counter->event];
		const struct pmu *pmu = event->pmu;

		keys[i] = (struct group_key){ pmu, pass_of[counter->event], OWN_GROUP_NONE,
					      counter->cpu };
		if (is_grouped(events, counter->event))
			keys[i] = (struct group_key){ .own_group = event->leader,
						      .cpu = counter->cpu };
		several |= pmu && hardware && !same_group(hardware, &keys[i]);
		if (pmu)
			hardware = &keys[i];
	}
	/* A lone hardware group has its counters all the time, so software can share its read. */
	for (size_t i = 0; hardware && !several && i < set->counters.count; i++)
		if (!keys[i].pmu && keys[i].own_group == OWN_GROUP_NONE)
			keys[i] = *hardware;
	free(pass_of);
	return keys;
}

static void add_counter(struct region_plan *plan, struct counter *counter,
			const struct event *event, size_t leader)
{
	struct pmu_region_area *head = plan->head;
	struct pmu_region_counter *wanted = &head->counters[head->counter_count];
	struct pmu_region_counter *first = &head->counters[leader];
	bool leads = head->counter_count++ == leader;
	struct perf_event_attr attr = request_own_reading(event, leads);
	struct planned_counter planned = { counter, .group_word = head->word_count };

	static_assert(sizeof(attr) <= sizeof(wanted->attr), "the layout has room for an attr");
	memcpy(wanted->attr, &attr, sizeof(attr));
	wanted->cpu = counter->cpu;
	first->try_direct = (leads || first->try_direct) && event_is_core(event);
	first->members++;
	if (leads)
		head->word_count += PMU_GROUP_VALUES;
	else
		planned.group_word = plan->counters.items[leader].group_word;
	planned.value_word = head->word_count++;
	vec_push(&plan->counters, planned);
}

static void add_groups(struct region_plan *plan)
{
	struct counter_set *set = &plan->set;
	struct group_key *keys = find_keys(set);
	bool *added = must_calloc(set->counters.count, sizeof(*added));
	struct event clock = { .attr = request_clock(&set->events) };

	for (size_t first = 0; first < set->counters.count; first++) {
		size_t leader = plan->counters.count;

		for (size_t i = first; i < set->counters.count; i++) {
			struct counter *counter = &set->counters.items[i];

			if (added[i] || !same_group(&keys[first], &keys[i]))
				continue;
			add_counter(plan, counter, &set->events.items[counter->event], leader);
			added[i] = true;
		}
	}
	vec_for_each(counter, &set->clocks) {
		add_counter(plan, counter, &clock, plan->counters.count);
		plan->counters.items[plan->counters.count - 1].is_clock = true;
	}
	free(added);
	free(keys);
}

int region_plan_make(struct region_plan *plan, const struct request *request)
{
	struct counter_set *set = &plan->set;
	int err = check_events(request->events);

	if (err)
		return err;
	counter_set_init(set, request);
	target_set_command(request->target, 0);
	if (counter_set_open(set)) {
		log_error("%s", set->diagnosis);
		return -EIO;
	}
	if (!set->counters.count) {
		log_error(
			"this machine can count none of these events; see 'pmuctl list' and 'pmuctl doctor'");
		return -EIO;
	}
	if (set->counters.count + set->clocks.count > PMU_REGION_MAX_COUNTERS) {
		log_error("--regions takes at most %d counters a thread; name fewer events",
			  PMU_REGION_MAX_COUNTERS);
		return -EINVAL;
	}
	plan->head = must_calloc(1, sizeof(*plan->head));
	plan->head->head.magic = (unsigned long)PMU_REGION_MAGIC;
	plan->head->head.used = ALIGN_UP(sizeof(*plan->head), PMU_CACHE_LINE);
	plan->head->word_count = 1;
	add_groups(plan);
	plan->head->word_count = ALIGN_UP(plan->head->word_count, 2);
	/* Were they left open, the command would inherit them and take the counters twice. */
	vec_for_each(planned, &plan->counters) {
		close(planned->counter->fd);
		planned->counter->fd = -1;
	}
	return 0;
}

void region_plan_free(struct region_plan *plan)
{
	counter_set_free(&plan->set);
	vec_free(&plan->counters);
	free(plan->head);
}
