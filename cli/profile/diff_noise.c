// SPDX-License-Identifier: GPL-2.0-only
/* docs/diff.md gives the reasons for this model, and what it does on real recordings. */
#include "profile/diff_noise.h"

#include <math.h>

#include "base/search.h"

/* The square of the normal score that chance exceeds 3 times in 100, and what halving that adds. */
#define SCORE_SQUARED	      4.71
#define SCORE_SQUARED_HALVING 1.3

/*
 * Functions are pooled until they have this many samples, to bear witness to the drift. In a short
 * recording fewer must do, or the function that changed would be pooled with those that did not.
 */
#define WITNESS_SAMPLES	 1000
#define WITNESSES_WANTED 10

/* A smaller common change may be chance alone. */
#define SURE_SCORE_SQUARED 9

/* With this many witnesses, their spread around the drift is measured. */
#define WITNESSES_MANY 8
/* A normal variable's variance, over the median of its square. */
#define VARIANCE_PER_MEDIAN 2.2
/* A wider deviation than this is of real changes to most of them. */
#define SPREAD_MAX 0.1

/* Where a common change is past the limit, a machine may still have had this deviation in it. */
#define UNEVEN_PAST_LIMIT 0.15

/* How two runs of one program differ. */
struct habits {
	double drift_max;
	double unevenness;	/* a machine slows some code more: as a part of the drift */
	double own_deviation;	/* of each function, as a part of itself */
	double whole_deviation; /* as a part of the whole: interrupts and other tasks' doing */
};

static const struct habits of_work = { 0.02, 0.5, 0.01, 0 };
static const struct habits of_speed = { 0.3, 0.5, 0.025, 0.002 };
/* Large programs live in the caches, which they share with other machines' programs. */
static const struct habits of_speed_in_many_functions = { 0.5, 0.75, 0.025, 0.002 };

struct witness {
	double change, variance;
};

struct witnesses {
	struct witness *items;
	size_t count, capacity;
};

static double sample_period(const struct noise *noise, const struct weight *sides, u32 side)
{
	double own = (double)sides[side].period / (double)(sides[side].samples ?: 1);

	return MAX(own, noise->period[side]);
}

/* Samples are taken as Poisson. Where the rates differ, the larger of two estimates is the safe one. */
static struct witness measure(const struct noise *noise, const struct weight *sides)
{
	double before = (double)sides[OLD].period, after = (double)sides[NEW].period;
	double old_step = sample_period(noise, sides, OLD);
	double new_step = sample_period(noise, sides, NEW);
	double variance =
		MAX(before * old_step + after * new_step, before * new_step + after * old_step);
	double mean = mean_period(sides);

	return (struct witness){ (after - before) / mean, variance / (mean * mean) };
}

static int compare_witnesses(const void *first, const void *second)
{
	const struct witness *a = first, *b = second;

	return ORDER(fabs(a->change), fabs(b->change));
}

static u64 both_samples(const struct weight *sides)
{
	return sides[OLD].samples + sides[NEW].samples;
}

static u64 least_witness(const struct noise *noise, const struct diff_rows *rows)
{
	u64 samples = both_samples(noise->unlisted);

	vec_for_each(row, rows)
		samples += both_samples(row->sides);
	return MIN(samples / WITNESSES_WANTED + 1, WITNESS_SAMPLES);
}

static struct witnesses find_witnesses(const struct noise *noise, const struct diff_rows *rows)
{
	struct weight pool[DIFF_SIDES] = { 0 };
	struct witnesses witnesses = { 0 };
	u64 least = least_witness(noise, rows);

	if (both_samples(noise->unlisted) >= least && mean_period(noise->unlisted) > 0)
		vec_push(&witnesses, measure(noise, noise->unlisted));
	vec_for_each(row, rows) {
		if (both_samples(row->sides) >= least) {
			vec_push(&witnesses, measure(noise, row->sides));
			continue;
		}
		weight_add(&pool[OLD], row->sides[OLD]);
		weight_add(&pool[NEW], row->sides[NEW]);
		if (both_samples(pool) >= least) {
			vec_push(&witnesses, measure(noise, pool));
			memset(pool, 0, sizeof(pool));
		}
	}
	/* However few the other samples are, they may show that one hot function moved alone. */
	if (witnesses.count < 2 && mean_period(pool) > 0)
		vec_push(&witnesses, measure(noise, pool));
	return witnesses;
}

