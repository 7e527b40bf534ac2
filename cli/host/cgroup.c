// SPDX-License-Identifier: GPL-2.0-only
#include "host/cgroup.h"

#include <errno.h>
#include <fcntl.h>
#include <mntent.h>
#include <regex.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/log.h"
#include "base/text.h"
#include "event/event.h"

#define PATTERN_MARKS "{}[]()|*+?^$"
#define NOT_MOUNTED   "cgroups need their file system\nsudo mount -t cgroup2 none /sys/fs/cgroup"

char *cgroup_root(void)
{
	FILE *mounts = setmntent("/proc/self/mounts", "re");
	const struct mntent *mount;
	char *root = NULL;

	while (mounts && (mount = getmntent(mounts))) {
		/* A controller that a version 1 hierarchy has is absent from version 2. */
		bool claimed = !strcmp(mount->mnt_type, "cgroup") && hasmntopt(mount, "perf_event");

		if (claimed || (!root && !strcmp(mount->mnt_type, "cgroup2"))) {
			free(root);
			root = must_strdup(mount->mnt_dir);
		}
	}
	if (mounts)
		endmntent(mounts);
	return root;
}

/* The errors of a real event would not tell the cgroup's faults from its own. */
static char *explain_refusal(int cgroup, const char *root)
{
	int error = event_attr_try_cgroup(cgroup);

	if (error == -EINVAL)
		return must_strdup("this kernel cannot tie events to a cgroup\n"
				   "boot one built with CONFIG_CGROUP_PERF=y");
	if (error != -ENOENT)
		return NULL;
	return must_format("the cgroups have no perf_event controller until any other is in use\n"
			   "echo +pids | sudo tee %s/cgroup.subtree_control",
			   root);
}

int cgroup_open(const char *name, char **problem)
{
	char *root = cgroup_root(), *path;
	int fd;

	free(*problem);
	*problem = NULL;
	if (!root) {
		*problem = must_strdup(NOT_MOUNTED);
		return -1;
	}
	path = text_starts_with(name, root) ? must_strdup(name) : must_format("%s/%s", root, name);
	fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (fd >= 0)
		*problem = explain_refusal(fd, root);
	else
		*problem = must_format("cannot open the cgroup %s: %s\n"
				       "/proc/PID/cgroup names the cgroup of a process",
				       path, strerror(errno));
	if (fd >= 0 && *problem)
		close(fd);
	free(path);
	free(root);
	return *problem ? -1 : fd;
}

static void add_once(struct name_list *names, const char *name)
{
	vec_for_each(known, names)
		if (!strcmp(*known, name))
			return;
	vec_push(names, must_strdup(name));
}

/* Searches the cgroup @name, which is "" for the root, and all below it. Returns how many match. */
static size_t add_matches(const char *root, const char *name, const regex_t *pattern,
			  struct name_list *names)
{
	const char *shown = *name ? name : "/";
	struct name_list children = { 0 };
	size_t matches = 0;

	/* Most of a cgroup's entries are files. */
	if (name_list_add_folder(&children, root, name))
		return 0;
	if (!regexec(pattern, shown, 0, NULL, 0)) {
		add_once(names, shown);
		matches++;
	}
	vec_for_each(child, &children) {
		char *path = must_format("%s%s%s", name, *name ? "/" : "", *child);

		matches += add_matches(root, path, pattern, names);
		free(path);
	}
	name_list_free(&children);
	return matches;
}

static int add_by_pattern(const char *text, struct name_list *names)
{
	regex_t pattern;
	int fault = regcomp(&pattern, text, REG_EXTENDED | REG_NOSUB);
	char reason[128], *root;
	size_t matches = 0;

	if (fault) {
		regerror(fault, &pattern, reason, sizeof(reason));
		log_error("'%s' is no regular expression: %s\n'.*' stands for any text", text,
			  reason);
		return -EINVAL;
	}
	root = cgroup_root();
	if (root)
		matches = add_matches(root, "", &pattern, names);
	if (!root)
		log_error(NOT_MOUNTED);
	else if (!matches)
		log_error("no cgroup's path under %s matches '%s'", root, text);
	regfree(&pattern);
	free(root);
	return matches ? 0 : -ENOENT;
}

int cgroup_find_all(const char *list, struct name_list *names)
{
	char *copy = must_strdup(list), *rest = copy;
	int err = 0;

	while (!err && rest) {
		const char *word = strsep(&rest, ",");

		if (strpbrk(word, PATTERN_MARKS))
			err = add_by_pattern(word, names);
		else if (*word)
			add_once(names, word);
	}
	free(copy);
	if (err || names->count)
		return err;
	log_error("'%s' names no cgroup; / is the one that holds all others", list);
	return -EINVAL;
}
