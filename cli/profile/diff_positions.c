// SPDX-License-Identifier: GPL-2.0-only
#include "profile/diff_positions.h"

#define BOTH_SIDES (1 << OLD | 1 << NEW)

struct family {
	u32 lone[DIFF_SIDES]; /* how many members each side has to itself */
};

struct member {
	struct family *family;
	u32 sides;
};

/* Of the ":NUMBER" that @text starts with, or 0. */
static size_t number_length(const char *text)
{
	size_t digits = *text == ':' ? strspn(text + 1, "0123456789") : 0;

	return digits ? digits + 1 : 0;
}

static size_t position_length(const char *text)
{
	size_t line = number_length(text), column = number_length(text + line);

	return column ? line + column : 0;
}

static void add_name(struct moved_names *moved, const char *name, u32 side)
{
	char *bare = must_strdup(name), *end = bare;
	struct member *member;

	for (const char *at = name; *(at += position_length(at));)
		*end++ = *at++;
	if (*end) {
		member = table_get(&moved->members, name, strlen(name), sizeof(*member));
		member->family =
			table_get(&moved->families, bare, end - bare, sizeof(struct family));
		member->sides |= 1 << side;
	}
	free(bare);
}

void moved_names_find(struct moved_names *moved, const struct calltree trees[DIFF_SIDES])
{
	for (u32 side = 0; side < DIFF_SIDES; side++)
		for (u32 i = 0; i < trees[side].frames.values.count; i++)
			add_name(moved, calltree_frame(&trees[side], i)->name, side);
	vec_for_each(value, &moved->members.values) {
		struct member *member = *value;

		for (u32 side = 0; side < DIFF_SIDES; side++)
			member->family->lone[side] += member->sides == 1U << side;
	}
}

const char *moved_names_steady(struct moved_names *moved, const char *name)
{
	const struct member *member = table_find(&moved->members, name, strlen(name));
	const struct family *family = member ? member->family : NULL;

	if (!family || member->sides == BOTH_SIDES || !family->lone[OLD] || !family->lone[NEW])
		return name;
	moved->merged_namesakes |= family->lone[OLD] > 1 || family->lone[NEW] > 1;
	return table_key(family);
}

void moved_names_free(struct moved_names *moved)
{
	table_free(&moved->members);
	table_free(&moved->families);
}
