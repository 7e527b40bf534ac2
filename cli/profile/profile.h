/* SPDX-License-Identifier: GPL-2.0-only */
/* A recording's samples in time order, each with its thread and its place in the code. */
#ifndef PMUCTL_PROFILE_PROFILE_H
#define PMUCTL_PROFILE_PROFILE_H

#include "perfdata/recording.h"
#include "profile/filter.h"
#include "profile/machine.h"
#include "symbols/source.h"

#define STACK_DEPTH_MAX 1024
#define UNKNOWN_NAME	"[unknown]"

struct sample {
	const struct recorded_event *event;
	u64 period;
	struct location *location;
	const char *comm; /* one pointer for each name */
	const struct record *record;
	struct thread *thread;
};

struct profile_options {
	const char *path; /* NULL for perf.data or, without one, a pipe on standard input */
	struct symbols_setup symbols;
	struct filter filter;
	u32 max_stack; /* 0 for STACK_DEPTH_MAX */
	bool no_inline;
	enum detail detail;
	bool visit_excluded_locations;
	bool hide_progress;
};

struct weight {
	u64 samples, period;
};

static inline void weight_add(struct weight *sum, struct weight more)
{
	sum->samples += more.samples;
	sum->period += more.period;
}

struct profile {
	struct recording recording;
	struct profile_options *options;
	struct symbols *symbols;
	/* For each event, all samples in the chosen times and CPUs, whatever the other filters. */
	VEC(struct weight) totals;
	u64 samples;
	bool any_taken; /* by the filter; a visitor of excluded locations corrects it */
	bool complete;
	struct machine machine;
	struct location *stack[STACK_DEPTH_MAX];
};

/* Logs the cause of a failure. @options must outlive the profile. */
int profile_open(struct profile *profile, struct profile_options *options);

/* A result other than 0 ends the reading. */
typedef int sample_visitor(void *context, const struct sample *sample);

/* Visits each sample that the filter takes. Returns 0, the visitor's result or a logged errno. */
int profile_read(struct profile *profile, sample_visitor *visit, void *context);

/* Fills profile->stack for the sample being visited, innermost first. Returns the depth, not 0. */
size_t profile_stack(struct profile *profile, const struct sample *sample);

/* Returns how many functions are inlined at @location. @frames has one more if there are any. */
size_t profile_inlined(const struct profile *profile, const struct location *location,
		       const struct source_frame **frames);

/*
 * Warns of lost samples and missing symbols. Returns -EBADMSG if the recording was damaged, so
 * that results cover only a part of it.
 */
int profile_close(struct profile *profile);

/* Whether the filter takes @event; never the dummy that only brings mappings. */
bool profile_shows_event(const struct profile *profile, const struct recorded_event *event);

static inline bool event_has_stacks(const struct recorded_event *event)
{
	if (event->attr.sample_type & PERF_SAMPLE_STACK_USER && event->attr.exclude_callchain_user)
		return FULL_BUILD;
	return event->attr.sample_type & (PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_STACK_USER);
}

#endif
