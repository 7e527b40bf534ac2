// SPDX-License-Identifier: GPL-2.0-only
#include "event/folder.h"

#include <dirent.h>
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/search.h"

const char *sysfs_root(void)
{
	const char *root = getenv("SYSFS_PATH");

	return root && *root ? root : "/sys";
}

bool sysfs_has(const char *path)
{
	char *whole = must_format("%s/%s", sysfs_root(), path);
	bool exists = !access(whole, F_OK);

	free(whole);
	return exists;
}

static int compare_names(const void *a, const void *b)
{
	return strverscmp(*(char *const *)a, *(char *const *)b);
}

int name_list_add_folder(struct name_list *names, const char *path, const char *subfolder)
{
	char *whole = must_format("%s/%s", path, subfolder);
	DIR *folder = opendir(whole);
	struct dirent *entry;
	int error = -errno;

	free(whole);
	if (!folder)
		return error;
	while ((entry = readdir(folder)))
		if (entry->d_name[0] != '.')
			vec_push(names, must_strdup(entry->d_name));
	closedir(folder);
	vec_sort(names, compare_names);
	return 0;
}

void name_list_free(struct name_list *names)
{
	vec_for_each(name, names)
		free(*name);
	vec_free(names);
}
