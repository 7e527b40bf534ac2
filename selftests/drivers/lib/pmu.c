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

static int is_wanted_core_pmu(const struct dirent *entry)
{
	const char *wanted = getenv("SELFTEST_PMU");
	char *cpus = try_read_file(DEVICES "/%s/cpus", entry->d_name);
	bool core = cpus;

	free(cpus);
	return core && (!wanted || !strcmp(wanted, entry->d_name));
}

/* From a list such as 0-3,6. */
static void read_cpus(void)
{
	char *list = pmu_read_file("cpus");

	for (char *at = list; *at; at += *at == ',') {
		long first = strtol(at, &at, 10);
		long last = *at == '-' ? strtol(at + 1, &at, 10) : first;

		for (long cpu = first; cpu <= last; cpu++)
			CPU_SET(cpu, &pmu.cpus);
	}
	pmu.cpu = strtol(list, NULL, 10);
	free(list);
}

/* The kernel's own driver does not publish the number: grow a group until it refuses. */
static unsigned int largest_group(void)
{
	struct perf_event_attr attr = counting_attr(EVENT_CYCLES);
	int fds[MAX_COUNTERS];
	unsigned int size;

	attr.disabled = 0;
	for (size = 0; size < MAX_COUNTERS; size++) {
		fds[size] = event_try_open(&attr, 0, -1, size ? fds[0] : -1);
		if (fds[size] < 0)
			break;
	}
	for (unsigned int i = 0; i < size; i++)
		close(fds[i]);
	return size;
}

void pmu_find(void)
{
	const char *driver = getenv("SELFTEST_DRIVER");
	bool want_ours = !driver || strcmp(driver, "mainline");
	struct dirent **entries;
	char *mode;

	if (scandir(DEVICES, &entries, is_wanted_core_pmu, alphasort) < 1)
		die("no core PMU in " DEVICES ": load the driver, or see dmesg for why it refused");
	snprintf(pmu.name, sizeof(pmu.name), "%.63s", entries[0]->d_name);
	pmu.type = pmu_read_number("type");
	read_cpus();
	move_to_cpu(pmu.cpu);

	mode = pmu_read_file("pmuctl/overflow_mode");
	pmu.ours = mode;
	if (pmu.ours != want_ours)
		die("%s belongs to %s driver", pmu.name,
		    pmu.ours ? "pmuctl's" : "the kernel's own");
	pmu.timer = mode && !strcmp(mode, "timer");
	pmu.module = pmu.ours && !access("/sys/module/pmuctl_pmu/initstate", F_OK);
	pmu.counters = pmu.ours ? pmu_read_number("pmuctl/counters") : largest_group();
	pmu.silicon = getenv("SELFTEST_SILICON");
	free(mode);
}
