// SPDX-License-Identifier: GPL-2.0-only
/* A row's call graph, merged from the tree one fork at a time, so that only what shows is built. */
#include "base/search.h"
#include "profile/rows.h"

static void add_strand(const struct rows *rows, struct fork *fork, u32 node, u32 start)
{
	const struct node *nodes = rows->tree->nodes.items;
	const struct frame *frame = calltree_frame(rows->tree, nodes[node].frame);
	u32 *index = &rows->branch_of_frame[nodes[node].frame];
	struct branch *branch;

	/* The index may be left over from another fork. */
	if (*index >= fork->branches.count || fork->branches.items[*index].frame != frame) {
		*index = fork->branches.count;
		vec_push(&fork->branches, { .frame = frame });
	}
	branch = &fork->branches.items[*index];
	weight_add(&branch->weight, rows->children ? nodes[start].total : nodes[start].self);
	vec_push(&fork->strands, { node, start, branch->first_strand });
	branch->first_strand = fork->strands.count;
}

static int compare_branches(const void *first, const void *second)
{
	const struct branch *a = first, *b = second;

	return ORDER(b->weight.period, a->weight.period) ?: frame_compare(a->frame, b->frame);
}

static struct fork prune(struct fork fork, u64 min_period)
{
	size_t kept = 0;

	vec_for_each(branch, &fork.branches)
		if (branch->weight.period >= min_period)
			fork.branches.items[kept++] = *branch;
	fork.branches.count = kept;
	vec_sort(&fork.branches, compare_branches);
	return fork;
}

/* The step after @above on the way down to @node; with @above 0, the first below the root. */
static u32 step_towards(const struct node *nodes, u32 above, u32 node)
{
	while (nodes[node].parent != above && nodes[nodes[node].parent].parent)
		node = nodes[node].parent;
	return node;
}

struct fork fork_of_row(const struct rows *rows, const struct row *row, bool to_callers,
			u64 min_period)
{
	struct fork fork = { .to_callers = to_callers };
	bool from_root = !to_callers && !rows->children;

	if (row->total.period < min_period)
		return fork;
	for (u32 node = row->first_node; node; node = rows->next_nodes[node])
		add_strand(rows, &fork,
			   from_root ? step_towards(rows->tree->nodes.items, 0, node) : node, node);
	return prune(fork, min_period);
}

struct fork fork_of_branch(const struct rows *rows, const struct fork *from,
			   const struct branch *branch, u64 min_period)
{
	const struct node *nodes = rows->tree->nodes.items;
	struct fork fork = { .to_callers = from->to_callers };

	for (u32 i = branch->first_strand; i; i = from->strands.items[i - 1].next) {
		struct strand strand = from->strands.items[i - 1];
		const struct node *node = &nodes[strand.node];

		if (fork.to_callers) {
			if (nodes[node->parent].parent)
				add_strand(rows, &fork, node->parent, strand.start);
		} else if (rows->children) {
			for (u32 child = node->first_child; child;
			     child = nodes[child].next_sibling)
				add_strand(rows, &fork, child, child);
		} else if (strand.node != strand.start) {
			add_strand(rows, &fork, step_towards(nodes, strand.node, strand.start),
				   strand.start);
		}
	}
	return prune(fork, min_period);
}

void fork_free(struct fork *fork)
{
	vec_free(&fork->branches);
	vec_free(&fork->strands);
}
