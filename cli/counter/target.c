// SPDX-License-Identifier: GPL-2.0-only
#include "counter/target.h"

#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <pwd.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "base/search.h"
#include "event/folder.h"

#define SEPARATORS ", \t\r\n"

static void add_threads(struct task_list *tasks, pid_t pid)
{
	char *path = must_format("/proc/%d", pid);
	struct name_list tids = { 0 };

	name_list_add_folder(&tids, path, "task");
	vec_for_each(tid, &tids)
		vec_push(tasks, { pid, (pid_t)strtol(*tid, NULL, 10) });
	name_list_free(&tids);
	free(path);
}

void task_list_add_all(struct task_list *tasks)
{
	struct name_list pids = { 0 };

	name_list_add_folder(&pids, "/proc", "");
	vec_for_each(pid, &pids)
		if (isdigit((u8) * *pid))
			add_threads(tasks, (pid_t)strtol(*pid, NULL, 10));
	name_list_free(&pids);
}

/* The process of a thread; 0 if there is no such thread or, with @running, if it has ended. */
static pid_t process_of(pid_t tid, bool running)
{
	char *status = file_read_text("/proc/%d/status", tid);
	pid_t pid = (pid_t)file_number_after(status, "\nTgid:");

	/* A process outlives its first thread, which stays as a zombie until the last has ended. */
	if (pid && running && strstr(status, "\nState:\tZ") && strstr(status, "\nThreads:\t1\n"))
		pid = 0;
	free(status);
	return pid;
}

static int add_tasks(struct target *target, const char *text, bool whole_process)
{
	const char *kind = whole_process ? "process" : "thread";
	char *end;

	for (const char *at = text; at && (at == text || *at); at = end + strspn(end, SEPARATORS)) {
		long id = strtol(at, &end, 10);
		pid_t pid;

		if (end == at || !strchr(SEPARATORS, *end) || id <= 0 || id > INT_MAX) {
			log_error("-%c takes %s ids such as 1234,5678, not '%s'", kind[0], kind,
				  text);
			return -EINVAL;
		}
		pid = process_of((pid_t)id, true);
		if (!pid) {
			log_error("there is no running %s %ld", kind, id);
			return -ESRCH;
		}
		if (whole_process)
			vec_push(&target->processes, pid);
		else
			vec_push(&target->tasks, { pid, (pid_t)id });
	}
	return 0;
}

/* The static build has no name services. */
static int find_user(const char *text, uid_t *uid)
{
	const struct passwd *entry = FULL_BUILD ? getpwnam(text) : NULL;
	char *end;
	u64 number = strtoull(text, &end, 10);

	*uid = entry ? entry->pw_uid : (uid_t)number;
	if (entry || (end != text && !*end && number == *uid))
		return 0;
	log_error("-u: found no user '%s'; give the number that 'id -u' prints", text);
	return -EINVAL;
}

static bool belongs_to(pid_t pid, uid_t uid)
{
	char *path = must_format("/proc/%d", pid);
	struct stat status;
	bool belongs = !stat(path, &status) && status.st_uid == uid;

	free(path);
	return belongs;
}

/* As ssh-agent does, and any process with another group or more capabilities than ours. */
static bool shuts_us_out(pid_t pid)
{
	char *path = must_format("/proc/%d/exe", pid), first;
	bool refused = readlink(path, &first, 1) < 0 && errno == EACCES;

	free(path);
	return refused;
}

static int add_processes_of_user(struct target *target)
{
	size_t known = target->processes.count;
	struct name_list names = { 0 };
	uid_t uid;

	if (find_user(target->user, &uid))
		return -EINVAL;
	name_list_add_folder(&names, "/proc", "");
	vec_for_each(name, &names) {
		pid_t pid = (pid_t)strtol(*name, NULL, 10);

		if (pid == getpid() || !belongs_to(pid, uid) || !process_of(pid, true))
			continue;
		if (uid == geteuid() && shuts_us_out(pid))
			log_warning("process %d is left out, as only root may measure it", pid);
		else
			vec_push(&target->processes, pid);
	}
	name_list_free(&names);
	if (target->processes.count > known)
		return 0;
	log_error("the user %s has no running process", target->user);
	return -ESRCH;
}

static int compare_tasks(const void *left, const void *right)
{
	const struct task *a = left, *b = right;

	return ORDER(a->pid, b->pid) ?: ORDER(a->tid, b->tid);
}

/* A thread that was named twice must not be counted twice. */
static void sort_tasks(struct task_list *tasks)
{
	size_t kept = 0;

	vec_sort(tasks, compare_tasks);
	vec_for_each(task, tasks)
		if (!kept || task->tid != tasks->items[kept - 1].tid)
			tasks->items[kept++] = *task;
	tasks->count = kept;
}

bool target_find_new_threads(struct target *target)
{
	size_t known = target->tasks.count;

	vec_for_each(pid, &target->processes)
		add_threads(&target->tasks, *pid);
	sort_tasks(&target->tasks);
	return target->tasks.count > known;
}

