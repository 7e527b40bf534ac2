// SPDX-License-Identifier: GPL-2.0-only
#include "profile/diff.h"

#include <errno.h>
#include <math.h>
#include <pthread.h>

#include "base/log.h"
#include "base/search.h"
#include "profile/overloads.h"

#define MODIFIER_LETTERS "ukhpPGHSDIWebRX"

/* Changes of all functions together: worth a line, worth a warning, and past a machine's doing. */
#define COMMON_CHANGE_TOLD   0.05
#define COMMON_CHANGE_WARNED 0.1
#define COMMON_CHANGE_REAL   1
/* A function with this much of the whole leaves too little to tell the machine's speed by. */
#define NEARLY_ALL 0.9

/* If a function with a tenth of the whole can change by more than this unmarked, that is said. */
#define HIDDEN_PERCENT_TOLD 25

static const char *const side_names[] = { "old", "new" };

/* Passes samples on to a tree, and sums the squares of their periods by event. */
struct side_reading {
	struct profile *profile;
	struct calltree *tree;
	struct sample_consumer into_tree;
	VEC(double) squares;
	int err;
};

static int take_sample(void *context, const struct sample *sample)
{
	struct side_reading *reading = context;

	while (reading->squares.count <= sample->event->index)
		vec_push(&reading->squares, 0);
	reading->squares.items[sample->event->index] +=
		(double)sample->period * (double)sample->period;
	return reading->into_tree.visit(reading->into_tree.context, sample);
}

static void *read_side(void *context)
{
	struct side_reading *reading = context;
	struct sample_consumer consumer = calltree_consumer(reading->tree);

	reading->into_tree = consumer;
	consumer.visit = take_sample;
	consumer.context = reading;
	profile_connect(reading->profile, consumer);
	reading->err = profile_read(reading->profile);
	return NULL;
}

/* Profiles share nothing, so files are read at once. A pipe's reader changes what Ctrl-C does. */
static int read_sides(struct side_reading *readings)
{
	bool files =
		readings[OLD].profile->recording->size && readings[NEW].profile->recording->size;
	pthread_t thread;

	if (files && !pthread_create(&thread, NULL, read_side, &readings[OLD])) {
		read_side(&readings[NEW]);
		pthread_join(thread, NULL);
	} else {
		read_side(&readings[OLD]);
		read_side(&readings[NEW]);
	}
	return readings[OLD].err ?: readings[NEW].err;
}

/* perf calls its default event cycles:P, and pmuctl cycles. */
static size_t bare_name_length(const struct recorded_event *event)
{
	const char *colon = strrchr(event->name, ':');

	if (!colon || colon[1 + strspn(colon + 1, MODIFIER_LETTERS)])
		return strlen(event->name);
	return colon - event->name;
}

static bool have_one_name(const struct recorded_event *a, const struct recorded_event *b)
{
	size_t length = bare_name_length(a);

	return length == bare_name_length(b) && !memcmp(a->name, b->name, length);
}

static bool have_one_scope(const struct recorded_event *a, const struct recorded_event *b)
{
	return a->attr.exclude_user == b->attr.exclude_user &&
	       a->attr.exclude_kernel == b->attr.exclude_kernel;
}

/* Sets the @places in diff->events of the events that it pairs. */
static void pair_events(struct diff *diff, u32 **places, bool any_scope)
{
	vec_for_each(newer, &diff->profiles[NEW].recording->events) {
		vec_for_each(older, &diff->profiles[OLD].recording->events) {
			u32 *old_place = &places[OLD][(*older)->index];
			u32 *new_place = &places[NEW][(*newer)->index];

			if (*old_place != NOT_JOINED || *new_place != NOT_JOINED ||
			    !profile_shows_event(&diff->profiles[NEW], *newer) ||
			    !have_one_name(*older, *newer) ||
			    !(any_scope || have_one_scope(*older, *newer)))
				continue;
			*old_place = *new_place = diff->events.count;
			vec_push(&diff->events, { .sides = { *older, *newer } });
		}
	}
}

