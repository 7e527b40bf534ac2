// SPDX-License-Identifier: GPL-2.0-only
/*
 * Counts and samples over many seconds, in which the counters wrap at a real CPU's pace. Where
 * there is no interrupt, that is the timer's job. Run it with a large -icount shift to save time.
 */
#include "emulator.h"
#include "selftest.h"

#define CYCLES_PER_SECOND 500000000ULL

/* A wrap takes 8.6 s, and the harness allows a test 30. */
#define LONG_RUN_MS 20000

TEST(cycles_are_exact_across_wraps)
{
	uint64_t loops = loops_for_ms(LONG_RUN_MS), cycles, instructions;
	int fds[2];

	group_open(fds, 2);
	cycles = event_count_spin(fds[0], loops);
	instructions = event_count(fds[1]);
	EXPECT_GT(cycles, 1ULL << 32);
	EXPECT_SPIN_COUNT(loops, FEW_INSTRUCTIONS, instructions);
	/* Every instruction takes the same number of cycles, and a lost wrap leaves a remainder. */
	EXPECT_EQ(0, cycles % instructions);
}

/* The 2E commits up to four instructions a cycle, so no event can come faster than this. */
TEST(fastest_event_is_exact_across_wraps)
{
	const uint64_t ms = 10, step = 4 * CYCLES_PER_SECOND / 1000 * ms, rounds = 1000;
	uint64_t loops = loops_for_ms(ms);
	int fds[2];

	fds[0] = event_open(counting_attr(EVENT_QUIET_0), -1);
	fds[1] = event_open(counting_attr(EVENT_QUIET_1), fds[0]);
	event_enable(fds[0]);
	for (uint64_t round = 0; round < rounds; round++) {
		inject(EVENT_QUIET_0, step);
		inject(EVENT_QUIET_1, step - 1);
		spin(loops);
	}
	EXPECT_EQ(rounds * step, event_count(fds[0]));
	EXPECT_EQ(rounds * (step - 1), event_count(fds[1]));
}

/* The idle loop spins, and the tick is off: nothing but the driver looks at the counter. */
TEST(cpu_cycles_are_kept_while_idle)
{
	struct perf_event_attr attr = counting_attr(EVENT_CYCLES);
	struct reading reading;
	int fd;

	attr.exclude_kernel = 0;
	fd = event_open_on_cpu(attr, 0);
	event_enable(fd);
	usleep(LONG_RUN_MS * 1000);
	reading = event_read(fd);
	EXPECT_WITHIN(1, reading.running * (CYCLES_PER_SECOND / 1e9), reading.count);
}

TEST(sample_weights_add_up_across_wraps)
{
	struct perf_event_attr attr = sampling_attr(EVENT_CYCLES, CYCLES_PER_SECOND / 50);
	int fd = event_open(attr, -1);
	struct ring ring = ring_map(fd, attr.sample_type);
	uint64_t cycles = event_count_spin(fd, loops_for_ms(LONG_RUN_MS));
	struct samples samples = ring_drain(&ring);

	EXPECT_GT(cycles, 1ULL << 32);
	EXPECT_BETWEEN(cycles - 2 * attr.sample_period, samples.weight, cycles);
	EXPECT_WITHIN(2, cycles / attr.sample_period, samples.count);
	EXPECT_GE(samples.in_spin, samples.count - 1);
}

/* A timer fires in either mode, and must neither leak the other nor lose weight to it. */
TEST(sample_weights_follow_the_filter)
{
	const uint64_t loops = loops_for_ms(1) / 2 + 1;

	for (int kernel = 0; kernel <= 1; kernel++) {
		struct perf_event_attr attr = sampling_attr(EVENT_CYCLES, CYCLES_PER_SECOND / 97);
		struct samples samples;
		struct ring ring;
		int fd;

		attr.exclude_user = kernel;
		attr.exclude_kernel = !kernel;
		fd = event_open(attr, -1);
		ring = ring_map(fd, attr.sample_type);
		event_enable(fd);
		for (uint64_t end = now_ns() + 8000000000; now_ns() < end;) {
			spin(loops);
			make_system_calls(20);
		}
		event_disable(fd);
		samples = ring_drain(&ring);
		ASSERT_GT(event_count(fd), 200 * attr.sample_period);
		EXPECT_WITHIN(3, event_count(fd), samples.weight);
		/* An overflow while the kernel has interrupts off may be taken after it returns. */
		if (kernel)
			EXPECT_BETWEEN(pmu.timer ? samples.count : samples.count / 2,
				       samples.in_kernel, samples.count);
		else
			EXPECT_EQ(0, samples.in_kernel);
		ring_unmap(&ring);
		close(fd);
	}
}

SELFTEST_MAIN