static int resolve_tasks(struct target *target)
{
	int err = add_tasks(target, target->pids, true) ?: add_tasks(target, target->tids, false);

	if (!err && target->user)
		err = add_processes_of_user(target);
	target_find_new_threads(target);
	if (err || !target->tasks.count)
		return err ?: -ESRCH;
	if (target_names_tasks(target) && (target->all_cpus || target->cpu_text))
		log_warning("-p, -t and -u override -a and -C");
	return 0;
}

static int resolve_cpus(struct target *target)
{
	if (cpu_list_parse(&target->cpus, target->cpu_text) || !target->cpus.count) {
		log_error("-C takes CPUs such as 0,2-3, not '%s'", target->cpu_text);
		return -EINVAL;
	}
	vec_for_each(cpu, &target->cpus) {
		if (!cpu_list_has(&target->online, *cpu)) {
			log_error("CPU %d is not online; see /sys/devices/system/cpu/online", *cpu);
			return -EINVAL;
		}
	}
	return 0;
}

static const char *find_conflict(const struct target *target)
{
	if (target->all_user && target->all_kernel)
		return "--all-user cannot be combined with --all-kernel";
	if (target->in_cgroups && target_names_tasks(target))
		return "cgroups cannot be combined with -p, -t or -u";
	if (target->delay_ms < 0 && !target->control)
		return "-D -1 needs --control, or nothing would start the events";
	return NULL;
}

int target_resolve(struct target *target, bool has_command)
{
	const char *conflict = find_conflict(target);

	if (conflict) {
		log_error("%s", conflict);
		return -EINVAL;
	}
	cpu_list_add_online(&target->online);
	cpu_list_add_sysfs(&target->present, "present");
	vec_for_each(cpu, &target->online)
		cpu_list_add(&target->present, *cpu);
	if (target_names_tasks(target))
		target->kind = TARGET_TASKS;
	else if (target->all_cpus || target->cpu_text || target->in_cgroups || !has_command)
		target->kind = TARGET_CPUS;

	if (target->kind == TARGET_CPUS && target->by_thread && !target->cpu_text &&
	    !target->in_cgroups) {
		target->kind = TARGET_TASKS;
		task_list_add_all(&target->tasks);
	}
	if (target->kind != TARGET_TASKS)
		vec_push(&target->tasks, { -1, -1 });
	if (target->kind == TARGET_CPUS && target->cpu_text)
		return resolve_cpus(target);
	vec_for_each(cpu, &target->online)
		vec_push(&target->cpus, *cpu);
	return target->kind == TARGET_TASKS ? resolve_tasks(target) : 0;
}

void target_free(struct target *target)
{
	vec_free(&target->online);
	vec_free(&target->cpus);
	vec_free(&target->present);
	vec_free(&target->tasks);
	vec_free(&target->processes);
}

void target_set_command(struct target *target, pid_t pid)
{
	if (target->kind == TARGET_COMMAND)
		target->tasks.items[0] = (struct task){ pid, pid };
}

bool target_is_alive(const struct target *target)
{
	vec_for_each(task, &target->tasks)
		if (process_of(task->tid, true))
			return true;
	return false;
}

static bool has_process(const struct target *target, pid_t pid)
{
	vec_for_each(known, &target->processes)
		if (*known == pid)
			return true;
	return false;
}

static pid_t parent_of(pid_t pid)
{
	char *status = file_read_text("/proc/%d/status", pid);
	pid_t parent = (pid_t)file_number_after(status, "\nPPid:");

	free(status);
	return parent;
}

/* All processes, if they are fewer than the threads or the kernel keeps no lists of children. */
static void list_possible_children(const struct target *target, struct name_list *names)
{
	name_list_add_folder(names, "/proc", "");
	if (names->count < target->tasks.count || access("/proc/thread-self/children", F_OK))
		return;
	name_list_free(names);
	vec_for_each(task, &target->tasks) {
		char *list = file_read_text("/proc/%d/task/%d/children", task->pid, task->tid);

		for (char *rest = list; rest && *rest;)
			vec_push(names, must_strdup(strsep(&rest, " ")));
		free(list);
	}
}

/* One of the target's processes that has a child outside the target, or 0. */
static pid_t find_parent_of_other(const struct target *target)
{
	struct name_list names = { 0 };
	pid_t found = 0;

	list_possible_children(target, &names);
	for (size_t i = 0; i < names.count && !found; i++) {
		pid_t pid = (pid_t)strtol(names.items[i], NULL, 10), parent = parent_of(pid);

		if (has_process(target, parent) && pid != getpid() && !has_process(target, pid) &&
		    process_of(pid, true))
			found = parent;
	}
	name_list_free(&names);
	return found;
}

char *target_explain_children(const struct target *target)
{
	pid_t pid = target->pids && !target->no_inherit ? find_parent_of_other(target) : 0;

	if (!pid)
		return NULL;
	return must_format("the children that process %d already had are left out\n"
			   "to add them: -p %d,$(pgrep -d, -P %d)",
			   pid, pid, pid);
}