static void list_side_caveats(struct diff *diff, u32 side, const u32 *places)
{
	const struct profile *profile = &diff->profiles[side];
	struct caveats own = caveats_list(profile);

	vec_for_each(caveat, &own.all) {
		char *fact = must_format("%s: %s", side_names[side], caveat->fact);
		struct caveat *copy = caveats_add(&diff->caveats, fact, caveat->advice);

		copy->warns = caveat->warns;
		copy->private_advice = caveat->private_advice;
	}
	caveats_free(&own);
	vec_for_each(event, &profile->recording->events)
		if (places[(*event)->index] == NOT_JOINED && profile_shows_event(profile, *event))
			caveats_add(
				&diff->caveats,
				must_format("only the %s recording has %s, so it is not compared",
					    side_names[side], (*event)->name),
				NULL);
}

static bool differ(const char *a, const char *b)
{
	return a && b && strcmp(a, b) != 0;
}

static const char *name_excerpts(const struct recording *older, const struct recording *newer)
{
	if (!older->notes.excerpt)
		return "the new recording is";
	return newer->notes.excerpt ? "both recordings are" : "the old recording is";
}

static void list_unlike_things(struct diff *diff)
{
	const struct recording *older = diff->profiles[OLD].recording;
	const struct recording *newer = diff->profiles[NEW].recording;

	if (differ(older->arch, newer->arch) || differ(older->cpu_model, newer->cpu_model))
		caveats_add(&diff->caveats,
			    must_strdup("the recordings are from different kinds of CPU"), NULL);
	if (strcmp(older->notes.failure ?: "", newer->notes.failure ?: "") != 0)
		caveats_add(&diff->caveats,
			    must_format("the %s command failed, and may not have done all its work",
					side_names[newer->notes.failure ? NEW : OLD]),
			    NULL);
	if (older->notes.excerpt || newer->notes.excerpt)
		caveats_add(
			&diff->caveats,
			must_format(
				"%s of only a part of the run, so the two may not hold the same work",
				name_excerpts(older, newer)),
			"a longer part seems to cost more");
	vec_for_each(event, &diff->events)
		if (!have_one_scope(event->sides[OLD], event->sides[NEW]))
			caveats_add(
				&diff->caveats,
				must_format(
					"the old %s and the new %s do not both count user and kernel code",
					event->sides[OLD]->name, event->sides[NEW]->name),
				"what only one counts seems to have come or gone; record both alike");
	vec_for_each(renamed, &diff->tree.renamed.values) {
		char *fact =
			must_format("the old %s is taken for the new %s, as they share functions",
				    (const char *)table_key(*renamed), *(const char **)*renamed);

		caveats_add(&diff->caveats, fact, NULL)->warns = false;
	}
	if (diff->tree.moved.merged_namesakes)
		caveats_add(
			&diff->caveats,
			must_strdup(
				"functions that only line numbers tell apart share a row where those have moved"),
			NULL)
			->warns = false;
	vec_for_each(dso, &diff->tree.flattened.values) {
		char *fact = must_format(
			"code inlined in %s counts as its caller's, since only one recording has the debug information",
			(const char *)table_key(*dso));

		caveats_add(&diff->caveats, fact, NULL)->warns = false;
	}
}

/* Compared with stacks, a recording without them would seem to have lost all its callers. */
static int check_stacks(const struct diff *diff)
{
	vec_for_each(event, &diff->events) {
		enum diff_side without = event_has_stacks(event->sides[OLD]) ? NEW : OLD;

		if (event_has_stacks(event->sides[OLD]) == event_has_stacks(event->sides[NEW]))
			continue;
		log_error("%s has no call stacks, and the other recording has\n"
			  "record both with -g, or leave out --children, --folded and --html",
			  diff->profiles[without].recording->path);
		return -EINVAL;
	}
	return 0;
}

/* What CPUs call their instructions and branches. A name may stand in "pmu/name/". */
static bool is_named_as_work(const char *name)
{
	static const char *const names[] = {
		"instruction", "inst_retired", "br_retired", "committed_issued", "branch_number",
	};

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (strcasestr(name, names[i]))
			return true;
	return false;
}

static bool counts_work(const struct recorded_event *event)
{
	const struct perf_event_attr *attr = &event->attr;
	u32 generic = attr->config; /* the upper half names a PMU */

	if (attr->type == PERF_TYPE_HARDWARE)
		return generic == PERF_COUNT_HW_INSTRUCTIONS ||
		       generic == PERF_COUNT_HW_BRANCH_INSTRUCTIONS;
	if (attr->type == PERF_TYPE_SOFTWARE)
		return generic == PERF_COUNT_SW_PAGE_FAULTS ||
		       generic == PERF_COUNT_SW_PAGE_FAULTS_MIN;
	return attr->type == PERF_TYPE_TRACEPOINT || attr->type == PERF_TYPE_BREAKPOINT ||
	       is_named_as_work(event->name);
}

