/* SPDX-License-Identifier: GPL-2.0-only */
/* Period arithmetic. "left" is the events to go until the next sample: 0 or less when it is due. */
#ifndef PMU_PERIOD_H
#define PMU_PERIOD_H

#include <linux/limits.h>
#include <linux/math64.h>
#include <linux/minmax.h>
#include <linux/time64.h>

#define PMU_STEER_DAMPING 8
/* About 3% of a second, and a power of 2, which is cheap to compare with. */
#define PMU_STEER_SLACK_NS BIT(25)

/* Takes the further whole periods out of a @left that is due, and returns how many there were. */
static inline u64 pmu_period_take_overrun(s64 *left, u64 period)
{
	u64 past = -*left, periods;

	if (likely(past < period))
		return 0;
	periods = div64_u64_rem(past, period, &past);
	*left = -past;
	return periods;
}

/* Events until the counter should overflow. An overdue sample is taken at the very next one. */
static inline s64 pmu_period_distance(s64 left, s64 reach)
{
	return left < 1 ? 1 : min(left, reach);
}

/* Whether samples @ns apart come so near to @hz that the perf core's tick can do the rest. */
static inline bool pmu_period_is_settled(u64 ns, u64 hz)
{
	return ns * hz - (NSEC_PER_SEC - PMU_STEER_SLACK_NS) < 2 * PMU_STEER_SLACK_NS;
}

/* The next period for @hz samples a second, given that @events took @ns. */
static inline u64 pmu_period_steer(u64 period, u64 events, u64 ns, u64 hz)
{
	u64 ideal = div64_u64(min_t(u64, events, U32_MAX) * NSEC_PER_SEC, ns * hz) ?: 1;

	/* Steps round up, or a small error would never be corrected. */
	if (ideal >= period)
		return period + DIV_ROUND_UP_ULL(ideal - period, PMU_STEER_DAMPING);
	return period - DIV_ROUND_UP_ULL(period - ideal, PMU_STEER_DAMPING);
}

#endif
