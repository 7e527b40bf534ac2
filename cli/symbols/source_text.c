// SPDX-License-Identifier: GPL-2.0-only
#include "symbols/source_text.h"

#include <sys/stat.h>

#include "base/log.h"
#include "base/source_file.h"
#include "symbols/binary.h"

static const struct source_file *try_source(struct source_texts *texts, const struct binary *binary,
					    const char *folder, const char *path)
{
	const struct source_file *file;
	struct stat source, built;

	path = symbols_format(binary->symbols, "%s%s%s", folder, *folder ? "/" : "", path);
	file = source_files_get(&texts->files, path);
	if (!file->text)
		return NULL;
	if (!stat(path, &source) && !stat(binary->debug_path ?: "", &built) &&
	    source.st_mtime > built.st_mtime)
		log_warning("%s is newer than %s: its lines may have moved", path, binary->name);
	return file;
}

/* The tree may have been built anywhere, so in the user's folder try ever shorter tails. */
static const struct source_file *find_source(struct source_texts *texts,
					     const struct binary *binary, const char *path)
{
	const char *symfs = binary->symbols->setup->symfs;
	const char *folder = binary->symbols->setup->source_folder;
	const struct source_file *file = NULL;

	for (const char *tail = path; folder && tail && !file; tail = strchr(tail + 1, '/'))
		file = try_source(texts, binary, folder, tail + (*tail == '/'));
	if (symfs && !file)
		file = try_source(texts, binary, symfs, path);
	return file ?: try_source(texts, binary, "", path);
}

const char *source_texts_find(struct source_texts *texts, const struct binary *binary,
			      struct source_line line)
{
	const struct source_file **file;

	if (!line.file || !line.file[0])
		return NULL;
	file = table_find(&texts->found, &line.file, sizeof(line.file));
	if (!file) {
		file = table_add(&texts->found, &line.file, sizeof(line.file), sizeof(void *));
		*file = find_source(texts, binary, line.file);
		if (!*file && !texts->first_missing)
			texts->first_missing = line.file;
	}
	return *file ? source_file_line(*file, line.number) : NULL;
}

void source_texts_free(struct source_texts *texts)
{
	source_files_free(&texts->files);
	table_free(&texts->found);
}
