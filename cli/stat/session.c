// SPDX-License-Identifier: GPL-2.0-only
#include "stat/session.h"

#include <errno.h>
#include <unistd.h>

#include "base/log.h"
#include "stat/passes.h"

struct progress {
	size_t *pass_of; /* for each event */
	bool *left_out;
	u64 runs, odd_runs;
	int first_status, first_failure;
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
	for (size_t i = 0; i < session->meter.events.count; i++)
		progress->left_out[i] = progress->pass_of[i] != pass;
	if (session->syncs)
		sync();
	err = meter_run(&session->meter);
	progress->first_failure = progress->first_failure ?: workload->status;
	if (err)
		return err;
	err = take_run(session, progress, pass);
	return workload_run_hook(workload, "--post", session->after) ?: err;
}

/* Only opening the events tells which of them this machine has, and in what form. */
static int plan_passes(struct stat_session *session, size_t *pass_of)
{
	struct counter_set *set = &session->meter.set;
	int err;

	target_set_command(&session->meter.target, 0);
	err = counter_set_open(set);
	counter_set_close(set);
	if (err)
		log_error("%s", set->diagnosis);
	else
		session->passes = passes_plan(&set->events, pass_of);
	return err;
}

int stat_session_run(struct stat_session *session)
{
	struct meter *meter = &session->meter;
	struct workload *workload = &meter->workload;
	struct progress progress = {
		.pass_of = must_calloc(meter->events.count, sizeof(size_t)),
		.left_out = must_calloc(meter->events.count, sizeof(bool)),
	};
	int err;

	meter->same_input = session->repeats != 1 || session->in_passes;
	meter->take_interval = take_interval;
	meter->context = session;
	session->passes = 1;
	err = meter_init(meter);
	meter->set.left_out = progress.left_out;
	if (!err && session->in_passes && meter->events.count)
		err = plan_passes(session, progress.pass_of);
	while (!err && !workload->interrupted && !meter->control.stopped &&
	       (!session->repeats || progress.runs < session->repeats * session->passes))
		err = run_pass(session, &progress, progress.runs % session->passes);

	if (progress.odd_runs)
		log_warning(
			"%llu of %llu runs ended with another status than the first, and are left out",
			progress.odd_runs, progress.runs);
	workload->status = progress.first_failure;
	meter->set.left_out = NULL;
	free(progress.left_out);
	free(progress.pass_of);
	return err;
}

void stat_session_free(struct stat_session *session)
{
	averages_free(&session->averages);
	vec_free(&session->run_times);
	meter_free(&session->meter);
}
