// SPDX-License-Identifier: GPL-2.0-only
#include "profile/caveats.h"

#include <errno.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/shrunk_files.h"
#include "symbols/missing.h"

/* Fewer chains say little about a program: it may have been sampled only as it started. */
#define CHAINS_TO_JUDGE 50
/* A smaller share of cut stacks is stated in the result, but is worth no warning. */
#define CUT_PERCENT_TO_WARN 1

struct caveat *caveats_add(struct caveats *caveats, char *fact, const char *advice)
{
	return vec_push(&caveats->all, {
					       .fact = fact,
					       .advice = advice ? must_strdup(advice) : NULL,
					       .warns = true,
				       });
}

static void add_unwarned(struct caveats *caveats, char *fact)
{
	caveats_add(caveats, fact, NULL)->warns = false;
}

static void list_file_faults(struct caveats *caveats, const struct recording *recording)
{
	if (recording->damage)
		add_unwarned(caveats, must_strdup(recording->damage));
	if (recording->truncation)
		add_unwarned(caveats, must_strdup(recording->truncation));
	/* A running measurement notes this as a gap. */
	if (recording->size && shrunk_files_pages())
		caveats_add(caveats, must_strdup(SHRUNK_FILE_CAVEAT), NULL);
	if (recording->notes.failure)
		add_unwarned(caveats, must_format("the command %s", recording->notes.failure));
	if (recording->notes.excerpt)
		add_unwarned(caveats, must_format("only a part of the run was recorded: %s",
						  recording->notes.excerpt));
	if (recording->has_hardware_trace)
		caveats_add(
			caveats,
			must_strdup(
				"the recording also holds a hardware trace, which only perf decodes"),
			NULL);
}

static void list_coverage(struct caveats *caveats, const struct profile *profile)
{
	const struct notes *notes = &profile->recording->notes;

	vec_for_each(event, &profile->recording->events) {
		struct coverage coverage = notes_coverage(notes, (*event)->index);

		if (coverage.cause && profile_shows_event(profile, *event))
			caveats_add(
				caveats,
				must_format(
					"%s was sampled for only %.1f%% of the run, so its shares may be skewed",
					(*event)->name,
					percent_of(coverage.running, coverage.enabled)),
				coverage.cause);
	}
	vec_for_each(gap, &notes->gaps) {
		const char *end = strchrnul(*gap, '\n');

		caveats_add(caveats, must_strndup(*gap, end - *gap), *end ? end + 1 : NULL);
	}
}

static void list_missed_samples(struct caveats *caveats, const struct profile *profile)
{
	const struct recording *recording = profile->recording;
	const char *lower_rate = "record at a lower rate (-F)";

	if (recording->lost)
		caveats_add(
			caveats,
			must_format(
				"%llu samples (%.1f%%) were lost while recording, so shares may be skewed",
				recording->lost,
				percent_of(recording->lost, recording->lost + profile->samples)),
			"record with a larger buffer (-m) or a lower rate (-F)");
	if (recording->throttles)
		caveats_add(caveats,
			    must_format("the kernel throttled sampling %llu times",
					recording->throttles),
			    lower_rate);
	vec_for_each(value, &recording->notes.drivers.values) {
		const struct noted_driver *note = *value;
		const char *pmu = table_key(note);

		if (note->dropped)
			caveats_add(caveats,
				    must_format("the %s driver dropped %llu samples", pmu,
						note->dropped),
				    lower_rate);
		if (note->timer_reason)
			caveats_add(
				caveats,
				must_format(
					"%s was in timer mode, so a timer and not the counter placed its samples",
					pmu),
				note->timer_reason);
	}
}

static const struct {
	const char *cause, *cure;
} cuts[STACK_ENDS] = {
	[STACK_CUT_BY_KERNEL] = {
		"at the kernel's limit on depth",
		"record with 'pmuctl record -g', or raise it: sysctl kernel.perf_event_max_stack=1024",
	},
	[STACK_CUT_BY_RECORDER] = {
		"where the recorder could not unwind further",
		"for deep stacks, record with a larger --stack-size; other code needs unwind tables or frame pointers,\n"
"which java keeps with -XX:+PreserveFramePointer",
	},
	[STACK_CUT_AT_END_OF_COPY] = {
		"where the recorded copy of the stack ends",
		"record with 'pmuctl record -g', or with --call-graph dwarf,65528",
	},
	[STACK_CUT_WITHOUT_RULES] = {
		"in code that has no unwind tables here",
		"give the recorded files with --symfs, or record with 'pmuctl record -g'",
	},
	[STACK_CUT_AT_DEPTH_MAX] = { "at pmuctl's limit of 1,024 calls" },
};

