// SPDX-License-Identifier: GPL-2.0-only
#include "measure/counts.h"

#include <math.h>

struct sum {
	struct reading total;
	double scaled, covered; /* the estimate, and the enabled time that it stands for */
	bool opened;
};

static void add_scaled(struct sum *sum, const struct reading *reading)
{
	if (!reading->running)
		return;
	sum->scaled +=
		(double)reading->value * ((double)reading->enabled / (double)reading->running);
	sum->covered += (double)reading->enabled;
}

void mean_add(struct mean *mean, double sample)
{
	double distance = sample - mean->value;

	mean->value += distance / (double)++mean->samples;
	mean->squares += distance * (sample - mean->value);
}

double mean_error(const struct mean *mean)
{
	double samples = (double)mean->samples;

	return samples > 1 ? sqrt(mean->squares / (samples - 1) / samples) : 0;
}

void counts_reset(struct counts *counts)
{
	free(counts->cells);
	counts->cells =
		must_calloc(counts_rows(counts) * counts->events->count, sizeof(struct count));
	counts->elapsed = counts->user = counts->system = (struct mean){ 0 };
}

/*
 * A task's event stays enabled while the task runs on another cluster, where it has nothing to
 * count. Scaling must only make up for time that it lost on its own cluster.
 */
static void discount_other_clusters(const struct counters *counters, struct sum *sums, size_t first,
				    const u64 *stays)
{
	const struct event_list *events = counters->events;
	const struct cpu_list *online = &counters->target->online;
	u64 running = 0, enabled = 0;

	for (size_t i = first; i < events->count; i++) {
		if (events->items[i].first_copy == first) {
			running += sums[i].total.running;
			enabled = MAX(enabled, sums[i].total.enabled);
		}
	}
	for (size_t i = first; i < events->count; i++) {
		const struct event *event = &events->items[i];
		u64 here = 0, away = 0;

		if (event->first_copy != first || !sums[i].opened || !event->pmu ||
		    !event->pmu->is_core)
			continue;
		for (size_t n = 0; n < online->count; n++)
			*(event_runs_on(event, online->items[n]) ? &here : &away) += stays[n];
		if (running >= enabled)
			sums[i].total.enabled = sums[i].total.running;
		else if (away)
			sums[i].total.enabled = MAX(here, sums[i].total.running);
	}
}

static void add_copies(struct count *count, const struct event_list *events, struct sum *sums,
		       size_t first)
{
	double value = 0, enabled = 0, running = 0, covered = 0;
	bool opened = false;

	for (size_t i = first; i < events->count; i++) {
		const struct reading *copy = &sums[i].total;

		if (events->items[i].first_copy != first || !sums[i].opened)
			continue;
		opened = true;
		enabled += (double)copy->enabled;
		running += (double)copy->running;
		if (!sums[i].covered)
			add_scaled(&sums[i], copy);
		value += sums[i].scaled;
		covered += sums[i].covered;
	}
	if (!opened)
		return;
	count->opened = true;
	mean_add(&count->enabled, enabled);
	mean_add(&count->running, running);
	if (covered > 0)
		mean_add(&count->value, value * (enabled / covered));
}

void counts_add(struct counts *counts, const struct counters *counters,
		const struct reading *readings, const u64 *stays)
{
	const struct event_list *events = counts->events;

	for (size_t row = 0; row < counts_rows(counts); row++) {
		struct sum *sums = must_calloc(events->count, sizeof(*sums));

		for (size_t i = 0; i < counters->open.count; i++) {
			const struct counter *counter = &counters->open.items[i];
			struct sum *sum = &sums[counter->event];

			if (counts->cpus && counter->cpu != counts->cpus->items[row])
				continue;
			sum->opened = true;
			sum->total.value += readings[i].value;
			sum->total.enabled += readings[i].enabled;
			sum->total.running += readings[i].running;
			/* One CPU may be busy and multiplexed while another is neither. */
			if (counter->cpu >= 0)
				add_scaled(sum, &readings[i]);
		}
		for (size_t i = 0; i < events->count; i++) {
			if (events->items[i].first_copy != i)
				continue;
			if (stays)
				discount_other_clusters(counters, sums, i, stays);
			add_copies(counts_at(counts, row, i), events, sums, i);
		}
		free(sums);
	}
}