/* From 0 to 1, which also stands for "unknown". */
static double missing_share(const struct profile *profile, u32 event)
{
	const struct recording *recording = profile->recording;
	struct coverage coverage = notes_coverage(&recording->notes, event);
	double missed = (double)recording->lost + (double)recording->dropped;
	double kept = missed > 0 ? 1 - missed / (missed + (double)profile->samples) : 1;

	if (recording->damage || recording->truncation)
		return 1;
	if (coverage.running < coverage.enabled)
		kept *= (double)coverage.running / (double)coverage.enabled;
	return 1 - kept;
}

static void list_rows(struct diff *diff)
{
	vec_for_each(value, &diff->sums.values) {
		const struct call *call = table_key(*value);
		const struct call_weights *sides = ((const struct call_sum *)*value)->sides;
		struct diff_event *event = &diff->events.items[call->event];

		if (call->caller != ANY_CALLER)
			continue;
		if (sides[OLD].self.period || sides[NEW].self.period)
			vec_push(&event->self,
				 { call->callee, { sides[OLD].self, sides[NEW].self } });
		if (sides[OLD].total.period || sides[NEW].total.period)
			vec_push(&event->total,
				 { call->callee, { sides[OLD].total, sides[NEW].total } });
	}
}

static int compare_rows(const void *first, const void *second)
{
	const struct diff_row *a = first, *b = second;

	return ORDER(fabs(diff_row_change(b)), fabs(diff_row_change(a))) ?:
									   ORDER(a->frame, b->frame);
}

static bool is_one_function(const struct diff_event *event)
{
	vec_for_each(row, &event->self)
		if (mean_period(row->sides) > NEARLY_ALL * event->noise.whole)
			return true;
	return false;
}

static double percent_of_old(double change)
{
	return 200 * change / (2 - change);
}

static void tell_of_hidden_changes(struct diff *diff, const struct diff_event *event)
{
	const struct noise *noise = &event->noise;
	double rest = 100 + percent_of_old(noise->drift);
	double least = 100 + percent_of_old(noise->drift + noise_least_change(noise, 0.1));
	double percent = 100 * least / rest - 100;
	bool all_are_marked = noise->common_change != 0 && noise->drift == 0;
	char *fact;

	if (all_are_marked || fabs(noise->drift) >= COMMON_CHANGE_REAL || noise->counts_work)
		return;
	if (percent <= HIDDEN_PERCENT_TOLD || is_one_function(event))
		return;
	fact = must_format(
		"the runs differ so widely that a function with a tenth of the %s must grow about %.0f%% more than the rest to be marked",
		event->sides[NEW]->name, percent);
	/* A larger common change has had its own warning. */
	caveats_add(&diff->caveats, fact,
		    "record again on a quieter machine, or with -e instructions")
		->warns = fabs(noise->common_change) < COMMON_CHANGE_WARNED;
}

static void tell_of_common_change(struct diff *diff, const struct diff_event *event)
{
	const char *advice =
		"a machine that is busier or clocked differently moves all functions together;\n"
		"'pmuctl compare' tells that from a real change, by running both programs in turns";
	const char *name = event->sides[NEW]->name;
	double change = event->noise.common_change, percent;
	bool is_noise = event->noise.drift != 0, is_alone = is_one_function(event);
	char *fact;

	if (fabs(change) < COMMON_CHANGE_TOLD || fabs(change) >= COMMON_CHANGE_REAL ||
	    event->noise.counts_work)
		return;
	percent = percent_of_old(change);
	if (is_alone && is_noise)
		fact = must_format(
			"one function has nearly all the %s, so its change of %+.0f%% cannot be told from the machine's",
			name, percent);
	else
		fact = must_format("%s %s changed by %+.0f%%, which %s",
				   is_alone ? "the one hot function's" : "most functions'", name,
				   percent,
				   is_noise ? "is taken for noise" : "may be the machine's doing");
	caveats_add(&diff->caveats, fact, advice)->warns =
		is_alone || fabs(change) >= COMMON_CHANGE_WARNED;
}

