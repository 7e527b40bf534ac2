// SPDX-License-Identifier: GPL-2.0-only
#include "profile/calltree.h"

#define FIRST_SLOT_BITS 10

/* Views recurse through the tree, so below this depth inlined functions get no nodes. */
#define INLINED_DEPTH_MAX 3072

static struct frame frame_of(struct calltree *tree, const struct location *location)
{
	struct binary *binary = location->binary;
	struct frame frame = {
		.binary = binary,
		.kernel = binary && binary_is_kernel(binary),
		.dso = table_intern_text(&tree->names, binary ? binary_name(binary) : UNKNOWN_NAME),
	};

	if (location->marks_cut) {
		frame.name = table_intern_text(&tree->names, CUT_SHORT_NAME);
	} else if (location->symbol) {
		frame.symbol = location->symbol;
		frame.name = table_intern_text(&tree->names, symbol_name(binary, location->symbol));
	} else if (tree->options.by_name) {
		char *name = must_format(frame.dso[0] == '[' ? "%s" : "[%s]", frame.dso);

		frame.name = table_intern_text(&tree->names, name);
		free(name);
	} else if (binary || location->shown_address) {
		frame.address = location->shown_address;
	} else {
		frame.name = frame.dso;
	}
	frame.holder = frame.name;
	return frame;
}

/* @level is as for location_line(). */
static u32 add_frame(struct calltree *tree, struct frame frame, const struct location *location,
		     size_t level)
{
	struct source_line line = { 0 };

	if (tree->options.keys & SORT_BIT(SORT_SRCLINE))
		line = location_line(location, level);
	if (line.file) {
		frame.file = table_intern_text(&tree->names, line.file);
		frame.line = line.number;
	}
	if (tree->options.by_name && !tree->options.keeps_symbols) {
		frame.binary = NULL;
		frame.symbol = NULL;
		frame.holder = NULL;
	}
	return table_index(table_get(&tree->frames, &frame, sizeof(frame), 0));
}

static void list_frames(struct calltree *tree, const struct location *location,
			struct tree_step *step)
{
	struct frame holder = frame_of(tree, location), inlined = holder;
	size_t level = 0;

	step->first_frame = tree->step_frames.count;
	inlined.inlined = true;
	for (const struct inlined_call *call = location->inlined; call; call = call->caller) {
		inlined.name = table_intern_text(&tree->names, call->function ?: UNKNOWN_NAME);
		vec_push(&tree->step_frames, add_frame(tree, inlined, location, level++));
	}
	vec_push(&tree->step_frames, add_frame(tree, holder, location, level));
	step->frame_count = level + 1;
}

/* The slot that holds this node, or the empty one where it belongs. */
static inline u32 *find_slot(const struct calltree *tree, u32 parent, u32 frame)
{
	u64 hash = ((u64)frame << 32 | parent) * GOLDEN_RATIO_64;
	size_t mask = ((size_t)1 << tree->slot_bits) - 1;

	for (size_t at = hash >> (64 - tree->slot_bits);; at = (at + 1) & mask) {
		const struct node *node = &tree->nodes.items[tree->slots[at]];

		if (!tree->slots[at] || (node->parent == parent && node->frame == frame))
			return &tree->slots[at];
	}
}

static void hash_nodes(struct calltree *tree, u32 slot_bits)
{
	free(tree->slots);
	tree->slots = must_calloc((size_t)1 << slot_bits, sizeof(*tree->slots));
	tree->slot_bits = slot_bits;
	for (u32 i = 1; i < tree->nodes.count; i++) {
		const struct node *node = &tree->nodes.items[i];

		if (node->parent)
			*find_slot(tree, node->parent, node->frame) = i;
	}
}

static u32 add_node(struct calltree *tree, u32 parent, u32 frame)
{
	vec_push(&tree->nodes, { .parent = parent, .frame = frame });
	if (tree->nodes.count >> (tree->slot_bits - 1))
		hash_nodes(tree, tree->slot_bits + 1);
	return tree->nodes.count - 1;
}

