// SPDX-License-Identifier: GPL-2.0-only
/* Groups, and more events than there are counters. */
#include "selftest.h"

#define LOOPS 100000

/* Long enough for some hundreds of rotations. */
#define MULTIPLEX_MS 1500

TEST(full_group_counts_on_every_counter)
{
	int fds[MAX_COUNTERS];

	group_open(fds, pmu.counters);
	EXPECT_GT(event_count_spin(fds[0], LOOPS), LOOPS);
	for (unsigned int i = 1; i < pmu.counters; i++) {
		struct reading reading = event_read(fds[i]);

		EXPECT_SPIN_COUNT(LOOPS, FEW_INSTRUCTIONS, reading.count);
		EXPECT_EQ(reading.enabled, reading.running);
	}
}

TEST(oversized_group_is_refused)
{
	struct perf_event_attr attr = counting_attr(EVENT_CYCLES);
	int leader;

	attr.disabled = 0;
	leader = event_open(attr, -1);
	attr.config = EVENT_INSTRUCTIONS;
	for (unsigned int i = 1; i < pmu.counters; i++)
		event_open(attr, leader);
	EXPECT_EQ(-EINVAL, event_try_open(&attr, 0, -1, leader));
}

TEST(software_events_take_no_counter)
{
	struct perf_event_attr attr = counting_attr(PERF_COUNT_SW_TASK_CLOCK);
	int leader, last = -1;

	attr.type = PERF_TYPE_SOFTWARE;
	leader = event_open(attr, -1);
	event_open(counting_attr(EVENT_CYCLES), leader);
	event_open(attr, leader);
	for (unsigned int i = 1; i < pmu.counters; i++)
		last = event_open(counting_attr(EVENT_INSTRUCTIONS), leader);
	event_count_spin(leader, LOOPS);
	EXPECT_SPIN_COUNT(LOOPS, FEW_INSTRUCTIONS, event_count(last));
}

TEST(multiplexed_counts_scale)
{
	uint64_t loops = loops_for_ms(MULTIPLEX_MS);
	unsigned int events = pmu.counters + 2;
	int fds[MAX_COUNTERS + 2];

	for (unsigned int i = 0; i < events; i++)
		fds[i] = event_open(counting_attr(EVENT_INSTRUCTIONS), -1);
	for (unsigned int i = 0; i < events; i++)
		event_enable(fds[i]);
	spin(loops);
	for (unsigned int i = 0; i < events; i++)
		event_disable(fds[i]);
	for (unsigned int i = 0; i < events; i++)
		EXPECT_WITHIN(TOLERANCE(5, 10), loops * SPIN_INSTRUCTIONS,
			      event_scaled_count(fds[i]));
}

/* The full group gets its leader placed, then fails, and is rolled back at every other turn. */
TEST(competing_groups_scale)
{
	uint64_t loops = loops_for_ms(MULTIPLEX_MS), cycles;
	unsigned int half = pmu.counters / 2;
	int small[MAX_COUNTERS], full[MAX_COUNTERS];

	cycles = 10 * event_count_spin(event_open(counting_attr(EVENT_CYCLES), -1), loops / 10);
	for (unsigned int i = 0; i < half; i++)
		small[i] = event_open(counting_attr(EVENT_INSTRUCTIONS), i ? small[0] : -1);
	group_open(full, pmu.counters);
	event_enable(small[0]);
	event_count_spin(full[0], loops);
	event_disable(small[0]);

	EXPECT_WITHIN(TOLERANCE(5, 20), cycles, event_scaled_count(full[0]));
	for (unsigned int i = 0; i < half; i++)
		EXPECT_WITHIN(TOLERANCE(5, 10), loops * SPIN_INSTRUCTIONS,
			      event_scaled_count(small[i]));
	for (unsigned int i = 1; i < pmu.counters; i++)
		EXPECT_WITHIN(TOLERANCE(5, 10), loops * SPIN_INSTRUCTIONS,
			      event_scaled_count(full[i]));
	/* One of them ran at any moment, and rotation happens in the kernel. */
	EXPECT_SPIN_COUNT(loops, 4 * FEW_INSTRUCTIONS,
			  event_count(small[0]) + event_count(full[1]));
}

TEST(pinned_event_is_never_rotated_out)
{
	struct perf_event_attr attr = counting_attr(EVENT_INSTRUCTIONS);
	uint64_t loops = loops_for_ms(100);
	int pinned;

	for (unsigned int i = 0; i < pmu.counters; i++)
		event_enable(event_open(attr, -1));
	attr.pinned = 1;
	pinned = event_open(attr, -1);
	EXPECT_SPIN_COUNT(loops, FEW_INSTRUCTIONS, event_count_spin(pinned, loops));
}

