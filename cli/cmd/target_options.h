/* SPDX-License-Identifier: GPL-2.0-only */
/* The options with which stat and record choose what to measure. */
#ifndef PMUCTL_CMD_TARGET_OPTIONS_H
#define PMUCTL_CMD_TARGET_OPTIONS_H

#include "cmd/options.h"
#include "counter/target.h"
#include "event/event.h"

enum {
	OPTION_ALL_USER = OPTION_LONG_ONLY,
	OPTION_ALL_KERNEL,
	OPTION_FILTER,
	OPTION_EXCLUDE_SELF,
	OPTION_CONTROL,
	OPTION_AFTER_TARGET,
};

/* clang-format off */
#define TARGET_OPTIONS                                                                       \
	{ 'p', "pid", "PID,...", "measure these running processes" },                        \
	{ 't', "tid", "TID,...", "measure these running threads" },                          \
	{ 'u', "uid", "USER", "measure this user's running processes" },                     \
	{ 'a', "all-cpus", NULL, "measure everything on every CPU" },                        \
	{ 'C', "cpu", "LIST", "measure everything on these CPUs: 0,2-3" },                   \
	{ 'G', "cgroup", "NAME,...", "measure the events before it in these cgroups" },      \
	{ OPTION_FILTER, "filter", "TEST", "keep the last -e's tracepoint hits that pass" }, \
	{ OPTION_EXCLUDE_SELF, "exclude-perf", NULL, NULL },                                 \
	{ 'D', "delay", "MS", "start after MS milliseconds, or with -1 when told to" },      \
	{ OPTION_CONTROL, "control", "CHANNEL", "take orders on fd:N[,ACK] or fifo:F[,ACK]" }, \
	{ 'i', "no-inherit", NULL, "leave out new threads and processes" },                  \
	{ OPTION_ALL_USER, "all-user", NULL, "measure user space only, as :u does" },        \
	{ OPTION_ALL_KERNEL, "all-kernel", NULL, "measure the kernel only, as :k does" }
/* clang-format on */

/* As a command's take(). Ignores a key that is not one of TARGET_OPTIONS. */
int target_options_take(struct target *target, struct event_list *events, int key,
			const char *value);

#endif
