// SPDX-License-Identifier: GPL-2.0-only
/* What only ARMv8 has: a filter for each counter, `long`, and exception level 2. */
#include <sys/ioctl.h>

#include "selftest.h"

#define LOOPS 100000

static struct perf_event_attr long_attr(uint64_t config)
{
	struct perf_event_attr attr = counting_attr(config);

	attr.config1 = CONFIG1_LONG;
	return attr;
}

/* Opens `long` instruction events in one group until it is full. Returns how many fitted. */
static unsigned int fill_with_long_events(int *fds)
{
	struct perf_event_attr attr = long_attr(EVENT_INSTRUCTIONS);
	unsigned int size = 0;

	attr.disabled = 0;
	while ((fds[size] = event_try_open(&attr, 0, -1, size ? fds[0] : -1)) >= 0)
		size++;
	event_disable(fds[0]);
	event_ioctl(fds[0], PERF_EVENT_IOC_RESET, PERF_IOC_FLAG_GROUP);
	return size;
}

TEST(long_events_take_one_counter_or_a_pair)
{
	int fds[MAX_COUNTERS + 1];
	unsigned int size = fill_with_long_events(fds);

	TH_LOG("%u long events fit in %u counters", size, pmu.counters);
	EXPECT_TRUE(size == pmu.counters - 1 || size == (pmu.counters - 1) / 2);
	event_count_spin(fds[0], LOOPS);
	for (unsigned int i = 0; i < size; i++)
		EXPECT_SPIN_COUNT(LOOPS, FEW_INSTRUCTIONS, event_count(fds[i]));
}

TEST(long_events_pass_32_bits)
{
	const uint64_t loops = 5000000000 / SPIN_INSTRUCTIONS;
	int fds[MAX_COUNTERS + 1];
	bool chained = fill_with_long_events(fds) < pmu.counters - 1;

	SKIP_UNLESS(pmu.silicon || !chained, "QEMU does not emulate CHAIN");
	EXPECT_SPIN_COUNT(loops, FEW_INSTRUCTIONS, event_count_spin(fds[0], loops));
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
	const uint64_t loops = 5000000000 / SPIN_INSTRUCTIONS;
	int fds[MAX_COUNTERS];

	group_open(fds, pmu.counters);
	event_count_spin(fds[0], loops);
	for (unsigned int i = 1; i < pmu.counters; i++)
		EXPECT_SPIN_COUNT(loops, FEW_INSTRUCTIONS, event_count(fds[i]));
}

static struct perf_event_attr unfiltered_attr(void)
{
	struct perf_event_attr attr = counting_attr(EVENT_INSTRUCTIONS);

	attr.exclude_kernel = attr.exclude_hv = 0;
	return attr;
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
	struct perf_event_attr attr = unfiltered_attr();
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
	struct perf_event_attr attr = unfiltered_attr();
	int all = event_open(attr, -1), no_hypervisor, no_guest;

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
	struct perf_event_attr attr = unfiltered_attr();
	int fd;

	attr.exclude_host = 1;
	fd = event_try_open(&attr, 0, -1, -1);
	if (fd < 0 && pmu.ours) {
		TH_LOG("reason: %s", pmu_last_refusal() ?: "none");
		EXPECT_EQ(-EOPNOTSUPP, fd);
		EXPECT_TRUE(strstr(pmu_last_refusal() ?: "", "guest"));
		return;
	}
	run_mixed_work(fd);
	EXPECT_EQ(0, event_count(fd));
}

SELFTEST_MAIN
