// SPDX-License-Identifier: GPL-2.0-only
#include "record/shortfall.h"

#include <stdio.h>

#include "base/log.h"
#include "base/shrunk_files.h"
#include "counter/tally.h"
#include "host/set_id.h"

/* Frees @text. */
static void add_gap(struct shortfall *shortfall, char *text)
{
	size_t known = shortfall->gaps.values.count;

	table_intern_text(&shortfall->gaps, text);
	if (shortfall->gaps.values.count > known)
		note_gap(&shortfall->out->records, text);
	free(text);
}

static void add_driver_note(struct shortfall *shortfall, const struct driver_state *driver)
{
	note_driver(&shortfall->out->records, driver->pmu->name, driver->mode, driver->reason,
		    driver->dropped);
}

static void add_driver(struct shortfall *shortfall, const struct pmu *pmu)
{
	struct driver_state driver = { .pmu = pmu };

	vec_for_each(known, &shortfall->drivers)
		if (known->pmu == pmu)
			return;
	driver.mode = pmu_read_driver_file(pmu, "overflow_mode");
	if (!driver.mode)
		return;
	driver.reason = pmu_read_driver_file(pmu, "overflow_reason") ?: must_strdup("");
	if (!strcmp(driver.mode, "timer"))
		log_warning(
			"%s is in timer mode: %s\nSamples are taken by a timer, not at overflows; see 'pmuctl doctor'.",
			pmu->name, driver.reason);
	add_driver_note(shortfall, vec_push(&shortfall->drivers, driver));
}

void shortfall_begin(struct shortfall *shortfall)
{
	const struct target *target = shortfall->set->request.target;
	char *children = target_explain_children(target);

	if (children)
		add_gap(shortfall, children);
	vec_for_each(event, &shortfall->set->events) {
		if (event->pmu)
			add_driver(shortfall, event->pmu);
		if (event->sample_read && !event->attr.inherit && !target->no_inherit &&
		    target->kind != TARGET_CPUS)
			add_gap(shortfall, must_strdup("new threads and processes are left out\n"
						       "with :S they need Linux 6.12, or -a"));
	}
}

/*
 * The kernel takes our events from a process that gains privileges by exec. It does so after it has
 * told of the new name and before it maps the program, and tells of it as of an exit.
 */
void shortfall_observe(struct shortfall *shortfall, const struct record *record)
{
	typeof(shortfall->execs) *execs = &shortfall->execs;

	if (record->kind == RECORD_EXEC && shortfall->set->request.target->kind != TARGET_CPUS) {
		struct fresh_exec *exec = vec_push(execs, { .pid = record->pid });

		snprintf(exec->comm, sizeof(exec->comm), "%s", record->comm);
		return;
	}
	if (record->kind != RECORD_MAPPING && record->kind != RECORD_EXIT)
		return;
	vec_for_each(exec, execs) {
		if (exec->pid != record->pid)
			continue;
		/* After a loss, the maps may be what was lost. */
		if (record->kind == RECORD_EXIT && !shortfall->recording->lost)
			add_gap(shortfall, set_id_explain(exec->comm));
		*exec = execs->items[--execs->count];
		break;
	}
}

static void update_coverage(struct shortfall *shortfall, bool at_end)
{
	const struct counter_set *set = shortfall->set;
	struct tally *tallies = must_calloc(set->events.count, sizeof(*tallies));
	u32 recorded = 0;

	tally_events(set, (struct place_filter){ 0 }, tallies);
	for (size_t i = 0; i < set->events.count; i++) {
		const struct event *event = &set->events.items[i];
		char *cause;

		if (event->first_copy != i || event->only_tracks)
			continue;
		cause = tally_explain(set, &tallies[i]);
		/* There can be hundreds of tracepoints, and they need no counter. */
		if (at_end || !event->tracepoint_path || set->missed_cpus.count)
			note_coverage(&shortfall->out->records, recorded,
				      &(struct coverage){ tallies[i].enabled, tallies[i].running,
							  cause });
		recorded++;
		free(cause);
	}
	free(tallies);
}

