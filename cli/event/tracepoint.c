// SPDX-License-Identifier: GPL-2.0-only
#include "event/tracepoint.h"

#include <errno.h>
#include <fnmatch.h>
#include <string.h>
#include <sys/mount.h>
#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "event/nearest.h"

#define TRACEFS "/sys/kernel/tracing"

static char *events_folder(void)
{
	char *path = must_format("%s/kernel/tracing/events", sysfs_root()), *old;

	if (!access(path, F_OK) || errno != ENOENT)
		return path;
	old = must_format("%s/kernel/debug/tracing/events", sysfs_root());
	if (access(old, F_OK)) {
		free(old);
		return path;
	}
	free(path);
	return old;
}

static bool is_control_file(const char *name)
{
	return !strcmp(name, "enable") || !strcmp(name, "filter");
}

int tracepoint_list(struct name_list *names, const char *system, const char *name)
{
	struct name_list systems = { 0 }, points = { 0 };
	char *folder = events_folder();
	int error = name_list_add_folder(&systems, folder, "");

	vec_for_each(found, &systems) {
		if (fnmatch(system, *found, FNM_CASEFOLD))
			continue;
		if (name_list_add_folder(&points, folder, *found) == -EACCES)
			error = -EACCES;
		vec_for_each(point, &points)
			if (!is_control_file(*point) && !fnmatch(name, *point, FNM_CASEFOLD))
				vec_push(names, must_format("%s:%s", *found, *point));
		name_list_free(&points);
	}
	name_list_free(&systems);
	free(folder);
	return error;
}

const char *tracepoint_explain(int error)
{
	/* A kernel with tracefs makes this folder, to mount it on. */
	if (error == -ENOENT && !sysfs_has("kernel/tracing"))
		return "this kernel has no tracepoints\n"
		       "boot one built with CONFIG_FTRACE=y and CONFIG_ENABLE_DEFAULT_TRACERS=y";
	if (error == -ENOENT)
		return "tracefs is not mounted\nsudo mount -t tracefs nodev " TRACEFS;
	if (error == -EACCES)
		return "this user may not read " TRACEFS "\n"
		       "run as root, or let your group in: "
		       "sudo mount -o remount,mode=750,gid=$(id -g) " TRACEFS;
	return strerror(-error);
}

static void log_no_match(const char *system, const char *name)
{
	char *typed = must_format("%s:%s", system, name);
	struct nearest nearest = { typed };
	struct name_list all = { 0 };

	tracepoint_list(&all, "*", "*");
	vec_for_each(known, &all)
		nearest_offer(&nearest, *known);
	log_error("no tracepoint matches '%s'%s\n'pmuctl list tracepoint' shows them all", typed,
		  nearest.hint);
	name_list_free(&all);
	free(typed);
}

static int add_tracepoint(struct event_list *list, struct event event, const char *folder)
{
	int system_length = (int)strcspn(event.name, ":"), error = 0;
	s64 id;

	event.tracepoint_path = must_format("%s/%.*s/%s", folder, system_length, event.name,
					    event.name + system_length + 1);
	id = file_read_number(-1, "%s/id", event.tracepoint_path);
	event.attr.type = PERF_TYPE_TRACEPOINT;
	event.attr.config = id;
	if (id >= 0)
		event_list_add(list, &event);
	else if (errno != ENOENT) /* Some of ftrace's own folders have no id. */
		error = errno ? -errno : -EINVAL;
	free(event.tracepoint_path);
	return error;
}

int tracepoint_resolve(struct event_list *list, const struct event *base, const char *system,
		       const char *name)
{
	struct name_list names = { 0 };
	int error = tracepoint_list(&names, system, name);
	struct event event = *base;
	size_t first = list->count;
	char *folder;

	/* perf does the same, so scripts and small boards count on it. */
	if (error == -ENOENT && !strcmp(sysfs_root(), "/sys") &&
	    !mount("nodev", TRACEFS, "tracefs", MS_NOSUID | MS_NODEV | MS_NOEXEC, NULL)) {
		log_note("mounted tracefs on " TRACEFS);
		error = tracepoint_list(&names, system, name);
	}
	folder = events_folder();
	for (size_t i = 0; i < names.count && !error; i++) {
		event.name = names.items[i];
		error = add_tracepoint(list, event, folder);
	}
	if (error)
		log_error("cannot look up the tracepoint '%s:%s': %s", system, name,
			  tracepoint_explain(error));
	else if (list->count == first)
		log_no_match(system, name);
	name_list_free(&names);
	free(folder);
	return error ?: list->count == first ? -ENOENT : 0;
}
