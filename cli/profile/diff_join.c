// SPDX-License-Identifier: GPL-2.0-only
#include "profile/diff_join.h"

#include "base/text.h"
#include "symbols/match.h"

/* As in "0x1a2b@cc1". */
static bool is_named_by_address(const struct frame *frame)
{
	return text_starts_with(frame->name, "0x") && strchr(frame->name, '@');
}

static bool is_generated(const struct frame *frame)
{
	return text_starts_with(frame->dso, GENERATED_CODE_NAME);
}

/* How many functions of each binary have samples and a name. */
static struct table count_functions(const struct calltree *tree)
{
	struct table counts = { 0 };

	for (u32 i = 0; i < tree->frames.values.count; i++) {
		const struct frame *frame = calltree_frame(tree, i);
		u32 *count = table_get(&counts, frame->dso, strlen(frame->dso), sizeof(*count));

		*count += !is_named_by_address(frame) && !frame->inlined;
	}
	return counts;
}

static bool has(const struct table *table, const char *name)
{
	return table_find(table, name, strlen(name));
}

static u32 count_in(const struct table *counts, const char *dso)
{
	return *(const u32 *)table_find(counts, dso, strlen(dso));
}

/* app-v1 and app-v2 are one binary if each is in one recording, and they share half their names. */
static void pair_binaries(struct joined_tree *joined, const struct calltree *trees)
{
	struct table counts[] = { count_functions(&trees[OLD]), count_functions(&trees[NEW]) };
	struct table homes = { 0 }, shared = { 0 };

	for (u32 i = 0; i < trees[OLD].frames.values.count; i++) {
		const struct frame *frame = calltree_frame(&trees[OLD], i);
		const char **home;

		if (has(&counts[NEW], frame->dso) || is_generated(frame) || frame->inlined)
			continue;
		home = table_get(&homes, frame->name, strlen(frame->name), sizeof(*home));
		*home = frame->dso;
	}
	for (u32 i = 0; i < trees[NEW].frames.values.count; i++) {
		const struct frame *frame = calltree_frame(&trees[NEW], i);
		const char **home = table_find(&homes, frame->name, strlen(frame->name));
		const char *pair[DIFF_SIDES], **renamed;
		u32 *votes;

		if (!home || has(&counts[OLD], frame->dso) || frame->inlined)
			continue;
		pair[OLD] = *home;
		pair[NEW] = frame->dso;
		votes = table_get(&shared, pair, sizeof(pair), sizeof(*votes));
		(*votes)++;
		if (2 * *votes <
		    MIN(count_in(&counts[OLD], pair[OLD]), count_in(&counts[NEW], pair[NEW])))
			continue;
		renamed = table_get(&joined->renamed, *home, strlen(*home), sizeof(*renamed));
		*renamed = table_intern_text(&joined->twins->names, frame->dso);
	}
	table_free(&counts[OLD]);
	table_free(&counts[NEW]);
	table_free(&homes);
	table_free(&shared);
}

static void find_same_builds(struct joined_tree *joined, const struct calltree *trees)
{
	struct table old_ids = { 0 };

	for (u32 side = 0; side < DIFF_SIDES; side++) {
		vec_for_each(value, &trees[side].profile->locator.locations.values) {
			const struct binary *binary = ((const struct location *)*value)->binary;
			struct build_id id, *old_id;
			const char *dso;

			if (!binary)
				continue;
			dso = binary_name(binary);
			id = binary_mapping_record(binary).mapping.build_id;
			old_id = table_get(&old_ids, dso, strlen(dso), sizeof(id));
			if (side == OLD)
				*old_id = id;
			else if (id.size && old_id->size && build_id_equal(old_id, &id))
				table_intern_text(&joined->same_builds, dso);
		}
	}
	table_free(&old_ids);
}

static const char *joined_dso(struct joined_tree *joined, const struct frame *frame)
{
	const char **renamed = table_find(&joined->renamed, frame->dso, strlen(frame->dso));

	return renamed ? *renamed : table_intern_text(&joined->twins->names, frame->dso);
}

/* A rebuild takes the old build's DWARF away, and all that was inlined would then seem new. */
static void find_flattened(struct joined_tree *joined, const struct calltree *with,
			   const struct calltree *without)
{
	struct table inlining = { 0 };

	vec_for_each(value, &with->frames.values) {
		const struct frame *frame = table_key(*value);

		if (frame->inlined)
			table_intern_text(&inlining, joined_dso(joined, frame));
	}
	vec_for_each(value, &without->frames.values) {
		const struct frame *frame = table_key(*value);
		const char *dso = joined_dso(joined, frame);

		if (FULL_BUILD && frame->binary && has(&inlining, dso) &&
		    !binary_has_dwarf(frame->binary))
			table_intern_text(&joined->flattened, dso);
	}
	table_free(&inlining);
}

