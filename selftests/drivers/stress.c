// SPDX-License-Identifier: GPL-2.0-only
/*
 * Random events under random operations, from one worker for each CPU (two at least). Any
 * operation may be refused. No count may be impossible, and the PMU must be whole at the end;
 * whoever runs this also watches the kernel's log. The environment:
 *   SELFTEST_SEED, SELFTEST_OPERATIONS  (1 and 10,000)
 *   SELFTEST_HOTPLUG=1                  also take CPUs offline
 *   SELFTEST_COUNTERS_JUMP=1            check no counts, for QEMU without -icount
 */
#include <fcntl.h>
#include <signal.h>
#include <sys/ioctl.h>

#include "selftest.h"

#define SLOTS	     8
#define NO_EVENT     (-1)
#define HOURS	     3600
#define EXEC_TARGET  "--exit"
#define COUNT_PER_NS 64 /* above any core's instructions, and far below a lost wrap */

struct slot {
	int fd;
	void *ring;
	bool leader;
	bool plausible; /* its count can be held against its running time */
	struct perf_event_attr attr;
	pid_t pid;
	int cpu;
	uint64_t count;
};

struct worker {
	uint64_t random;
	int cpus;
	uint64_t opened;
	struct slot slots[SLOTS];
};

static uint64_t pick(struct worker *worker, uint64_t limit)
{
	return random_below(&worker->random, limit);
}

static bool one_in(struct worker *worker, uint64_t chances)
{
	return !pick(worker, chances);
}

/* Mostly calm, so that the run is not all interrupts; now and then a flood. */
static uint64_t random_period(struct worker *worker)
{
	if (one_in(worker, 200))
		return 1 + pick(worker, 1000);
	return one_in(worker, 8) ? 1ULL << (24 + pick(worker, 39)) :
				   500000 + pick(worker, 20000000);
}

static void choose_event(struct worker *worker, struct perf_event_attr *attr)
{
	switch (pick(worker, 8)) {
	case 0:
		attr->type = PERF_TYPE_HARDWARE;
		attr->config = pick(worker, one_in(worker, 2) ? 2 : PERF_COUNT_HW_MAX + 1);
		break;
	case 1:
		attr->type = one_in(worker, 2) ? PERF_TYPE_RAW : PERF_TYPE_HW_CACHE;
		attr->config = pick(worker, one_in(worker, 2) ? 0x20 : 0x30000);
		break;
	case 2:
		attr->config = ON_ARMV8 ? pick(worker, 0x40) : pick(worker, 0x21);
		break;
	case 3:
		attr->config = EVENT_INSTRUCTIONS;
		break;
	}
	if (ON_ARMV8 && one_in(worker, 4))
		attr->config1 = pick(worker, one_in(worker, 8) ? 1 << 17 : 4);
}

static struct perf_event_attr random_attr(struct worker *worker)
{
	struct perf_event_attr attr = counting_attr(EVENT_CYCLES);

	choose_event(worker, &attr);
	attr.disabled = one_in(worker, 4);
	attr.exclude_kernel = one_in(worker, 2);
	attr.exclude_user = one_in(worker, 8);
	attr.exclude_hv = one_in(worker, 2);
	attr.exclude_guest = one_in(worker, 2);
	attr.exclude_host = one_in(worker, 32);
	attr.inherit = one_in(worker, 4);
	attr.pinned = one_in(worker, 16);
	attr.exclusive = one_in(worker, 32);
	attr.enable_on_exec = one_in(worker, 8);
	attr.remove_on_exec = !attr.enable_on_exec && one_in(worker, 8);
	if (one_in(worker, 2)) {
		attr.freq = one_in(worker, 4);
		attr.sample_period = attr.freq ? 1 + pick(worker, 500) : random_period(worker);
		attr.sample_type = pick(worker, 2 * PERF_SAMPLE_PERIOD);
		attr.wakeup_events = pick(worker, 4);
		attr.precise_ip = one_in(worker, 8);
		attr.sigtrap = attr.remove_on_exec && attr.exclude_kernel && one_in(worker, 2);
	}
	return attr;
}

static size_t ring_size(void)
{
	return 2 * getpagesize();
}

static void slot_close(struct worker *worker, struct slot *slot)
{
	if (slot->ring)
		munmap(slot->ring, ring_size());
	if (slot->fd != NO_EVENT)
		close(slot->fd);
	*slot = (struct slot){ .fd = NO_EVENT };
}

