/* SPDX-License-Identifier: GPL-2.0-only */
/* What is measured: the command, running processes and threads, or whole CPUs. */
#ifndef PMUCTL_COUNTER_TARGET_H
#define PMUCTL_COUNTER_TARGET_H

#include <sys/types.h>

#include "event/cpus.h"

enum target_kind {
	TARGET_COMMAND,
	TARGET_TASKS,
	TARGET_CPUS,
};

struct task {
	pid_t pid, tid;
};

struct task_list {
	struct task *items;
	size_t count, capacity;
};

struct target {
	/* As the options gave them. */
	const char *pids, *tids, *user, *cpu_text;
	const char *control; /* "fd:..." or "fifo:..." */
	const char *cgroup;  /* for the events that have none of their own */
	s64 delay_ms;	     /* -1: until the control says */
	bool all_cpus, no_inherit, all_user, all_kernel;
	bool by_thread;	 /* -a is to mean every thread, and not every CPU */
	bool in_cgroups; /* -G or its like was given, which implies -a */

	enum target_kind kind;
	struct cpu_list online, cpus;
	struct cpu_list present; /* those online, and those that may come online */
	struct task_list tasks;	 /* those of one process are adjacent; for whole CPUs, one of -1 */
	VEC(pid_t) processes;	 /* of -p and -u */
};

static inline bool target_names_tasks(const struct target *target)
{
	return target->pids || target->tids || target->user;
}

/* Logs the cause of a refusal: -EINVAL for bad usage, -ESRCH for a task that does not exist. */
int target_resolve(struct target *target, bool has_command);
void target_free(struct target *target);

/* Names the command's process, once it has been forked; or 0 for the next child that we start. */
void target_set_command(struct target *target, pid_t pid);

/* Adds the threads that the processes of -p have started since. Returns whether there were any. */
bool target_find_new_threads(struct target *target);

/* Says which children of -p's processes are left out, for the caller to free; NULL if none is. */
char *target_explain_children(const struct target *target);

/* False once all the tasks that -p, -t or -u named have ended. */
bool target_is_alive(const struct target *target);

/* Appends every thread of every process. */
void task_list_add_all(struct task_list *tasks);

#endif
