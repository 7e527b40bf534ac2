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

/* A slower machine does not slow all code alike: the deviation, as a part of the drift. */
#define UNEVENNESS 0.5

/* How two runs of one program differ. */
static const struct habits {
	double drift_max;
	double own_deviation;	/* of each function, as a part of itself */
	double whole_deviation; /* as a part of the whole: interrupts and other tasks' doing */
} of_speed = { 0.3, 0.025, 0.002 }, of_work = { 0.02, 0.01, 0 };

struct witness {
	double change, variance;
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

/* A drift moves everything, so it is what the witnesses agree on that have changed least. */
static struct witness find_drift(const struct noise *noise, const struct diff_rows *rows,
				 double variance)
{
	struct weight pool[DIFF_SIDES] = { 0 };
	VEC(struct witness) witnesses = { 0 };
	u64 least = least_witness(noise, rows);
	double sum = 0, precision = 0;
	struct witness anchor;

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
	if (!witnesses.count)
		return (struct witness){ 0 };

	vec_sort(&witnesses, compare_witnesses);
	anchor = witnesses.items[(witnesses.count - 1) / 3];
	vec_for_each(witness, &witnesses) {
		double distance = witness->change - anchor.change;

		if (distance * distance > 4 * (witness->variance + anchor.variance + variance))
			continue;
		sum += witness->change / (witness->variance + variance);
		precision += 1 / (witness->variance + variance);
	}
	vec_free(&witnesses);
	return (struct witness){ sum / precision, 1 / precision };
}

void noise_estimate(struct noise *noise, const struct diff_rows *rows)
{
	const struct habits *habits = noise->counts_work ? &of_work : &of_speed;
	double drift_max = habits->drift_max + 2 * noise->missing / (2 - noise->missing);
	double own_variance = habits->own_deviation * habits->own_deviation;
	struct witness common = find_drift(noise, rows, own_variance);
	double drift = common.change;
	double uneven = UNEVENNESS * MIN(fabs(drift), MIN(drift_max, of_speed.drift_max));

	noise->whole = mean_period(noise->unlisted);
	vec_for_each(row, rows)
		noise->whole += mean_period(row->sides);
	noise->common_change = drift * drift > SURE_SCORE_SQUARED * common.variance ? drift : 0;
	noise->drift = fabs(drift) <= drift_max ? drift : 0;
	noise->variance = own_variance + uneven * uneven;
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

void noise_judge(const struct noise *noise, struct diff_rows *rows)
{
	const struct habits *habits = noise->counts_work ? &of_work : &of_speed;
	double sum = 0;

	vec_for_each(row, rows)
		sum += mean_period(row->sides);
	vec_for_each(row, rows) {
		double mean = mean_period(row->sides);
		struct witness seen = measure(noise, row->sides);
		double excess = seen.change - noise->drift;
		double stray = habits->whole_deviation * noise->whole / mean;
		double variance = seen.variance + noise->variance + stray * stray;
		/* What has stood still is no news, whatever the others did. */
		bool moved =
			seen.change * excess > 0 && seen.change * seen.change > 4 * seen.variance;

		row->significant =
			moved && excess * excess > least_score_squared(mean / sum) * variance;
	}
}
