// SPDX-License-Identifier: GPL-2.0-only
/*
 * Usage: random_counts FIRST_SEED LAST_SEED
 * For each seed, takes a random set of user-mode events through random steps and prints the
 * counts. The sets always fit the counters, so on a repeatable machine two right drivers print
 * the same.
 */
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "helpers.h"

#define STEPS 40

struct set {
	uint64_t random;
	int fds[MAX_COUNTERS];
	unsigned int size;
	bool inherited;
};

static uint64_t pick(struct set *set, uint64_t limit)
{
	return random_below(&set->random, limit);
}

static struct perf_event_attr random_attr(struct set *set)
{
	bool cycles = pick(set, 2);
	struct perf_event_attr attr = counting_attr(cycles ? EVENT_CYCLES : EVENT_INSTRUCTIONS);

	switch (pick(set, 3)) {
	case 0:
		attr.type = PERF_TYPE_HARDWARE;
		attr.config = cycles ? PERF_COUNT_HW_CPU_CYCLES : PERF_COUNT_HW_INSTRUCTIONS;
		break;
	case 1:
		attr.type = PERF_TYPE_RAW;
		break;
	}
	if (!pick(set, 4))
		attr.config1 = CONFIG1_LONG;
	else if (!pick(set, 3))
		attr.sample_period = 500000 + pick(set, 5000000);
	return attr;
}

static void set_open(struct set *set)
{
	int spare = 1 + pick(set, pmu.counters - 1), leader = -1;
	bool inherit = false;

	while (spare > 0) {
		struct perf_event_attr attr = random_attr(set);

		if (spare < 2)
			attr.config1 = 0;
		spare -= attr.config1 ? 2 : 1;
		if (leader < 0 || pick(set, 2)) {
			leader = -1;
			inherit = !pick(set, 3);
			attr.pinned = !pick(set, 4);
		}
		attr.inherit = inherit;
		set->inherited |= inherit;
		set->fds[set->size] = event_open(attr, leader);
		if (leader < 0)
			leader = set->fds[set->size];
		set->size++;
	}
}

static void take_step(struct set *set)
{
	int fd = set->fds[pick(set, set->size)];
	unsigned long scope = pick(set, 2) ? PERF_IOC_FLAG_GROUP : 0;
	uint64_t step = pick(set, 20);
	pid_t child;

	if (step < 8) {
		event_ioctl(fd, PERF_EVENT_IOC_ENABLE, scope);
	} else if (step < 11) {
		event_ioctl(fd, PERF_EVENT_IOC_DISABLE, scope);
	} else if (step < 12) {
		/* What it leaves of an inherited count depends on how the tasks were scheduled. */
		if (!set->inherited)
			event_ioctl(fd, PERF_EVENT_IOC_RESET, scope);
	} else if (step < 15) {
		event_read(fd);
	} else if (step < 17) {
		usleep(100);
	} else if (step < 19) {
		make_system_calls(pick(set, 20));
	} else {
		child = fork();
		if (!child) {
			spin(1 + pick(set, 10000));
			_exit(0);
		}
		wait_for_success(child);
	}
	spin(1 + pick(set, 10000));
}

static void run_seed(uint64_t seed)
{
	struct set set = { seed };
	struct reading readings[MAX_COUNTERS];

	set_open(&set);
	for (int step = 0; step < STEPS; step++)
		take_step(&set);
	for (unsigned int i = 0; i < set.size; i++)
		readings[i] = event_read(set.fds[i]);

	printf("seed %llu:", (unsigned long long)seed);
	for (unsigned int i = 0; i < set.size; i++) {
		printf(" %llu", (unsigned long long)readings[i].count);
		close(set.fds[i]);
	}
	putchar('\n');
	fflush(stdout);
}

int main(int argc, char **argv)
{
	if (argc != 3)
		die("usage: random_counts FIRST_SEED LAST_SEED");
	pmu_find();
	for (uint64_t seed = strtoull(argv[1], NULL, 0); seed <= strtoull(argv[2], NULL, 0); seed++)
		run_seed(seed);
	return 0;
}
