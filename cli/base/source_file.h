/* SPDX-License-Identifier: GPL-2.0-only */
/* Files of source code, each read once and cut into lines. */
#ifndef PMUCTL_BASE_SOURCE_FILE_H
#define PMUCTL_BASE_SOURCE_FILE_H

#include "base/table.h"

struct source_file {
	char *text; /* with a NUL after each line; NULL if the file cannot be read */
	VEC(const char *) lines;
};

/* @files keeps them by path. */
const struct source_file *source_files_get(struct table *files, const char *path);
void source_files_free(struct table *files);

/* Counting from 1, and without the blanks around it; NULL if the file has no such line. */
static inline const char *source_file_line(const struct source_file *file, u32 number)
{
	return number && number <= file->lines.count ? file->lines.items[number - 1] : NULL;
}

#endif
