/* SPDX-License-Identifier: GPL-2.0-only */
/* Each site's share of a perf.data. */
#ifndef PMUCTL_BRANCHES_COST_H
#define PMUCTL_BRANCHES_COST_H

#include "branches/sites.h"
#include "profile/profile.h"

/*
 * Weighs by branch misses, else by cycles, else by the first event with samples, and gives that
 * event's name in @event. Logs the cause of a failure.
 */
int sites_weigh(struct sites *sites, struct profile_options *options, const char **event);

#endif
