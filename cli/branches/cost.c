// SPDX-License-Identifier: GPL-2.0-only
#include "branches/cost.h"

#include <errno.h>

#include "base/log.h"
#include "profile/caveats.h"
#include "branches/spelling.h"
#include "symbols/source.h"

struct spot {
	const struct location *location;
	const struct recorded_event *event;
};

/* A spot counts once for a site, however often recursion has inlined the site into it. */
struct member {
	struct site *site;
	const struct spot *last_spot;
};

typedef VEC(struct member) member_list;

struct scale {
	struct table periods;		   /* u64, by struct spot */
	struct table by_line, by_function; /* member_list */
};

static int add_sample(void *context, const struct sample *sample)
{
	struct spot spot = { sample->location, sample->event };
	struct scale *scale = context;

	*(u64 *)table_get(&scale->periods, &spot, sizeof(spot), sizeof(u64)) += sample->period;
	return 0;
}

static int preference(const struct recorded_event *event)
{
	static const char *const names[] = { "cycles", "mispredicted", "br_mis_pred",
					     "branch-misses" };
	int rank = ARRAY_SIZE(names);

	while (rank && !strcasestr(event->name, names[rank - 1]))
		rank--;
	return rank;
}

static const struct recorded_event *choose_event(const struct profile *profile)
{
	const struct recorded_event *chosen = NULL;

	vec_for_each(event, &profile->recording->events)
		if (profile_whole(profile, (*event)->index).period &&
		    (!chosen || preference(*event) > preference(chosen)))
			chosen = *event;
	return chosen;
}

/* The compiler's copies of f are called f.cold, f.isra.0 and so on. */
static size_t function_key_length(const char *name)
{
	return MIN(strcspn(name, "."), KERNEL_FUNCTION_WIDTH);
}

static void index_sites(struct scale *scale, struct sites *sites)
{
	vec_for_each(site, &sites->all) {
		member_list *on_line = table_get(&scale->by_line, &site->line, sizeof(site->line),
						 sizeof(member_list));
		member_list *in_function =
			table_get(&scale->by_function, site->function,
				  function_key_length(site->function), sizeof(member_list));

		vec_push(on_line, { site });
		vec_push(in_function, { site });
	}
}

/* The kernel's sites have no folders, so only the function tells one core.c from another. */
static bool is_in_function(const struct site *site, const char *name)
{
	size_t length = site_is_kernel(site) ? function_key_length(name) : strcspn(name, ".");

	return strlen(site->function) == length && !strncmp(site->function, name, length);
}

static bool claim(struct member *member, const struct spot *spot, const char *file)
{
	if (member->last_spot == spot ||
	    site_is_kernel(member->site) != binary_is_kernel(spot->location->binary) ||
	    (file && !site_is_in_file(member->site, file)))
		return false;
	member->last_spot = spot;
	return true;
}

static void charge_frame(struct scale *scale, const struct spot *spot,
			 const struct source_frame *frame, double share)
{
	char *function = spell_function(must_strdup(frame->function ?: "?"));
	char *file = frame->line.file ? spell_path(must_strdup(frame->line.file)) : NULL;
	member_list *members, none = { 0 };

	members = table_find(&scale->by_line, &frame->line.number, sizeof(frame->line.number));
	vec_for_each(member, members && file ? members : &none)
		if ((!site_is_kernel(member->site) || is_in_function(member->site, function)) &&
		    claim(member, spot, file))
			member->site->line_share += share;

	members = table_find(&scale->by_function, function, function_key_length(function));
	vec_for_each(member, members ? members : &none) {
		if (is_in_function(member->site, function) && claim(member, spot, file))
			member->site->function_share += share;
	}
	free(file);
	free(function);
}

static void charge(struct scale *scale, const struct spot *spot, double share)
{
	const struct location *location = spot->location;
	const struct source_frame *frames = NULL;
	size_t count = 0;

	if (FULL_BUILD)
		count = binary_find_frames(location->binary, location->position, &frames);
	for (size_t i = 0; i < count; i++)
		charge_frame(scale, spot, &frames[i], share);
	if (!count && location->symbol) {
		struct source_frame frame = { symbol_name(location->binary, location->symbol) };

		charge_frame(scale, spot, &frame, share);
	}
}

static void free_index(struct table *index)
{
	vec_for_each(value, &index->values)
		vec_free((member_list *)*value);
	table_free(index);
}

static int charge_all(struct scale *scale, struct profile *profile, struct sites *sites,
		      const char **name)
{
	const struct recorded_event *event = choose_event(profile);
	bool hit = false;

	if (!event) {
		log_error("%s has no samples; record for longer", profile->recording->path);
		return -ENODATA;
	}
	*name = table_intern_text(&sites->strings, event->name);
	index_sites(scale, sites);
	vec_for_each(period, &scale->periods.values) {
		const struct spot *spot = table_key(*period);
		double total = (double)profile_whole(profile, event->index).period;

		if (spot->event == event && spot->location->binary)
			charge(scale, spot, 100 * (double)*(u64 *)*period / total);
	}
	/* Debug information can give a line to a lambda, or to the function it was inlined into. */
	vec_for_each(site, &sites->all) {
		site->function_share = MAX(site->function_share, site->line_share);
		hit |= site->function_share > 0;
	}
	if (!hit)
		log_warning(
			"no sample of %s is in a function with a site\neither those are cold, or it is not of the same source code built with -g",
			profile->recording->path);
	return 0;
}

int sites_weigh(struct sites *sites, struct profile_options *options, const char **event)
{
	struct profile *profile = must_calloc(1, sizeof(*profile));
	struct scale scale = { 0 };
	struct sample_consumer consumer = { DETAIL_ADDRESS, .visit = add_sample,
					    .context = &scale };
	int err = profile_open(profile, options);

	if (!err) {
		profile_connect(profile, consumer);
		err = profile_read(profile) ?: charge_all(&scale, profile, sites, event);
		err = profile_finish(profile) ?: err;
	}
	table_free(&scale.periods);
	free_index(&scale.by_line);
	free_index(&scale.by_function);
	free(profile);
	return err;
}
