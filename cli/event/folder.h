/* SPDX-License-Identifier: GPL-2.0-only */
/* The folders of sysfs and procfs. */
#ifndef PMUCTL_EVENT_FOLDER_H
#define PMUCTL_EVENT_FOLDER_H

#include "base/vec.h"

struct name_list {
	char **items;
	size_t count, capacity;
};

/* SYSFS_PATH names another root, as it does for perf. */
const char *sysfs_root(void);
bool sysfs_has(const char *path);

/* Adds the names in a folder, but for hidden ones, and sorts. Returns a negative errno or 0. */
int name_list_add_folder(struct name_list *names, const char *path, const char *subfolder);
void name_list_free(struct name_list *names);

#endif
