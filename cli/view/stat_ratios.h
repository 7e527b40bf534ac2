/* SPDX-License-Identifier: GPL-2.0-only */
/* The figure that perf puts beside a count when no metric was asked for. */
#ifndef PMUCTL_VIEW_STAT_RATIOS_H
#define PMUCTL_VIEW_STAT_RATIOS_H

#include "event/event.h"

struct ratio {
	double value;
	const char *unit; /* NULL if there is no figure */
	int decimals;
	bool percent;
};

/* @values has a count for each event, NAN where there is none. */
struct ratio stat_ratio(const struct event_list *events, const double *values, size_t index,
			double elapsed_ns);

#endif
