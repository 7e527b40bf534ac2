/* SPDX-License-Identifier: GPL-2.0-only */
/* The shared memory in which programs built with branch.h count. It has no name on any disk. */
#ifndef PMUCTL_BRANCHES_AREA_H
#define PMUCTL_BRANCHES_AREA_H

#include "branches/sites.h"

struct area {
	int fd;	       /* for the workload to inherit */
	char *setting; /* for its environment */
};

/* Both log the cause of a failure. */
int area_open(struct area *area);
int area_collect(const struct area *area, struct sites *sites);

void area_close(struct area *area);

#endif