static void slot_open(struct worker *worker, struct slot *slot)
{
	struct slot *leader = &worker->slots[pick(worker, SLOTS)];
	bool joins;

	slot_close(worker, slot);
	joins = leader->leader && one_in(worker, 2);
	/*
	 * Linux 6.12 lets an event join a leader that hotplug has detached, and then frees the
	 * leader under it, whatever the PMU. CPU 0 stays online.
	 */
	if (hotplug_allowed() && leader->pid < 0 && leader->cpu > 0)
		joins = false;
	slot->attr = random_attr(worker);
	slot->pid = one_in(worker, 4) ? -1 : 0;
	slot->cpu = slot->pid || one_in(worker, 4) ? (int)pick(worker, worker->cpus) : -1;
	if (joins) {
		slot->pid = leader->pid;
		slot->cpu = leader->cpu;
		slot->attr.inherit = leader->attr.inherit;
		slot->attr.pinned = slot->attr.exclusive = 0;
	}
	slot->fd = event_try_open(&slot->attr, slot->pid, slot->cpu, joins ? leader->fd : -1);
	if (slot->fd < 0) {
		slot->fd = NO_EVENT;
		return;
	}
	worker->opened++;
	slot->leader = !joins;
	/* QEMU lacks CHAIN, and a child's count and time reach the parent at different moments. */
	slot->plausible = !(slot->attr.config1 & CONFIG1_LONG) && !slot->attr.inherit &&
			  !getenv("SELFTEST_COUNTERS_JUMP");
}

static void slot_read(struct worker *worker, struct slot *slot)
{
	struct reading reading;

	if (read(slot->fd, &reading, sizeof(reading)) != sizeof(reading) || !slot->plausible)
		return;
	/* Counting starts and ends a little outside the time that the perf core books. */
	if (reading.count < slot->count ||
	    reading.count / COUNT_PER_NS > reading.running + 10000000)
		die("event %u:%#llx went from %llu to %llu, in %llu ns of running", slot->attr.type,
		    (unsigned long long)slot->attr.config, (unsigned long long)slot->count,
		    (unsigned long long)reading.count, (unsigned long long)reading.running);
	slot->count = reading.count;
}

static void slot_enable(struct worker *worker, struct slot *slot)
{
	ioctl(slot->fd, PERF_EVENT_IOC_ENABLE, pick(worker, 2));
}

static void slot_disable(struct worker *worker, struct slot *slot)
{
	ioctl(slot->fd, PERF_EVENT_IOC_DISABLE, pick(worker, 2));
}

static void slot_reset(struct worker *worker, struct slot *slot)
{
	ioctl(slot->fd, PERF_EVENT_IOC_RESET, 0);
	slot->count = 0;
}

static void slot_change_period(struct worker *worker, struct slot *slot)
{
	uint64_t period = slot->attr.freq ? 1 + pick(worker, 500) : random_period(worker);

	ioctl(slot->fd, PERF_EVENT_IOC_PERIOD, &period);
}

static void slot_refresh(struct worker *worker, struct slot *slot)
{
	ioctl(slot->fd, PERF_EVENT_IOC_REFRESH, 1 + pick(worker, 3));
}

/* Read-only, so that the ring overwrites itself and never fills. */
static void slot_map(struct worker *worker, struct slot *slot)
{
	void *ring;

	if (slot->ring) {
		munmap(slot->ring, ring_size());
		slot->ring = NULL;
		return;
	}
	ring = mmap(NULL, ring_size(), PROT_READ, MAP_SHARED, slot->fd, 0);
	slot->ring = ring == MAP_FAILED ? NULL : ring;
}

static void slot_ask_for_sigio(struct worker *worker, struct slot *slot)
{
	fcntl(slot->fd, F_SETOWN, getpid());
	fcntl(slot->fd, F_SETFL, one_in(worker, 2) ? O_ASYNC : 0);
}

static void do_spin(struct worker *worker, struct slot *slot)
{
	spin(1 + pick(worker, 1000));
}

static void do_yield(struct worker *worker, struct slot *slot)
{
	if (one_in(worker, 8))
		usleep(pick(worker, 200));
	else
		sched_yield();
}

static void do_migrate(struct worker *worker, struct slot *slot)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(pick(worker, worker->cpus), &set);
	sched_setaffinity(0, sizeof(set), &set);
}

static void do_fork(struct worker *worker, struct slot *slot)
{
	bool execute = one_in(worker, 3);
	pid_t child = fork();

	if (!child) {
		do_spin(worker, slot);
		if (execute)
			execl("/proc/self/exe", "stress", EXEC_TARGET, NULL);
		_exit(execute);
	}
	wait_for_success(child);
}