static void judge_event(struct diff *diff, struct diff_event *event,
			const struct side_reading *readings)
{
	struct noise *noise = &event->noise;

	noise->counts_work = counts_work(event->sides[NEW]);
	for (u32 side = 0; side < DIFF_SIDES; side++) {
		const struct profile *profile = &diff->profiles[side];
		u32 index = event->sides[side]->index;
		struct weight whole = profile_whole(profile, index);

		event->taken[side] = profile->sums.items[index].taken;
		noise->unlisted[side].samples = whole.samples - event->taken[side].samples;
		noise->unlisted[side].period = whole.period - event->taken[side].period;
		if (event->taken[side].period)
			noise->period[side] = readings[side].squares.items[index] /
					      (double)event->taken[side].period;
		noise->missing = MAX(noise->missing, missing_share(profile, index));
	}
	noise_estimate(noise, &event->self);
	tell_of_common_change(diff, event);
	tell_of_hidden_changes(diff, event);
	noise_judge(noise, &event->self);
	noise_judge(noise, &event->total);
	vec_sort(&event->self, compare_rows);
	vec_sort(&event->total, compare_rows);
}

static int compare(struct diff *diff, struct calltree *trees, const struct side_reading *readings)
{
	u32 *places[DIFF_SIDES];

	for (u32 side = 0; side < DIFF_SIDES; side++) {
		size_t count = diff->profiles[side].recording->events.count;

		places[side] = must_calloc(count, sizeof(u32));
		for (size_t i = 0; i < count; i++)
			places[side][i] = NOT_JOINED;
	}
	pair_events(diff, places, false);
	pair_events(diff, places, true);
	overloads_tell_apart(trees, DIFF_SIDES);
	joined_tree_build(&diff->tree, trees, places);
	for (u32 side = 0; side < DIFF_SIDES; side++) {
		list_side_caveats(diff, side, places[side]);
		free(places[side]);
	}
	list_unlike_things(diff);
	if (!diff->events.count) {
		caveats_warn(&diff->caveats);
		log_error("%s and %s have no event in common; record both with the same -e",
			  diff->profiles[OLD].recording->path, diff->profiles[NEW].recording->path);
		return -EINVAL;
	}
	if (trees->options.stacks && check_stacks(diff))
		return -EINVAL;

	diff->sums = call_sums_of(&diff->tree.both);
	list_rows(diff);
	vec_for_each(event, &diff->events)
		judge_event(diff, event, readings);
	return 0;
}

static void diff_close(struct diff *diff)
{
	vec_for_each(event, &diff->events) {
		vec_free(&event->self);
		vec_free(&event->total);
	}
	vec_free(&diff->events);
	caveats_free(&diff->caveats);
	table_free(&diff->sums);
	joined_tree_free(&diff->tree);
	profile_close(&diff->profiles[OLD]);
	profile_close(&diff->profiles[NEW]);
}

int diff_open(struct diff *diff, const struct profile_options options[DIFF_SIDES],
	      enum diff_stacks stacks)
{
	struct calltree_options how = {
		.stacks = stacks != DIFF_NO_STACKS,
		.filters_callers = stacks == DIFF_CHILDREN,
		.functions = true,
		.by_name = true,
		.keeps_symbols = true,
	};
	struct side_reading readings[DIFF_SIDES];
	struct calltree trees[DIFF_SIDES];
	int err;

	*diff = (struct diff){ 0 };
	err = profile_open(&diff->profiles[OLD], &options[OLD]);
	if (err)
		return err;
	err = profile_open(&diff->profiles[NEW], &options[NEW]);
	if (err) {
		profile_close(&diff->profiles[OLD]);
		return err;
	}
	for (u32 side = 0; side < DIFF_SIDES; side++) {
		calltree_init(&trees[side], &diff->profiles[side], how);
		readings[side] = (struct side_reading){ &diff->profiles[side], &trees[side] };
	}
	err = read_sides(readings) ?: compare(diff, trees, readings);
	for (u32 side = 0; side < DIFF_SIDES; side++) {
		calltree_free(&trees[side]);
		vec_free(&readings[side].squares);
	}
	if (err)
		diff_close(diff);
	return err;
}

int diff_finish(struct diff *diff)
{
	bool damaged =
		diff->profiles[OLD].recording->damage || diff->profiles[NEW].recording->damage;

	if (!fflush(stdout))
		caveats_warn(&diff->caveats);
	diff_close(diff);
	return damaged ? -EBADMSG : 0;
}