/* By the counters of @pmu, or by all if that is NULL. */
static u64 count_lost(const struct counter_set *set, const struct pmu *pmu)
{
	u64 lost = 0;

	vec_for_each(counter, &set->counters)
		if (!pmu || set->events.items[counter->event].pmu == pmu)
			lost += counter->last.lost;
	return lost;
}

static void add_lost(struct shortfall *shortfall, u64 lost)
{
	struct perf_record_lost *record =
		synthesize_record(shortfall->out, PERF_RECORD_LOST, 0, sizeof(*record), NULL);
	const struct table *ids = &shortfall->recording->events_by_id;

	if (ids->values.count)
		memcpy(&record->id, table_key(ids->values.items[0]), sizeof(record->id));
	record->lost = lost;
}

/*
 * A counter's tally of lost samples holds those that found no room, of which LOST records tell but
 * for the last, and those that our driver dropped.
 */
static void update_losses(struct shortfall *shortfall, const struct batch *batch, bool at_end)
{
	u64 total = count_lost(shortfall->set, NULL);
	u64 untold = total - MIN(total, shortfall->recording->lost_in_rings);

	vec_for_each(driver, &shortfall->drivers) {
		u64 dropped = MIN(untold, count_lost(shortfall->set, driver->pmu));

		if (dropped > driver->dropped && !batch->loss_untold) {
			driver->dropped = dropped;
			add_driver_note(shortfall, driver);
		}
		untold -= MIN(untold, driver->dropped);
	}
	if (untold && at_end)
		add_lost(shortfall, untold);
}

static void note_ending(struct shortfall *shortfall)
{
	const struct workload *workload = shortfall->workload;

	if (workload->left_running)
		add_gap(shortfall, must_strdup(WORKLOAD_LEFT_RUNNING));
	if (workload->status && !workload->interrupted) {
		char *ending = workload_ending(workload->status);

		note_failure(&shortfall->out->records, ending);
		free(ending);
	}
}

/* With -a, a command is the run, unless it is only there to set the time. */
static bool watches_for_a_while(const struct target *target, const struct workload *workload)
{
	if (target->kind == TARGET_CPUS && workload->argv)
		return !strcmp(basename(workload->argv[0]), "sleep");
	return target->kind != TARGET_COMMAND;
}

static const char *describe_excerpt(const struct shortfall *shortfall,
				    const struct control *control)
{
	const struct target *target = shortfall->set->request.target;

	if (target->delay_ms || control->on_before || control->stopped)
		return "as chosen by -D or --control";
	if (watches_for_a_while(target, shortfall->workload))
		return "of what was already running";
	return shortfall->workload->interrupted ? "until it was interrupted" : NULL;
}

void shortfall_note_excerpt(struct shortfall *shortfall, const struct control *control)
{
	const char *which = describe_excerpt(shortfall, control);
	char *part;

	if (!which)
		return;
	part = must_format("%.2f s, %s", (double)control_time_on(control) / NS_PER_SECOND, which);
	note_excerpt(&shortfall->out->records, part);
	free(part);
}

void shortfall_update(struct shortfall *shortfall, const struct batch *batch, bool at_end)
{
	update_coverage(shortfall, at_end);
	update_losses(shortfall, batch, at_end);
	if (at_end)
		note_ending(shortfall);
	if (shrunk_files_pages())
		add_gap(shortfall, must_strdup(SHRUNK_FILE_CAVEAT));
	if (batch->stacks_dropped)
		add_gap(shortfall,
			must_strdup(
				"samples came faster than they could be unwound, so some stacks "
				"follow frame pointers alone\nsample less often"));
}

void shortfall_free(struct shortfall *shortfall)
{
	vec_for_each(driver, &shortfall->drivers) {
		free(driver->mode);
		free(driver->reason);
	}
	vec_free(&shortfall->drivers);
	vec_free(&shortfall->execs);
	table_free(&shortfall->gaps);
}
