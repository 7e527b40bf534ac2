// SPDX-License-Identifier: GPL-2.0-only
#include "symbols/symbol_list.h"

#include "base/search.h"

/* Assembly can define functions inside a function; look this far back for the outer one. */
#define NESTED_MAX 8

struct symbol *symbol_list_find(const struct symbol_list *list, u64 position)
{
	size_t after = vec_count_leading(symbol, &list->all, symbol->start <= position);

	for (size_t back = 1; back <= after && back <= NESTED_MAX; back++)
		if (position < list->all.items[after - back].end)
			return &list->all.items[after - back];
	return NULL;
}

struct symbol *symbol_set_add(struct symbol_set *set, struct arena *arena, struct symbol symbol)
{
	typeof(set->all) *all = &set->all;
	size_t first = vec_count_leading(old, all, (*old)->end <= symbol.start);
	size_t after = vec_count_leading(old, all, (*old)->start < symbol.end);
	struct symbol *copy = first < after ? all->items[first] : NULL;

	/* It would come after itself in the order. */
	if (symbol.start >= symbol.end)
		return NULL;
	if (copy && copy->start == symbol.start && copy->linker_name == symbol.linker_name)
		return copy;
	copy = arena_take(arena, sizeof(*copy));
	*copy = symbol;
	vec_reserve(all, 1);
	memmove(all->items + first + 1, all->items + after, (all->count - after) * sizeof(void *));
	all->count = all->count + 1 - (after - first);
	all->items[first] = copy;
	return copy;
}

struct symbol *symbol_set_find(const struct symbol_set *set, u64 position)
{
	size_t after = vec_count_leading(symbol, &set->all, (*symbol)->start <= position);

	if (after && position < set->all.items[after - 1]->end)
		return set->all.items[after - 1];
	return NULL;
}
