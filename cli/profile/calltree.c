// SPDX-License-Identifier: GPL-2.0-only
#include "profile/calltree.h"

#include "base/search.h"
#include "base/text.h"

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

	if (location->symbol) {
		frame.symbol = tree->options.by_name ? NULL : location->symbol;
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

static u32 add_frame(struct calltree *tree, struct frame frame, struct source_line line)
{
	if (tree->options.keys & SORT_BIT(SORT_SRCLINE) && line.file) {
		frame.file = table_intern_text(&tree->names, line.file);
		frame.line = line.number;
	}
	if (tree->options.by_name) {
		frame.binary = NULL;
		frame.holder = NULL;
	}
	return table_index(table_get(&tree->frames, &frame, sizeof(frame), 0));
}

/* The frames at a location, outermost first. */
struct frame_list {
	u32 count;
	u32 frames[];
};

static struct frame_list *list_frames(struct calltree *tree, const struct location *location)
{
	struct frame frame = frame_of(tree, location);
	const struct source_frame *source = NULL;
	struct source_line line = { 0 };
	struct frame_list *list;
	size_t inlined =
		tree->options.stacks ? profile_inlined(tree->profile, location, &source) : 0;

	if (inlined)
		line = source[inlined].line;
	else if (FULL_BUILD && location->binary && tree->options.keys & SORT_BIT(SORT_SRCLINE))
		line = binary_find_line(location->binary, location->position);
	list = arena_take(&tree->frame_lists, sizeof(*list) + (1 + inlined) * sizeof(u32));
	list->frames[list->count++] = add_frame(tree, frame, line);

	frame.inlined = true;
	for (size_t i = inlined; i--;) {
		frame.name = table_intern_text(&tree->names, source[i].function ?: UNKNOWN_NAME);
		list->frames[list->count++] = add_frame(tree, frame, source[i].line);
	}
	return list;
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
	vec_push(&tree->nodes, { parent, frame, .depth = tree->nodes.items[parent].depth + 1 });
	if (tree->nodes.count >> (tree->slot_bits - 1))
		hash_nodes(tree, tree->slot_bits + 1);
	return tree->nodes.count - 1;
}

static inline u32 find_child(struct calltree *tree, u32 parent, u32 frame)
{
	u32 child = tree->nodes.items[parent].first_child, *slot;

	/* Until the tree is linked, first_child is the child that was last entered. */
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
	const struct record *record = sample->record;
	u32 keys = tree->options.keys, *root;
	struct origin origin = {
		.comm = keys & SORT_BIT(SORT_COMM) ? sample->comm : NULL,
		.event = sample->event->index,
		.pid = keys & SORT_BIT(SORT_PID) ? record->pid : 0,
		.tid = keys & SORT_BIT(SORT_TID) ? record->tid : 0,
		.cpu = keys & SORT_BIT(SORT_CPU) ? record->sample.cpu : 0,
	};
	const struct origin *last = tree->last_root ? table_key(tree->last_root) : NULL;

	if (last && last->comm == origin.comm && last->event == origin.event &&
	    last->pid == origin.pid && last->tid == origin.tid && last->cpu == origin.cpu)
		return *tree->last_root;
	root = table_get(&tree->roots, &origin, sizeof(origin), sizeof(*root));
	if (!*root)
		*root = add_node(tree, 0, 0);
	tree->last_root = root;
	return *root;
}

static void step_through(struct calltree *tree, struct location *location, u32 node)
{
	const struct frame_list *list;

	if (!location->memo)
		location->memo = list_frames(tree, location);
	list = location->memo;
	location->last_parent = node;
	node = find_child(tree, node, list->frames[0]);
	for (u32 i = 1; i < list->count && tree->nodes.items[node].depth < INLINED_DEPTH_MAX; i++)
		node = find_child(tree, node, list->frames[i]);
	location->last_node = node;
}

static int add_sample(void *context, const struct sample *sample)
{
	struct calltree *tree = context;
	struct location *const *stack = &sample->location;
	u32 node = find_root(tree, sample);
	size_t depth = 1;

	if (tree->options.stacks) {
		depth = profile_stack(tree->profile, sample);
		stack = tree->profile->stack;
	}
	while (depth--) {
		if (stack[depth]->last_parent != node)
			step_through(tree, stack[depth], node);
		node = stack[depth]->last_node;
	}
	weight_add(&tree->nodes.items[node].self, (struct weight){ 1, sample->period });
	return 0;
}

/* Children come after their parents. */
static void link_and_sum(struct calltree *tree)
{
	struct node *nodes = tree->nodes.items;

	vec_for_each(node, &tree->nodes)
		node->first_child = 0;
	for (u32 i = tree->nodes.count - 1; i; i--) {
		struct node *parent = &nodes[nodes[i].parent];

		weight_add(&nodes[i].total, nodes[i].self);
		weight_add(&parent->total, nodes[i].total);
		nodes[i].next_sibling = parent->first_child;
		parent->first_child = i;
	}
}

static enum detail needed_detail(const struct calltree *tree)
{
	const struct profile_options *input = tree->profile->options;

	if (tree->options.keys & SORT_BIT(SORT_SRCLINE))
		return DETAIL_MAPPED_ADDRESS;
	if (!tree->options.functions)
		return DETAIL_BINARY;
	return FULL_BUILD && tree->options.stacks && !input->no_inline ? DETAIL_MAPPED_ADDRESS :
									 DETAIL_FUNCTION;
}

int calltree_build(struct calltree *tree, struct profile *profile, struct calltree_options options)
{
	int err;

	*tree = (struct calltree){ .profile = profile, .options = options };
	vec_push(&tree->nodes, { 0 });
	hash_nodes(tree, FIRST_SLOT_BITS);
	profile->options->detail = needed_detail(tree);
	err = profile_read(profile, add_sample, tree);
	free(tree->slots);
	link_and_sum(tree);
	return err;
}

void calltree_free(struct calltree *tree)
{
	vec_free(&tree->nodes);
	table_free(&tree->roots);
	table_free(&tree->frames);
	arena_free(&tree->frame_lists);
	table_free(&tree->names);
}

const char *frame_name(const struct frame *frame, char spare[FRAME_TEXT_SIZE])
{
	if (frame->name)
		return frame->name;
	text_copy_number(stpcpy(spare, "0x"), frame->address, 16, 16, '0');
	return spare;
}

const char *frame_line(const struct frame *frame, char spare[FRAME_TEXT_SIZE])
{
	snprintf(spare, FRAME_TEXT_SIZE, "%s:%u", frame->file ? basename(frame->file) : "??",
		 frame->line);
	return spare;
}

static int compare_texts(const char *a, const char *b)
{
	return a == b ? 0 : strcmp(a ?: "", b ?: "");
}

int frame_compare(const struct frame *a, const struct frame *b)
{
	return compare_texts(a->name, b->name)	       ?:
		       compare_texts(a->dso, b->dso)   ?:
		       compare_texts(a->file, b->file) ?:
		       ORDER(a->line, b->line)	       ?:
		       ORDER(a->address, b->address)   ?:
							 ORDER(a->inlined, b->inlined);
}
