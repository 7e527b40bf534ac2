// SPDX-License-Identifier: GPL-2.0-only
/* What an overflow sets off besides a sample. A module has to do all of this by itself. */
#include <fcntl.h>
#include <linux/bpf.h>
#include <poll.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>

#include "selftest.h"

#define PERIOD 2000000

#define SIGTRAP_FROM_PERF 6 /* TRAP_PERF, which not every C library names */

static volatile sig_atomic_t signals[8]; /* by si_code */

static void note_signal(int number, siginfo_t *info, void *context)
{
	signals[(unsigned int)info->si_code < ARRAY_SIZE(signals) ? info->si_code : 0]++;
}

static void catch_signal(int number)
{
	struct sigaction action = { .sa_sigaction = note_signal, .sa_flags = SA_SIGINFO };

	sigaction(number, &action, NULL);
}

/* Naming the signal, even SIGIO, is what makes the kernel fill in si_code. */
static void ask_for_sigio(int fd)
{
	catch_signal(SIGIO);
	if (fcntl(fd, F_SETOWN, getpid()) || fcntl(fd, F_SETSIG, SIGIO) ||
	    fcntl(fd, F_SETFL, O_ASYNC))
		die("cannot ask for SIGIO: %m");
}

TEST(poll_wakes_after_the_asked_samples)
{
	struct perf_event_attr attr = sampling_attr(EVENT_CYCLES, PERIOD);
	struct pollfd waiter = { .events = POLLIN };
	uint64_t loops = loops_for_ms(1) / 4;
	struct ring ring;

	attr.wakeup_events = 20;
	waiter.fd = event_open(attr, -1);
	ring = ring_map(waiter.fd, attr.sample_type);
	event_enable(waiter.fd);
	while (!poll(&waiter, 1, 0) && event_count(waiter.fd) < 100ULL * PERIOD)
		spin(loops);
	EXPECT_BETWEEN(20, ring_drain(&ring).count, 21);
}

TEST(sigio_comes_with_each_sample)
{
	struct perf_event_attr attr = sampling_attr(EVENT_CYCLES, PERIOD);
	int fd = event_open(attr, -1);
	struct ring ring = ring_map(fd, attr.sample_type);
	struct samples samples;
	uint64_t count;

	ask_for_sigio(fd);
	count = event_count_spin(fd, loops_for_ms(500));
	samples = ring_drain(&ring);
	EXPECT_SAMPLED(count, PERIOD, samples);
	EXPECT_WITHIN(TOLERANCE(0, 10), samples.count, signals[POLL_IN]);
	EXPECT_EQ(0, signals[POLL_HUP]);
}

TEST(refresh_stops_after_that_many_samples)
{
	struct perf_event_attr attr = sampling_attr(EVENT_CYCLES, PERIOD);
	uint64_t loops = loops_for_ms(100), weight = 0;
	int fd = event_open(attr, -1);
	struct ring ring = ring_map(fd, attr.sample_type);

	ask_for_sigio(fd);
	for (int round = 1; round <= 3; round++) {
		struct samples samples;

		event_ioctl(fd, PERF_EVENT_IOC_REFRESH, 5);
		spin(loops);
		samples = ring_drain(&ring);
		weight += samples.weight;
		EXPECT_EQ(5, samples.count);
		EXPECT_EQ(4 * round, signals[POLL_IN]);
		EXPECT_EQ(round, signals[POLL_HUP]);
		EXPECT_BETWEEN(weight, event_count(fd), weight + PERIOD);
	}
}

TEST(sigtrap_works_or_a_module_refuses_it)
{
	struct perf_event_attr attr = sampling_attr(EVENT_CYCLES, PERIOD);
	struct samples samples;
	struct ring ring;
	uint64_t count;
	int fd;

	attr.sigtrap = 1;
	attr.remove_on_exec = 1;
	if (pmu.module) {
		ASSERT_EQ(-EOPNOTSUPP, event_try_open(&attr, 0, -1, -1));
		EXPECT_TRUE(strstr(pmu_last_refusal() ?: "", "sigtrap"));
		return;
	}
	catch_signal(SIGTRAP);
	fd = event_open(attr, -1);
	ring = ring_map(fd, attr.sample_type);
	count = event_count_spin(fd, loops_for_ms(500));
	samples = ring_drain(&ring);
	EXPECT_SAMPLED(count, PERIOD, samples);
	EXPECT_WITHIN(TOLERANCE(0, 10), samples.count, signals[SIGTRAP_FROM_PERF]);
}

static int bpf(int command, union bpf_attr *attr)
{
	return syscall(SYS_bpf, command, attr, sizeof(*attr));
}

/* A map of one number, or -1 if the kernel has no BPF. */
static int create_tally(void)
{
	union bpf_attr attr;

	memset(&attr, 0, sizeof(attr));
	attr.map_type = BPF_MAP_TYPE_ARRAY;
	attr.key_size = sizeof(uint32_t);
	attr.value_size = sizeof(uint64_t);
	attr.max_entries = 1;
	return bpf(BPF_MAP_CREATE, &attr);
}

static uint64_t read_tally(int map)
{
	union bpf_attr attr;
	uint64_t value = 0;
	uint32_t key = 0;

	memset(&attr, 0, sizeof(attr));
	attr.map_fd = map;
	attr.key = (uintptr_t)&key;
	attr.value = (uintptr_t)&value;
	if (bpf(BPF_MAP_LOOKUP_ELEM, &attr))
		die("cannot read the BPF map: %m");
	return value;
}

/* Adds one to the tally, and lets every second sample through to the ring. */
static int load_program(int map)
{
	const struct bpf_insn program[] = {
		{ BPF_LD | BPF_DW | BPF_IMM, BPF_REG_1, BPF_PSEUDO_MAP_VALUE, 0, map },
		{ 0 },
		{ BPF_LDX | BPF_DW | BPF_MEM, BPF_REG_0, BPF_REG_1 },
		{ BPF_ALU64 | BPF_ADD | BPF_K, BPF_REG_0, 0, 0, 1 },
		{ BPF_STX | BPF_DW | BPF_MEM, BPF_REG_1, BPF_REG_0 },
		{ BPF_ALU64 | BPF_AND | BPF_K, BPF_REG_0, 0, 0, 1 },
		{ BPF_JMP | BPF_EXIT },
	};
	union bpf_attr attr;
	int fd;

	memset(&attr, 0, sizeof(attr));
	attr.prog_type = BPF_PROG_TYPE_PERF_EVENT;
	attr.insns = (uintptr_t)program;
	attr.insn_cnt = ARRAY_SIZE(program);
	attr.license = (uintptr_t) "GPL";
	fd = bpf(BPF_PROG_LOAD, &attr);
	if (fd < 0)
		die("cannot load the BPF program: %m");
	return fd;
}

TEST(bpf_program_runs_and_can_drop_samples)
{
	struct perf_event_attr attr = sampling_attr(EVENT_CYCLES, PERIOD);
	int map = create_tally(), fd;
	struct ring ring;
	uint64_t count;

	SKIP_UNLESS(map >= 0 || errno != ENOSYS, "this kernel has no BPF");
	attr.sample_type = PERF_SAMPLE_IP;
	fd = event_open(attr, -1);
	ring = ring_map(fd, attr.sample_type);
	event_ioctl(fd, PERF_EVENT_IOC_SET_BPF, load_program(map));
	count = event_count_spin(fd, loops_for_ms(500));
	EXPECT_WITHIN(2, count / PERIOD, read_tally(map));
	EXPECT_EQ((read_tally(map) + 1) / 2, ring_drain(&ring).count);
}

SELFTEST_MAIN
