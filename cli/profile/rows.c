// SPDX-License-Identifier: GPL-2.0-only
#include "profile/rows.h"

#include <endian.h>

#include "base/search.h"

static bool is_left_out(const struct profile *profile, const struct frame *frame)
{
	bool has_name = frame->symbol && !frame->symbol->nameless;
	struct named_code code = {
		.binary = frame->binary,
		.symbol = frame->inlined ? NULL : frame->symbol,
		.name = frame->symbol ? frame->name : NULL,
	};

	if (profile->options->filter.only_named && !has_name)
		return true;
	return !sieve_takes_code(&profile->sieve, code);
}

/* NULL if the filter leaves the frame out. */
static struct row *find_row(struct rows *rows, const struct origin *origin,
			    const struct frame *frame)
{
	const struct calltree *tree = rows->tree;
	struct row_key key = { .origin = *origin };

	if (tree->options.filters_callers && is_left_out(tree->profile, frame))
		return NULL;
	for (u32 keys = tree->options.keys; keys; keys &= keys - 1) {
		const struct sort_key_spec *spec = &sort_keys[__builtin_ctz(keys)];

		if (spec->take_frame)
			spec->take_frame(&key.frame, frame);
	}
	return table_get(&rows->table, &key, sizeof(key), sizeof(struct row));
}

/* A sample in inlined code is the own cost of the function that holds it. */
static struct row *find_holder_row(struct rows *rows, const struct origin *origin,
				   const struct frame *frame)
{
	struct frame holder = *frame;

	holder.name = frame->holder;
	holder.inlined = false;
	return find_row(rows, origin, &holder);
}

static void add_to_total(struct rows *rows, struct row *row, u32 node, struct weight weight)
{
	weight_add(&row->total, weight);
	rows->next_nodes[node] = row->first_node;
	row->first_node = node;
}

static void sum_own_samples(struct rows *rows, const struct origin *origin, u32 parent)
{
	const struct node *nodes = rows->tree->nodes.items;

	for (u32 i = nodes[parent].first_child; i; i = nodes[i].next_sibling) {
		const struct frame *frame = calltree_frame(rows->tree, nodes[i].frame);
		struct row *row =
			nodes[i].self.samples ? find_holder_row(rows, origin, frame) : NULL;

		if (row) {
			weight_add(&row->self, nodes[i].self);
			add_to_total(rows, row, i, nodes[i].self);
		}
		sum_own_samples(rows, origin, i);
	}
}

static void sum_with_children(struct rows *rows, const struct origin *origin, u32 parent)
{
	const struct node *nodes = rows->tree->nodes.items;

	for (u32 i = nodes[parent].first_child; i; i = nodes[i].next_sibling) {
		const struct frame *frame = calltree_frame(rows->tree, nodes[i].frame);
		struct row *row = find_row(rows, origin, frame), *holder = row;

		/* Recursion counts once. */
		if (row && !row->times_on_stack++)
			add_to_total(rows, row, i, nodes[i].total);
		if (frame->inlined && nodes[i].self.samples)
			holder = find_holder_row(rows, origin, frame);
		if (holder) {
			weight_add(&holder->self, nodes[i].self);
			/* By source line, the holder's row is not the one that it has as a caller. */
			if (!holder->times_on_stack)
				weight_add(&holder->total, nodes[i].self);
		}
		sum_with_children(rows, origin, i);
		if (row)
			row->times_on_stack--;
	}
}

/* What mostly decides a row's place, so that sorting seldom has to go to the row. */
struct rank {
	u64 total, self;
	u64 name; /* its first letters, or the address that stands in for it */
	struct row *row;
};

/* Where totals are equal, the caller has the smaller share of its own, and comes first. */
static int compare_ranks(const void *first, const void *second)
{
	const struct rank *a = first, *b = second;
	int order = ORDER(b->total, a->total) ?: ORDER(a->self, b->self);

	if (!order)
		order = ORDER(a->name, b->name);
	return order ?: row_key_compare(row_key(a->row), row_key(b->row));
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
	size_t events = tree->profile->sums.count;

	*rows = (struct rows){ .tree = tree, .children = children, .event_count = events };
	rows->next_nodes = must_calloc(tree->nodes.count, sizeof(*rows->next_nodes));
	rows->by_event = must_calloc(events, sizeof(*rows->by_event));

	vec_for_each(root, &tree->roots.values) {
		if (children)
			sum_with_children(rows, table_key(*root), *(u32 *)*root);
		else
			sum_own_samples(rows, table_key(*root), *(u32 *)*root);
	}
	vec_for_each(row, &rows->table.values)
		vec_push(&rows->by_event[row_key(*row)->origin.event], *row);
	for (size_t i = 0; i < events; i++)
		sort_rows(rows->by_event[i].items, rows->by_event[i].count);
}

void rows_free(struct rows *rows)
{
	for (size_t i = 0; i < rows->event_count; i++)
		vec_free(&rows->by_event[i]);
	free(rows->by_event);
	free(rows->next_nodes);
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
