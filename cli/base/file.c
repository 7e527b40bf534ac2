// SPDX-License-Identifier: GPL-2.0-only
#include "base/file.h"

#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/alloc.h"

static __printf(1, 0) char *read_text(const char *path_format, va_list args)
{
	char path[PATH_MAX], *text = NULL;
	size_t capacity = 0;
	struct stat status;
	ssize_t length;
	FILE *file;

	vsnprintf(path, sizeof(path), path_format, args);
	file = fopen(path, "re");
	if (!file)
		return NULL;

	/* A buffer that doubles would end up to twice as large as a kernel's 5 MB of symbols. */
	if (!fstat(fileno(file), &status) && status.st_size > BUFSIZ) {
		capacity = status.st_size + 1;
		text = malloc(capacity);
	}
	length = getdelim(&text, &capacity, '\0', file);
	if (length <= 0) {
		free(text);
		text = feof(file) ? must_strdup("") : NULL;
	} else if (text[length - 1] == '\n') {
		text[length - 1] = '\0';
	}
	fclose(file);
	return text;
}

char *file_read_text(const char *path_format, ...)
{
	va_list args;
	char *text;

	va_start(args, path_format);
	text = read_text(path_format, args);
	va_end(args);
	return text;
}

s64 file_read_number(s64 fallback, const char *path_format, ...)
{
	char *text, *end;
	va_list args;
	s64 number;

	va_start(args, path_format);
	text = read_text(path_format, args);
	va_end(args);
	if (!text)
		return fallback;

	number = strtoll(text, &end, 0);
	if (end == text)
		number = fallback;
	free(text);
	return number;
}

u64 file_number_after(const char *text, const char *label)
{
	const char *line = text ? strstr(text, label) : NULL;

	return line ? strtoull(line + strlen(label), NULL, 10) : 0;
}

u64 file_read_own_memory(const char *label)
{
	char *status = file_read_text("/proc/self/status");
	u64 kilobytes = file_number_after(status, label);

	free(status);
	return kilobytes * 1024;
}
