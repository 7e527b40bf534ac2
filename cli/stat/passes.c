// SPDX-License-Identifier: GPL-2.0-only
#include "stat/passes.h"

#include "base/log.h"
#include "counter/probe.h"

#define UNPLACED SIZE_MAX

/* Puts a group, with its copies for other clusters, into @pass and says whether that still fits. */
static bool place(const struct event_list *events, size_t *pass_of, size_t leader, size_t pass)
{
	const struct event *items = events->items;
	VEC(const struct pmu *) pmus = { 0 };
	bool *chosen = must_calloc(events->count, sizeof(*chosen));
	bool fits = true;

	for (size_t i = leader; i < events->count; i++) {
		if (items[items[i].first_copy].leader != leader && items[i].leader != leader)
			continue;
		pass_of[i] = pass;
		if (items[i].pmu)
			vec_push(&pmus, items[i].pmu);
	}
	for (size_t i = 0; i < events->count; i++)
		chosen[i] = pass_of[i] == pass;
	vec_for_each(pmu, &pmus)
		fits = fits && probe_fits(events, chosen, *pmu);
	free(chosen);
	vec_free(&pmus);
	return fits;
}

size_t passes_assign(const struct event_list *events, size_t *pass_of)
{
	size_t passes = 0;

	for (size_t i = 0; i < events->count; i++)
		pass_of[i] = UNPLACED;
	for (size_t leader = 0; leader < events->count; leader++) {
		size_t pass = 0;

		if (pass_of[leader] != UNPLACED)
			continue;
		while (!place(events, pass_of, leader, pass) && pass < passes)
			pass++;
		passes += pass == passes;
	}
	return passes;
}

int passes_plan(struct passes *passes, struct meter *meter, bool split)
{
	struct counter_set *set = &meter->set;
	int err;

	passes->count = 1;
	passes->pass_of = must_calloc(meter->events.count, sizeof(*passes->pass_of));
	passes->left_out = must_calloc(meter->events.count, sizeof(*passes->left_out));
	set->left_out = passes->left_out;
	if (!split || !meter->events.count)
		return 0;

	/* Only opening the events tells which of them this machine has, and in what form. */
	target_set_command(&meter->target, 0);
	err = counter_set_open(set);
	counter_set_close(set);
	if (err)
		log_error("%s", set->diagnosis);
	else
		passes->count = passes_assign(&set->events, passes->pass_of);
	return err;
}

void passes_choose(struct passes *passes, const struct meter *meter, size_t pass)
{
	for (size_t i = 0; i < meter->events.count; i++)
		passes->left_out[i] = passes->pass_of[i] != pass;
}

void passes_free(struct passes *passes, struct meter *meter)
{
	meter->set.left_out = NULL;
	free(passes->left_out);
	free(passes->pass_of);
}
