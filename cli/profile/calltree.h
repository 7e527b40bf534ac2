/* SPDX-License-Identifier: GPL-2.0-only */
/* All samples summed by call stack. Without stacks, the tree is one level deep. */
#ifndef PMUCTL_PROFILE_CALLTREE_H
#define PMUCTL_PROFILE_CALLTREE_H

#include "profile/profile.h"

enum sort_key {
	SORT_COMM,
	SORT_PID,
	SORT_TID,
	SORT_CPU,
	SORT_DSO,
	SORT_SYMBOL,
	SORT_SRCLINE,
	SORT_KEYS
};

#define SORT_BIT(key) (1U << (key))

#define FRAME_TEXT_SIZE 4200 /* a path and a line number */

/* Where samples came from. Fields that are not sorted by are zero. */
struct origin {
	const char *comm;
	u32 event, pid, tid, cpu;
};

/* A function, or a line of one. Equal strings are one pointer, so that the struct is a key. */
struct frame {
	u64 address; /* stands in for a function that has no name */
	u32 line;
	u16 inlined, kernel;
	const struct binary *binary;
	const struct symbol *symbol; /* tells functions of one name apart */
	const char *dso, *name, *file;
	const char *holder; /* the real function: name, unless that is inlined */
};

/* Nodes are told by their index, and 0 is none. A root has no parent and no frame. */
struct node {
	u32 parent, frame;
	u32 first_child;
	union {
		u32 depth; /* while the tree is built */
		u32 next_sibling;
	};
	struct weight self, total;
};

struct calltree_options {
	u32 keys; /* SORT_BIT()s */
	bool stacks;
	bool functions; /* without, frames tell only binaries apart */
	bool by_name;	/* frames are just their names, and what has none is named by its binary */
};

struct calltree {
	struct profile *profile;
	struct calltree_options options;
	VEC(struct node) nodes;
	struct table roots; /* a node's u32 index, by struct origin */
	struct table frames, names;
	struct arena frame_lists;
	u32 *slots; /* nodes, hashed by parent and frame */
	u32 slot_bits;
	const u32 *last_root;
};

/* Reads the whole profile. Returns as profile_read() does; free the tree either way. */
int calltree_build(struct calltree *tree, struct profile *profile, struct calltree_options options);
void calltree_free(struct calltree *tree);

static inline const struct frame *calltree_frame(const struct calltree *tree, u32 frame)
{
	return table_key(tree->frames.values.items[frame]);
}

/* Its name, or else its address, which is written to @spare. */
const char *frame_name(const struct frame *frame, char spare[FRAME_TEXT_SIZE]);

/* "file:line", or "??:0", which is written to @spare. */
const char *frame_line(const struct frame *frame, char spare[FRAME_TEXT_SIZE]);

/* Orders by name, then by all else that can be shown. */
int frame_compare(const struct frame *a, const struct frame *b);

#endif
