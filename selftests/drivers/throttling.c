// SPDX-License-Identifier: GPL-2.0-only
/* Periods so short that the machine would do nothing but take samples. */
#include "selftest.h"

#define FLOOD_MS 30

static uint64_t samples_dropped(void)
{
	return pmu.ours ? pmu_read_number("pmuctl/throttled") : 0;
}

/* The test's time limit is what notices a hang. */
TEST(shortest_period_does_not_hang)
{
	struct perf_event_attr attr = sampling_attr(EVENT_CYCLES, SHORTEST_PERIOD);
	uint64_t loops = loops_for_ms(FLOOD_MS);
	struct ring ring;
	int fd;

	attr.exclude_kernel = 0;
	fd = event_open(attr, -1);
	ring = ring_map(fd, attr.sample_type);
	EXPECT_GT(event_count_spin(fd, loops), 0);
	EXPECT_GT(ring_drain(&ring).count, 0);
}

TEST(shortest_period_on_every_counter_does_not_hang)
{
	struct perf_event_attr attr = sampling_attr(EVENT_CYCLES, SHORTEST_PERIOD);
	uint64_t loops = loops_for_ms(FLOOD_MS / 3);
	int fds[MAX_COUNTERS];

	attr.exclude_kernel = 0;
	for (unsigned int i = 0; i < pmu.counters; i++) {
		fds[i] = event_open(attr, i ? fds[0] : -1);
		/* Not cycles on Godson2E's counter 1, nor on ARMv8's instruction counter. */
		if (!ON_ARMV8 || pmu.silicon) {
			attr.config = EVENT_INSTRUCTIONS;
			attr.sample_period *= !pmu.timer;
		}
	}
	event_count_spin(fds[0], loops);
	for (unsigned int i = 0; i < pmu.counters; i++)
		EXPECT_GT(event_count(fds[i]), 0);
}

TEST(throttling_is_visible)
{
	struct perf_event_attr attr = sampling_attr(EVENT_CYCLES, SHORTEST_PERIOD);
	uint64_t dropped = samples_dropped();
	struct ring ring;
	int fd;

	/* Given a period field, the timer would fold periods together and drop nothing. */
	attr.sample_type = PERF_SAMPLE_IP;
	fd = event_open(attr, -1);
	ring = ring_map(fd, attr.sample_type);
	event_count_spin(fd, loops_for_ms(FLOOD_MS));
	EXPECT_GT(ring_drain(&ring).throttles + samples_dropped() - dropped, 0);
}

TEST(throttled_event_keeps_its_count)
{
	/* An emulator's cycles are as repeatable as instructions; a real core's are not. */
	uint64_t config = pmu.silicon ? EVENT_INSTRUCTIONS : EVENT_CYCLES;
	struct perf_event_attr attr = sampling_attr(config, SHORTEST_PERIOD);
	uint64_t loops = loops_for_ms(FLOOD_MS), calm;
	int fd;

	SKIP_UNLESS(pmu.ours, "the kernel's own driver stops counting while throttled");
	SKIP_UNLESS(!pmu.timer || config == EVENT_CYCLES, "the timer samples only cycles");
	calm = event_count_spin(event_open(counting_attr(config), -1), loops);
	fd = event_open(attr, -1);
	ring_map(fd, attr.sample_type);
	EXPECT_WITHIN(TOLERANCE(0.01, 2), calm, event_count_spin(fd, loops));
}

TEST(throttled_leader_keeps_its_sibling_exact)
{
	struct perf_event_attr attr = sampling_attr(EVENT_CYCLES, SHORTEST_PERIOD);
	uint64_t loops = loops_for_ms(FLOOD_MS);
	int leader = event_open(attr, -1);
	int sibling = event_open(counting_attr(EVENT_INSTRUCTIONS), leader);

	ring_map(leader, attr.sample_type);
	event_count_spin(leader, loops);
	EXPECT_SPIN_COUNT(loops, FEW_INSTRUCTIONS, event_count(sibling));
}

TEST(sampling_resumes_after_throttling)
{
	struct perf_event_attr attr = sampling_attr(EVENT_CYCLES, SHORTEST_PERIOD);
	uint64_t period = 2000000, loops = loops_for_ms(FLOOD_MS), before, dropped;
	int fd = event_open(attr, -1);
	struct ring ring = ring_map(fd, attr.sample_type);

	event_enable(fd);
	spin(loops / 3);
	event_ioctl(fd, PERF_EVENT_IOC_PERIOD, (uintptr_t)&period);
	spin(loops);
	ring_discard(&ring);
	dropped = samples_dropped();
	before = event_count(fd);
	spin(20 * loops);
	event_disable(fd);
	EXPECT_SAMPLED(event_count(fd) - before, period, ring_drain(&ring));
	EXPECT_EQ(dropped, samples_dropped());
}

SELFTEST_MAIN
