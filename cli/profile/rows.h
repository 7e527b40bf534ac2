/* SPDX-License-Identifier: GPL-2.0-only */
/* A call tree summed by its sort keys, and the call graph of each sum. */
#ifndef PMUCTL_PROFILE_ROWS_H
#define PMUCTL_PROFILE_ROWS_H

#include "profile/calltree.h"

struct row_key {
	struct origin origin;
	struct frame frame; /* fields that are not sorted by are zero */
};

struct row {
	struct weight self;
	struct weight total; /* with what it calls, if children are summed */
	u32 first_node;	     /* of those that make up the total, linked by next_nodes */
	u32 times_on_stack;
};

struct rows {
	const struct calltree *tree;
	bool children;
	struct table table; /* struct row, by struct row_key */
	u32 *next_nodes;
	VEC(struct row *) * by_event; /* the heaviest first */
	struct weight *sums;	      /* for each event, the samples that count in any row */
	u32 *branch_of_frame;
};

void rows_build(struct rows *rows, const struct calltree *tree, bool children);
void rows_free(struct rows *rows);

static inline const struct row_key *row_key(const struct row *row)
{
	return table_key(row);
}

/* The same row of another event, or NULL. */
const struct row *rows_find_twin(const struct rows *rows, const struct row *row, u32 event);

/* A node of the tree that a branch has reached, from the node that it set out from. */
struct strand {
	u32 node, start;
	u32 next; /* in its branch: an index plus one, or 0 */
};

/* The strands that have come to one function. */
struct branch {
	const struct frame *frame;
	struct weight weight;
	u32 first_strand;
};

/* The branches that leave one point of a call graph, the heaviest first. */
struct fork {
	VEC(struct branch) branches;
	VEC(struct strand) strands;
	bool to_callers;
};

/* The start of @row's graph. Branches of less than @min_period are left out. */
struct fork fork_of_row(const struct rows *rows, const struct row *row, bool to_callers,
			u64 min_period);
struct fork fork_of_branch(const struct rows *rows, const struct fork *from,
			   const struct branch *branch, u64 min_period);
void fork_free(struct fork *fork);

#endif
