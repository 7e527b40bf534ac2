/* SPDX-License-Identifier: GPL-2.0-only */
/* The source line of each site. */
#ifndef PMUCTL_BRANCHES_LINES_H
#define PMUCTL_BRANCHES_LINES_H

#include "branches/sites.h"

/*
 * Looks under @tree by each file's name, if that is not NULL, and then at the path that the
 * compiler saw. A line can also tell which hint a kernel's site has. Logs the cause of a failure.
 */
int sites_find_lines(struct sites *sites, const char *tree);

#endif
