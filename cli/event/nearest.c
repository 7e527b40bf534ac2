// SPDX-License-Identifier: GPL-2.0-only
#include "event/nearest.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

static bool alike(char a, char b)
{
	return tolower((u8)a) == tolower((u8)b) || (strchr("-_", a) && strchr("-_", b));
}

/* Insertions, deletions, replacements and swaps of neighbours. */
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
	u8 cost[NEAREST_LENGTH_MAX + 1][NEAREST_LENGTH_MAX + 1];

	for (size_t i = 0; i <= a_length; i++) {
		for (size_t j = 0; j <= b_length; j++) {
			size_t best = i + j;

			if (i && j) {
				best = MIN(cost[i - 1][j], cost[i][j - 1]) + 1;
				best = MIN(best,
					   cost[i - 1][j - 1] + (size_t)!alike(a[i - 1], b[j - 1]));
			}
			if (i > 1 && j > 1 && alike(a[i - 1], b[j - 2]) &&
			    alike(a[i - 2], b[j - 1]))
				best = MIN(best, cost[i - 2][j - 2] + (size_t)1);
			cost[i][j] = best;
		}
	}
	return cost[a_length][b_length];
}

void nearest_offer(struct nearest *nearest, const char *names)
{
	size_t typed = strlen(nearest->typed), length, distance;

	for (; *names; names += length + (names[length] == ' ')) {
		length = strcspn(names, " ");
		if (MAX(typed, length) > NEAREST_LENGTH_MAX)
			continue;
		distance = edit_distance(nearest->typed, typed, names, length);
		if (distance > (typed + 2) / 3 || (*nearest->hint && distance >= nearest->distance))
			continue;
		nearest->distance = distance;
		snprintf(nearest->hint, sizeof(nearest->hint), "; did you mean '%.*s'?",
			 (int)length, names);
	}
}
