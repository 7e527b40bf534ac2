/* SPDX-License-Identifier: GPL-2.0-only */
/* Reading what one run's threads have counted, and adding it up by name. */
#ifndef PMUCTL_REGIONS_HARVEST_H
#define PMUCTL_REGIONS_HARVEST_H

#include "base/table.h"
#include "counter/tally.h"
#include "host/shared_area.h"
#include "regions/plan.h"

struct region_sum {
	u64 calls, unended, lost_calls, unmatched_ends;
	u64 first_offset; /* in the area: it tells which region was met first */
	double *own_cost; /* what region.h's calls have added, for each word of a reading */
	u64 *words;
};

/* Fills @sums with a struct region_sum for each name. Logs the cause of a failure. */
int harvest_read(const struct shared_area *shared, const struct region_plan *plan,
		 struct table *sums);
void harvest_free(struct table *sums);

/* As tally_events(), less the cost of counting. Leaves the sum's readings in the plan's set. */
void harvest_tally(struct region_plan *plan, const struct region_sum *sum, struct tally *tallies);

#endif
