// SPDX-License-Identifier: GPL-2.0-only
#include "stat/session.h"

#include <errno.h>
#include <unistd.h>

#include "base/log.h"
#include "stat/passes.h"

/* Passes that differ by less may only have met colder caches. */
#define UNLIKE_FACTOR 2
#define UNLIKE_NS     (10 * NS_PER_MS)

struct progress {
	struct passes passes;
	u64 runs, odd_runs;
	int first_status, first_failure;
	s64 first_cpu_ns; /* of the current repeat's first pass */
	bool told_of_unlike_passes;
};

static void add_counts(struct stat_session *session)
{
	const struct meter *meter = &session->meter;
	struct tally *tallies = must_calloc(meter->events.count, sizeof(*tallies));

	if (!session->averages.cells)
		averages_init(&session->averages, &meter->set.events, &meter->places);
	vec_for_each(place, &meter->places) {
		meter_tally(meter, place_filter(&meter->places, place), tallies);
		for (size_t i = 0; session->unscaled && i < meter->events.count; i++)
			tallies[i].value = (double)tallies[i].raw;
		averages_add(&session->averages, place - meter->places.items, tallies);
	}
	free(tallies);
}

static void add_times(struct stat_session *session)
{
	const struct meter *meter = &session->meter;
	struct averages *averages = &session->averages;

	mean_add(&averages->elapsed, (double)meter->elapsed_ns);
	if (meter->user_ns >= 0) {
		mean_add(&averages->user, (double)meter->user_ns);
		mean_add(&averages->system, (double)meter->system_ns);
	}
}

static void take_interval(void *context, s64 time_ns)
{
	struct stat_session *session = context;

	add_counts(session);
	add_times(session);
	session->show_interval(session->context, time_ns);
	averages_free(&session->averages);
}

static int refuse_pass(const struct stat_session *session, size_t pass, int first_status)
{
	char *first = workload_ending(first_status);
	char *now = workload_ending(session->meter.workload.status);

	log_error("in pass %zu of %zu the command %s, but in its first run it %s\n"
		  "it must do the same work each time: --pre can restore what it changes",
		  pass + 1, session->passes, now, first);
	free(now);
	free(first);
	return -ECANCELED;
}

static void check_work_is_alike(const struct meter *meter, struct progress *progress, size_t pass)
{
	s64 now = meter->user_ns + meter->system_ns, first;

	if (!pass)
		progress->first_cpu_ns = now;
	first = progress->first_cpu_ns;
	if (progress->told_of_unlike_passes || llabs(now - first) < UNLIKE_NS ||
	    MAX(now, first) < UNLIKE_FACTOR * MIN(now, first))
		return;
	progress->told_of_unlike_passes = true;
	log_warning(
		"pass %zu took %lld ms of CPU and the first %lld, so their counts do not belong together\n"
		"the command must do the same work each time: --pre can restore what it changes",
		pass + 1, now / NS_PER_MS, first / NS_PER_MS);
}

/* Only runs that are alike may be averaged, or shown side by side. */
static int take_run(struct stat_session *session, struct progress *progress, size_t pass)
{
	const struct meter *meter = &session->meter;
	int status = meter->workload.status;
	bool kept = !progress->runs || !meter->workload.interrupted;

	if (!progress->runs++)
		progress->first_status = status;
	if (kept && status != progress->first_status) {
		if (session->passes > 1)
			return refuse_pass(session, pass, progress->first_status);
		progress->odd_runs++;
		kept = false;
	}
	if (kept && !meter->is_interval) {
		check_work_is_alike(meter, progress, pass);
		add_counts(session);
		/* Software events, the clocks among them, are counted in the first pass. */
		if (!pass) {
			add_times(session);
			vec_push(&session->run_times, (double)meter->elapsed_ns);
		}
	}
	return session->after_run ? session->after_run(session->context, kept) : 0;
}

static int run_pass(struct stat_session *session, struct progress *progress, size_t pass)
{
	struct workload *workload = &session->meter.workload;
	int err = workload_run_hook(workload, "--pre", session->before);

	if (!err && session->before_run)
		err = session->before_run(session->context);
	if (err || workload->interrupted)
		return err;
	passes_choose(&progress->passes, &session->meter, pass);
	if (session->syncs)
		sync();
	err = meter_run(&session->meter);
	progress->first_failure = progress->first_failure ?: workload->status;
	if (err)
		return err;
	err = take_run(session, progress, pass);
	return workload_run_hook(workload, "--post", session->after) ?: err;
}

int stat_session_run(struct stat_session *session)
{
	struct meter *meter = &session->meter;
	struct workload *workload = &meter->workload;
	struct progress progress = { 0 };
	int err;

	meter->same_input = session->repeats != 1 || session->in_passes;
	meter->take_interval = take_interval;
	meter->context = session;
	err = meter_init(meter) ?: passes_plan(&progress.passes, meter, session->in_passes);
	session->passes = progress.passes.count;
	while (!err && !workload->interrupted && !meter->control.stopped &&
	       (!session->repeats || progress.runs < session->repeats * session->passes))
		err = run_pass(session, &progress, progress.runs % session->passes);

	if (progress.odd_runs)
		log_warning(
			"%llu of %llu runs ended with another status than the first, and are left out",
			progress.odd_runs, progress.runs);
	workload->status = progress.first_failure;
	passes_free(&progress.passes, meter);
	return err;
}

void stat_session_free(struct stat_session *session)
{
	averages_free(&session->averages);
	vec_free(&session->run_times);
	meter_free(&session->meter);
}
