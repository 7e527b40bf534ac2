// SPDX-License-Identifier: GPL-2.0-only
/* Samples: how many, where, and of what weight. These hold in timer mode too. */
#include <sys/ioctl.h>
#include <sys/random.h>
#include <sys/syscall.h>

#include "selftest.h"

/*
 * Even, because QEMU 7.2 looks for an event counter's overflow one count early: only a counter
 * that rises in steps of two or more (cycles, from -icount shift=1 up) steps over that.
 */
#define PERIOD 1000000

#define EXPECT_IN_SPIN(samples)                                                    \
	EXPECT_BETWEEN(TOLERANCE((samples).count - 1, (samples).count * 95 / 100), \
		       (samples).in_spin, (samples).count)

/* clang-format off */
FIXTURE(counter) {
	uint64_t config;
};

FIXTURE_VARIANT(counter) {
	bool other;
};

/* ARMv8's 64-bit cycle counter, or Godson2E's counter 0. */
FIXTURE_VARIANT_ADD(counter, cycle) { .other = false };
/* One of ARMv8's event counters, or Godson2E's counter 1. */
FIXTURE_VARIANT_ADD(counter, event) { .other = true };
/* clang-format on */

FIXTURE_SETUP(counter)
{
	struct perf_event_attr occupier = counting_attr(EVENT_CYCLES);

	self->config = variant->other && !ON_ARMV8 ? EVENT_INSTRUCTIONS : EVENT_CYCLES;
	SKIP_UNLESS(!pmu.timer || self->config == EVENT_CYCLES, "the timer samples only cycles");
	if (variant->other && ON_ARMV8) {
		occupier.pinned = 1;
		event_enable(event_open(occupier, -1));
	}
}

FIXTURE_TEARDOWN(counter)
{
}

TEST_F(counter, samples_match_count_and_fall_in_the_loop)
{
	struct perf_event_attr attr = sampling_attr(self->config, PERIOD);
	int fd = event_open(attr, -1);
	struct ring ring = ring_map(fd, attr.sample_type);
	uint64_t count = event_count_spin(fd, loops_for_ms(500));
	struct samples samples = ring_drain(&ring);

	ASSERT_GT(count, 100ULL * PERIOD);
	EXPECT_SAMPLED(count, PERIOD, samples);
	EXPECT_GT(samples.count, 100);
	EXPECT_IN_SPIN(samples);
}

/* As `perf record -c` asks for them: each then stands for exactly one period. */
TEST_F(counter, samples_without_a_period_field)
{
	struct perf_event_attr attr = sampling_attr(self->config, PERIOD / 4);
	struct ring ring;
	uint64_t count;
	int fd;

	attr.sample_type = PERF_SAMPLE_IP;
	fd = event_open(attr, -1);
	ring = ring_map(fd, attr.sample_type);
	count = event_count_spin(fd, loops_for_ms(200));
	EXPECT_WITHIN(2, count / attr.sample_period, ring_drain(&ring).count);
}

/* A fifth of a period, at one instruction in two cycles. */
static void spin_and_sleep(void)
{
	spin(PERIOD / SPIN_INSTRUCTIONS / 10);
	usleep(100);
}

TEST_F(counter, period_carries_over_switches)
{
	struct perf_event_attr attr = sampling_attr(self->config, PERIOD);
	int fd = event_open(attr, -1);
	struct ring ring = ring_map(fd, attr.sample_type);
	struct samples samples = ring_sample_steps(&ring, fd, 400ULL * PERIOD, spin_and_sleep);

	EXPECT_SAMPLED(event_count(fd), PERIOD, samples);
}

TEST_F(counter, period_longer_than_the_counter)
{
	struct perf_event_attr attr = sampling_attr(self->config, (1ULL << 32) + PERIOD);
	uint64_t loops = loops_for_ms(100);
	int fd = event_open(attr, -1);
	struct ring ring = ring_map(fd, attr.sample_type);

	while (event_count_spin(fd, loops) < attr.sample_period * 3 / 4)
		;
	EXPECT_EQ(0, ring_drain(&ring).count);
	while (event_count_spin(fd, loops) < attr.sample_period * 9 / 8)
		;
	EXPECT_EQ(1, ring_drain(&ring).count);
}

TEST_F(counter, period_can_change_while_running)
{
	struct perf_event_attr attr = sampling_attr(self->config, 1000ULL * PERIOD);
	uint64_t period = PERIOD, loops = loops_for_ms(400), before;
	int fd = event_open(attr, -1);
	struct ring ring = ring_map(fd, attr.sample_type);

	event_enable(fd);
	spin(loops / 10);
	event_ioctl(fd, PERF_EVENT_IOC_PERIOD, (uintptr_t)&period);
	before = event_count(fd);
	spin(loops);
	event_disable(fd);
	EXPECT_WITHIN(TOLERANCE(0.01, 20), 10 * before, event_count(fd) - before);
	EXPECT_SAMPLED(event_count(fd) - before, PERIOD, ring_drain(&ring));
}

