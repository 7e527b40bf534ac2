/* SPDX-License-Identifier: GPL-2.0-only */
/* If a person is at the terminal, standard output goes through their pager. */
#ifndef PMUCTL_VIEW_PAGER_H
#define PMUCTL_VIEW_PAGER_H

#include <stdio.h>

/* All zeroes is one that has not started, which it is harmless to end. */
struct pager {
	FILE *pipe;
	int unpaged_stdout, unpaged_stderr;
};

void pager_start(struct pager *pager);
void pager_end(struct pager *pager);

#endif
