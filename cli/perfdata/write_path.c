// SPDX-License-Identifier: GPL-2.0-only
/* Where a recording goes: it is begun under a draft name, so that a failed start harms nothing. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/log.h"
#include "perfdata/write.h"
#include "perfdata/write_zstd.h"

static int open_draft(struct writer *writer, bool exists)
{
	int fd;

	/* Through a link, it is the file at its end that gets replaced. */
	writer->final_path =
		(exists ? realpath(writer->path, NULL) : NULL) ?: must_strdup(writer->path);
	writer->draft_path = must_format("%s.XXXXXX", writer->final_path);
	fd = mkostemp(writer->draft_path, O_CLOEXEC);
	if (fd < 0) {
		free(writer->draft_path);
		writer->draft_path = NULL;
	}
	return fd;
}

/* Under sudo in another user's folder, such a link could have any file replaced. */
static bool is_foreign_link(const char *path)
{
	struct stat link;

	return !lstat(path, &link) && S_ISLNK(link.st_mode) && link.st_uid &&
	       link.st_uid != geteuid();
}

int writer_open(struct writer *writer)
{
	bool to_stdout = !strcmp(writer->path, "-");
	struct stat status;
	bool exists = !to_stdout && !stat(writer->path, &status);

	writer->is_pipe = to_stdout || (exists && !S_ISREG(status.st_mode));
	writer->fd = -1;
	if (to_stdout && isatty(STDOUT_FILENO)) {
		log_error("a recording is binary; pipe it to a program, or name a file with -o");
		return -ENOTTY;
	}
	if (exists && is_foreign_link(writer->path)) {
		log_error("'%s' is another user's link; remove it, or name its target with -o",
			  writer->path);
		return -EACCES;
	}
	if (to_stdout)
		writer->fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
	else if (writer->is_pipe)
		writer->fd = open(writer->path, O_WRONLY | O_CLOEXEC);
	else if (exists || (errno == ENOENT && *writer->path))
		writer->fd = open_draft(writer, exists);
	if (writer->fd >= 0)
		return 0;
	log_error("cannot create '%s': %s; choose another place with -o", writer->path,
		  strerror(errno));
	return -errno;
}

void writer_publish(struct writer *writer)
{
	struct stat status;
	char *old_path;

	if (!writer->draft_path)
		return;
	old_path = must_format("%s.old", writer->final_path);
	if ((!stat(writer->final_path, &status) && status.st_size &&
	     rename(writer->final_path, old_path)) ||
	    rename(writer->draft_path, writer->final_path)) {
		log_warning("cannot replace %s: %s; recording to %s", writer->path, strerror(errno),
			    writer->draft_path);
		free(writer->final_path);
		writer->path = writer->final_path = must_strdup(writer->draft_path);
	}
	free(writer->draft_path);
	writer->draft_path = NULL;
	free(old_path);
}

void writer_close(struct writer *writer)
{
	if (writer->draft_path)
		unlink(writer->draft_path);
	if (writer->fd >= 0)
		close(writer->fd);
	if (FULL_BUILD)
		compressor_free(writer->compressor);
	for (size_t feature = 0; feature < ARRAY_SIZE(writer->features); feature++)
		vec_free(&writer->features[feature]);
	vec_free(&writer->records);
	vec_free(&writer->packed);
	free(writer->draft_path);
	free(writer->final_path);
}