/* A drift moves everything, so it is what the witnesses agree on that have changed least. */
static struct witness find_drift(struct witnesses *witnesses, double variance)
{
	double sum = 0, precision = 0;
	struct witness anchor;

	if (!witnesses->count)
		return (struct witness){ 0 };
	vec_sort(witnesses, compare_witnesses);
	anchor = witnesses->items[(witnesses->count - 1) / 3];
	vec_for_each(witness, witnesses) {
		double distance = witness->change - anchor.change;

		if (distance * distance > 4 * (witness->variance + anchor.variance + variance))
			continue;
		sum += witness->change / (witness->variance + variance);
		precision += 1 / (witness->variance + variance);
	}
	return (struct witness){ sum / precision, 1 / precision };
}

static int compare_numbers(const void *first, const void *second)
{
	return ORDER(*(const double *)first, *(const double *)second);
}

/* The variance around @drift that sampling does not explain. A median, as some did change. */
static double find_spread(const struct witnesses *witnesses, double drift)
{
	VEC(double) excesses = { 0 };
	double median;

	vec_for_each(witness, witnesses) {
		double distance = witness->change - drift;

		vec_push(&excesses, distance * distance - witness->variance);
	}
	vec_sort(&excesses, compare_numbers);
	median = excesses.count ? excesses.items[(excesses.count - 1) / 2] : 0;
	vec_free(&excesses);
	return MIN(VARIANCE_PER_MEDIAN * median, SPREAD_MAX * SPREAD_MAX);
}

static const struct habits *habits_of(const struct noise *noise)
{
	if (noise->counts_work)
		return &of_work;
	return noise->has_many_witnesses ? &of_speed_in_many_functions : &of_speed;
}

void noise_estimate(struct noise *noise, const struct diff_rows *rows)
{
	struct witnesses witnesses = find_witnesses(noise, rows);
	double lacking = 2 * noise->missing / (2 - noise->missing), drift, uneven;
	const struct habits *habits;
	struct witness common;

	noise->whole = mean_period(noise->unlisted);
	vec_for_each(row, rows)
		noise->whole += mean_period(row->sides);
	noise->has_many_witnesses = witnesses.count >= WITNESSES_MANY;
	habits = habits_of(noise);

	noise->variance = habits->own_deviation * habits->own_deviation;
	common = find_drift(&witnesses, noise->variance);
	drift = common.change;
	noise->common_change = drift * drift > SURE_SCORE_SQUARED * common.variance ? drift : 0;
	noise->drift = fabs(drift) <= habits->drift_max + lacking ? drift : 0;

	if (noise->has_many_witnesses && !noise->counts_work)
		noise->variance = MAX(noise->variance, find_spread(&witnesses, drift));
	uneven = habits->unevenness * MIN(fabs(drift), habits->drift_max + lacking);
	if (fabs(drift) > habits->drift_max)
		uneven = MIN(uneven, UNEVEN_PAST_LIMIT);
	noise->variance += uneven * uneven;
	vec_free(&witnesses);
}

/* Rows share the chance of a false alarm by their size, so that small ones cost large ones little. */
static double least_score_squared(double share)
{
	double halvings = 0, rest = 1 / share;

	while (rest >= 2) {
		rest /= 2;
		halvings++;
	}
	return SCORE_SQUARED + SCORE_SQUARED_HALVING * (halvings + rest - 1);
}

/* All but sampling, for a function with this @share of the whole. */
static double variance_between_runs(const struct noise *noise, double share)
{
	double stray = habits_of(noise)->whole_deviation / share;

	return noise->variance + stray * stray;
}

double noise_least_change(const struct noise *noise, double share)
{
	double of_sampling = (noise->period[OLD] + noise->period[NEW]) / (share * noise->whole);
	double of_runs = variance_between_runs(noise, share);

	return of_runs > of_sampling ? sqrt(least_score_squared(share) * (of_runs + of_sampling)) :
				       0;
}

void noise_judge(const struct noise *noise, struct diff_rows *rows)
{
	double sum = 0;

	vec_for_each(row, rows)
		sum += mean_period(row->sides);
	vec_for_each(row, rows) {
		double mean = mean_period(row->sides);
		struct witness seen = measure(noise, row->sides);
		double excess = seen.change - noise->drift;
		double variance = seen.variance + variance_between_runs(noise, mean / noise->whole);
		/* What has stood still is no news, whatever the others did. */
		bool moved =
			seen.change * excess > 0 && seen.change * seen.change > 4 * seen.variance;

		row->significant =
			moved && excess * excess > least_score_squared(mean / sum) * variance;
	}
}
