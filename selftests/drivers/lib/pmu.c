// SPDX-License-Identifier: GPL-2.0-only
/* The PMU under test, as sysfs describes it. */
#include <dirent.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "helpers.h"

#define DEVICES "/sys/bus/event_source/devices"

#define WARM_UP_NS 200000000

struct pmu pmu;

char *pmu_read_file(const char *name)
{
	return try_read_file(DEVICES "/%s/%s", pmu.name, name);
}

uint64_t pmu_read_number(const char *name)
{
	char path[256];

	snprintf(path, sizeof(path), DEVICES "/%s/%s", pmu.name, name);
	return read_number(path);
}

char *pmu_last_refusal(void)
{
	char *text = pmu_read_file("pmuctl/last_refusal");
	char *reason = NULL;

	if (text && strtol(text, &reason, 10) == getpid() && *reason == ' ')
		reason = strdup(reason + 1);
	else
		reason = NULL;
	free(text);
	return reason;
}

const bool *pmu_listed_events(void)
{
	bool *listed = calloc(EVENT_NUMBERS, sizeof(*listed));
	char pattern[128];
	glob_t files;

	snprintf(pattern, sizeof(pattern), DEVICES "/%s/events/*", pmu.name);
	if (!listed || glob(pattern, 0, NULL, &files))
		die("%s lists no events", pmu.name);
	for (size_t i = 0; i < files.gl_pathc; i++) {
		const char *text = try_read_file("%s", files.gl_pathv[i]) ?: "";
		unsigned long number = EVENT_NUMBERS;

		if (!strncmp(text, "event=", strlen("event=")))
			number = strtoul(text + strlen("event="), NULL, 0);
		if (number >= EVENT_NUMBERS)
			die("%s holds '%s'", files.gl_pathv[i], text);
		listed[number] = true;
	}
	return listed;
}

bool pmu_tells_host_from_guest(void)
{
	struct perf_event_attr attr = counting_attr(EVENT_CYCLES);
	int fd;

	attr.exclude_guest = 1;
	fd = event_try_open(&attr, 0, -1, -1);
	return fd >= 0 && !close(fd);
}

bool pmu_has_cycle_counter(void)
{
	struct perf_event_attr attr = counting_attr(EVENT_INSTRUCTIONS);

	return group_capacity(attr, attr) < pmu.counters;
}

/* Reads a list such as 0-3,6. Only a core PMU has one. */
static void read_cpus(void)
{
	char *list = pmu_read_file("cpus");

	CPU_ZERO(&pmu.cpus);
	for (char *at = list; at && *at; at += *at == ',') {
		long first = strtol(at, &at, 10);
		long last = *at == '-' ? strtol(at + 1, &at, 10) : first;

		for (long cpu = first; cpu <= last; cpu++)
			CPU_SET(cpu, &pmu.cpus);
	}
	free(list);
}

static void find_name(int cpu)
{
	DIR *devices = opendir(DEVICES);
	struct dirent *entry;

	do {
		entry = devices ? readdir(devices) : NULL;
		if (!entry)
			die("CPU %d has no PMU: load the driver, or see dmesg for why it refused",
			    cpu);
		snprintf(pmu.name, sizeof(pmu.name), "%.63s", entry->d_name);
		read_cpus();
	} while (!CPU_ISSET(cpu, &pmu.cpus));
	closedir(devices);
}

/* The kernel's own driver does not publish the number. */
static unsigned int count_counters(void)
{
	if (pmu.ours)
		return pmu_read_number("pmuctl/counters");
	return group_capacity(counting_attr(EVENT_CYCLES), counting_attr(EVENT_INSTRUCTIONS));
}

void pmu_find_on(int cpu)
{
	const char *driver = getenv("SELFTEST_DRIVER");
	bool want_ours = !driver || strcmp(driver, "mainline");
	char *mode;

	move_to_cpu(cpu);
	find_name(cpu);
	pmu.cpu = cpu;
	pmu.type = pmu_read_number("type");
	mode = pmu_read_file("pmuctl/overflow_mode");
	pmu.ours = mode;
	if (pmu.ours != want_ours)
		die("%s belongs to %s driver", pmu.name,
		    pmu.ours ? "pmuctl's" : "the kernel's own");
	pmu.timer = mode && !strcmp(mode, "timer");
	pmu.module = pmu.ours && !access("/sys/module/pmuctl_pmu/initstate", F_OK);
	pmu.counters = count_counters();
	pmu.silicon = getenv("SELFTEST_SILICON");
	free(mode);
}

void pmu_find(void)
{
	pmu_find_on(strtol(getenv("SELFTEST_CPU") ?: "0", NULL, 10));
	/* Work is sized by timing it, so a board's clock must be up to speed by then. */
	for (uint64_t end = now_ns() + WARM_UP_NS; pmu.silicon && now_ns() < end;)
		spin(1000);
}