TEST(pinned_event_without_a_counter_is_in_error)
{
	struct perf_event_attr attr = counting_attr(EVENT_INSTRUCTIONS);
	struct reading reading;
	int fd = -1;

	attr.pinned = 1;
	for (unsigned int i = 0; i <= pmu.counters; i++) {
		fd = event_open(attr, -1);
		event_enable(fd);
	}
	EXPECT_EQ(0, read(fd, &reading, sizeof(reading)));
}

/*
 * With the kernel counted too, a handler that leaves the sibling running while it reloads the
 * leader loses the leader some cycles at every sample.
 */
TEST(sampling_leader_does_not_drift)
{
	struct perf_event_attr attr = sampling_attr(EVENT_CYCLES, 1000000);
	struct perf_event_attr sibling =
		counting_attr(ON_ARMV8 ? EVENT_CYCLES : EVENT_INSTRUCTIONS);
	struct samples samples;
	struct ring ring;
	int leader;

	/* The emulated Godson2E runs one instruction a cycle. */
	SKIP_UNLESS(ON_ARMV8 || !pmu.silicon, "no two counters here count the same");
	attr.sample_type |= PERF_SAMPLE_READ;
	attr.read_format = PERF_FORMAT_GROUP;
	attr.exclude_kernel = sibling.exclude_kernel = 0;
	leader = event_open(attr, -1);
	event_open(sibling, leader);
	ring = ring_map(leader, attr.sample_type);
	event_enable(leader);
	spin(loops_for_ms(300));
	event_disable(leader);

	samples = ring_drain(&ring);
	EXPECT_GT(samples.count, 50);
	EXPECT_WITHIN(2, samples.weight, samples.pair[1]);
	EXPECT_BETWEEN(0, samples.pair_gap, TOLERANCE(0, 20 * samples.count));
}

/* On ARMv8, @neighbour stays on its counter while the group comes and goes. */
static void expect_members_agree(struct __test_metadata *_metadata,
				 struct perf_event_attr neighbour)
{
	const unsigned int switches = 100;
	struct perf_event_attr attr = unfiltered_attr(EVENT_INSTRUCTIONS);
	int fds[3];

	/* The emulated Godson2E runs one instruction a cycle. */
	SKIP_UNLESS(ON_ARMV8 || !pmu.silicon, "no two counters here count the same");
	SKIP_UNLESS(!ON_ARMV8 || pmu.counters >= 5, "this core has too few counters");
	fds[0] = event_open(attr, -1);
	fds[1] = event_open(ON_ARMV8 ? attr : unfiltered_attr(EVENT_CYCLES), fds[0]);
	fds[2] = ON_ARMV8 ? event_open(attr, fds[0]) : fds[1];
	if (ON_ARMV8)
		event_enable(event_open_on_cpu(neighbour, pmu.cpu));
	event_enable(fds[0]);
	for (unsigned int i = 0; i < switches; i++)
		usleep(100);
	event_disable(fds[0]);

	ASSERT_GT(event_count(fds[0]), 1000 * switches);
	for (size_t i = 1; i < ARRAY_SIZE(fds); i++)
		EXPECT_BETWEEN(event_count(fds[0]) - TOLERANCE(0, 20 * switches),
			       event_count(fds[i]),
			       event_count(fds[0]) + TOLERANCE(0, 20 * switches));
}

/* Counters that run on are read one after another, in the kernel, which this group counts. */
TEST(members_cover_the_same_work_across_switches)
{
	expect_members_agree(_metadata, unfiltered_attr(EVENT_INSTRUCTIONS));
}

/* Beside a sampler no counter runs on, and the members are set up one after another. */
TEST(members_cover_the_same_work_beside_a_sampler)
{
	SKIP_UNLESS(ON_ARMV8, "a group leaves no counter for a sampler");
	expect_members_agree(_metadata, sampling_attr(EVENT_CYCLES, 1000000));
}

TEST(sampled_group_reads_are_fresh)
{
	struct perf_event_attr attr = sampling_attr(EVENT_CYCLES, 1000000);
	uint64_t loops = loops_for_ms(300);
	struct samples samples;
	struct ring ring;
	int leader, sibling;

	attr.sample_type |= PERF_SAMPLE_READ;
	attr.read_format = PERF_FORMAT_GROUP;
	leader = event_open(attr, -1);
	sibling = event_open(counting_attr(EVENT_INSTRUCTIONS), leader);
	ring = ring_map(leader, attr.sample_type);
	event_enable(leader);
	spin(loops);
	event_disable(leader);

	samples = ring_drain(&ring);
	EXPECT_SPIN_COUNT(loops, FEW_INSTRUCTIONS, event_count(sibling));
	EXPECT_WITHIN(2, samples.weight, samples.pair[0]);
	EXPECT_WITHIN(2, loops * SPIN_INSTRUCTIONS, samples.pair[1]);
}

SELFTEST_MAIN
