// SPDX-License-Identifier: GPL-2.0-only
#include "branches/kernel.h"

#include <errno.h>
#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "branches/store.h"

#define ANNOTATED "trace_stat/branch_annotated"
#define ALL	  "trace_stat/branch_all"

static int check_access(const char *tracefs, const char *name)
{
	char *path = must_format("%s/%s", tracefs, name);
	int err = access(path, R_OK) ? -errno : 0;

	free(path);
	return err;
}

const char *kernel_find_tracefs(void)
{
	static const char *const mounts[] = { "/sys/kernel/tracing", "/sys/kernel/debug/tracing" };

	for (size_t i = 0; i < ARRAY_SIZE(mounts); i++) {
		int err = check_access(mounts[i], "trace");

		if (err == -ENOENT)
			continue;
		err = err ?: check_access(mounts[i], ANNOTATED);
		if (!err)
			return mounts[i];
		if (err == -ENOENT)
			log_error(
				"this kernel does not count its branches; build it with CONFIG_PROFILE_ANNOTATED_BRANCHES");
		else
			log_error("cannot read the kernel's branch profile in %s: %s; run as root",
				  mounts[i], strerror(-err));
		return NULL;
	}
	log_error(
		"--kernel needs CONFIG_PROFILE_ANNOTATED_BRANCHES and its files: mount -t tracefs nodev %s",
		mounts[0]);
	return NULL;
}

int kernel_snapshot_take(const char *tracefs, struct kernel_snapshot *snapshot)
{
	snapshot->annotated = file_read_text("%s/" ANNOTATED, tracefs);
	if (snapshot->annotated) {
		snapshot->all = file_read_text("%s/" ALL, tracefs);
		if (snapshot->all || errno == ENOENT)
			return 0;
	}
	log_error("cannot read the kernel's branch profile in %s: %s", tracefs, strerror(errno));
	return -EIO;
}

void kernel_snapshot_free(struct kernel_snapshot *snapshot)
{
	free(snapshot->annotated);
	free(snapshot->all);
}

static int add_snapshot(struct kernel_snapshot *snapshot, int sign, struct sites *sites)
{
	size_t first = sites->all.count;
	int err = kernel_table_parse(ANNOTATED, snapshot->annotated, HINT_KINDS, sites);

	if (!err && snapshot->all)
		err = kernel_table_parse(ALL, snapshot->all, HINT_KINDS, sites);
	for (size_t i = first; i < sites->all.count; i++) {
		sites->all.items[i].correct *= sign;
		sites->all.items[i].incorrect *= sign;
		sites->all.items[i].constant *= sign;
	}
	return err;
}

/* Rows move as counts change and their names collide, so only sums by name can be subtracted. */
int kernel_collect(const char *tracefs, struct kernel_snapshot *before, struct sites *sites)
{
	struct kernel_snapshot after = { 0 };
	int err = kernel_snapshot_take(tracefs, &after);

	if (!err)
		err = add_snapshot(before, -1, sites) ?: add_snapshot(&after, 1, sites);
	kernel_snapshot_free(&after);
	return err;
}
