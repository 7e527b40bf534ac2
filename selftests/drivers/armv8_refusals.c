// SPDX-License-Identifier: GPL-2.0-only
/* What only ARMv8 refuses at open. */
#include "selftest.h"

#define COMMON_EVENTS 0x40
#define EVENT_CHAIN   0x1e

TEST(event_that_the_core_lacks)
{
	struct perf_event_attr attr = counting_attr(1);
	const bool *listed = pmu_listed_events();

	SKIP_UNLESS(pmu.ours, "the kernel's own driver accepts it and reads 0");
	while (listed[attr.config] || attr.config == EVENT_CHAIN)
		attr.config++;
	SKIP_UNLESS(attr.config < COMMON_EVENTS, "this core has every common event");
	EXPECT_REFUSED(EOPNOTSUPP, attr, -1, "event");
}

TEST(chain_event_on_its_own)
{
	struct perf_event_attr attr = counting_attr(EVENT_CHAIN);

	EXPECT_REFUSED(EINVAL, attr, -1, "chain");
}

TEST(threshold_above_the_maximum)
{
	struct perf_event_attr attr = counting_attr(EVENT_INSTRUCTIONS);
	uint64_t threshold;

	SKIP_UNLESS(pmu.ours || pmu_read_file("caps/threshold_max"),
		    "this kernel's own driver knows no thresholds");
	threshold = pmu_read_number("caps/threshold_max") + 1;
	SKIP_UNLESS(threshold < 0x1000, "this core takes any threshold");
	attr.config1 = threshold << CONFIG1_THRESHOLD_SHIFT;
	EXPECT_REFUSED(EINVAL, attr, -1, "threshold");
}

SELFTEST_MAIN
