// SPDX-License-Identifier: GPL-2.0-only
#include "profile/profile.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/text.h"
#include "event/event.h"
#include "profile/default_input.h"
#include "symbols/missing.h"

#define PROGRESS_AFTER_NS 1000000000ULL
#define PROGRESS_EVERY_NS 200000000ULL
#define PROGRESS_RECORDS  256

struct read_progress {
	struct profile *profile;
	u64 records, next_ns;
	bool shown;
};

/* A pipe can bring more events at any time. */
static void follow_events(struct profile *profile)
{
	struct recording *recording = profile->recording;

	while (profile->sums.count < recording->events.count) {
		struct recorded_event *event = recording->events.items[profile->sums.count];

		if (!event->name) {
			char *name = event_attr_name(&event->attr);

			event->name = table_intern_text(&recording->strings, name);
			free(name);
		}
		vec_push(&profile->sums, { 0 });
	}
}

bool profile_shows_event(const struct profile *profile, const struct recorded_event *event)
{
	bool dummy =
		event->attr.type == PERF_TYPE_SOFTWARE && event->attr.config == PERF_COUNT_SW_DUMMY;

	if (dummy && !profile_whole(profile, event->index).samples)
		return false;
	return filter_takes_event(&profile->options->filter, event->name);
}

static int widen_times(void *context, const struct record *record)
{
	struct time_range *times = context;

	if (record->kind == RECORD_SAMPLE && record->time) {
		times->start = MIN(times->start ?: UINT64_MAX, record->time);
		times->end = MAX(times->end, record->time);
	}
	return 0;
}

static bool can_read_again(const struct profile *profile)
{
	return profile->recording->size && strcmp(profile->path, "-") != 0;
}

static int find_recorded_times(struct profile *profile)
{
	const struct recording *recording = profile->recording;
	struct recording first_pass;
	int err;

	profile->recorded_times.start = recording->first_sample_time;
	profile->recorded_times.end = recording->last_sample_time;
	if (recording->last_sample_time)
		return 0;
	if (!can_read_again(profile)) {
		log_error("--time with %% needs a file: the length of a stream is not known");
		return -ESPIPE;
	}
	err = recording_open(&first_pass, profile->path);
	if (err)
		return err;
	err = recording_read(&first_pass, widen_times, &profile->recorded_times);
	recording_close(&first_pass);
	return err;
}

/* A filter on what was not recorded would silently take nothing. */
static int check_filter(const struct profile *profile)
{
	const struct filter *filter = &profile->options->filter;
	const struct recording *recording = profile->recording;
	bool any_event = false;
	u64 fields = 0;

	vec_for_each(event, &recording->events) {
		if (!profile_shows_event(profile, *event))
			continue;
		any_event = true;
		fields |= (*event)->attr.sample_type;
	}
	if (filter->events.values.count && !any_event)
		log_error("%s has no such event; 'pmuctl report --header-only' lists its events",
			  recording->path);
	else if (filter->cpus.values.count && !(fields & PERF_SAMPLE_CPU))
		log_error("%s does not say on which CPU samples fell; record with --sample-cpu",
			  recording->path);
	else if (filter->times.count && !(fields & PERF_SAMPLE_TIME))
		log_error("%s has no time stamps; 'pmuctl record' always writes them",
			  recording->path);
	else
		return 0;
	return -EINVAL;
}

/* Closes the profile if it fails. */
static int begin(struct profile *profile)
{
	const struct profile_options *options = profile->options;
	int err;

	follow_events(profile);
	profile->symbols = symbols_new(&options->symbols, profile->recording);
	machine_init(&profile->machine, profile->symbols);
	profile->sieve.filter = &options->filter;
	profile->stack_finder = (struct stack_finder){
		.recording = profile->recording,
		.machine = &profile->machine,
		.locator = &profile->locator,
		.depth_max = options->max_stack ?: STACK_DEPTH_MAX,
	};
	err = symbols_check_setup(&options->symbols) ?: check_filter(profile);
	if (err)
		profile_close(profile);
	return err;
}

