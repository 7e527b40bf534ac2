/* SPDX-License-Identifier: GPL-2.0-only */
/* A growable array of any type. All zeroes is an empty one. */
#ifndef PMUCTL_BASE_VEC_H
#define PMUCTL_BASE_VEC_H

#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"

#define VEC(type)                       \
	struct {                        \
		typeof(type) *items;    \
		size_t count, capacity; \
	}

/* Makes room for @more items past the last. Pointers to items do not survive it. */
#define vec_reserve(vec, more)                                                          \
	({                                                                              \
		typeof(vec) _grown = (vec);                                             \
		size_t _need = _grown->count + (more);                                  \
		if (_need > _grown->capacity) {                                         \
			_grown->capacity = 2 * _need;                                   \
			_grown->items = must_realloc(_grown->items, _grown->capacity,   \
						     sizeof(typeof(_grown->items[0]))); \
		}                                                                       \
	})

/* Appends a value and returns its address. */
#define vec_push(vec, ...)                                   \
	({                                                   \
		typeof(vec) _vec = (vec);                    \
		typeof(_vec->items[0]) _value = __VA_ARGS__; \
		vec_reserve(_vec, 1);                        \
		_vec->items[_vec->count] = _value;           \
		&_vec->items[_vec->count++];                 \
	})

/* Puts a value before the item at @index, or last if that is the count. Returns its address. */
#define vec_insert(vec, index, ...)                                           \
	({                                                                    \
		typeof(vec) _into = (vec);                                    \
		size_t _at = (index);                                         \
		typeof(_into->items[0]) _new = *vec_push(_into, __VA_ARGS__); \
		memmove(_into->items + _at + 1, _into->items + _at,           \
			(_into->count - 1 - _at) * sizeof(typeof(_new)));     \
		_into->items[_at] = _new;                                     \
		&_into->items[_at];                                           \
	})

/* Declares @item, a pointer to each item in turn. */
#define vec_for_each(item, vec)                          \
	for (typeof(*(vec)->items) *item = (vec)->items; \
	     (item) && (item) < (vec)->items + (vec)->count; (item)++)

#define vec_free(vec)                         \
	({                                    \
		typeof(vec) _vec = (vec);     \
		free(_vec->items);            \
		*_vec = (typeof(*_vec)){ 0 }; \
	})

#endif
