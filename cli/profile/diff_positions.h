/* SPDX-License-Identifier: GPL-2.0-only */
/* Names that hold a ":LINE:COLUMN", as those of lambdas and of JavaScript do. Edits move them. */
#ifndef PMUCTL_PROFILE_DIFF_POSITIONS_H
#define PMUCTL_PROFILE_DIFF_POSITIONS_H

#include "profile/calltree.h"
#include "profile/diff_noise.h"

/* A family is the names that differ only in their positions. */
struct moved_names {
	struct table members, families;
	bool merged_namesakes; /* one steady name stands for several of one side */
};

void moved_names_find(struct moved_names *moved, const struct calltree trees[DIFF_SIDES]);
void moved_names_free(struct moved_names *moved);

/* @name, but without its positions if only one side has it, and only the other some relative. */
const char *moved_names_steady(struct moved_names *moved, const char *name);

#endif
