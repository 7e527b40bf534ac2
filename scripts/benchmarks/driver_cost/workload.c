// SPDX-License-Identifier: GPL-2.0-only
/*
 * Runs each measured operation many times between the plugin's markers, START and STOP.
 * Prints a line "NAME<tab>BASELINE<tab>OPERATIONS<tab>NANOSECONDS" for each phase, in order. A phase
 * whose counts or samples are wrong ends the run.
 */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "helpers.h"

#define EMIT(opcode) __asm__ volatile(".4byte " #opcode : : : "memory")
#define MARK(opcode) EMIT(opcode)

#define LOOPS	 2000000
#define PERIOD	 300000
#define SWITCHES 400
#define READS	 400

static uint64_t phase_ns;

static void start_phase(void)
{
	phase_ns = now_ns();
	MARK(START);
}

static void stop_phase(void)
{
	MARK(STOP);
	phase_ns = now_ns() - phase_ns;
}

static void begin(void)
{
	usleep(200000); /* lets other tasks catch up, and keeps clear of the real-time limit */
	start_phase();
}

static void report(const char *name, const char *baseline, uint64_t operations)
{
	printf("%s\t%s\t%llu\t%llu\n", name, baseline, (unsigned long long)operations,
	       (unsigned long long)phase_ns);
	fflush(stdout);
}

static void close_all(const int *fds, unsigned int count)
{
	while (count--)
		close(fds[count]);
}

/* As perf's default, with the kernel counted too. */
static struct perf_event_attr plain_attr(uint64_t config)
{
	struct perf_event_attr attr = counting_attr(config);

	attr.exclude_kernel = attr.exclude_hv = attr.disabled = 0;
	attr.exclude_guest = 1;
	return attr;
}

/* With the fields that perf record asks for. */
static struct perf_event_attr record_attr(uint64_t more_fields)
{
	struct perf_event_attr attr = plain_attr(EVENT_CYCLES);

	attr.sample_period = PERIOD;
	attr.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
			   PERF_SAMPLE_PERIOD | more_fields;
	attr.read_format = more_fields & PERF_SAMPLE_READ ? PERF_FORMAT_GROUP : 0;
	return attr;
}

static void measure_samples(const char *name, struct perf_event_attr attr, unsigned int size)
{
	int fds[MAX_COUNTERS] = { event_open(attr, -1) };
	struct ring ring = ring_map(fds[0], PERF_SAMPLE_IP);
	struct samples samples;

	for (unsigned int i = 1; i < size; i++)
		fds[i] = event_open(plain_attr(EVENT_INSTRUCTIONS), fds[0]);
	spin(LOOPS / 2); /* a frequency has to settle */
	usleep(200000);
	ring_drain(&ring);
	start_phase();
	spin(LOOPS);
	stop_phase();
	samples = ring_drain(&ring);
	if (samples.count < 500 || samples.lost || samples.in_spin < samples.count * 95 / 100)
		die("%s: %llu samples, %llu in the loop", name, (unsigned long long)samples.count,
		    (unsigned long long)samples.in_spin);
	report(name, "spin", samples.count);
	ring_unmap(&ring);
	close_all(fds, size);
	/* In a KVM guest samples are so slow that the perf core lowers this. */
	write_file("/proc/sys/kernel/perf_event_max_sample_rate", "100000");
}

static void measure_sampling(void)
{
	struct perf_event_attr attr = record_attr(0);

	begin();
	spin(LOOPS);
	stop_phase();
	report("spin", "", 0);

	measure_samples("sample", attr, 1);
	measure_samples("sample with call chain", record_attr(PERF_SAMPLE_CALLCHAIN), 1);
	measure_samples(ON_ARMV8 ? "sample reading a group of 4" : "sample reading a group of 2",
			record_attr(PERF_SAMPLE_READ), ON_ARMV8 ? 4 : 2);
	attr.freq = 1;
	attr.sample_freq = 4000;
	measure_samples("sample at 4 kHz", attr, 1);
	attr = record_attr(0);
	attr.type = PERF_TYPE_SOFTWARE;
	attr.config = PERF_COUNT_SW_CPU_CLOCK;
	measure_samples("cpu-clock sample", attr, 1);
}

/* Every counter gets another filter or event than the first task gave it. */
static void yield_for_ever(unsigned int events)
{
	for (unsigned int i = 0; i < events; i++)
		event_enable(
			event_open(counting_attr(ON_ARMV8 ? EVENT_CYCLES : 0x01 + 0x10 * i), -1));
	for (;;)
		sched_yield();
}

static void measure_switches(const char *name, unsigned int events, bool grouped,
			     unsigned int others)
{
	int fds[MAX_COUNTERS];
	pid_t partner;

	usleep(200000);
	partner = fork();
	if (!partner)
		yield_for_ever(others);
	for (unsigned int i = 0; i < events; i++)
		fds[i] = event_open(plain_attr(i ? EVENT_INSTRUCTIONS : EVENT_CYCLES),
				    grouped && i ? fds[0] : -1);
	for (int i = 0; i < 10; i++)
		sched_yield();
	start_phase();
	for (int i = 0; i < SWITCHES; i++)
		sched_yield();
	stop_phase();
	kill(partner, SIGKILL);
	waitpid(partner, NULL, 0);

	for (unsigned int i = 0; i < events; i++) {
		struct reading reading = event_read(fds[i]);

		if (reading.running != reading.enabled || reading.count < 100 * SWITCHES ||
		    reading.count > reading.running * 11 / 10)
			die("%s: event %u counted %llu", name, i,
			    (unsigned long long)reading.count);
	}
	/* With events in both tasks, each round trip holds two switches. */
	report(name, events ? "yield" : "", (!!events + !!others) * SWITCHES);
	close_all(fds, events);
}

static void measure_switching(void)
{
	measure_switches("yield", 0, false, 0);
	measure_switches("switch, 1 event", 1, false, 0);
	if (ON_ARMV8) {
		measure_switches("switch, 4 events", 4, false, 0);
		measure_switches("switch, 7 events", 7, false, 0);
		measure_switches("switch, a group of 7", 7, true, 0);
		measure_switches("switch, two tasks with 4 different events", 4, false, 4);
	} else {
		measure_switches("switch, 2 events", 2, false, 0);
		measure_switches("switch, two tasks with 2 different events", 2, false, 2);
	}
}

static void measure_reading(void)
{
	int fd = event_open(plain_attr(EVENT_CYCLES), -1);

	begin();
	for (int i = 0; i < READS; i++)
		event_read(fd);
	stop_phase();
	report("read(2)", "", READS);
	close(fd);
}

int main(void)
{
	struct sched_param priority = { .sched_priority = 1 };

	pmu_find();
	/* musl's wrapper for this call always fails. */
	if (syscall(SYS_sched_setscheduler, 0, SCHED_FIFO, &priority))
		die("cannot become a real-time task: %m");
	/* The first marker switches the plugin on. */
	begin();
	usleep(1000);
	measure_switching();
	measure_sampling();
	measure_reading();
	return 0;
}