static void list_stack_faults(struct caveats *caveats, const struct profile *profile)
{
	const u64 *ends = profile->stack_ends;
	u64 broken = ends[STACK_CHAIN_BROKEN], chains = broken + ends[STACK_CHAIN_HELD], all = 0;

	for (enum stack_end end = 0; end < STACK_ENDS; end++)
		all += ends[end];
	for (enum stack_end end = 0; end < STACK_ENDS; end++) {
		double percent = percent_of(ends[end], all);
		struct caveat *caveat;

		if (!ends[end] || !cuts[end].cause)
			continue;
		caveat = caveats_add(caveats,
				     must_format("%.3g%% of the stacks are cut short %s", percent,
						 cuts[end].cause),
				     cuts[end].cure);
		caveat->warns = percent >= CUT_PERCENT_TO_WARN;
	}
	if (chains >= CHAINS_TO_JUDGE && 2 * broken > chains)
		caveats_add(
			caveats,
			must_format(
				"%.0f%% of the user stacks have no callers: the code lacks frame pointers",
				percent_of(broken, chains)),
			"record with plain 'pmuctl record -g', which needs none, or build with -fno-omit-frame-pointer");
	if (profile->consumer.stacks && profile->recording->unjoined_samples)
		caveats_add(
			caveats,
			must_format(
				"%llu stacks lack their user part, which was deferred and never came",
				profile->recording->unjoined_samples),
			"record with --call-graph fp, without 'defer'");
}

static void list_filters(struct caveats *caveats, const struct profile *profile)
{
	const char *as_typed = profile->options->filter.as_typed;
	u64 recorded = 0, taken = 0;

	vec_for_each(event, &profile->recording->events) {
		const struct event_sums *sums = &profile->sums.items[(*event)->index];

		recorded += sums->recorded.samples;
		taken += sums->taken.samples;
		if (!as_typed || !profile_shows_event(profile, *event) ||
		    sums->taken.samples == sums->recorded.samples)
			continue;
		add_unwarned(caveats,
			     must_format("filtered by %s, which keeps %.2f%% of %s", as_typed,
					 percent_of(sums->taken.period, sums->recorded.period),
					 (*event)->name));
	}
	if (!profile->samples)
		caveats_add(caveats, must_strdup("the recording has no samples"), NULL);
	else if (recorded && !taken && profile->options->filter.times.count)
		caveats_add(
			caveats,
			must_format(
				"none of the %llu samples passes the filters; their times are from %.6f to %.6f",
				recorded, (double)profile->sampled_times.start / NS_PER_SECOND,
				(double)profile->sampled_times.end / NS_PER_SECOND),
			NULL);
	else if (recorded && !taken)
		caveats_add(caveats,
			    must_format("none of the %llu samples passes the filters", recorded),
			    NULL);
}

static void list_near_names(struct caveats *caveats, const struct sieve *sieve)
{
	const char *what = sieve->takes_parts ? "these hold it, and are shown" : "did you mean";

	vec_for_each(value, &sieve->filter->symbols.values) {
		const char *wanted = table_key(*value);
		char *near = sieve_list_near(sieve, wanted);

		if (near && !table_find(&sieve->found, wanted, strlen(wanted)))
			caveats_add(caveats,
				    must_format("no sampled function is called '%s'; %s: %s",
						wanted, what, near),
				    NULL);
		free(near);
	}
}

static void add_missing_names(void *caveats, const char *fact, const char *advice)
{
	caveats_add(caveats, must_strdup(fact), NULL)->private_advice = advice;
}

struct caveats caveats_list(const struct profile *profile)
{
	struct caveats caveats = { 0 };

	list_file_faults(&caveats, profile->recording);
	list_coverage(&caveats, profile);
	list_missed_samples(&caveats, profile);
	list_stack_faults(&caveats, profile);
	symbols_list_missing(profile->symbols, add_missing_names, &caveats);
	list_filters(&caveats, profile);
	list_near_names(&caveats, &profile->sieve);
	return caveats;
}

void caveats_free(struct caveats *caveats)
{
	vec_for_each(caveat, &caveats->all) {
		free(caveat->fact);
		free(caveat->advice);
	}
	vec_free(&caveats->all);
}

void caveats_warn(const struct caveats *caveats)
{
	vec_for_each(caveat, &caveats->all) {
		const char *advice = caveat->advice ?: caveat->private_advice;

		if (caveat->warns && advice)
			log_warning("%s\n%s", caveat->fact, advice);
		else if (caveat->warns)
			log_warning("%s", caveat->fact);
	}
}

void caveats_write_json(struct json *json, const char *key, const struct caveats *caveats)
{
	json_begin_array(json, key);
	vec_for_each(caveat, &caveats->all) {
		json_new_line(json);
		json_begin_object(json, NULL);
		json_text(json, "fact", caveat->fact);
		json_text(json, "advice", caveat->advice);
		json_bool(json, "warns", caveat->warns);
		json_end_object(json);
	}
	json_end_array(json);
}

int profile_finish(struct profile *profile)
{
	bool damaged = profile->recording->damage;

	if (profile->complete && !fflush(stdout)) {
		struct caveats caveats = caveats_list(profile);

		caveats_warn(&caveats);
		caveats_free(&caveats);
	}
	profile_close(profile);
	return damaged ? -EBADMSG : 0;
}
