/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What the driver selftests share. A helper that cannot do its job says why and exits, which
 * fails the test that called it; the try_ and _try forms return a negative errno instead.
 */
#ifndef SELFTESTS_HELPERS_H
#define SELFTESTS_HELPERS_H

#include <linux/perf_event.h>
#include <sched.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#ifdef __aarch64__
#define ON_ARMV8	   1
#define EVENT_CYCLES	   0x11
#define EVENT_INSTRUCTIONS 0x08
#define SHORTEST_PERIOD	   1
#else
#define ON_ARMV8	   0
#define EVENT_CYCLES	   0x00
#define EVENT_INSTRUCTIONS 0x10
#define SHORTEST_PERIOD	   500
#endif

/* ARMv8's bits of config1 */
#define CONFIG1_LONG		0x1
#define CONFIG1_RDPMC		0x2
#define CONFIG1_THRESHOLD_SHIFT 5

#define MAX_COUNTERS  33
#define EVENT_NUMBERS 0x10000

/* system.c */

void die(const char *format, ...) __attribute__((noreturn, format(printf, 1, 2)));
/* The text without its last newline, or NULL if the file cannot be read. The caller frees it. */
char *try_read_file(const char *format, ...) __attribute__((format(printf, 1, 2)));
int try_write_file(const char *path, const char *text);
void write_file(const char *path, const char *text);
uint64_t read_number(const char *path);
void wait_for_success(pid_t child);
uint64_t now_ns(void);
bool kernel_is_at_least(int major, int minor);
/* A number below limit, from a sequence that depends on *state alone. */
uint64_t random_below(uint64_t *state, uint64_t limit);

/* cpus.c */

/* Only SELFTEST_HOTPLUG=1 lets a test take CPUs offline. */
bool hotplug_allowed(void);
int try_set_cpu_online(int cpu, bool online);
void move_to_cpu(int cpu);
/*
 * QEMU adds other CPUs' instructions and cycles to each one's count. There, and if hotplug is
 * allowed, this also takes the others offline until bring_cpus_back().
 */
void move_to_lone_cpu(int cpu);
void bring_cpus_back(void);

/* pmu.c */

struct pmu {
	char name[64];
	uint32_t type;
	cpu_set_t cpus;
	int cpu; /* the one that the tests run on */
	unsigned int counters;
	bool ours;
	bool module;  /* ours, and loaded as a module */
	bool timer;   /* ours, and without an overflow interrupt */
	bool silicon; /* allow for skid, caches and a busy system */
};

extern struct pmu pmu;

/*
 * Fills in pmu and moves to its CPU. Fails unless our driver answers. The environment:
 *   SELFTEST_CPU=NUMBER       the CPU to run on, and so the PMU to test (0)
 *   SELFTEST_DRIVER=mainline  expect the kernel's own driver instead
 *   SELFTEST_SILICON=1        tolerances for a real board
 */
void pmu_find(void);
void pmu_find_on(int cpu);
char *pmu_read_file(const char *name);
uint64_t pmu_read_number(const char *name);
/* Why our driver last refused this process an event, or NULL. The caller frees it. */
char *pmu_last_refusal(void);
/* For each of the EVENT_NUMBERS, whether sysfs has a name for it. */
const bool *pmu_listed_events(void);
/* Ours cannot on a kernel that has KVM and no tracepoints. */
bool pmu_tells_host_from_guest(void);
/* ARMv8's, which goes unused on a core with several threads. */
bool pmu_has_cycle_counter(void);

/* event.c */

struct reading {
	uint64_t count;
	uint64_t enabled;
	uint64_t running;
};

/* Both count user mode alone, and start disabled. */
struct perf_event_attr counting_attr(uint64_t config);
struct perf_event_attr sampling_attr(uint64_t config, uint64_t period);
/* Counts in every mode. */
struct perf_event_attr unfiltered_attr(uint64_t config);