int profile_start(struct profile *profile, const struct profile_options *options,
		  struct recording *recording)
{
	*profile = (struct profile){ .options = options, .recording = recording };
	return begin(profile);
}

int profile_open(struct profile *profile, const struct profile_options *options)
{
	const char *path = options->path ?: default_input();
	int err;

	*profile =
		(struct profile){ .options = options, .recording = &profile->file, .path = path };
	err = recording_open(&profile->file, path) ?: begin(profile);
	if (err || !filter_has_relative_times(&options->filter))
		return err;
	err = find_recorded_times(profile);
	if (err)
		profile_close(profile);
	return err;
}

void profile_close(struct profile *profile)
{
	locator_free(&profile->locator);
	machine_free(&profile->machine);
	symbols_free(profile->symbols);
	if (profile->path)
		recording_close(&profile->file);
	if (profile->sieve.takes_parts)
		recording_close(&profile->second_reading);
	sieve_free(&profile->sieve);
	vec_free(&profile->sums);
}

void profile_connect(struct profile *profile, struct sample_consumer consumer)
{
	if (profile->options->filter.symbols.values.count || profile->options->filter.only_named)
		consumer.detail = MIN(consumer.detail, DETAIL_FUNCTION);
	profile->consumer = consumer;
	profile->locator = (struct locator){
		.sampled_detail = consumer.detail,
		.caller_detail = consumer.tells_callers_apart ? DETAIL_ADDRESS : consumer.detail,
		.finds_inlined = consumer.stacks && !profile->options->no_inline,
	};
	locator_init(&profile->locator);
}

static bool takes_moment(const struct profile *profile, u64 time, u32 cpu)
{
	const struct filter *filter = &profile->options->filter;

	if (filter->times.count && !filter_takes_time(filter, time, profile->recorded_times))
		return false;
	return filter_takes_number(&filter->cpus, cpu);
}

static bool takes_thread(const struct filter *filter, const struct sample *sample)
{
	return filter_takes_number(&filter->pids, sample->record->pid) &&
	       filter_takes_number(&filter->tids, sample->record->tid) &&
	       filter_takes_name(&filter->comms, sample->comm);
}

/* Fills in the sample's location and stack. Returns whether the filter takes them. */
static bool locate_sample(struct profile *profile, struct sample *sample)
{
	const struct sample_consumer *consumer = &profile->consumer;
	const struct record *record = sample->record;
	const struct space *space =
		machine_space(&profile->machine, sample->thread, record->cpu_mode);

	sample->location = locator_find(&profile->locator, space, record->sample.ip,
					ADDRESS_SAMPLED, record->time);
	sample->stack = &sample->location;
	sample->depth = 1;
	if (!consumer->filters_callers &&
	    !sieve_takes_any(&profile->sieve, sample->stack, 1, false))
		return false;
	if (consumer->stacks) {
		call_stack_find(&profile->stack, &profile->stack_finder, record, sample->thread,
				sample->location);
		sample->stack = profile->stack.calls;
		sample->depth = profile->stack.depth;
	}
	return !consumer->filters_callers ||
	       sieve_takes_any(&profile->sieve, sample->stack, sample->depth, true);
}

static int take_sample(struct profile *profile, const struct record *record)
{
	const struct filter *filter = &profile->options->filter;
	const struct raw_sample *raw = &record->sample;
	struct sample sample = { .period = raw->period, .record = record };
	struct weight weight = { .samples = 1, .period = raw->period };
	struct event_sums *sums;

	if (profile->sums.count < profile->recording->events.count)
		follow_events(profile);
	/* The file has changed since its first reading. */
	if (raw->event->index >= profile->sums.count)
		return 0;
	sums = &profile->sums.items[raw->event->index];
	sample.event = profile->recording->events.items[raw->event->index];
	sample.thread = machine_enter(&profile->machine, record);
	sample.comm = sample.thread->comm;

	profile->samples++;
	widen_times(&profile->sampled_times, record);
	weight_add(&sums->recorded, weight);
	if (filter->events.values.count && !filter_takes_event(filter, sample.event->name))
		return 0;
	if (!takes_moment(profile, record->time, raw->cpu))
		return 0;
	weight_add(&sums->whole, weight);
	if (!takes_thread(filter, &sample) || !locate_sample(profile, &sample))
		return 0;
	weight_add(&sums->taken, weight);
	if (event_has_stacks(sample.event))
		profile->stack_ends[profile->stack.end]++;
	if (sample.location->binary)
		binary_count_sample(sample.location->binary, sample.location->symbol);
	return profile->consumer.visit(profile->consumer.context, &sample);
}

