// SPDX-License-Identifier: GPL-2.0-only
/* big.LITTLE: an event belongs to one core type, and counts only while its task is there. */
#include "selftest.h"

#define LOOPS 1000000

/* The rest is for moving between CPUs, and taking the others offline. */
#define EXPECT_LOOPS(loops, seen) EXPECT_SPIN_COUNT(loops, (loops)*SPIN_INSTRUCTIONS / 100, seen)

/* clang-format off */
FIXTURE(clusters) {
	struct pmu first, second;
};
/* clang-format on */

FIXTURE_SETUP(clusters)
{
	long cpus = sysconf(_SC_NPROCESSORS_ONLN);
	int cpu = 0;

	while (CPU_ISSET(cpu, &pmu.cpus))
		cpu++;
	SKIP_UNLESS(cpu < cpus, "all CPUs are of one type");
	self->first = pmu;
	pmu_find_on(cpu);
	self->second = pmu;
}

FIXTURE_TEARDOWN_PARENT(clusters)
{
	bring_cpus_back();
}

static void spin_on(const struct pmu *cluster, uint64_t loops)
{
	move_to_lone_cpu(cluster->cpu);
	spin(loops);
}

static struct perf_event_attr typed_attr(const struct pmu *cluster)
{
	struct perf_event_attr attr = counting_attr(EVENT_INSTRUCTIONS);

	attr.type = cluster->type;
	return attr;
}

static struct perf_event_attr extended_attr(const struct pmu *cluster)
{
	struct perf_event_attr attr = counting_attr(PERF_COUNT_HW_INSTRUCTIONS);

	attr.type = PERF_TYPE_HARDWARE;
	attr.config |= (uint64_t)cluster->type << PERF_PMU_TYPE_SHIFT;
	return attr;
}

/* Both events are open all along, while the task does unequal work on each cluster. */
#define EXPECT_EACH_COUNTS_ITS_OWN(make_attr)                          \
	do {                                                           \
		int first = event_open(make_attr(&self->first), -1);   \
		int second = event_open(make_attr(&self->second), -1); \
                                                                       \
		event_enable(first);                                   \
		event_enable(second);                                  \
		for (int round = 0; round < 3; round++) {              \
			spin_on(&self->first, LOOPS);                  \
			spin_on(&self->second, 2 * LOOPS);             \
		}                                                      \
		EXPECT_LOOPS(3 * LOOPS, event_count(first));           \
		EXPECT_LOOPS(6 * LOOPS, event_count(second));          \
	} while (0)

TEST_F(clusters, typed_events_count_on_their_own_cluster)
{
	EXPECT_EACH_COUNTS_ITS_OWN(typed_attr);
}

TEST_F(clusters, extended_hardware_types_pick_the_cluster)
{
	EXPECT_EACH_COUNTS_ITS_OWN(extended_attr);
}

TEST_F(clusters, cpu_event_finds_its_cpus_pmu)
{
	const struct pmu *clusters[] = { &self->first, &self->second };
	struct perf_event_attr attr = counting_attr(PERF_COUNT_HW_INSTRUCTIONS);

	attr.type = PERF_TYPE_HARDWARE;
	for (size_t i = 0; i < ARRAY_SIZE(clusters); i++) {
		move_to_lone_cpu(clusters[i]->cpu);
		EXPECT_WITHIN(TOLERANCE(1, 50), LOOPS * SPIN_INSTRUCTIONS,
			      event_count_spin(event_open_on_cpu(attr, clusters[i]->cpu), LOOPS));
	}
}

TEST_F(clusters, event_for_another_clusters_cpu_is_refused)
{
	struct perf_event_attr attr = typed_attr(&self->first);

	EXPECT_EQ(-ENOENT, event_try_open(&attr, -1, self->second.cpu, -1));
}

TEST_F(clusters, group_across_clusters_is_refused)
{
	struct perf_event_attr attr = typed_attr(&self->second);

	attr.disabled = 0;
	EXPECT_EQ(-EINVAL, event_try_open(&attr, 0, -1, event_open(typed_attr(&self->first), -1)));
}

SELFTEST_MAIN
