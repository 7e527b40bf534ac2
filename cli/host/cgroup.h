/* SPDX-License-Identifier: GPL-2.0-only */
/* The control groups that events can be tied to. */
#ifndef PMUCTL_HOST_CGROUP_H
#define PMUCTL_HOST_CGROUP_H

#include "event/folder.h"

/* Where the hierarchy with the perf_event controller is mounted, for the caller to free, or NULL. */
char *cgroup_root(void);

/*
 * Opens a cgroup by its path, from the hierarchy's root or in full. Returns a descriptor, or -1 and
 * replaces *@problem with the cause and cure.
 */
int cgroup_open(const char *name, char **problem);

/*
 * Adds the cgroups that a list of names and regular expressions means, each once. Logs the cause and
 * returns a negative errno if it means none, or a pattern is bad or matches nothing.
 */
int cgroup_find_all(const char *list, struct name_list *names);

#endif
