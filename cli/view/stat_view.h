/* SPDX-License-Identifier: GPL-2.0-only */
/* What "pmuctl stat" shows, where, and in which layout. */
#ifndef PMUCTL_VIEW_STAT_VIEW_H
#define PMUCTL_VIEW_STAT_VIEW_H

#include <stdio.h>

#include "event/metric.h"
#include "stat/session.h"

struct stat_view {
	FILE *out;
	const struct stat_session *session;
	const struct metric_list *metrics; /* if empty, perf's usual ratios are shown */
	const char *separator;		   /* for -x, or NULL */
	bool json;
	bool only_metrics;
	bool labels_summary; /* separated totals follow intervals, and need a word for their time */
	bool each_run;	     /* list the time of each repeat */
	u64 intervals;	     /* shown so far */
};

static inline bool stat_view_is_table(const struct stat_view *view)
{
	return !view->json && !view->separator;
}

#endif
