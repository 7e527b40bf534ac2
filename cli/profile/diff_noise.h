/* SPDX-License-Identifier: GPL-2.0-only */
/* Which changes between two recordings are more than two runs of one program would show. */
#ifndef PMUCTL_PROFILE_DIFF_NOISE_H
#define PMUCTL_PROFILE_DIFF_NOISE_H

#include "profile/profile.h"

enum diff_side {
	OLD,
	NEW,
	DIFF_SIDES
};

struct diff_row {
	u32 frame;
	struct weight sides[DIFF_SIDES];
	bool significant;
};

struct diff_rows {
	struct diff_row *items;
	size_t count, capacity;
};

/* What is known of one event's noise. A change is a difference over the mean of the two. */
struct noise {
	/* The caller fills these in. */
	bool counts_work; /* as instructions do; other events depend on the machine's speed */
	double period[DIFF_SIDES]; /* of a sample, averaged over events and not over samples */
	double missing;		   /* the larger share of its run that a recording lacks */
	struct weight unlisted[DIFF_SIDES]; /* what a filter has kept out of the rows */

	bool has_many_witnesses;
	double whole;	      /* the mean of both recordings' periods */
	double common_change; /* that most functions share; 0 unless it is beyond chance */
	double drift;	      /* its estimate if the machine can be the cause, else 0 */
	double variance;      /* of one function's change around that, from run to run */
};

static inline double mean_period(const struct weight *sides)
{
	return ((double)sides[OLD].period + (double)sides[NEW].period) / 2;
}

/* From rows that, with what is unlisted, add up to the whole. */
void noise_estimate(struct noise *noise, const struct diff_rows *rows);

/* How far from the drift a function of this @share must be to be marked; 0 for too few samples. */
double noise_least_change(const struct noise *noise, double share);

void noise_judge(const struct noise *noise, struct diff_rows *rows);

#endif
