// SPDX-License-Identifier: GPL-2.0-only
#include "perfdata/order.h"

static bool run_precedes(const struct run *a, const struct run *b)
{
	return a->time != b->time ? a->time < b->time : a->sequence < b->sequence;
}

static void run_swap(struct run *a, struct run *b)
{
	struct run kept = *a;

	*a = *b;
	*b = kept;
}

static void end_growing_run(struct order *order)
{
	size_t at = order->heap.count;
	struct run *heap;

	if (!order->growing.chunk)
		return;
	vec_push(&order->heap, order->growing);
	order->growing.chunk = NULL;
	heap = order->heap.items;
	for (; at && run_precedes(&heap[at], &heap[(at - 1) / 2]); at = (at - 1) / 2)
		run_swap(&heap[at], &heap[(at - 1) / 2]);
}

bool order_add(struct order *order, struct chunk *chunk, const u8 *record, size_t size, u64 time)
{
	struct run *run = &order->growing;
	bool starts = run->chunk != chunk || run->end != record || time < order->last_time;

	if (starts) {
		end_growing_run(order);
		*run = (struct run){ time, run->sequence + 1, record, record, chunk };
	}
	run->end += size;
	order->last_time = time;
	order->latest_time = MAX(order->latest_time, time);
	return starts;
}

struct run *order_first(struct order *order, u64 limit)
{
	end_growing_run(order);
	return order->heap.count && order->heap.items->time <= limit ? order->heap.items : NULL;
}

void order_settle(struct order *order)
{
	struct run *heap = order->heap.items;

	if (heap->at == heap->end)
		*heap = heap[--order->heap.count];
	for (size_t at = 0, child = 1; child < order->heap.count; at = child, child = 2 * at + 1) {
		if (child + 1 < order->heap.count && run_precedes(&heap[child + 1], &heap[child]))
			child++;
		if (!run_precedes(&heap[child], &heap[at]))
			break;
		run_swap(&heap[at], &heap[child]);
	}
}
