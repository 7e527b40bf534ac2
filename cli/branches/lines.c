// SPDX-License-Identifier: GPL-2.0-only
#include "branches/lines.h"

#include <dirent.h>
#include <errno.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/log.h"

#define SOURCE_SIZE_MAX (64 << 20)

struct source_file {
	char *text; /* NULL if it cannot be read */
	VEC(const char *) lines;
};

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

static const struct source_file *load(struct finder *finder, const char *path)
{
	struct source_file *file = table_find(&finder->files, path, strlen(path));
	struct stat status;

	if (file)
		return file;
	file = table_add(&finder->files, path, strlen(path), sizeof(*file));
	if (!stat(path, &status) && S_ISREG(status.st_mode) && status.st_size < SOURCE_SIZE_MAX)
		file->text = file_read_text("%s", path);
	for (const char *at = file->text; at; at = strchr(at, '\n') ? strchr(at, '\n') + 1 : NULL)
		vec_push(&file->lines, at);
	return file;
}

/* Without its indentation; NULL if the file is shorter. */
static const char *find_line(const struct source_file *file, u32 number, size_t *length)
{
	const char *line;

	if (!number || number > file->lines.count)
		return NULL;
	line = file->lines.items[number - 1];
	line += strspn(line, " \t");
	*length = strcspn(line, "\r\n");
	return line;
}

/* 0 for a file that cannot be the site's. A kernel has hundreds of files called core.c. */
static int rate(struct finder *finder, const struct site *site, const char *path)
{
	const char *word = site->hint == HINT_NONE ? "if" : "likely";
	const char *function = (strrchr(site->function, ':') ?: site->function - 1) + 1;
	const struct source_file *file;
	const char *line;
	size_t length;

	if (!site_is_in_file(site, path))
		return 0;
	file = load(finder, path);
	line = find_line(file, site->line, &length);
	if (!line)
		return 0;
	return 1 + !!memmem(line, length, word, strlen(word)) +
	       2 * !!memmem(file->text, line + length - file->text, function, strlen(function));
}

static const char *choose_file(struct finder *finder, const struct site *site)
{
	const char *name = path_name(site->file), *chosen = NULL;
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
	vec_for_each(value, &finder->files.values) {
		struct source_file *file = *value;

		free(file->text);
		vec_free(&file->lines);
	}
	vec_for_each(value, &finder->namesakes.values) {
		path_list *paths = *value;

		vec_for_each(path, paths)
			free(*path);
		vec_free(paths);
	}
	table_free(&finder->files);
	table_free(&finder->namesakes);
}

int sites_find_lines(struct sites *sites, const char *tree)
{
	struct finder finder = { 0 };
	int err;

	vec_for_each(site, &sites->all)
		table_get(&finder.namesakes, path_name(site->file),
			  name_length(path_name(site->file)), sizeof(path_list));
	err = tree ? index_tree(&finder, tree) : 0;
	if (err)
		log_error("--source takes a folder of source code; %s: %s", tree, strerror(-err));
	vec_for_each(site, &sites->all) {
		const char *path = choose_file(&finder, site);
		size_t length;
		const char *line =
			path ? find_line(load(&finder, path), site->line, &length) : NULL;

		if (!line)
			continue;
		site->path = table_intern(&sites->strings, path, strlen(path));
		site->source = table_intern(&sites->strings, line, length);
		if (site->hint == HINT_UNKNOWN)
			site->hint = hint_on_line(site->source);
	}
	finder_free(&finder);
	return err;
}