static u32 join_frame(struct joined_tree *joined, const struct frame *frame)
{
	bool is_same_build = has(&joined->same_builds, frame->dso);
	const char *steady =
		is_same_build ? frame->name : moved_names_steady(&joined->moved, frame->name);
	bool renamed = has(&joined->renamed, frame->dso);
	struct calltree *shape = joined->twins;
	struct frame same = {
		.inlined = frame->inlined,
		.kernel = frame->kernel,
		.dso = joined_dso(joined, frame),
		.name = table_intern(&shape->names, steady, name_stem_length(steady)),
	};

	if (frame->inlined && has(&joined->flattened, same.dso))
		return NOT_JOINED;
	/* Generated code is a binary for each process, and their ids differ between runs. */
	if (is_generated(frame)) {
		same.dso = table_intern_text(&shape->names, GENERATED_CODE_NAME);
		if (frame->name == frame->dso)
			same.name = same.dso;
	}
	/* Code without a name goes by its binary's, as its addresses mean nothing in another build. */
	if ((is_named_by_address(frame) && !is_same_build) ||
	    (renamed && frame->name[0] == '[' && strstr(frame->name, frame->dso))) {
		char *name = must_format(same.dso[0] == '[' ? "%s" : "[%s]", same.dso);

		same.name = table_intern_text(&shape->names, name);
		free(name);
	}
	return table_index(table_get(&shape->frames, &same, sizeof(same), 0));
}

/* The node that @table has for @key, which is made if there is none. */
static u32 find_node(struct joined_tree *joined, struct table *table, struct bytes key,
		     struct node made)
{
	u32 *index = table_get(table, key.data, key.size, sizeof(*index));

	if (!*index) {
		*index = joined->twins->nodes.count;
		vec_push(&joined->twins[OLD].nodes, made);
		vec_push(&joined->twins[NEW].nodes, made);
	}
	return *index;
}

static void join_side(struct joined_tree *joined, u32 side, const struct calltree *tree,
		      const u32 *events, struct table *children)
{
	u32 *frames = must_calloc(tree->frames.values.count, sizeof(*frames));
	u32 *places = must_calloc(tree->nodes.count, sizeof(*places));

	for (u32 i = 0; i < tree->frames.values.count; i++)
		frames[i] = join_frame(joined, calltree_frame(tree, i));
	vec_for_each(root, &tree->roots.values) {
		const struct origin *from = table_key(*root);
		struct origin origin = { .event = events[from->event] };
		struct bytes key = { (const u8 *)&origin, sizeof(origin) };

		if (origin.event != NOT_JOINED)
			places[*(u32 *)*root] =
				find_node(joined, &joined->twins->roots, key, (struct node){ 0 });
	}
	/* Children come after their parents. */
	for (u32 i = 1; i < tree->nodes.count; i++) {
		const struct node *node = &tree->nodes.items[i];
		u32 step[2] = { places[node->parent] };

		if (!step[0])
			continue;
		step[1] = frames[node->frame];
		if (step[1] == NOT_JOINED)
			places[i] = step[0];
		else
			places[i] = find_node(joined, children,
					      (struct bytes){ (const u8 *)step, sizeof(step) },
					      (struct node){ .parent = step[0], .frame = step[1] });
		weight_add(&joined->twins[side].nodes.items[places[i]].self, node->self);
	}
	free(places);
	free(frames);
}

void joined_tree_build(struct joined_tree *joined, const struct calltree trees[DIFF_SIDES],
		       u32 *const events[DIFF_SIDES])
{
	struct table children = { 0 };

	*joined = (struct joined_tree){ .both = { joined->twins, .side_count = DIFF_SIDES } };
	for (u32 side = 0; side < DIFF_SIDES; side++)
		calltree_init(&joined->twins[side], trees[side].profile, trees[side].options);
	pair_binaries(joined, trees);
	find_same_builds(joined, trees);
	find_flattened(joined, &trees[NEW], &trees[OLD]);
	find_flattened(joined, &trees[OLD], &trees[NEW]);
	moved_names_find(&joined->moved, trees);
	for (u32 side = 0; side < DIFF_SIDES; side++)
		join_side(joined, side, &trees[side], events[side], &children);
	for (u32 side = 0; side < DIFF_SIDES; side++) {
		calltree_sum(&joined->twins[side]);
		joined->both.sides[side] = joined->twins[side].nodes.items;
	}
	table_free(&children);
}

void joined_tree_free(struct joined_tree *joined)
{
	calltree_free(&joined->twins[OLD]);
	calltree_free(&joined->twins[NEW]);
	table_free(&joined->renamed);
	table_free(&joined->same_builds);
	table_free(&joined->flattened);
	moved_names_free(&joined->moved);
}