/* Only switches are filtered: a sample that passes may need any earlier map or name. */
static int take_other(struct profile *profile, const struct record *record)
{
	struct sample sample = { .event = record->origin.event, .record = record };

	follow_events(profile);
	sample.thread = machine_thread(&profile->machine, record);
	sample.comm = sample.thread->comm;
	if (record->kind == RECORD_SWITCH &&
	    (!takes_moment(profile, record->time, record->origin.cpu) ||
	     !takes_thread(&profile->options->filter, &sample)))
		return 0;
	return profile->consumer.visit_other(profile->consumer.context, &sample);
}

int profile_take(void *context, const struct record *record)
{
	struct profile *profile = context;

	if (record->kind == RECORD_SAMPLE)
		return take_sample(profile, record);
	machine_apply(&profile->machine, record);
	if (profile->consumer.other_kinds & KIND_BIT(record->kind) && record->origin.event)
		return take_other(profile, record);
	return 0;
}

void profile_clear_sums(struct profile *profile)
{
	vec_for_each(sums, &profile->sums)
		*sums = (struct event_sums){ 0 };
	memset(profile->stack_ends, 0, sizeof(profile->stack_ends));
}

static void show_progress(struct read_progress *progress, u64 offset)
{
	u64 now = clock_now_ns(), size = progress->profile->recording->size;

	if (now < progress->next_ns)
		return;
	progress->next_ns = now + PROGRESS_EVERY_NS;
	progress->shown = true;
	fprintf(stderr, "Read %llu samples", progress->profile->samples);
	if (size)
		fprintf(stderr, ", %llu%%", 100 * offset / size);
	/* Back at the start of the line, so that a message replaces it. */
	fputs(ERASE_TO_END "\r", stderr);
	fflush(stderr);
}

static int take_with_progress(void *context, const struct record *record)
{
	struct read_progress *progress = context;

	if (!(++progress->records % PROGRESS_RECORDS))
		show_progress(progress, record->offset);
	return profile_take(progress->profile, record);
}

static int read_records(struct profile *profile, struct recording *from)
{
	struct read_progress progress = { profile, .next_ns = clock_now_ns() + PROGRESS_AFTER_NS };
	int err;

	if (profile->options->hide_progress || !isatty(STDERR_FILENO))
		err = recording_read(from, profile_take, profile);
	else
		err = recording_read(from, take_with_progress, &progress);
	follow_events(profile);
	if (progress.shown) {
		fputs(ERASE_TO_END, stderr);
		fflush(stderr);
	}
	return err;
}

/* The consumer has had no sample yet. Names and locations stay, and the machine starts again. */
static int read_again_for_parts(struct profile *profile)
{
	u64 last_version = profile->machine.last_version;
	int err = recording_open(&profile->second_reading, profile->path);

	if (err)
		return err;
	profile->sieve.takes_parts = true;
	profile->sieve.verdicts.count = 0;
	profile->samples = 0;
	profile_clear_sums(profile);
	machine_free(&profile->machine);
	machine_init(&profile->machine, profile->symbols);
	profile->machine.last_version = last_version;
	return read_records(profile, &profile->second_reading);
}

int profile_read(struct profile *profile)
{
	int err = read_records(profile, profile->recording);
	u64 taken = 0;

	vec_for_each(sums, &profile->sums)
		taken += sums->taken.samples;
	if (!err && !taken && profile->sieve.near.values.count && !profile->consumer.other_kinds &&
	    can_read_again(profile))
		err = read_again_for_parts(profile);
	profile->complete = !err;
	return err;
}