int event_try_open(const struct perf_event_attr *attr, pid_t pid, int cpu, int leader);
/* For the calling task. A sibling (leader >= 0) is opened enabled, so it follows its leader. */
int event_open(struct perf_event_attr attr, int leader);
/* Bound to the tests' CPU, as only then can children share its ring. */
int event_open_inherited(struct perf_event_attr attr);
int event_open_on_cpu(struct perf_event_attr attr, int cpu);
/* Cycles leading size - 1 instruction events, which fits whenever size <= pmu.counters. */
void group_open(int *fds, unsigned int size);
/* How many events fit in a group of a leader and copies of a sibling. */
unsigned int group_capacity(struct perf_event_attr leader, struct perf_event_attr sibling);
void event_ioctl(int fd, unsigned long request, unsigned long argument);
void event_enable(int fd);
void event_disable(int fd);
struct reading event_read(int fd);
uint64_t event_count(int fd);
/* Samples that were dropped. Only this can read an event that has PERF_FORMAT_LOST. */
uint64_t event_read_lost(int fd, struct reading *reading);
/* The estimate for all its time, of an event that must have taken turns with others. */
uint64_t event_scaled_count(int fd);
/* Enables the event around spin(loops), and returns its count since it was opened. */
uint64_t event_count_spin(int fd, uint64_t loops);

/* ring.c */

struct ring {
	struct perf_event_mmap_page *page;
	uint64_t sample_type;
};

/* What was in a ring. Its samples may hold IP, PERIOD, READ of a pair, CALLCHAIN, REGS_INTR. */
struct samples {
	uint64_t count;
	uint64_t weight; /* the sum of their periods */
	uint64_t in_spin;
	/* Of those in spin() and in spin_twin(). Without a period field, each weighs 1. */
	double twin_weights[2];
	double twin_squares; /* the sum of their squares */
	uint64_t in_kernel;
	uint64_t kernel_values; /* kernel addresses in call chains and registers */
	uint64_t pair[2];	/* the last sample's group read */
	uint64_t pair_gap;	/* the widest gap within any pair */
	uint64_t throttles;
	uint64_t lost;
};

struct ring ring_map(int fd, uint64_t sample_type);
void ring_unmap(struct ring *ring);
struct samples ring_drain(struct ring *ring);
/* So short that a running event does not sample it. */
void ring_discard(struct ring *ring);
/*
 * Enables the event around steps of work, until it has counted @events and then taken a sample.
 * A timer can miss the counted mode many times running, and would leave that stretch unsampled.
 */
struct samples ring_sample_steps(struct ring *ring, int fd, uint64_t events, void (*step)(void));

/* work.c */

#define SPIN_INSTRUCTIONS  100
#define LOOPS_PAST_32_BITS (5000000000 / SPIN_INSTRUCTIONS)

/* Runs SPIN_INSTRUCTIONS user-mode instructions for each loop, of which one is a branch. */
void spin(uint64_t loops);
bool address_in_spin(uint64_t address);
/* The same, at another address. */
void spin_twin(uint64_t loops);
bool address_in_twin(uint64_t address);
void spin_in_child(uint64_t loops);
uint64_t loops_for_ms(unsigned int ms);
/* Spends most of its time in the kernel. */
void make_system_calls(unsigned int count);

/* bursts.c */

/* A task that wakes, gives spin() and then spin_twin() equal work, and sleeps. */
struct bursts {
	unsigned int work_us; /* and up to a quarter more */
	unsigned int sleep_us;
	unsigned int total_ms; /* of work */
};

struct profile {
	double error; /* spin()'s share less the true 50, in percentage points */
	double noise; /* the standard deviation that chance alone gives it */
	uint64_t samples, weight, lost;
	struct reading reading;
};

/* For this task or, if cpu is not -1, for that CPU. */
struct profile profile_bursts(struct perf_event_attr attr, int cpu, struct bursts bursts);

/* armv8_user.c */

#define USER_ACCESS   "/proc/sys/kernel/perf_user_access"
#define CYCLE_COUNTER 31
#define TRAPPED	      UINT64_MAX

struct user_event {
	int fd;
	struct perf_event_mmap_page *page;
};

/* Switches USER_ACCESS on, and lets a read that traps give TRAPPED. */
void user_reads_allow(void);
struct user_event user_event_start(struct perf_event_attr attr);
/* The bare register, which a task switch may rewrite. */
uint64_t try_read_counter(unsigned int counter);
uint64_t read_in_user_space(const volatile struct perf_event_mmap_page *page);

#endif
