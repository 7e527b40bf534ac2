/* SPDX-License-Identifier: GPL-2.0-only */
/* Functions in order of position. */
#ifndef PMUCTL_SYMBOLS_SYMBOL_LIST_H
#define PMUCTL_SYMBOLS_SYMBOL_LIST_H

#include "base/arena.h"
#include "symbols/symbol.h"

/* Filled and sorted once. */
struct symbol_list {
	VEC(struct symbol) all;
};

/* Can grow between look-ups, as its symbols never move. */
struct symbol_set {
	VEC(struct symbol *) all;
};

struct symbol *symbol_list_find(const struct symbol_list *list, u64 position);

/*
 * Puts a copy of @symbol, made in @arena, in place of other functions that it overlaps. Returns the
 * copy, or NULL if @symbol has no extent.
 */
struct symbol *symbol_set_add(struct symbol_set *set, struct arena *arena, struct symbol symbol);
struct symbol *symbol_set_find(const struct symbol_set *set, u64 position);

#endif
