// SPDX-License-Identifier: GPL-2.0-only
/*
 * Counting and sampling across idle, suspend and hotplug, in which a core loses its PMU's
 * registers. Under QEMU that takes module/pmu_scramble.c. Hotplug needs SELFTEST_HOTPLUG=1.
 */
#include "selftest.h"

#define SCRAMBLES "/sys/module/pmu_scramble/parameters/scrambles"
#define PERIOD	  1000000
#define ROUNDS	  3

/* The rest is for going down and, with several CPUs, for taking the others offline. */
#define EXPECT_ROUNDS_COUNT(loops, seen)                                                         \
	EXPECT_SPIN_COUNT(ROUNDS *(loops), CPU_COUNT(&pmu.cpus) > 1 ? ROUNDS * (loops) : 100000, \
			  seen)

static void go_idle(int cpu)
{
	usleep(100000);
}

static void suspend(int cpu)
{
	bring_cpus_back();
	write_file("/sys/power/mem_sleep", "deep");
	write_file("/sys/power/state", "mem");
	move_to_lone_cpu(cpu);
}

static void unplug_and_replug(int cpu)
{
	move_to_lone_cpu(pmu.cpu);
	if (try_set_cpu_online(cpu, false) || try_set_cpu_online(cpu, true))
		die("cannot take CPU %d offline and back: %m", cpu);
	move_to_lone_cpu(cpu);
}

static int last_cpu(void)
{
	int cpu = CPU_SETSIZE - 1;

	while (!CPU_ISSET(cpu, &pmu.cpus))
		cpu--;
	return cpu;
}

static uint64_t scrambles(void)
{
	return pmu.silicon ? 0 : read_number(SCRAMBLES);
}

/* clang-format off */
FIXTURE(power) {
	int cpu;
	uint64_t loops;
	bool had_user_access;
};

FIXTURE_VARIANT(power) {
	void (*go_down)(int cpu);
};

FIXTURE_VARIANT_ADD(power, idle) { go_idle };
FIXTURE_VARIANT_ADD(power, suspend) { suspend };
FIXTURE_VARIANT_ADD(power, hotplug) { unplug_and_replug };
/* clang-format on */

FIXTURE_SETUP(power)
{
	self->cpu = variant->go_down == unplug_and_replug ? last_cpu() : pmu.cpu;
	if (variant->go_down == suspend)
		SKIP_UNLESS(!pmu.silicon, "a real board would wait for someone to wake it");
	if (variant->go_down == unplug_and_replug)
		SKIP_UNLESS(self->cpu != pmu.cpu && hotplug_allowed(),
			    "needs two CPUs and SELFTEST_HOTPLUG=1");
	SKIP_UNLESS(pmu.silicon || !access(SCRAMBLES, F_OK), "needs pmu_scramble.ko");
	move_to_lone_cpu(self->cpu);
	self->had_user_access = read_number(USER_ACCESS);
	self->loops = loops_for_ms(100);
}

/* In the parent, which outlives a test that dies. */
FIXTURE_TEARDOWN_PARENT(power)
{
	write_file(USER_ACCESS, self->had_user_access ? "1" : "0");
	bring_cpus_back();
}

#define RUN_ROUNDS()                                                      \
	do {                                                              \
		for (int round = 0; round < ROUNDS; round++) {            \
			uint64_t before = scrambles();                    \
                                                                          \
			variant->go_down(self->cpu);                      \
			ASSERT_TRUE(pmu.silicon || scrambles() > before); \
			spin(self->loops);                                \
		}                                                         \
	} while (0)

TEST_F(power, task_counts_on_every_counter)
{
	int fds[MAX_COUNTERS];

	group_open(fds, pmu.counters);
	event_enable(fds[0]);
	RUN_ROUNDS();
	event_disable(fds[0]);
	for (unsigned int i = 1; i < pmu.counters; i++)
		EXPECT_ROUNDS_COUNT(self->loops, event_count(fds[i]));
}

TEST_F(power, task_samples)
{
	struct perf_event_attr attr = sampling_attr(EVENT_CYCLES, PERIOD);
	uint64_t cycles =
		event_count_spin(event_open(counting_attr(EVENT_CYCLES), -1), self->loops);
	int fd = event_open(attr, -1);
	struct ring ring = ring_map(fd, attr.sample_type);

	event_enable(fd);
	RUN_ROUNDS();
	event_disable(fd);
	EXPECT_WITHIN(TOLERANCE(1, 30), ROUNDS * cycles, event_count(fd));
	EXPECT_SAMPLED(event_count(fd), PERIOD, ring_drain(&ring));
}

/* Unlike a task's, these events are on the counters when the core goes down. */
TEST_F(power, cpu_counts_and_samples)
{
	struct perf_event_attr attr = sampling_attr(EVENT_CYCLES, PERIOD);
	int counting = event_open_on_cpu(counting_attr(EVENT_INSTRUCTIONS), self->cpu);
	int sampling = event_open_on_cpu(attr, self->cpu);
	struct ring ring = ring_map(sampling, attr.sample_type);

	event_enable(counting);
	event_enable(sampling);
	if (variant->go_down == unplug_and_replug) {
		/* The perf core ends a CPU's events with it; their counts must stay. */
		spin(ROUNDS * self->loops);
		variant->go_down(self->cpu);
		spin(self->loops);
	} else {
		RUN_ROUNDS();
	}
	event_disable(sampling);
	if (pmu.silicon)
		EXPECT_WITHIN(50, ROUNDS * self->loops * SPIN_INSTRUCTIONS, event_count(counting));
	else
		EXPECT_ROUNDS_COUNT(self->loops, event_count(counting));
	EXPECT_SAMPLED(event_count(sampling), PERIOD, ring_drain(&ring));
}

TEST_F(power, user_access_comes_back)
{
	struct user_event cycles;
	uint64_t direct;

	user_reads_allow();
	cycles = user_event_start(counting_attr(EVENT_CYCLES));
	RUN_ROUNDS();
	direct = read_in_user_space(cycles.page);
	EXPECT_WITHIN(1, event_count(cycles.fd), direct);
}

SELFTEST_MAIN
