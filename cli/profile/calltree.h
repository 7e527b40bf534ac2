/* SPDX-License-Identifier: GPL-2.0-only */
/* All samples summed by call stack. Without stacks, the tree is one level deep. */
#ifndef PMUCTL_PROFILE_CALLTREE_H
#define PMUCTL_PROFILE_CALLTREE_H

#include "profile/sort.h"

/* Nodes are told by their index, and 0 is none. A root has no parent and no frame. */
struct node {
	u32 parent, frame;
	struct weight self;
	/* Set by calltree_sum(). */
	u32 first_child, next_sibling;
	struct weight total;
};

struct calltree_options {
	u32 keys; /* SORT_BIT()s */
	bool stacks;
	bool filters_callers; /* as in struct sample_consumer */
	bool functions;	      /* without, frames tell only binaries apart */
	bool by_name; /* frames are just their names, and what has none is named by its binary */
	bool keeps_symbols; /* even so */
};

/* What a tree remembers of one location. */
struct tree_step {
	u32 first_frame, frame_count; /* in step_frames, innermost first */
	u32 last_from, last_to;	      /* the nodes between which it last led */
};

struct calltree {
	const struct profile *profile;
	struct calltree_options options;
	VEC(struct node) nodes;
	struct table roots; /* a node's u32 index, by struct origin */
	struct table frames, names;

	/* Caches, for adding samples. */
	VEC(struct tree_step) steps; /* by location */
	VEC(u32) step_frames;
	u32 *slots; /* nodes, hashed by parent and frame */
	u32 slot_bits;
	const u32 *last_root;
};

void calltree_init(struct calltree *tree, const struct profile *profile,
		   struct calltree_options options);
void calltree_free(struct calltree *tree);

/* For profile_connect(): it adds each sample to @tree. */
struct sample_consumer calltree_consumer(struct calltree *tree);

/* Makes the tree ready to view. It can take more samples afterwards, and be summed again. */
void calltree_sum(struct calltree *tree);

/* All of the above for a whole file. Returns as profile_read() does; free the tree either way. */
int calltree_build(struct calltree *tree, struct profile *profile, struct calltree_options options);

static inline const struct frame *calltree_frame(const struct calltree *tree, u32 frame)
{
	return table_key(tree->frames.values.items[frame]);
}

#endif
