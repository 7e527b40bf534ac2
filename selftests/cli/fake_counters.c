// SPDX-License-Identifier: GPL-2.0-only
/*
 * Preloaded, answers perf_event_open() for a made-up machine. An event is the file
 * $SYSFS_PATH/counters/TYPE.CONFIG.CPU, which holds its readings or its ring. Without one, a
 * software event is the host's and any other does not exist. With $FAKE_PARANOID, only user space
 * may be measured.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>

long syscall(long number, void *first, long second, long cpu, long fourth, long fifth, long sixth);

long syscall(long number, void *first, long second, long cpu, long fourth, long fifth, long sixth)
{
	long (*real)(long, ...) = dlsym(RTLD_NEXT, "syscall");
	const struct perf_event_attr *attr = first;

	if (number == SYS_perf_event_open && attr) {
		char path[PATH_MAX];
		int fd;

		if (getenv("FAKE_PARANOID") && !attr->exclude_kernel) {
			errno = EACCES;
			return -1;
		}
		snprintf(path, sizeof(path), "%s/counters/%u.%llu.%d", getenv("SYSFS_PATH"),
			 attr->type, attr->config, (int)cpu);
		fd = open(path, O_RDWR | O_CLOEXEC);
		if (fd >= 0 || attr->type != PERF_TYPE_SOFTWARE)
			return fd;
	}
	return real(number, first, second, cpu, fourth, fifth, sixth);
}
