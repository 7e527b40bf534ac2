/* SPDX-License-Identifier: GPL-2.0-only */
/* Sorting a vector, and searching it for a place, where bsearch() finds only an exact match. */
#ifndef PMUCTL_BASE_SEARCH_H
#define PMUCTL_BASE_SEARCH_H

#include "base/vec.h"

#define vec_sort(vec, compare)                                                             \
	({                                                                                 \
		if ((vec)->count > 1)                                                      \
			qsort((vec)->items, (vec)->count, sizeof(typeof((vec)->items[0])), \
			      compare);                                                    \
	})

/* How many of a vector's first items meet @condition, an expression on the pointer @item. */
#define vec_count_leading(item, vec, condition)                             \
	({                                                                  \
		size_t _low = 0, _high = (vec)->count;                      \
		while (_low < _high) {                                      \
			size_t _middle = _low + (_high - _low) / 2;         \
			typeof((vec)->items) item = &(vec)->items[_middle]; \
			if (condition)                                      \
				_low = _middle + 1;                         \
			else                                                \
				_high = _middle;                            \
		}                                                           \
		_low;                                                       \
	})

/* -1, 0 or 1, for qsort(). */
#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

#endif
