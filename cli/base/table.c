// SPDX-License-Identifier: GPL-2.0-only
#include "base/table.h"

#define FIRST_SLOTS 16

static void place(struct table *table, struct table_slot slot)
{
	size_t at = slot.hash;

	while (table->slots[at & table->mask].value)
		at++;
	table->slots[at & table->mask] = slot;
}

static void grow(struct table *table)
{
	struct table_slot *old = table->slots;
	size_t old_count = old ? table->mask + 1 : 0;

	table->mask = (old ? 2 * old_count : FIRST_SLOTS) - 1;
	table->slots = must_calloc(table->mask + 1, sizeof(*old));
	for (size_t i = 0; i < old_count; i++)
		if (old[i].value)
			place(table, old[i]);
	free(old);
}

void *table_add(struct table *table, const void *key, size_t size, size_t value_size)
{
	size_t distance = table_key_distance(size);
	char *copy = arena_take(&table->entries, distance + value_size);
	struct table_entry *value = (void *)(copy + distance);

	memcpy(copy, key, size);
	value[-1] = (struct table_entry){ .key_size = size, .index = table->values.count };
	if (3 * table->values.count >= 2 * table->mask)
		grow(table);
	place(table, (struct table_slot){ table_hash(key, size), size, value });
	return *vec_push(&table->values, value);
}

const char *table_intern(struct table *table, const char *text, size_t length)
{
	return table_key(table_get(table, text, length, 0));
}

const char *table_intern_text(struct table *table, const char *text)
{
	return table_intern(table, text, strlen(text));
}

void table_free(struct table *table)
{
	arena_free(&table->entries);
	vec_free(&table->values);
	free(table->slots);
	*table = (struct table){ 0 };
}
