// SPDX-License-Identifier: GPL-2.0-only
/* Moving between CPUs, and taking them offline. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "helpers.h"

bool hotplug_allowed(void)
{
	return getenv("SELFTEST_HOTPLUG");
}

int try_set_cpu_online(int cpu, bool online)
{
	char path[64];

	snprintf(path, sizeof(path), "/sys/devices/system/cpu/cpu%d/online", cpu);
	return try_write_file(path, online ? "1" : "0");
}

void move_to_cpu(int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	if (sched_setaffinity(0, sizeof(set), &set))
		die("cannot move to CPU %d: %m", cpu);
}

void move_to_lone_cpu(int cpu)
{
	if (pmu.silicon || !hotplug_allowed()) {
		move_to_cpu(cpu);
		return;
	}
	try_set_cpu_online(cpu, true);
	move_to_cpu(cpu);
	for (int other = sysconf(_SC_NPROCESSORS_CONF); other--;) {
		if (other != cpu && try_set_cpu_online(other, false))
			die("cannot take CPU %d offline: %m", other);
	}
}

void bring_cpus_back(void)
{
	if (!hotplug_allowed())
		return;
	for (int cpu = sysconf(_SC_NPROCESSORS_CONF); cpu--;)
		try_set_cpu_online(cpu, true);
}
