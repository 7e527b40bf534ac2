/* SPDX-License-Identifier: GPL-2.0-only */
/* Functions' listings, on standard output. */
#ifndef PMUCTL_VIEW_ANNOTATE_H
#define PMUCTL_VIEW_ANNOTATE_H

#include "profile/annotation.h"
#include "symbols/source_text.h"

struct annotate_layout {
	double percent_limit;
	bool json, show_samples, hide_source, intel_syntax, no_pager;
};

/* Warns of each function whose code cannot be had. Returns the number that were shown. */
size_t annotate_print(const struct annotation *annotation, const struct annotate_layout *layout);

#endif
