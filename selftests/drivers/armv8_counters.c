// SPDX-License-Identifier: GPL-2.0-only
/* What only ARMv8 has: a filter for each counter, `long`, and exception level 2. */
#include "selftest.h"

#define LOOPS 100000

static struct perf_event_attr long_attr(uint64_t config)
{
	struct perf_event_attr attr = counting_attr(config);

	attr.config1 = CONFIG1_LONG;
	return attr;
}

static unsigned int capacity_for(struct perf_event_attr attr)
{
	return group_capacity(attr, attr);
}

static void open_long_events(int *fds, unsigned int size)
{
	for (unsigned int i = 0; i < size; i++)
		fds[i] = event_open(long_attr(EVENT_INSTRUCTIONS), i ? fds[0] : -1);
}

TEST(long_events_take_one_counter_or_a_pair)
{
	unsigned int plain = capacity_for(counting_attr(EVENT_INSTRUCTIONS));
	unsigned int size = capacity_for(long_attr(EVENT_INSTRUCTIONS));
	int fds[MAX_COUNTERS];

	TH_LOG("%u long events fit in %u counters", size, plain);
	EXPECT_TRUE(size == plain || size == plain / 2);
	open_long_events(fds, size);
	event_count_spin(fds[0], LOOPS);
	for (unsigned int i = 0; i < size; i++)
		EXPECT_SPIN_COUNT(LOOPS, FEW_INSTRUCTIONS, event_count(fds[i]));
}

TEST(long_events_pass_32_bits)
{
	unsigned int size = capacity_for(long_attr(EVENT_INSTRUCTIONS));
	bool chained = size < capacity_for(counting_attr(EVENT_INSTRUCTIONS));
	int fds[MAX_COUNTERS];

	SKIP_UNLESS(pmu.silicon || !chained, "QEMU does not emulate CHAIN");
	open_long_events(fds, size);
	event_count_spin(fds[0], LOOPS_PAST_32_BITS);
	for (unsigned int i = 0; i < size; i++)
		EXPECT_SPIN_COUNT(LOOPS_PAST_32_BITS, FEW_INSTRUCTIONS, event_count(fds[i]));
}

TEST(long_cycles_can_be_sampled)
{
	struct perf_event_attr attr = sampling_attr(EVENT_CYCLES, 1000000);
	struct ring ring;
	uint64_t count;
	int fd;

	attr.config1 = CONFIG1_LONG;
	fd = event_open(attr, -1);
	ring = ring_map(fd, attr.sample_type);
	count = event_count_spin(fd, loops_for_ms(300));
	EXPECT_SAMPLED(count, attr.sample_period, ring_drain(&ring));
}

TEST(every_event_counter_passes_32_bits)
{
	int fds[MAX_COUNTERS];

	group_open(fds, pmu.counters);
	event_count_spin(fds[0], LOOPS_PAST_32_BITS);
	for (unsigned int i = 1; i < pmu.counters; i++)
		EXPECT_SPIN_COUNT(LOOPS_PAST_32_BITS, FEW_INSTRUCTIONS, event_count(fds[i]));
}

static void run_mixed_work(int leader)
{
	event_enable(leader);
	spin(LOOPS);
	make_system_calls(5000);
	event_disable(leader);
}

TEST(user_and_kernel_add_up_in_one_group)
{
	struct perf_event_attr attr = unfiltered_attr(EVENT_INSTRUCTIONS);
	int all = event_open(attr, -1);
	int user = event_open(counting_attr(EVENT_INSTRUCTIONS), all);
	int kernel;

	attr.exclude_user = 1;
	kernel = event_open(attr, all);
	run_mixed_work(all);
	EXPECT_GT(event_count(kernel), 5000 * 50);
	EXPECT_WITHIN(TOLERANCE(0, 1), event_count(all), event_count(user) + event_count(kernel));
}

/* The kernel counts as the kernel even where it runs at EL2, and no guest is running. */
TEST(hypervisor_and_guest_filters_leave_the_host_alone)
{
	struct perf_event_attr attr = unfiltered_attr(EVENT_INSTRUCTIONS);
	int all = event_open(attr, -1), no_hypervisor, no_guest;

	SKIP_UNLESS(pmu_tells_host_from_guest(), "this kernel has KVM and no tracepoints");
	attr.exclude_hv = 1;
	no_hypervisor = event_open(attr, all);
	attr.exclude_hv = 0;
	attr.exclude_guest = 1;
	no_guest = event_open(attr, all);
	run_mixed_work(all);
	EXPECT_WITHIN(TOLERANCE(0, 1), event_count(all), event_count(no_hypervisor));
	EXPECT_WITHIN(TOLERANCE(0, 1), event_count(all), event_count(no_guest));
}

TEST(guest_only_event_counts_nothing_or_is_refused)
{
	struct perf_event_attr attr = unfiltered_attr(EVENT_INSTRUCTIONS);
	int fd;

	attr.exclude_host = 1;
	if (!pmu_tells_host_from_guest()) {
		EXPECT_REFUSED(EINVAL, attr, -1, "guest");
		return;
	}
	fd = event_open(attr, -1);
	run_mixed_work(fd);
	EXPECT_EQ(0, event_count(fd));
}

SELFTEST_MAIN