static void do_hotplug(struct worker *worker, struct slot *slot)
{
	if (hotplug_allowed() && worker->cpus > 1)
		try_set_cpu_online(1 + pick(worker, worker->cpus - 1), !one_in(worker, 3));
}

/* The dear operations are the rare ones, so that an emulator can run a million. */
static const struct operation {
	void (*run)(struct worker *worker, struct slot *slot);
	unsigned int weight;
	bool needs_event;
} operations[] = {
	{ slot_read, 700, true },
	{ slot_enable, 300, true },
	{ slot_disable, 200, true },
	{ slot_reset, 150, true },
	{ slot_refresh, 50, true },
	{ slot_map, 10, true },
	{ slot_change_period, 150, true },
	{ slot_close, 20, true },
	{ slot_open, 60 },
	{ slot_ask_for_sigio, 20, true },
	{ do_spin, 200 },
	{ do_yield, 115 },
	{ do_migrate, 20 },
	{ do_fork, 4 },
	{ do_hotplug, 1 },
};

/* An operation on an empty slot would do nothing, so it opens an event instead. */
static void operate(struct worker *worker)
{
	struct slot *slot = &worker->slots[pick(worker, SLOTS)];
	const struct operation *operation = operations;
	unsigned int total = 0, choice;

	for (size_t i = 0; i < ARRAY_SIZE(operations); i++)
		total += operations[i].weight;
	for (choice = pick(worker, total); choice >= operation->weight; operation++)
		choice -= operation->weight;
	if (operation->needs_event && slot->fd == NO_EVENT)
		slot_open(worker, slot);
	else
		operation->run(worker, slot);
}

static void work(struct worker *worker, uint64_t count)
{
	signal(SIGIO, SIG_IGN);
	signal(SIGTRAP, SIG_IGN);
	for (int i = 0; i < SLOTS; i++)
		worker->slots[i].fd = NO_EVENT;
	for (uint64_t done = 1; done <= count; done++) {
		operate(worker);
		if (done % 10000 == 0)
			dprintf(STDERR_FILENO, "# %llu operations\n", (unsigned long long)done);
	}
	if (worker->opened < count / 100)
		die("only %llu events opened", (unsigned long long)worker->opened);
}

static uint64_t setting(const char *name, uint64_t fallback)
{
	return getenv(name) ? strtoull(getenv(name), NULL, 0) : fallback;
}

/* clang-format off */
FIXTURE(stress) {
	int cpus;
};
/* clang-format on */

FIXTURE_SETUP(stress)
{
	self->cpus = sysconf(_SC_NPROCESSORS_CONF);
}

FIXTURE_TEARDOWN_PARENT(stress)
{
	bring_cpus_back();
}

/* A counter that was never given back would keep a full pinned group off the CPU. */
static bool every_counter_works(int cpu)
{
	struct perf_event_attr attr = counting_attr(EVENT_CYCLES);
	int fds[MAX_COUNTERS];
	bool works = true;

	move_to_cpu(cpu);
	for (unsigned int i = 0; i < pmu.counters; i++) {
		attr.pinned = !i;
		/* Debian's QEMU counts instructions only under -icount. */
		attr.config = i && (!ON_ARMV8 || pmu.silicon) ? EVENT_INSTRUCTIONS : EVENT_CYCLES;
		fds[i] = event_open(attr, i ? fds[0] : -1);
	}
	event_count_spin(fds[0], 100000);
	for (unsigned int i = pmu.counters; i--;) {
		works &= event_count(fds[i]) > 1000;
		close(fds[i]);
	}
	return works;
}

TEST_F_TIMEOUT(stress, random_operations, 24 * HOURS)
{
	uint64_t seed = setting("SELFTEST_SEED", 1), count = setting("SELFTEST_OPERATIONS", 10000);
	int workers = self->cpus < 2 ? 2 : self->cpus;

	TH_LOG("seed %llu, %llu operations", (unsigned long long)seed, (unsigned long long)count);
	for (int i = 0; i < workers; i++) {
		struct worker worker = { seed * 1000003 + i, self->cpus };

		if (!fork()) {
			work(&worker, (count + workers - 1) / workers);
			_exit(0);
		}
	}
	for (int i = 0; i < workers; i++) {
		int status = -1;

		wait(&status);
		EXPECT_EQ(0, status);
	}
	bring_cpus_back();
	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
		if (CPU_ISSET(cpu, &pmu.cpus))
			EXPECT_TRUE(every_counter_works(cpu));
	}
}

int main(int argc, char **argv)
{
	if (argc == 2 && !strcmp(argv[1], EXEC_TARGET))
		return 0;
	pmu_find();
	return test_harness_run(argc, argv);
}
