// SPDX-License-Identifier: GPL-2.0-only
#include "stat/meter.h"

#include "base/clock.h"
#include "base/log.h"
#include "host/set_id.h"

#define ALIVE_CHECK_NS (100 * NS_PER_MS)
#define NEVER	       INT64_MAX

int meter_init(struct meter *meter)
{
	int err = control_open(&meter->control, &meter->target);

	counter_set_init(&meter->set, &(struct request){ &meter->events, &meter->target });
	meter->workload.finds_leftovers =
		meter->target.kind == TARGET_COMMAND && !meter->target.no_inherit;
	if (meter->same_input)
		replay_init(&meter->replay);
	return err ?: workload_init(&meter->workload);
}

void meter_free(struct meter *meter)
{
	counter_set_free(&meter->set);
	place_list_free(&meter->places);
	name_list_free(&meter->warnings);
}

static s64 time_for(const struct meter *meter, enum event_tool tool)
{
	if (tool == EVENT_TOOL_DURATION)
		return meter->elapsed_ns;
	return tool == EVENT_TOOL_USER ? meter->user_ns : meter->system_ns;
}

void meter_tally(const struct meter *meter, struct place_filter place, struct tally *tallies)
{
	const struct counter_set *set = &meter->set;

	tally_events(set, place, tallies);
	for (size_t i = 0; i < set->events.count; i++) {
		const struct event *event = &set->events.items[i];
		s64 time = event->tool ? time_for(meter, event->tool) : -1;

		if (tallies[i].opened && !event_is_uncore(event)) {
			tallies[i].enabled += meter->hidden_ns;
			tallies[i].unseen += meter->hidden_ns;
		}
		if (time >= 0 && !counter_set_leaves_out(set, i))
			tallies[i] = (struct tally){ .opened = true,
						     .counted = true,
						     .value = (double)time,
						     .raw = time,
						     .enabled = time,
						     .running = time };
	}
}

/* Takes @cause. Several events, and every run, may have the same. */
static void warn_once(struct meter *meter, const char *subject, char *cause)
{
	vec_for_each(given, &meter->warnings) {
		if (!strcmp(*given, cause)) {
			free(cause);
			return;
		}
	}
	log_warning("%s%s", subject, cause);
	vec_push(&meter->warnings, cause);
}

/* Multiplexing needs no words, as the share stands beside the estimate. */
static bool needs_explaining(const struct meter *meter, size_t index, const struct tally *tally)
{
	const struct event *event = &meter->set.events.items[index];

	if (event->first_copy != index || event->lacking || event->tool ||
	    counter_set_leaves_out(&meter->set, index))
		return false;
	if (!tally->opened || tally->unseen || tally->evicted)
		return true;
	if (!tally->enabled)
		return !meter->is_interval && !meter->terse;
	return !tally->running;
}

static void warn_of_gaps(struct meter *meter)
{
	const struct event_list *events = &meter->set.events;
	struct tally *tallies = must_calloc(events->count, sizeof(*tallies));

	tally_events(&meter->set, (struct place_filter){ 0 }, tallies);
	for (size_t i = 0; i < events->count; i++) {
		char *subject;

		if (!needs_explaining(meter, i, &tallies[i]))
			continue;
		subject = must_format("'%s' was %s counted: ", events->items[i].name,
				      tallies[i].counted ? "only partly" : "not");
		warn_once(meter, subject, tally_explain(&meter->set, &tallies[i]));
		free(subject);
	}
	free(tallies);
}

/* Whether the counters were to see all that the command's rusage holds, and nothing else. */
static bool counts_whole_command(const struct meter *meter)
{
	const struct target *target = &meter->target;

	return target->kind == TARGET_COMMAND && !meter->workload.pid && !target->delay_ms &&
	       !target->control;
}

static void find_hidden_time(struct meter *meter)
{
	s64 seen = (s64)tally_task_time(&meter->set);
	char *cause;

	if (!seen || meter->target.no_inherit)
		return;
	cause = set_id_explain_gap(&meter->workload, seen);
	if (!cause)
		return;
	warn_once(meter, "the counts miss part of the command: ", cause);
	if (!meter->is_interval)
		meter->hidden_ns = meter->user_ns + meter->system_ns - seen;
}

static void interpret_readings(struct meter *meter, s64 elapsed_ns, bool is_interval)
{
	meter->elapsed_ns = elapsed_ns;
	meter->is_interval = is_interval;
	meter->user_ns = meter->system_ns = -1;
	meter->hidden_ns = 0;
	warn_of_gaps(meter);
	if (meter->workload.left_running)
		warn_once(meter, "", must_strdup(WORKLOAD_LEFT_RUNNING));
	if (!counts_whole_command(meter))
		return;
	if (!is_interval) {
		meter->user_ns = timeval_ns(meter->workload.usage.ru_utime);
		meter->system_ns = timeval_ns(meter->workload.usage.ru_stime);
	}
	find_hidden_time(meter);
}

