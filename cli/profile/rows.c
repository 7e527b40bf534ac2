// SPDX-License-Identifier: GPL-2.0-only
#include "profile/rows.h"

#include <endian.h>

#include "base/search.h"

/* NULL if the filter leaves the frame out. With @as_holder, inlined code counts for its holder. */
static struct row *find_row(struct rows *rows, const struct origin *origin,
			    const struct frame *frame, bool as_holder)
{
	const struct profile_options *options = rows->tree->profile->options;
	const char *name = as_holder ? frame->holder : frame->name;
	struct row_key key = { .origin = *origin };
	u32 keys = rows->tree->options.keys;

	if (options->visit_excluded_locations &&
	    !filter_takes_code(&options->filter, frame->binary, name ?: UNKNOWN_NAME))
		return NULL;
	if (keys & (SORT_BIT(SORT_DSO) | SORT_BIT(SORT_SYMBOL)))
		key.frame.dso = frame->dso;
	if (keys & SORT_BIT(SORT_SYMBOL)) {
		key.frame.name = name;
		key.frame.address = frame->address;
		key.frame.kernel = frame->kernel;
		key.frame.inlined = frame->inlined && !as_holder;
		key.frame.symbol = key.frame.inlined ? NULL : frame->symbol;
	}
	key.frame.file = frame->file;
	key.frame.line = frame->line;
	return table_get(&rows->table, &key, sizeof(key), sizeof(struct row));
}

static void add_to_total(struct rows *rows, struct row *row, u32 node, struct weight weight)
{
	weight_add(&row->total, weight);
	rows->next_nodes[node] = row->first_node;
	row->first_node = node;
}

/* @taken says that a caller has a row, so that the event's sum has these samples already. */
static void sum_children(struct rows *rows, const struct origin *origin, u32 parent, bool taken)
{
	const struct node *nodes = rows->tree->nodes.items;

	for (u32 i = nodes[parent].first_child; i; i = nodes[i].next_sibling) {
		const struct frame *frame = calltree_frame(rows->tree, nodes[i].frame);
		struct row *caller = rows->children ? find_row(rows, origin, frame, false) : NULL;
		struct row *sampled = NULL;

		/* Recursion counts once. */
		if (caller && !caller->times_on_stack++)
			add_to_total(rows, caller, i, nodes[i].total);
		if (nodes[i].self.samples)
			sampled = caller && !frame->inlined ? caller :
							      find_row(rows, origin, frame, true);
		if (sampled) {
			weight_add(&sampled->self, nodes[i].self);
			if (!rows->children)
				add_to_total(rows, sampled, i, nodes[i].self);
			else if (!sampled->times_on_stack)
				weight_add(&sampled->total, nodes[i].self);
		}
		if (!taken && (caller || sampled))
			weight_add(&rows->sums[origin->event],
				   caller ? nodes[i].total : nodes[i].self);
		sum_children(rows, origin, i, taken || caller);
		if (caller)
			caller->times_on_stack--;
	}
}

static int compare_keys(const struct row_key *a, const struct row_key *b)
{
	return frame_compare(&a->frame, &b->frame) ?:
		       strcmp(a->origin.comm ?: "", b->origin.comm ?: "") ?:
		       ORDER(a->origin.pid, b->origin.pid) ?:
		       ORDER(a->origin.tid, b->origin.tid) ?:
							     ORDER(a->origin.cpu, b->origin.cpu);
}

/* What mostly decides a row's place, so that sorting seldom has to go to the row. */
struct rank {
	u64 total, self, name;
	struct row *row;
};

/* Where totals are equal, the caller has the smaller share of its own, and comes first. */
static int compare_ranks(const void *first, const void *second)
{
	const struct rank *a = first, *b = second;

	return ORDER(b->total, a->total)       ?:
		       ORDER(a->self, b->self) ?:
		       ORDER(a->name, b->name) ?:
						 compare_keys(row_key(a->row), row_key(b->row));
}

static void sort_rows(struct row **rows, size_t count)
{
	struct rank *ranks = must_calloc(count, sizeof(*ranks));

	for (size_t i = 0; i < count; i++) {
		const struct frame *frame = &row_key(rows[i])->frame;
		u64 letters = 0;

		if (frame->name)
			memcpy(&letters, frame->name, strnlen(frame->name, sizeof(letters)));
		ranks[i] = (struct rank){ rows[i]->total.period, rows[i]->self.period,
					  be64toh(letters) | frame->address, rows[i] };
	}
	qsort(ranks, count, sizeof(*ranks), compare_ranks);
	for (size_t i = 0; i < count; i++)
		rows[i] = ranks[i].row;
	free(ranks);
}

void rows_build(struct rows *rows, const struct calltree *tree, bool children)
{
	size_t events = tree->profile->totals.count;

	*rows = (struct rows){ .tree = tree, .children = children };
	rows->next_nodes = must_calloc(tree->nodes.count, sizeof(*rows->next_nodes));
	rows->branch_of_frame = must_calloc(tree->frames.values.count, sizeof(u32));
	rows->by_event = must_calloc(events, sizeof(*rows->by_event));
	rows->sums = must_calloc(events, sizeof(*rows->sums));

	vec_for_each(root, &tree->roots.values)
		sum_children(rows, table_key(*root), *(u32 *)*root, false);
	vec_for_each(row, &rows->table.values)
		vec_push(&rows->by_event[row_key(*row)->origin.event], *row);
	for (size_t i = 0; i < events; i++)
		sort_rows(rows->by_event[i].items, rows->by_event[i].count);
}

void rows_free(struct rows *rows)
{
	for (size_t i = 0; i < rows->tree->profile->totals.count; i++)
		vec_free(&rows->by_event[i]);
	free(rows->by_event);
	free(rows->sums);
	free(rows->next_nodes);
	free(rows->branch_of_frame);
	table_free(&rows->table);
}

const struct row *rows_find_twin(const struct rows *rows, const struct row *row, u32 event)
{
	struct row_key key;

	if (row_key(row)->origin.event == event)
		return row;
	key = *row_key(row);
	key.origin.event = event;
	return table_find(&rows->table, &key, sizeof(key));
}
