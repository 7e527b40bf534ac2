// SPDX-License-Identifier: GPL-2.0-only
/* What must be refused at open, and the reason that our driver leaves for the user. */
#include <glob.h>
#include <sys/ioctl.h>

#include "selftest.h"

#define ARMV8_COMMON_EVENTS 0x40
#define ARMV8_EVENT_CHAIN   0x1e
#define NOBODY		    65534

/* Only our driver gives reasons. Each test is a new process, so none sees an earlier one's. */
#define EXPECT_REFUSED(error, attr, leader, word)                            \
	do {                                                                 \
		EXPECT_EQ(-(error), event_try_open(&(attr), 0, -1, leader)); \
		if (pmu.ours) {                                              \
			const char *reason = pmu_last_refusal() ?: "";       \
                                                                             \
			TH_LOG("reason: %s", reason);                        \
			EXPECT_TRUE(strcasestr(reason, word));               \
		}                                                            \
	} while (0)

/* The kernel's own driver leaves a disabled leader out of the sum, and the group never runs. */
TEST(oversized_group_with_a_disabled_leader)
{
	struct perf_event_attr attr = counting_attr(EVENT_INSTRUCTIONS);
	int fds[MAX_COUNTERS];

	SKIP_UNLESS(pmu.ours, "the kernel's own driver accepts it");
	group_open(fds, pmu.counters);
	attr.disabled = 0;
	EXPECT_REFUSED(EINVAL, attr, fds[0], "counter");
}

TEST(generic_event_with_no_match)
{
	struct perf_event_attr attr = counting_attr(PERF_COUNT_HW_REF_CPU_CYCLES);

	attr.type = PERF_TYPE_HARDWARE;
	EXPECT_REFUSED(ENOENT, attr, -1, "event");
}

TEST(generic_events_out_of_range)
{
	const uint64_t configs[] = { PERF_COUNT_HW_MAX, 0xff, 0xff00, 0xff0000, 0xffffffff };

	for (size_t i = 0; i < ARRAY_SIZE(configs); i++) {
		struct perf_event_attr attr = counting_attr(configs[i]);

		attr.type = PERF_TYPE_HARDWARE;
		EXPECT_LT(event_try_open(&attr, 0, -1, -1), 0);
		attr.type = PERF_TYPE_HW_CACHE;
		EXPECT_LT(event_try_open(&attr, 0, -1, -1), 0);
	}
}

TEST(branch_stack)
{
	struct perf_event_attr attr = sampling_attr(EVENT_CYCLES, 1000000);

	attr.sample_type |= PERF_SAMPLE_BRANCH_STACK;
	attr.branch_sample_type = PERF_SAMPLE_BRANCH_ANY;
	EXPECT_REFUSED(EOPNOTSUPP, attr, -1, "branch");
}

TEST(idle_filter)
{
	struct perf_event_attr attr = counting_attr(EVENT_CYCLES);

	attr.exclude_idle = 1;
	EXPECT_REFUSED(EOPNOTSUPP, attr, -1, "idle");
}

TEST(only_cycles_can_be_sampled_by_the_timer)
{
	struct perf_event_attr attr = sampling_attr(EVENT_INSTRUCTIONS, 1000000);

	if (pmu.timer)
		EXPECT_REFUSED(EOPNOTSUPP, attr, -1, "cycles");
	else
		EXPECT_GE(event_try_open(&attr, 0, -1, -1), 0);
}

TEST(reason_is_hidden_from_other_users)
{
	struct perf_event_attr attr = counting_attr(EVENT_CYCLES);

	SKIP_UNLESS(pmu.ours, "the kernel's own driver gives no reasons");
	attr.exclude_idle = 1;
	EXPECT_REFUSED(EOPNOTSUPP, attr, -1, "idle");
	if (setuid(NOBODY))
		SKIP(return, "cannot become another user: %s", strerror(errno));
	EXPECT_EQ(NULL, pmu_last_refusal());
}

/* Marks the event numbers that sysfs lists, and returns how many files there are. */
static size_t read_listed_events(bool *listed, size_t size)
{
	char pattern[128];
	glob_t files;

	snprintf(pattern, sizeof(pattern), "/sys/bus/event_source/devices/%s/events/*", pmu.name);
	if (glob(pattern, 0, NULL, &files))
		die("%s lists no events", pmu.name);
	for (size_t i = 0; i < files.gl_pathc; i++) {
		const char *text = try_read_file("%s", files.gl_pathv[i]) ?: "";
		unsigned long number = size;

		if (!strncmp(text, "event=", strlen("event=")))
			number = strtoul(text + strlen("event="), NULL, 0);
		if (number >= size)
			die("%s holds '%s'", files.gl_pathv[i], text);
		listed[number] = true;
	}
	return files.gl_pathc;
}

static bool listed[0x10000];

TEST(no_listed_event_is_refused)
{
	ASSERT_GT(read_listed_events(listed, ARRAY_SIZE(listed)), 0);
	for (size_t number = 0; number < ARRAY_SIZE(listed); number++) {
		if (listed[number])
			close(event_open(counting_attr(number), -1));
	}
}

#ifdef __aarch64__

TEST(event_that_the_core_lacks)
{
	struct perf_event_attr attr = counting_attr(1);

	SKIP_UNLESS(pmu.ours, "the kernel's own driver accepts it and reads 0");
	read_listed_events(listed, ARRAY_SIZE(listed));
	while (listed[attr.config] || attr.config == ARMV8_EVENT_CHAIN)
		attr.config++;
	SKIP_UNLESS(attr.config < ARMV8_COMMON_EVENTS, "this core has every common event");
	EXPECT_REFUSED(EOPNOTSUPP, attr, -1, "event");
}

TEST(chain_event_on_its_own)
{
	struct perf_event_attr attr = counting_attr(ARMV8_EVENT_CHAIN);

	EXPECT_REFUSED(EINVAL, attr, -1, "chain");
}

TEST(threshold_above_the_maximum)
{
	struct perf_event_attr attr = counting_attr(EVENT_INSTRUCTIONS);
	uint64_t threshold = pmu_read_number("caps/threshold_max") + 1;

	SKIP_UNLESS(threshold < 0x1000, "this core takes any threshold");
	attr.config1 = threshold << CONFIG1_THRESHOLD_SHIFT;
	EXPECT_REFUSED(EINVAL, attr, -1, "threshold");
}

#else

TEST(period_under_the_minimum)
{
	struct perf_event_attr attr = sampling_attr(EVENT_CYCLES, SHORTEST_PERIOD - 1);
	uint64_t period = attr.sample_period;

	EXPECT_REFUSED(EINVAL, attr, -1, "500");
	attr.sample_period = SHORTEST_PERIOD;
	EXPECT_EQ(-1, ioctl(event_open(attr, -1), PERF_EVENT_IOC_PERIOD, &period));
}

#endif

SELFTEST_MAIN