/* @on_ns is how long the events have been on. */
static void collect(struct meter *meter, s64 on_ns)
{
	counter_set_rebase(&meter->set);
	counter_set_read(&meter->set);
	interpret_readings(meter, on_ns - meter->read_at_ns, meter->interval_ms);
	meter->read_at_ns = on_ns;
}

/* Returns false if the measurement is over before @deadline. */
static bool sleep_until(struct meter *meter, s64 deadline)
{
	struct workload *workload = &meter->workload;
	bool watch_tasks = !workload->argv && meter->target.kind == TARGET_TASKS;
	struct pollfd fds[CONTROL_OWN_FDS + 1], *input = &fds[CONTROL_OWN_FDS];

	while (workload->argv ? workload->pid : !workload->interrupted) {
		s64 left = deadline - clock_now_ns();

		if (meter->control.stopped || (watch_tasks && !target_is_alive(&meter->target)))
			break;
		if (left <= 0)
			return true;
		if (watch_tasks)
			left = MIN(left, ALIVE_CHECK_NS);
		else if (meter->tidy)
			left = MIN(left, NS_PER_SECOND);
		else if (deadline == NEVER)
			left = -1;
		*input = replay_watch(&meter->replay);
		control_poll(&meter->control, workload, fds, ARRAY_SIZE(fds), left);
		if (input->revents)
			replay_serve(&meter->replay);
		if (meter->tidy && workload->pid)
			meter->tidy(meter->context);
	}
	return false;
}

/* Returns when the last interval, or the only one, is over. That one is not yet collected. */
static void count_intervals(struct meter *meter, s64 start)
{
	s64 end = meter->timeout_ms ? start + (s64)meter->timeout_ms * NS_PER_MS : NEVER;
	s64 step = (s64)meter->interval_ms * NS_PER_MS, now = start;

	for (u64 number = 1;; number++) {
		s64 next = step ? start + ((now - start) / step + 1) * step : NEVER;

		if (!sleep_until(meter, MIN(next, end)) || next >= end ||
		    number == meter->interval_limit)
			return;
		now = clock_now_ns();
		collect(meter, control_time_on(&meter->control));
		meter->take_interval(meter->context, now - start);
	}
}

static int count(struct meter *meter)
{
	struct control *control = &meter->control;
	s64 start, end, on_ns;
	int err;

	meter->read_at_ns = 0;
	control_begin(control, &meter->set);
	start = control->start_at ?: clock_now_ns();
	err = workload_start(&meter->workload);
	if (err)
		return err;
	count_intervals(meter, start);
	on_ns = control_time_on(control);
	end = clock_now_ns();
	counter_set_stop_groups(&meter->set);
	collect(meter, on_ns);
	if (!meter->is_interval)
		return 0;
	meter->take_interval(meter->context, MAX(end - start, 0));
	if (meter->sums_intervals) {
		counter_set_unbase(&meter->set);
		interpret_readings(meter, on_ns, false);
	}
	return 0;
}

/*
 * The cheapest start is to open the events on ourselves, stopped, for the command to inherit and its
 * exec to start. But then they could not be switched for it alone, nor tell us of an eviction.
 */
static bool needs_waiting_process(const struct meter *meter)
{
	const struct target *target = &meter->target;
	bool needs = target->no_inherit || target->delay_ms || target->control;

	vec_for_each(event, &meter->events)
		needs |= event->attr.pinned;
	return needs && target->kind == TARGET_COMMAND;
}

void meter_explain_events(struct meter *meter, const struct counter_set *set)
{
	char *children = target_explain_children(&meter->target);

	if (!meter->terse)
		counter_set_note_restriction(set);
	if (children)
		warn_once(meter, "", children);
	vec_for_each(event, &set->events)
		if (event->lacking && !event->unasked)
			warn_once(meter, "", must_strdup(event->lacking));
}

static int open_events(struct meter *meter)
{
	int err = counter_set_open(&meter->set);

	if (err) {
		log_error("%s", meter->set.diagnosis);
		return err;
	}
	if (meter->places.count)
		return 0;
	place_list_find(&meter->places, &meter->target);
	meter_explain_events(meter, &meter->set);
	return 0;
}

int meter_run(struct meter *meter)
{
	struct workload *workload = &meter->workload;
	int err = replay_begin(&meter->replay, &workload->input);

	if (!err && needs_waiting_process(meter))
		err = workload_prepare(workload);
	target_set_command(&meter->target, workload->pid);
	err = err ?: open_events(meter);
	err = err ?: count(meter);

	if (!err)
		workload_terminate(workload);
	err = replay_end(&meter->replay) ?: err;
	workload_wait(workload);
	return err;
}
