// SPDX-License-Identifier: GPL-2.0-only
#include "base/source_file.h"

#include <sys/stat.h>

#include "base/file.h"
#include "base/text.h"

#define SOURCE_SIZE_MAX (64 << 20)

const struct source_file *source_files_get(struct table *files, const char *path)
{
	struct source_file *file = table_find(files, path, strlen(path));
	struct stat status;

	if (file)
		return file;
	file = table_add(files, path, strlen(path), sizeof(*file));
	/* Files of procfs claim to be empty, and reading some of them consumes data. */
	if (!stat(path, &status) && S_ISREG(status.st_mode) && status.st_size &&
	    status.st_size < SOURCE_SIZE_MAX)
		file->text = file_read_text("%s", path);

	for (char *rest = file->text; rest;) {
		char *line = text_next_line(&rest);

		for (char *tab = line; (tab = strchr(tab, '\t'));)
			*tab = ' ';
		vec_push(&file->lines, line + strspn(line, " "));
	}
	return file;
}

void source_files_free(struct table *files)
{
	vec_for_each(value, &files->values) {
		struct source_file *file = *value;

		free(file->text);
		vec_free(&file->lines);
	}
	table_free(files);
}
