/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A hash table from any bytes (a number, a string, a struct without padding) to a value of any
 * type. It keeps its own copy of each key, values never move, and nothing is removed. All zeroes
 * is an empty one.
 */
#ifndef PMUCTL_BASE_TABLE_H
#define PMUCTL_BASE_TABLE_H

#include <string.h>

#include "base/arena.h"

/* Multiplying by it mixes every bit of a number into the high bits. */
#define GOLDEN_RATIO_64 0x9e3779b97f4a7c15ULL

struct table_slot {
	u32 hash;
	u32 key_size;
	void *value;
};

struct table {
	VEC(void *) values; /* in the order they were added */
	struct table_slot *slots;
	size_t mask;
	struct arena entries;
};

/* In memory the key and a NUL come first, then this, then the value. */
struct table_entry {
	u32 key_size;
	u32 index;
};

static inline size_t table_key_distance(size_t key_size)
{
	return sizeof(struct table_entry) + (key_size | 7) + 1;
}

/* The place of @value in the table's values. */
static inline u32 table_index(const void *value)
{
	return ((const struct table_entry *)value)[-1].index;
}

static inline size_t table_key_size(const void *value)
{
	return ((const struct table_entry *)value)[-1].key_size;
}

/* The table's copy of the key of @value: aligned to 8 bytes, and followed by a NUL. */
static inline const void *table_key(const void *value)
{
	return (const char *)value - table_key_distance(table_key_size(value));
}

static inline u32 table_hash(const void *key, size_t size)
{
	const u8 *bytes = key;
	u64 hash = size, word;

	for (; size >= sizeof(word); size -= sizeof(word), bytes += sizeof(word)) {
		memcpy(&word, bytes, sizeof(word));
		hash = ((hash << 29 | hash >> 35) ^ word) * GOLDEN_RATIO_64;
	}
	for (word = 0; size; size--)
		word = word << 8 | *bytes++;
	return (hash ^ hash >> 32 ^ word) * GOLDEN_RATIO_64 >> 32;
}

static inline void *table_probe(const struct table *table, const void *key, size_t size, u32 hash)
{
	if (!table->slots)
		return NULL;
	for (size_t at = hash;; at++) {
		const struct table_slot *slot = &table->slots[at & table->mask];

		if (!slot->value)
			return NULL;
		if (slot->hash == hash && slot->key_size == size &&
		    !memcmp((char *)slot->value - table_key_distance(size), key, size))
			return slot->value;
	}
}

/* The value of @key, or NULL. */
static inline void *table_find(const struct table *table, const void *key, size_t size)
{
	return table_probe(table, key, size, table_hash(key, size));
}

/* Adds @key, which must be new, and returns its zeroed value. */
void *table_add(struct table *table, const void *key, size_t size, size_t value_size);

/* The value of @key, which is added with a zeroed value if it is new. */
static inline void *table_get(struct table *table, const void *key, size_t size, size_t value_size)
{
	return table_find(table, key, size) ?: table_add(table, key, size, value_size);
}

/* The table's one copy of a string, so that equal strings are equal pointers. */
const char *table_intern(struct table *table, const char *text, size_t length);
const char *table_intern_text(struct table *table, const char *text);

void table_free(struct table *table);

#endif
