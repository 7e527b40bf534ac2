// SPDX-License-Identifier: GPL-2.0-only
/* Periods so short that the machine would do nothing but take samples. */
#include "selftest.h"

#define FLOOD_MS 30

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

/* As `perf record -c` asks for it: given a period field, the timer would have nothing to drop. */
static struct perf_event_attr flood_attr(void)
{
	struct perf_event_attr attr = sampling_attr(EVENT_CYCLES, 1000);

	attr.sample_type = PERF_SAMPLE_IP;
	attr.read_format |= PERF_FORMAT_LOST;
	return attr;
}

/* Returns how many of the stopped event's periods were lost. */
static uint64_t expect_each_period_told(struct __test_metadata *_metadata, int fd,
					struct ring *ring)
{
	struct reading reading;
	uint64_t lost = event_read_lost(fd, &reading);
	uint64_t periods = reading.count / flood_attr().sample_period;

	EXPECT_GT(lost, periods / 2);
	EXPECT_WITHIN(pmu.timer ? 10 : 5, periods, ring_drain(ring).count + lost);
	return lost;
}

TEST(every_period_is_sampled_or_reported_lost)
{
	struct perf_event_attr attr = flood_attr(), calm = attr;
	uint64_t loops = loops_for_ms(FLOOD_MS), lost, tally;
	struct reading reading;
	struct ring ring;
	int fd, bystander;

	SKIP_UNLESS(pmu.ours, "the kernel's own driver stops counting while throttled");
	tally = pmu_read_number("pmuctl/throttled");
	calm.sample_period = 1000000;
	bystander = event_open(calm, -1);
	ring_map(bystander, calm.sample_type);
	fd = event_open(attr, -1);
	ring = ring_map(fd, attr.sample_type);
	/* On Godson2E the two take turns on one counter. */
	event_enable(bystander);
	event_enable(fd);
	spin(loops);
	event_disable(fd);

	lost = expect_each_period_told(_metadata, fd, &ring);
	EXPECT_EQ(0, event_read_lost(bystander, &reading));
	EXPECT_EQ(lost, pmu_read_number("pmuctl/throttled") - tally);
}

TEST(children_report_their_drops_to_the_parent)
{
	struct perf_event_attr attr = flood_attr();
	uint64_t loops = loops_for_ms(FLOOD_MS);
	struct ring ring;
	int fd;

	SKIP_UNLESS(pmu.ours, "the kernel's own driver stops counting while throttled");
	fd = event_open_inherited(attr);
	ring = ring_map(fd, attr.sample_type);
	event_enable(fd);
	spin_in_child(loops);
	event_disable(fd);
	expect_each_period_told(_metadata, fd, &ring);
}

/* clang-format off */
FIXTURE(rate_limit) {
	const char *path;
	char *before;
};
/* clang-format on */

FIXTURE_SETUP(rate_limit)
{
	self->path = pmu.module ? "/sys/module/pmuctl_pmu/parameters/max_sample_rate" :
				  "/proc/sys/kernel/perf_event_max_sample_rate";
	self->before = try_read_file("%s", self->path);
	ASSERT_NE(NULL, self->before);
}

FIXTURE_TEARDOWN(rate_limit)
{
	write_file(self->path, self->before);
}

/* 100 a second is one a tick at most, at which the perf core throttles every sample. */
TEST_F(rate_limit, is_kept_with_exact_counts_and_weights)
{
	SKIP_UNLESS(pmu.ours, "the kernel's own driver stops counting while throttled");
	for (unsigned int limit = 100; limit <= 2000; limit *= 20) {
		struct perf_event_attr attr = sampling_attr(EVENT_CYCLES, 100000);
		uint64_t loops = loops_for_ms(100000 / limit), start, count;
		int leader = event_open(attr, -1);
		int sibling = event_open(counting_attr(EVENT_INSTRUCTIONS), leader);
		struct ring ring = ring_map(leader, attr.sample_type);
		struct samples samples;
		char text[16];

		snprintf(text, sizeof(text), "%u", limit);
		write_file(self->path, text);
		count = event_count_spin(leader, loops);
		ring_discard(&ring);
		start = now_ns();
		count = event_count_spin(leader, loops) - count;
		samples = ring_drain(&ring);
		EXPECT_BETWEEN(limit / 3, samples.count * 1000000000 / (now_ns() - start), limit);
		EXPECT_WITHIN(10, count, samples.weight);
		EXPECT_SPIN_COUNT(2 * loops, 2 * FEW_INSTRUCTIONS, event_count(sibling));
		ring_unmap(&ring);
		close(sibling);
		close(leader);
	}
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
	uint64_t period = 2000000, loops = loops_for_ms(FLOOD_MS), before;
	int fd = event_open(attr, -1);
	struct ring ring = ring_map(fd, attr.sample_type);

	event_enable(fd);
	spin(loops / 3);
	event_ioctl(fd, PERF_EVENT_IOC_PERIOD, (uintptr_t)&period);
	spin(loops);
	ring_discard(&ring);
	before = event_count(fd);
	spin(20 * loops);
	event_disable(fd);
	EXPECT_SAMPLED(event_count(fd) - before, period, ring_drain(&ring));
}

SELFTEST_MAIN
