// SPDX-License-Identifier: GPL-2.0-only
#include "branches/lines.h"

#include <dirent.h>
#include <errno.h>

#include "base/log.h"
#include "base/source_file.h"

typedef VEC(char *) path_list;

struct finder {
	struct table files;	/* struct source_file, by path */
	struct table namesakes; /* path_list, by as much of the name as the kernel keeps */
};

static size_t name_length(const char *name)
{
	return strnlen(name, KERNEL_FILE_WIDTH);
}

/* Follows no link to a folder, and skips hidden ones. */
static int index_tree(struct finder *finder, const char *tree)
{
	DIR *folder = opendir(tree);
	const struct dirent *entry;

	if (!folder)
		return -errno;
	while ((entry = readdir(folder))) {
		const char *name = entry->d_name;
		path_list *paths = table_find(&finder->namesakes, name, name_length(name));
		char *path =
			strcmp(tree, ".") ? must_format("%s/%s", tree, name) : must_strdup(name);

		if (*name != '.' && (entry->d_type == DT_DIR || entry->d_type == DT_UNKNOWN))
			index_tree(finder, path);
		if (paths)
			vec_push(paths, path);
		else
			free(path);
	}
	closedir(folder);
	return 0;
}

/* 0 for a file that cannot be the site's. A kernel has hundreds of files called core.c. */
static int rate(struct finder *finder, const struct site *site, const char *path)
{
	const char *word = site->hint == HINT_NONE ? "if" : "likely";
	const char *function = (strrchr(site->function, ':') ?: site->function - 1) + 1;
	const struct source_file *file;
	const char *line;

	if (!site_is_in_file(site, path))
		return 0;
	file = source_files_get(&finder->files, path);
	line = source_file_line(file, site->line);
	if (!line)
		return 0;
	return 1 + !!strstr(line, word) +
	       2 * !!memmem(file->text, line + strlen(line) - file->text, function,
			    strlen(function));
}

static const char *choose_file(struct finder *finder, const struct site *site)
{
	const char *name = basename(site->file), *chosen = NULL;
	const path_list *paths = table_find(&finder->namesakes, name, name_length(name));
	int best = 0;

	vec_for_each(path, paths) {
		int rating = rate(finder, site, *path);

		if (rating >= best)
			chosen = rating > best ? *path : NULL;
		best = MAX(best, rating);
	}
	/* No line is better than the line of a namesake. */
	if (site_is_kernel(site))
		return best > 1 ? chosen : NULL;
	return chosen ?: site->file;
}

static enum hint hint_on_line(const char *line)
{
	const char *word = strstr(line, "likely(");

	if (!word || strstr(word + 1, "likely("))
		return HINT_UNKNOWN;
	return word - line >= 2 && !strncmp(word - 2, "un", 2) ? HINT_UNLIKELY : HINT_LIKELY;
}

static void finder_free(struct finder *finder)
{
	vec_for_each(value, &finder->namesakes.values) {
		path_list *paths = *value;

		vec_for_each(path, paths)
			free(*path);
		vec_free(paths);
	}
	source_files_free(&finder->files);
	table_free(&finder->namesakes);
}

int sites_find_lines(struct sites *sites, const char *tree)
{
	struct finder finder = { 0 };
	int err;

	vec_for_each(site, &sites->all)
		table_get(&finder.namesakes, basename(site->file),
			  name_length(basename(site->file)), sizeof(path_list));
	err = tree ? index_tree(&finder, tree) : 0;
	if (err)
		log_error("--source takes a folder of source code; %s: %s", tree, strerror(-err));
	vec_for_each(site, &sites->all) {
		const char *path = choose_file(&finder, site);
		const char *line = NULL;

		if (path)
			line = source_file_line(source_files_get(&finder.files, path), site->line);
		if (!line)
			continue;
		site->path = table_intern_text(&sites->strings, path);
		site->source = table_intern_text(&sites->strings, line);
		if (site->hint == HINT_UNKNOWN)
			site->hint = hint_on_line(site->source);
	}
	finder_free(&finder);
	return err;
}
