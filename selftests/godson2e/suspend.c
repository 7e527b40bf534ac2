// SPDX-License-Identifier: GPL-2.0-only
/* The board's suspend code stops the counters behind the driver's back. */
#include "selftest.h"

#define LOOPS 100000

static void suspend_and_resume(void)
{
	const char *successes = "/sys/power/suspend_stats/success";
	uint64_t before = read_number(successes);

	write_file("/sys/power/state", "mem");
	if (read_number(successes) != before + 1)
		die("the machine did not suspend");
}

static void spin_around_suspend(int fd)
{
	event_enable(fd);
	spin(LOOPS);
	suspend_and_resume();
	spin(LOOPS);
	event_disable(fd);
}

TEST(task_event_goes_on_counting)
{
	int fd = event_open(counting_attr(EVENT_INSTRUCTIONS), -1);

	spin_around_suspend(fd);
	EXPECT_WITHIN(1, 2 * LOOPS * SPIN_INSTRUCTIONS, event_count(fd));
}

/* No task switch restarts this one. */
TEST(cpu_event_goes_on_counting)
{
	int fd = event_open_on_cpu(counting_attr(EVENT_INSTRUCTIONS), 0);

	spin_around_suspend(fd);
	EXPECT_WITHIN(1, 2 * LOOPS * SPIN_INSTRUCTIONS, event_count(fd));
}

TEST(cpu_event_goes_on_sampling)
{
	struct perf_event_attr attr = sampling_attr(EVENT_CYCLES, 200000);
	int fd = event_open_on_cpu(attr, 0);
	struct ring ring = ring_map(fd, attr.sample_type);

	spin_around_suspend(fd);
	EXPECT_WITHIN(3, 2 * LOOPS * SPIN_INSTRUCTIONS, ring_drain(&ring).weight);
}

SELFTEST_MAIN
