// SPDX-License-Identifier: GPL-2.0-only
/* Opening, switching and reading events. */
#include <errno.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "helpers.h"

struct perf_event_attr counting_attr(uint64_t config)
{
	return (struct perf_event_attr){
		.size = sizeof(struct perf_event_attr),
		.type = pmu.type,
		.config = config,
		.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
		.disabled = 1,
		.exclude_kernel = 1,
		.exclude_hv = 1,
	};
}

struct perf_event_attr sampling_attr(uint64_t config, uint64_t period)
{
	struct perf_event_attr attr = counting_attr(config);

	attr.sample_period = period;
	attr.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_PERIOD;
	return attr;
}

struct perf_event_attr unfiltered_attr(uint64_t config)
{
	struct perf_event_attr attr = counting_attr(config);

	attr.exclude_kernel = attr.exclude_hv = 0;
	return attr;
}

int event_try_open(const struct perf_event_attr *attr, pid_t pid, int cpu, int leader)
{
	int fd = syscall(SYS_perf_event_open, attr, pid, cpu, leader, 0);

	return fd < 0 ? -errno : fd;
}

static int open_or_die(const struct perf_event_attr *attr, pid_t pid, int cpu, int leader)
{
	int fd = event_try_open(attr, pid, cpu, leader);

	if (fd < 0)
		die("cannot open event %#llx: %s (%s)", (unsigned long long)attr->config,
		    strerror(-fd), pmu_last_refusal() ?: "no reason given");
	return fd;
}

int event_open(struct perf_event_attr attr, int leader)
{
	if (leader >= 0)
		attr.disabled = 0;
	return open_or_die(&attr, 0, -1, leader);
}

int event_open_inherited(struct perf_event_attr attr)
{
	attr.inherit = 1;
	return open_or_die(&attr, 0, pmu.cpu, -1);
}

int event_open_on_cpu(struct perf_event_attr attr, int cpu)
{
	return open_or_die(&attr, -1, cpu, -1);
}

void group_open(int *fds, unsigned int size)
{
	fds[0] = event_open(counting_attr(EVENT_CYCLES), -1);
	for (unsigned int i = 1; i < size; i++)
		fds[i] = event_open(counting_attr(EVENT_INSTRUCTIONS), fds[0]);
}

unsigned int group_capacity(struct perf_event_attr leader, struct perf_event_attr sibling)
{
	int fds[MAX_COUNTERS];
	unsigned int size;

	/* The kernel's own driver leaves disabled events out of the sum. */
	leader.disabled = sibling.disabled = 0;
	fds[0] = event_open(leader, -1);
	for (size = 1; size < MAX_COUNTERS; size++) {
		fds[size] = event_try_open(&sibling, 0, -1, fds[0]);
		if (fds[size] < 0)
			break;
	}
	for (unsigned int i = size; i--;)
		close(fds[i]);
	return size;
}

void event_ioctl(int fd, unsigned long request, unsigned long argument)
{
	if (ioctl(fd, request, argument))
		die("ioctl %#lx failed: %m", request);
}

void event_enable(int fd)
{
	event_ioctl(fd, PERF_EVENT_IOC_ENABLE, 0);
}

void event_disable(int fd)
{
	event_ioctl(fd, PERF_EVENT_IOC_DISABLE, 0);
}

struct reading event_read(int fd)
{
	struct reading reading;
	ssize_t size = read(fd, &reading, sizeof(reading));

	if (size != sizeof(reading))
		die("cannot read an event: %s", size < 0 ? strerror(errno) : "it is in error");
	return reading;
}

uint64_t event_read_lost(int fd, struct reading *reading)
{
	struct {
		struct reading reading;
		uint64_t lost;
	} values;

	if (read(fd, &values, sizeof(values)) != sizeof(values))
		die("cannot read an event's lost samples: %m");
	*reading = values.reading;
	return values.lost;
}

uint64_t event_count(int fd)
{
	return event_read(fd).count;
}

uint64_t event_scaled_count(int fd)
{
	struct reading reading = event_read(fd);

	if (!reading.running || reading.running >= reading.enabled)
		die("an event ran for %llu of %llu ns, so it did not take turns",
		    (unsigned long long)reading.running, (unsigned long long)reading.enabled);
	return (double)reading.count * reading.enabled / reading.running;
}

uint64_t event_count_spin(int fd, uint64_t loops)
{
	/* An emulator counts an instruction that faults twice, so fault the loop in first. */
	spin(1);
	event_enable(fd);
	spin(loops);
	event_disable(fd);
	return event_count(fd);
}
