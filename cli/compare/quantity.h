/* SPDX-License-Identifier: GPL-2.0-only */
/* One thing that is compared: its figure for every run, how it changes, and whether that passes. */
#ifndef PMUCTL_COMPARE_QUANTITY_H
#define PMUCTL_COMPARE_QUANTITY_H

#include "base/vec.h"
#include "compare/change.h"

/* All but events come with the command's exit, at no cost and to any user. */
enum quantity_kind {
	QUANTITY_TIME,
	QUANTITY_MEMORY,
	QUANTITY_CPU_TIME,
	QUANTITY_FAULTS,
	QUANTITY_EVENT
};

/* One quantity of one command. */
struct series {
	VEC(double) values; /* one a round */
	double enabled, running;
	bool partial;	/* some run has no figure, or one for a part of it */
	bool too_small; /* its figures are only upper bounds */
};

struct quantity {
	enum quantity_kind kind;
	size_t event;
	bool gated;
	double limit; /* percent */

	const char *name, *unit;
	bool unsupported;
	struct series *series; /* one for each command */
};

enum gate_result {
	GATE_NONE,
	GATE_PASSED,
	GATE_UNSURE, /* passed, but the interval reaches above the limit */
	GATE_EXCEEDED,
	GATE_NOT_MEASURED
};

struct finding {
	bool measured, compared; /* the latter with the first command, if both were measured */
	double mean, deviation;
	double share; /* percent of the time that it had a counter */
	struct change change;
	enum gate_result gate;
};

struct finding quantity_judge(const struct quantity *quantity, size_t command, size_t rounds);

#endif
