/* SPDX-License-Identifier: GPL-2.0-only */
/* Two builds' call trees as one, in which a function is known by its name and its binary's. */
#ifndef PMUCTL_PROFILE_DIFF_JOIN_H
#define PMUCTL_PROFILE_DIFF_JOIN_H

#include "profile/call_sums.h"
#include "profile/diff_positions.h"

#define NOT_JOINED UINT32_MAX

struct joined_tree {
	struct weighed_tree both;
	/* Their nodes differ only in weight. The first has the frames and roots of both. */
	struct calltree twins[DIFF_SIDES];
	struct table renamed;	  /* a binary's new name, by its old one */
	struct table same_builds; /* the names of binaries that have not changed */
	struct table flattened;	  /* the names of those whose inlined frames only one side knows */
	struct moved_names moved;
};

/*
 * @trees were built by name and with symbols, but no sort keys. Each of their events becomes the one that @events
 * gives for it, or is left out for NOT_JOINED. @joined points into itself, and must not move.
 */
void joined_tree_build(struct joined_tree *joined, const struct calltree trees[DIFF_SIDES],
		       u32 *const events[DIFF_SIDES]);
void joined_tree_free(struct joined_tree *joined);

#endif
