// SPDX-License-Identifier: GPL-2.0-only
#include "symbols/source_text.h"

#include <ctype.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/log.h"
#include "symbols/binary.h"

struct source_file {
	char *text;
	VEC(char *) lines;
};

static char *read_source(const struct binary *binary, const char *folder, const char *path)
{
	struct stat source, built;

	path = symbols_format(binary->symbols, "%s%s%s", folder, *folder ? "/" : "", path);
	if (stat(path, &source) || !S_ISREG(source.st_mode) || !source.st_size)
		return NULL;
	if (!stat(binary->debug_path ?: "", &built) && source.st_mtime > built.st_mtime)
		log_warning("%s is newer than %s: its lines may have moved", path, binary->name);
	return file_read_text("%s", path);
}

/* The tree may have been built anywhere, so in the user's folder try ever shorter tails. */
static char *find_source(const char *folder, const struct binary *binary, const char *path)
{
	const char *symfs = binary->symbols->setup->symfs;
	char *text = NULL;

	for (const char *tail = path; folder && tail && !text; tail = strchr(tail + 1, '/'))
		text = read_source(binary, folder, tail + (*tail == '/'));
	if (symfs && !text)
		text = read_source(binary, symfs, path);
	return text ?: read_source(binary, "", path);
}

static void split_lines(struct source_file *file)
{
	for (char *rest = file->text; rest;) {
		char *line = strsep(&rest, "\n"), *end = line + strlen(line);

		while (end > line && isspace((u8)end[-1]))
			*--end = '\0';
		for (char *tab = line; (tab = strchr(tab, '\t'));)
			*tab = ' ';
		vec_push(&file->lines, line + strspn(line, " "));
	}
}

const char *source_texts_find(struct source_texts *texts, const struct binary *binary,
			      struct source_line line)
{
	struct source_file *file;

	if (!line.file || !line.file[0])
		return NULL;
	file = table_find(&texts->files, &line.file, sizeof(line.file));
	if (!file) {
		file = table_add(&texts->files, &line.file, sizeof(line.file), sizeof(*file));
		file->text = find_source(texts->folder, binary, line.file);
		split_lines(file);
		if (!file->text && !texts->first_missing)
			texts->first_missing = line.file;
	}
	return line.number <= file->lines.count ? file->lines.items[line.number - 1] : NULL;
}

void source_texts_free(struct source_texts *texts)
{
	vec_for_each(value, &texts->files.values) {
		struct source_file *file = *value;

		free(file->text);
		vec_free(&file->lines);
	}
	table_free(&texts->files);
}