static inline u32 find_child(struct calltree *tree, u32 parent, u32 frame)
{
	u32 child = tree->nodes.items[parent].first_child, *slot;

	/* While samples are added, first_child is the child that was last entered. */
	if (child && tree->nodes.items[child].frame == frame)
		return child;
	slot = find_slot(tree, parent, frame);
	child = *slot;
	if (!child) {
		*slot = tree->nodes.count;
		child = add_node(tree, parent, frame);
	}
	tree->nodes.items[parent].first_child = child;
	return child;
}

static u32 find_root(struct calltree *tree, const struct sample *sample)
{
	struct origin origin = { .event = sample->event->index };
	u32 *root;

	for (u32 keys = tree->options.keys; keys; keys &= keys - 1) {
		const struct sort_key_spec *key = &sort_keys[__builtin_ctz(keys)];

		if (key->take_sample)
			key->take_sample(&origin, sample);
	}
	if (tree->last_root && !memcmp(table_key(tree->last_root), &origin, sizeof(origin)))
		return *tree->last_root;
	root = table_get(&tree->roots, &origin, sizeof(origin), sizeof(*root));
	if (!*root)
		*root = add_node(tree, 0, 0);
	tree->last_root = root;
	return *root;
}

/* @from is a node with @depth frames above it. */
static void take_step(struct calltree *tree, struct tree_step *step, u32 from, size_t depth)
{
	const u32 *frames = &tree->step_frames.items[step->first_frame];
	u32 level = step->frame_count - 1;
	u32 node = find_child(tree, from, frames[level]);

	while (level-- && ++depth < INLINED_DEPTH_MAX)
		node = find_child(tree, node, frames[level]);
	step->last_from = from;
	step->last_to = node;
}

static int add_sample(void *context, const struct sample *sample)
{
	struct calltree *tree = context;
	size_t depth = 0;
	u32 node;

	if (!tree->slots)
		hash_nodes(tree, tree->slot_bits);
	node = find_root(tree, sample);
	for (size_t i = sample->depth; i--;) {
		const struct location *location = sample->stack[i];
		struct tree_step *step = location_slot(&tree->steps, location);

		if (step->last_from != node) {
			if (!step->frame_count)
				list_frames(tree, location, step);
			take_step(tree, step, node, depth);
		}
		node = step->last_to;
		depth += step->frame_count;
	}
	weight_add(&tree->nodes.items[node].self, (struct weight){ 1, sample->period });
	return 0;
}

void calltree_sum(struct calltree *tree)
{
	struct node *nodes = tree->nodes.items;

	/* Views need the memory more; the next sample, if one comes, builds it again. */
	free(tree->slots);
	tree->slots = NULL;

	vec_for_each(node, &tree->nodes) {
		node->first_child = 0;
		node->total = node->self;
	}
	/* Children come after their parents. */
	for (u32 i = tree->nodes.count - 1; i; i--) {
		struct node *parent = &nodes[nodes[i].parent];

		weight_add(&parent->total, nodes[i].total);
		nodes[i].next_sibling = parent->first_child;
		parent->first_child = i;
	}
}

static enum detail needed_detail(const struct calltree *tree)
{
	if (tree->options.keys & SORT_BIT(SORT_SRCLINE))
		return DETAIL_MAPPED_ADDRESS;
	return tree->options.functions ? DETAIL_FUNCTION : DETAIL_BINARY;
}

struct sample_consumer calltree_consumer(struct calltree *tree)
{
	return (struct sample_consumer){
		.detail = needed_detail(tree),
		.stacks = tree->options.stacks,
		.filters_callers = tree->options.filters_callers,
		.visit = add_sample,
		.context = tree,
	};
}

void calltree_init(struct calltree *tree, const struct profile *profile,
		   struct calltree_options options)
{
	*tree = (struct calltree){
		.profile = profile,
		.options = options,
		.slot_bits = FIRST_SLOT_BITS,
	};
	vec_push(&tree->nodes, { 0 });
}

int calltree_build(struct calltree *tree, struct profile *profile, struct calltree_options options)
{
	int err;

	calltree_init(tree, profile, options);
	profile_connect(profile, calltree_consumer(tree));
	err = profile_read(profile);
	calltree_sum(tree);
	return err;
}

void calltree_free(struct calltree *tree)
{
	vec_free(&tree->nodes);
	table_free(&tree->roots);
	table_free(&tree->frames);
	table_free(&tree->names);
	vec_free(&tree->steps);
	vec_free(&tree->step_frames);
	free(tree->slots);
}
