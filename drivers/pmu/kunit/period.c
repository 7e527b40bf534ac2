// SPDX-License-Identifier: GPL-2.0-only
#include <kunit/test.h>

#include "period.h"
#include "pmu.h"

static void overrun_keeps_every_event(struct kunit *test)
{
	static const struct {
		s64 left;
		u64 period, further;
		s64 rest;
	} cases[] = {
		{ 0, 1000, 0, 0 },     { -999, 1000, 0, -999 },
		{ -1000, 1000, 1, 0 }, { -3500, 1000, 3, -500 },
		{ -7, 1, 7, 0 },       { -(5LL << 40) - 3, 1ULL << 40, 5, -3 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		s64 left = cases[i].left;
		u64 further = pmu_period_take_overrun(&left, cases[i].period);

		KUNIT_EXPECT_EQ(test, further, cases[i].further);
		KUNIT_EXPECT_EQ(test, left, cases[i].rest);
	}
}

static void distance_is_within_reach_and_never_zero(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, pmu_period_distance(1000, PMU_REACH_NARROW), 1000);
	KUNIT_EXPECT_EQ(test, pmu_period_distance(1LL << 40, PMU_REACH_NARROW), 0x7fffffff);
	KUNIT_EXPECT_EQ(test, pmu_period_distance(1LL << 40, PMU_REACH_WIDE), 1LL << 40);
	KUNIT_EXPECT_EQ(test, pmu_period_distance(0, PMU_REACH_NARROW), 1);
	KUNIT_EXPECT_EQ(test, pmu_period_distance(-5, PMU_REACH_NARROW), 1);
}

/* At two events a nanosecond, with 2 us lost to each interrupt at first. */
static u64 steer_for(u64 period, int samples)
{
	while (samples--)
		period = pmu_period_steer(period, period, max(period / 2, 2000ULL), 4000);
	return period;
}

static void steering_settles_from_both_sides(struct kunit *test)
{
	KUNIT_EXPECT_LE(test, abs((s64)steer_for(1, 50) - 500000), 5000);
	KUNIT_EXPECT_LE(test, abs((s64)steer_for(4000000, 60) - 500000), 5000);
	KUNIT_EXPECT_EQ(test, steer_for(500000, 10), 500000);
}

static void only_a_rate_near_the_wanted_one_is_settled(struct kunit *test)
{
	KUNIT_EXPECT_TRUE(test, pmu_period_is_settled(243000, 4000));
	KUNIT_EXPECT_TRUE(test, pmu_period_is_settled(257000, 4000));
	KUNIT_EXPECT_FALSE(test, pmu_period_is_settled(240000, 4000));
	KUNIT_EXPECT_FALSE(test, pmu_period_is_settled(260000, 4000));
	KUNIT_EXPECT_FALSE(test, pmu_period_is_settled(0, 4000));
}

static void steering_survives_extremes(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, pmu_period_steer(1, 0, 1000000, 100000), 1);
	KUNIT_EXPECT_EQ(test, pmu_period_steer(2, 1, 1000000, 100000), 1);
	KUNIT_EXPECT_LT(test, pmu_period_steer(1, U64_MAX, 1, 1), (u64)S64_MAX);
	KUNIT_EXPECT_GT(test, pmu_period_steer(1, U64_MAX, 1, 1), 1ULL << 56);
}

static struct kunit_case period_cases[] = {
	KUNIT_CASE(overrun_keeps_every_event),
	KUNIT_CASE(distance_is_within_reach_and_never_zero),
	KUNIT_CASE(steering_settles_from_both_sides),
	KUNIT_CASE(only_a_rate_near_the_wanted_one_is_settled),
	KUNIT_CASE(steering_survives_extremes),
	{},
};

static struct kunit_suite period_suite = {
	.name = "pmuctl_period",
	.test_cases = period_cases,
};

kunit_test_suite(period_suite);
