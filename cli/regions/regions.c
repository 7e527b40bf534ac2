// SPDX-License-Identifier: GPL-2.0-only
#include "regions/regions.h"

#include <errno.h>

#include "base/log.h"
#include "base/search.h"

/* Room for the counters of thousands of threads, beside what the command itself may open. */
#define MORE_FILES 32768

/* It is open only for the run, since the commands of --pre and --post would find it too. */
static int open_area(void *context)
{
	static const struct shared_area_kind kind = {
		.name = PMU_REGION_NAME,
		.variable = PMU_REGION_VARIABLE,
		.fd = PMU_REGION_FD,
		.size = 1ULL << 31,
	};
	struct regions *regions = context;
	struct pmu_region_area *head = regions->plan.head;
	int err = shared_area_open(&regions->area, &kind, &head->head, sizeof(*head));

	regions->environment[0] = err ? NULL : regions->area.setting;
	return err;
}

static void close_area(struct regions *regions)
{
	if (regions->environment[0])
		shared_area_close(&regions->area);
	regions->environment[0] = NULL;
}

/* Once, as the other events and regions mostly lack their counts for the same reason. */
static void explain_gap(struct regions *regions, const char *name, const struct tally *tallies)
{
	const struct counter_set *set = &regions->plan.set;

	for (size_t i = 0; i < set->events.count && !regions->explained_gap; i++) {
		char *cause;

		if (!tallies[i].enabled || (tallies[i].counted && !tallies[i].unseen))
			continue;
		cause = tally_explain(set, &tallies[i]);
		log_warning("in region '%s', '%s' was %s counted: %s", name,
			    set->events.items[i].name, tallies[i].counted ? "only partly" : "not",
			    cause);
		free(cause);
		regions->explained_gap = true;
	}
}

static void add_sum(struct regions *regions, const struct region_sum *sum)
{
	const struct event_list *events = &regions->plan.set.events;
	const char *name = table_key(sum);
	struct region *region = table_get(&regions->by_name, name, strlen(name), sizeof(*region));
	struct tally *tallies = must_calloc(events->count, sizeof(*tallies));

	if (!region->calls.samples)
		averages_init(&region->averages, events, &regions->session->meter.places);
	mean_add(&region->calls, (double)sum->calls);
	region->unended += sum->unended;
	region->lost_calls += sum->lost_calls;
	region->unmatched_ends += sum->unmatched_ends;
	harvest_tally(&regions->plan, sum, tallies);
	explain_gap(regions, name, tallies);
	averages_add(&region->averages, 0, tallies);
	free(tallies);
}

static int compare_first_met(const void *left, const void *right)
{
	const struct region_sum *const *a = left, *const *b = right;

	return ORDER((*a)->first_offset, (*b)->first_offset);
}

static int take_run(void *context, bool kept)
{
	struct regions *regions = context;
	struct table sums = { 0 };
	int err = kept ? harvest_read(&regions->area, &regions->plan, &sums) : 0;

	if (!err) {
		/* Nothing is looked up in the table from here on. */
		vec_sort(&sums.values, compare_first_met);
		vec_for_each(sum, &sums.values)
			add_sum(regions, *sum);
	}
	harvest_free(&sums);
	close_area(regions);
	return err;
}

static void warn_of_unpaired_calls(const struct regions *regions)
{
	vec_for_each(value, &regions->by_name.values) {
		const struct region *region = *value;
		const char *name = table_key(region);

		if (region->unmatched_ends)
			log_warning(
				"region '%s' has %llu unmatched end(s): a region must begin and end in one thread, with one name",
				name, region->unmatched_ends);
		if (region->unended)
			log_warning(
				"region '%s' has %llu call(s) that never ended, whose events are not counted",
				name, region->unended);
		if (region->lost_calls)
			log_warning(
				"nor are %llu later call(s) of '%s', which seemed to lie inside those\nend the region on every way out, such as an early return",
				region->lost_calls, name);
	}
}

int regions_run(struct regions *regions, struct stat_session *session)
{
	struct meter *meter = &session->meter;
	int err;

	/* Counts of the whole command would take the counters that its regions need. */
	regions->events = meter->events;
	meter->events = (struct event_list){ 0 };
	regions->session = session;
	session->before_run = open_area;
	session->after_run = take_run;
	session->context = regions;
	meter->workload.environment = regions->environment;
	meter->workload.more_files = MORE_FILES;

	err = region_plan_make(&regions->plan,
			       &(struct request){ &regions->events, &meter->target });
	if (err)
		return err;
	meter_explain_events(meter, &regions->plan.set);
	err = stat_session_run(session);
	close_area(regions);
	warn_of_unpaired_calls(regions);
	if (err || regions->by_name.values.count)
		return err;
	log_error(
		"the command ran no region; mark some with pmu_region_begin() and pmu_region_end()\n"
		"from pmu/region.h, in a 64-bit program that is not set-user-ID");
	return -ENODATA;
}

void regions_free(struct regions *regions)
{
	vec_for_each(region, &regions->by_name.values)
		averages_free(&((struct region *)*region)->averages);
	table_free(&regions->by_name);
	region_plan_free(&regions->plan);
	event_list_free(&regions->events);
}
