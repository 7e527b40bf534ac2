/* SPDX-License-Identifier: GPL-2.0-only */
/* A stat session whose counts come from the regions that the command marks with pmu/region.h. */
#ifndef PMUCTL_REGIONS_REGIONS_H
#define PMUCTL_REGIONS_REGIONS_H

#include "regions/harvest.h"
#include "stat/session.h"

struct region {
	struct averages averages;
	struct mean calls;
	u64 unended, lost_calls, unmatched_ends; /* over all runs */
};

struct regions {
	struct table by_name; /* struct region, in the order in which they were met */

	struct stat_session *session;
	struct event_list events;
	struct region_plan plan;
	struct shared_area area;
	char *environment[2];
	bool explained_gap;
};

/* In place of stat_session_run(), whose events it takes over. Logs the cause of a failure. */
int regions_run(struct regions *regions, struct stat_session *session);
void regions_free(struct regions *regions);

#endif
