// SPDX-License-Identifier: GPL-2.0-only
#include "measure/counting.h"

#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/log.h"
#include "measure/clock.h"
#include "measure/diagnose.h"
#include "measure/passes.h"

#define ALIVE_CHECK_NS (100 * NS_PER_MS)
#define NEVER	       INT64_MAX
#define READ_TIMES     (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING)

struct reader {
	struct counters counters;
	struct reading *last;
};

struct run {
	struct counting *counting;
	size_t pass;
	const size_t *pass_of;
	struct reader counted;
	/* On big.LITTLE: an idle event for each CPU, which runs while the tasks are there. */
	struct reader clocks;
	struct event_list clock_events;
	s64 read_at;
};

/* What each counter has gained since the last call, for the caller to free. */
static struct reading *read_gains(struct reader *reader)
{
	size_t count = reader->counters.open.count;
	struct reading *gains = must_calloc(count, sizeof(*gains)), now;

	if (!reader->last)
		reader->last = must_calloc(count, sizeof(*reader->last));
	for (size_t i = 0; i < count; i++) {
		struct reading *last = &reader->last[i];

		/* A pinned event that lost its counter reads as end of file. */
		if (read(reader->counters.open.items[i].fd, &now, sizeof(now)) != sizeof(now))
			continue;
		gains[i] = (struct reading){ now.value - last->value, now.enabled - last->enabled,
					     now.running - last->running };
		*last = now;
	}
	return gains;
}

static void reader_close(struct reader *reader)
{
	counters_free(&reader->counters);
	free(reader->last);
	reader->last = NULL;
}

static u64 *read_stays(struct run *run)
{
	const struct cpu_list *online = &run->counting->target.online;
	const struct counters *clocks = &run->clocks.counters;
	struct reading *gains;
	u64 *stays;

	if (!clocks->open.count)
		return NULL;
	gains = read_gains(&run->clocks);
	stays = must_calloc(online->count, sizeof(*stays));
	for (size_t i = 0; i < clocks->open.count; i++)
		for (size_t n = 0; n < online->count; n++)
			if (online->items[n] == clocks->open.items[i].cpu)
				stays[n] += gains[i].running;
	free(gains);
	return stays;
}

static double timeval_ns(struct timeval time)
{
	return (double)(time.tv_sec * NS_PER_SECOND + time.tv_usec * NS_PER_US);
}

static void add_times(struct counting *counting, double elapsed)
{
	const struct workload *workload = &counting->workload;
	struct counts *counts = &counting->counts;

	mean_add(&counts->elapsed, elapsed);
	if (workload->argv && !workload->pid && !counting->interval_ms) {
		mean_add(&counts->user, timeval_ns(workload->usage.ru_utime));
		mean_add(&counts->system, timeval_ns(workload->usage.ru_stime));
	}
	for (size_t i = 0; i < counting->events.count; i++) {
		enum event_tool tool = counting->events.items[i].tool;
		const struct mean *time = tool == EVENT_TOOL_USER   ? &counts->user :
					  tool == EVENT_TOOL_SYSTEM ? &counts->system :
								      &counts->elapsed;

		for (size_t row = 0; tool && row < counts_rows(counts); row++)
			*counts_at(counts, row, i) = (struct count){ true, *time, *time, *time };
	}
}

static void collect(struct run *run, s64 now)
{
	u64 *stays = read_stays(run);
	struct reading *gains = read_gains(&run->counted);

	if (run->counting->interval_ms)
		counts_reset(&run->counting->counts);
	counts_add(&run->counting->counts, &run->counted.counters, gains, stays);
	/* Software events, the clocks among them, are counted in the first pass. */
	if (!run->pass)
		add_times(run->counting, (double)(now - run->read_at));
	run->read_at = now;
	free(gains);
	free(stays);
}

static bool has_clusters(const struct counting *counting)
{
	vec_for_each(event, &counting->events)
		vec_for_each(cpu, &counting->target.online)
			if (event->pmu && event->pmu->is_core && !event_runs_on(event, *cpu))
				return true;
	return false;
}

static int open_group(struct counters *counters, size_t leader)
{
	int err = counters_open_group(counters, leader, &counters->target->cpus);

	if (err)
		log_error("%s", counters->diagnosis);
	return err;
}

static int open_clocks(struct run *run)
{
	struct counters *clocks = &run->clocks.counters;

	if (run->counting->target.kind == TARGET_CPUS || !has_clusters(run->counting))
		return 0;
	if (!run->clock_events.count && event_list_parse(&run->clock_events, "dummy:u"))
		return -1;
	run->clock_events.items[0].attr.read_format = READ_TIMES;
	run->clock_events.items[0].attr.inherit = !run->counting->target.no_inherit;
	return open_group(clocks, 0);
}

static int open_pass(struct run *run)
{
	struct counting *counting = run->counting;
	int err = 0;

	for (size_t i = 0; !err && i < counting->events.count; i = group_end(&counting->events, i))
		if (run->pass_of[i] == run->pass)
			err = open_group(&run->counted.counters, i);
	return err ?: open_clocks(run);
}

