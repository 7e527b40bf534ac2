/* SPDX-License-Identifier: GPL-2.0-only */
/* The name that a typo was most likely meant to be. */
#ifndef PMUCTL_EVENT_NEAREST_H
#define PMUCTL_EVENT_NEAREST_H

#include "base/base.h"

#define NEAREST_LENGTH_MAX 128

/* Set @typed and leave the rest zero. */
struct nearest {
	const char *typed;
	size_t distance;
	char hint[NEAREST_LENGTH_MAX + 32]; /* "; did you mean 'name'?", or empty */
};

/* Considers each of the space-separated @names. */
void nearest_offer(struct nearest *nearest, const char *names);

#endif
