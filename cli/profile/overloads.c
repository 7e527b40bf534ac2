// SPDX-License-Identifier: GPL-2.0-only
#include "profile/overloads.h"

static const char *signature_of(const struct frame *frame)
{
	return symbol_signature(frame->binary, frame->symbol);
}

static void find_overloaded(const struct calltree *tree, struct table *names)
{
	struct table firsts = { 0 };

	vec_for_each(value, &tree->frames.values) {
		const struct frame *frame = table_key(*value), **first;
		const void *key[] = { frame->dso, frame->holder };

		if (!frame->symbol)
			continue;
		first = table_get(&firsts, key, sizeof(key), sizeof(void *));
		if (!*first)
			*first = frame;
		else if ((*first)->symbol != frame->symbol &&
			 strcmp(signature_of(*first), signature_of(frame)) != 0)
			table_intern_text(names, frame->holder);
	}
	table_free(&firsts);
}

void overloads_tell_apart(struct calltree *trees, size_t count)
{
	struct table names = { 0 };

	for (size_t i = 0; i < count; i++)
		find_overloaded(&trees[i], &names);
	for (size_t i = 0; i < count && names.values.count; i++) {
		vec_for_each(value, &trees[i].frames.values) {
			struct frame *frame = (struct frame *)table_key(*value);

			if (!frame->symbol ||
			    !table_find(&names, frame->holder, strlen(frame->holder)))
				continue;
			frame->holder = table_intern_text(&trees[i].names, signature_of(frame));
			if (!frame->inlined)
				frame->name = frame->holder;
		}
	}
	table_free(&names);
}