TEST(sampling_leaves_the_neighbour_exact)
{
	struct perf_event_attr attr = sampling_attr(EVENT_CYCLES, PERIOD / 4);
	int neighbour = event_open(counting_attr(EVENT_INSTRUCTIONS), -1);
	uint64_t loops = loops_for_ms(100);
	int fd = event_open(attr, -1);
	struct ring ring = ring_map(fd, attr.sample_type);

	event_enable(fd);
	EXPECT_SPIN_COUNT(loops, FEW_INSTRUCTIONS, event_count_spin(neighbour, loops));
	EXPECT_GT(ring_drain(&ring).count, 100);
}

TEST(cpu_event_samples)
{
	struct perf_event_attr attr = sampling_attr(EVENT_CYCLES, PERIOD);
	int fd = event_open_on_cpu(attr, pmu.cpu);
	struct ring ring = ring_map(fd, attr.sample_type);
	uint64_t count = event_count_spin(fd, loops_for_ms(300));
	struct samples samples = ring_drain(&ring);

	EXPECT_SAMPLED(count, PERIOD, samples);
	EXPECT_IN_SPIN(samples);
}

TEST(inherited_event_samples_children)
{
	struct perf_event_attr attr = sampling_attr(EVENT_CYCLES, PERIOD);
	uint64_t loops = loops_for_ms(300);
	int fd = event_open_inherited(attr);
	struct ring ring = ring_map(fd, attr.sample_type);
	struct samples samples;

	event_enable(fd);
	spin_in_child(loops);
	samples = ring_drain(&ring);
	ASSERT_GT(samples.count, 50);
	EXPECT_SAMPLED(event_count(fd), PERIOD, samples);
	EXPECT_IN_SPIN(samples);
}

TEST(frequency_is_met_with_right_weights)
{
	for (uint64_t frequency = 200; frequency <= 2000; frequency *= 10) {
		struct perf_event_attr attr = sampling_attr(EVENT_CYCLES, frequency);
		uint64_t loops = loops_for_ms(500), count, start;
		struct samples samples;
		struct ring ring;
		int fd;

		attr.freq = 1;
		fd = event_open(attr, -1);
		ring = ring_map(fd, attr.sample_type);
		event_enable(fd);
		/* The period starts at its shortest and has to settle. */
		spin(loops);
		ring_discard(&ring);
		count = event_count(fd);
		start = now_ns();
		spin(loops);
		samples = ring_drain(&ring);
		EXPECT_WITHIN(TOLERANCE(10, 25), (now_ns() - start) * frequency / 1000000000,
			      samples.count);
		EXPECT_WITHIN(TOLERANCE(5, 10), event_count(fd) - count, samples.weight);
		EXPECT_IN_SPIN(samples);
		ring_unmap(&ring);
		close(fd);
	}
}

/* Of uneven length, so that samples do not keep step with the work. */
static void spin_briefly(void)
{
	static uint64_t random = 1;

	spin(1 + random_below(&random, 200));
}

static void spin_and_visit_the_kernel(void)
{
	spin_briefly();
	make_system_calls(2);
}

TEST(user_samples_hold_nothing_of_the_kernel)
{
	struct perf_event_attr attr = sampling_attr(EVENT_CYCLES, PERIOD / 4);
	struct samples samples;
	struct ring ring;
	int fd;

	attr.sample_type |= PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_INTR;
	/* The stack pointer and the program counter, in each architecture's numbering. */
	attr.sample_regs_intr = ON_ARMV8 ? 1ULL << 31 | 1ULL << 32 : 1ULL << 0 | 1ULL << 29;
	attr.exclude_callchain_kernel = 1;
	fd = event_open(attr, -1);
	ring = ring_map(fd, attr.sample_type);
	samples = ring_sample_steps(&ring, fd, 800 * attr.sample_period, spin_and_visit_the_kernel);
	EXPECT_WITHIN(TOLERANCE(2, 10), event_count(fd), samples.weight);
	/* A timer that expires as a system call ends, with interrupts off, fires in its caller. */
	EXPECT_GT(samples.in_spin, samples.count / 2);
	/* The kernel's own driver lets an interrupt that skids into the kernel through. */
	if (pmu.ours) {
		EXPECT_EQ(0, samples.in_kernel);
		EXPECT_EQ(0, samples.kernel_values);
	}
}

/* A real core's interrupt comes too late for a system call that does nothing. */
static void spin_and_work_in_the_kernel(void)
{
	char bytes[256];

	spin_briefly();
	if (syscall(SYS_getrandom, bytes, sizeof(bytes), GRND_INSECURE) < 0)
		die("no random bytes: %m");
}

TEST(kernel_samples_fall_in_the_kernel)
{
	struct perf_event_attr attr = sampling_attr(EVENT_CYCLES, PERIOD / 4);
	struct samples samples;
	struct ring ring;
	int fd;

	attr.exclude_user = 1;
	attr.exclude_kernel = 0;
	attr.sample_type |= PERF_SAMPLE_CALLCHAIN;
	fd = event_open(attr, -1);
	ring = ring_map(fd, attr.sample_type);
	samples =
		ring_sample_steps(&ring, fd, 200 * attr.sample_period, spin_and_work_in_the_kernel);
	EXPECT_WITHIN(TOLERANCE(5, 10), event_count(fd), samples.weight);
	EXPECT_GT(samples.kernel_values, samples.in_kernel);
	/* System calls end with interrupts off, so an overflow there is taken in user mode. */
	EXPECT_GT(samples.in_kernel, samples.count / 4);
}

SELFTEST_MAIN
