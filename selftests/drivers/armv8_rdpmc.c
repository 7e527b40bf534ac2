// SPDX-License-Identifier: GPL-2.0-only
/* Reading counters from user space, under kernel.perf_user_access. */
#include <signal.h>

#include "selftest.h"

#define LOOPS 100000

/* clang-format off */
FIXTURE(rdpmc) {
	bool was_on;
};
/* clang-format on */

FIXTURE_SETUP(rdpmc)
{
	self->was_on = read_number(USER_ACCESS);
	user_reads_allow();
}

/* In the parent, which outlives a test that dies. */
FIXTURE_TEARDOWN_PARENT(rdpmc)
{
	write_file(USER_ACCESS, self->was_on ? "1" : "0");
}

#define EXPECT_AGREES_WITH_READ(event)                                       \
	do {                                                                 \
		uint64_t before = event_count((event).fd);                   \
		uint64_t direct = read_in_user_space((event).page);          \
                                                                             \
		EXPECT_BETWEEN(before + 1, direct, event_count((event).fd)); \
	} while (0)

TEST_F(rdpmc, agrees_with_read_across_switches_and_wraps)
{
	struct user_event instructions = user_event_start(counting_attr(EVENT_INSTRUCTIONS));
	struct user_event cycles = user_event_start(counting_attr(EVENT_CYCLES));

	EXPECT_EQ(32, instructions.page->pmc_width);
	while (event_count(instructions.fd) < 5000000000) {
		spin(1000000);
		EXPECT_AGREES_WITH_READ(instructions);
		EXPECT_AGREES_WITH_READ(cycles);
		usleep(100);
	}
}

TEST_F(rdpmc, long_cycles_are_64_bits_wide)
{
	struct perf_event_attr attr = counting_attr(EVENT_CYCLES);
	struct user_event cycles;

	SKIP_UNLESS(pmu_has_cycle_counter(), "this core's threads share the cycle counter");
	attr.config1 = CONFIG1_LONG;
	cycles = user_event_start(attr);
	spin(LOOPS);
	EXPECT_EQ(64, cycles.page->pmc_width);
	EXPECT_AGREES_WITH_READ(cycles);
}

TEST_F(rdpmc, agrees_with_read_while_sampling)
{
	struct user_event cycles = user_event_start(sampling_attr(EVENT_CYCLES, 1000000));

	for (int i = 0; i < 20; i++) {
		spin(LOOPS / 10);
		EXPECT_AGREES_WITH_READ(cycles);
	}
}

TEST_F(rdpmc, is_refused_for_a_cpu_event)
{
	struct perf_event_attr attr = counting_attr(EVENT_CYCLES);

	attr.config1 = CONFIG1_RDPMC;
	EXPECT_EQ(-EINVAL, event_try_open(&attr, -1, pmu.cpu, -1));
}

TEST_F(rdpmc, needs_asking_for)
{
	int fd = event_open(counting_attr(EVENT_CYCLES), -1);
	struct ring ring = ring_map(fd, 0);

	event_enable(fd);
	EXPECT_EQ(0, ring.page->index);
	EXPECT_EQ(TRAPPED, try_read_counter(CYCLE_COUNTER));
}

TEST_F(rdpmc, sysctl_off_revokes_it)
{
	struct user_event cycles = user_event_start(counting_attr(EVENT_CYCLES));

	EXPECT_NE(TRAPPED, try_read_counter(CYCLE_COUNTER));
	write_file(USER_ACCESS, "0");
	EXPECT_EQ(TRAPPED, try_read_counter(CYCLE_COUNTER));
	EXPECT_EQ(TRAPPED, try_read_counter(0));
	usleep(1000);
	EXPECT_EQ(TRAPPED, try_read_counter(CYCLE_COUNTER));
	EXPECT_EQ(0, cycles.page->index);

	write_file(USER_ACCESS, "1");
	usleep(1000);
	EXPECT_AGREES_WITH_READ(cycles);
}

/* Returns once a child has left counts in every counter and sleeps with its events open. */
static pid_t start_other_task(void)
{
	int ready[2];
	pid_t child;
	char byte;

	if (pipe(ready))
		die("no pipe: %m");
	child = fork();
	if (!child) {
		user_event_start(counting_attr(EVENT_CYCLES));
		for (unsigned int i = 1; i < pmu.counters; i++)
			user_event_start(counting_attr(EVENT_INSTRUCTIONS));
		spin(LOOPS);
		if (write(ready[1], "", 1) == 1)
			pause();
		_exit(1);
	}
	close(ready[1]);
	if (read(ready[0], &byte, 1) != 1)
		die("the other task failed");
	return child;
}

TEST_F(rdpmc, is_not_handed_to_the_next_task)
{
	pid_t other = start_other_task();

	/* The kernel's own driver leaves access on until it next starts the PMU. */
	if (!pmu.ours)
		event_enable(event_open(counting_attr(EVENT_CYCLES), -1));
	EXPECT_EQ(TRAPPED, try_read_counter(CYCLE_COUNTER));
	EXPECT_EQ(TRAPPED, try_read_counter(0));
	kill(other, SIGKILL);
}

/* Instructions that a program reads cannot use either fixed counter. */
static unsigned int event_counters(void)
{
	struct perf_event_attr attr = counting_attr(EVENT_INSTRUCTIONS);

	attr.config1 = CONFIG1_RDPMC;
	return group_capacity(attr, attr);
}

TEST_F(rdpmc, shows_no_count_of_another_task)
{
	unsigned int counters = event_counters();
	struct user_event mine = user_event_start(counting_attr(EVENT_INSTRUCTIONS));
	pid_t other = start_other_task();
	unsigned int own = mine.page->index - 1;

	EXPECT_AGREES_WITH_READ(mine);
	EXPECT_EQ(0, try_read_counter(CYCLE_COUNTER));
	for (unsigned int counter = 0; counter < counters; counter++) {
		if (counter != own)
			EXPECT_EQ(0, try_read_counter(counter));
	}
	kill(other, SIGKILL);
}

SELFTEST_MAIN
