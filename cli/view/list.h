/* SPDX-License-Identifier: GPL-2.0-only */
/* The output of pmuctl list. */
#ifndef PMUCTL_VIEW_LIST_H
#define PMUCTL_VIEW_LIST_H

#include "event/catalog.h"

enum list_style {
	LIST_BRIEF,
	LIST_DETAILED,
	LIST_UNDESCRIBED,
	LIST_NAMES,
	LIST_JSON
};

/* Prints what @query, which needs no visitor, selects. Returns how many entries that was. */
size_t list_print(struct catalog_query query, enum list_style style);

#endif