static void explain(const struct counting *counting)
{
	const char *last = "";

	for (size_t i = 0; i < counting->explained_events; i++) {
		const char *reason = counting->events.items[i].lacking;

		/* With no PMU at all, every event has the same reason. */
		if (reason && strcmp(reason, last) != 0)
			log_warning("%s", reason);
		last = reason ?: last;
	}
}

/* Returns false if the measurement is over before @deadline. */
static bool sleep_until(struct counting *counting, s64 deadline)
{
	struct workload *workload = &counting->workload;
	bool watch_tasks = !workload->argv && counting->target.kind == TARGET_TASKS;
	struct pollfd own;

	while (workload->argv ? workload->pid : !workload->interrupted) {
		s64 left = deadline - clock_now_ns();

		if (watch_tasks && !target_is_alive(&counting->target))
			break;
		if (left <= 0)
			return true;
		if (watch_tasks)
			left = MIN(left, ALIVE_CHECK_NS);
		workload_poll(workload, &own, 1, !watch_tasks && deadline == NEVER ? -1 : left);
	}
	return false;
}

static void enable(struct run *run)
{
	run->read_at = clock_now_ns();
	counters_enable(&run->counted.counters, 0);
	counters_enable(&run->clocks.counters, 0);
}

/* Returns false if it stopped at the limit, with the last interval shown. */
static bool count_intervals(struct run *run, s64 start)
{
	struct counting *counting = run->counting;
	s64 step = (s64)counting->interval_ms * NS_PER_MS;

	for (u64 shown = 0; !counting->interval_limit || shown < counting->interval_limit;
	     shown++) {
		s64 next = step ? start + ((run->read_at - start) / step + 1) * step : NEVER;

		if (!sleep_until(counting, next))
			return true;
		collect(run, clock_now_ns());
		counting->show_interval(counting->view, run->read_at - start);
	}
	if (counting->workload.pid) {
		kill(counting->workload.pid, SIGTERM);
		workload_wait(&counting->workload);
		counting->workload.status = 0;
	}
	return false;
}

static int count(struct run *run)
{
	struct counting *counting = run->counting;
	s64 start, end;
	int err;

	if (!counting->delay_ms)
		enable(run);
	err = workload_start(&counting->workload);
	if (err)
		return err;
	if (counting->delay_ms) {
		if (sleep_until(counting, clock_now_ns() + (s64)counting->delay_ms * NS_PER_MS))
			enable(run);
		else
			run->read_at = clock_now_ns();
	}
	start = run->read_at;
	if (!count_intervals(run, start))
		return 0;

	/* A run that was cut short is not to be averaged or compared with whole ones. */
	if (counting->workload.interrupted && counting->counts.elapsed.samples &&
	    !counting->interval_ms)
		return 0;
	end = clock_now_ns();
	counters_disable(&run->counted.counters, true);
	collect(run, end);
	if (counting->interval_ms)
		counting->show_interval(counting->view, end - start);
	return 0;
}

static int run_pass(struct run *run, size_t *pass_of)
{
	struct counting *counting = run->counting;
	int err = workload_prepare(&counting->workload);

	target_set_command(&counting->target, counting->workload.pid);
	err = err ?: open_pass(run);
	if (!err && !counting->passes) {
		if (!counting->parsed_stderr)
			counters_note_restriction(&run->counted.counters);
		explain(counting);
		counting->passes = 1;
		/* Planned only now, when it is known which events open and in what form. */
		if (counting->in_passes) {
			reader_close(&run->counted);
			reader_close(&run->clocks);
			counting->passes = passes_plan(&counting->events, pass_of);
			err = open_pass(run);
		}
	}
	err = err ?: count(run);
	reader_close(&run->counted);
	reader_close(&run->clocks);
	workload_wait(&counting->workload);
	return err;
}

static void prepare_events(struct counting *counting)
{
	vec_for_each(event, &counting->events) {
		char *reason = event->lacking;

		event->attr.read_format = READ_TIMES;
		event->attr.inherit = !counting->target.no_inherit;
		event->attr.sample_period = event->attr.freq = 0;
		if (reason) {
			event->lacking =
				diagnose_open(&(struct open_failure){ event, &event->attr });
			free(reason);
		}
	}
}

int counting_run(struct counting *counting)
{
	size_t *pass_of = must_calloc(counting->events.count, sizeof(*pass_of));
	struct counters counters = { .target = &counting->target, .delayed = counting->delay_ms };
	struct run run = { counting, 0, pass_of, { counters }, { counters } };
	struct workload *workload = &counting->workload;
	int err = workload_init(workload), status = 0;
	u64 runs = 0;

	run.counted.counters.events = &counting->events;
	run.counted.counters.skip_unsupported = true;
	run.counted.counters.explained_events = counting->explained_events;
	run.clocks.counters.events = &run.clock_events;
	run.clocks.counters.per_cpu = true;
	prepare_events(counting);
	counts_reset(&counting->counts);

	while (!err && !workload->interrupted &&
	       (run.pass || !counting->repeats || runs++ < counting->repeats)) {
		err = run_pass(&run, pass_of);
		status = status ?: workload->status;
		run.pass = err ? 0 : (run.pass + 1) % counting->passes;
	}
	workload->status = status;
	event_list_free(&run.clock_events);
	free(pass_of);
	return err;
}
