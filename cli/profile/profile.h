/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Turns records, from a file or from any other source, into samples that each have their thread,
 * their place in the code and their stack, and hands those that pass the filter to a consumer.
 */
#ifndef PMUCTL_PROFILE_PROFILE_H
#define PMUCTL_PROFILE_PROFILE_H

#include "profile/call_stack.h"
#include "profile/sieve.h"

/* Valid only while it is being visited, but for its event, its locations and its comm. */
struct sample {
	const struct recorded_event *event;
	u64 period;
	const struct location *location;
	const struct location *const
		*stack; /* innermost first; without stacks, just the location */
	size_t depth;
	const char *comm; /* one pointer for each name */
	const struct record *record;
	const struct thread *thread;
};

/* A result other than 0 ends the reading. */
typedef int sample_visitor(void *context, const struct sample *sample);

/* Where the samples go, and how much must be found out about them. */
struct sample_consumer {
	enum detail detail;
	bool stacks;
	bool tells_callers_apart; /* by their addresses, whatever the detail */
	bool filters_callers; /* a sample passes if the filter takes any function on its stack */
	sample_visitor *visit;
	sample_visitor *visit_other; /* gets records of other_kinds, without a location */
	u32 other_kinds;	     /* KIND_BIT()s */
	void *context;
};

struct profile_options {
	const char *path; /* NULL for default_input() */
	struct symbols_setup symbols;
	struct filter filter;
	u32 max_stack; /* 0 for STACK_DEPTH_MAX */
	bool no_inline;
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

static inline double percent_of(u64 part, u64 whole)
{
	return whole ? 100.0 * (double)part / (double)whole : 0;
}

/* The samples of one event. */
struct event_sums {
	struct weight recorded;
	struct weight whole; /* in the chosen times and CPUs: what shares are parts of */
	struct weight taken; /* by every filter */
};

/* It points into itself, and must stay where it was opened. */
struct profile {
	const struct profile_options *options;
	struct recording *recording;
	const char *path; /* if the profile opened the recording */
	struct recording file, second_reading;
	struct symbols *symbols;
	struct machine machine;

	struct sample_consumer consumer;
	struct locator locator;
	struct stack_finder stack_finder;
	struct call_stack stack;

	struct time_range recorded_times; /* known in advance, if the filter needs them */
	struct sieve sieve;

	VEC(struct event_sums) sums; /* by event */
	u64 samples;
	struct time_range sampled_times; /* of the first and the last sample so far */
	u64 stack_ends[STACK_ENDS];	 /* how many of the samples taken have each */
	bool complete;			 /* its source has reached the end */
};

/* Both log the cause of a failure. What they are given must outlive the profile. */
int profile_open(struct profile *profile, const struct profile_options *options);
int profile_start(struct profile *profile, const struct profile_options *options,
		  struct recording *recording);
void profile_close(struct profile *profile);

/* Once, before the first record. */
void profile_connect(struct profile *profile, struct sample_consumer consumer);

/* A record_visitor, for records in time order, with the profile as @context. */
int profile_take(void *context, const struct record *record);

/*
 * Takes all records of what profile_open() opened. If the filter's functions match no whole name, a
 * file is read again for those that hold them. Returns 0, the consumer's result or a logged errno.
 */
int profile_read(struct profile *profile);

/* From here on, the sums are of the samples to come. */
void profile_clear_sums(struct profile *profile);

static inline struct weight profile_whole(const struct profile *profile, u32 event)
{
	return profile->sums.items[event].whole;
}

/* Whether the filter takes @event; never the dummy that only brings mappings. */
bool profile_shows_event(const struct profile *profile, const struct recorded_event *event);

#endif
