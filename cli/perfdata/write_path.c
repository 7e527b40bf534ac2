// SPDX-License-Identifier: GPL-2.0-only
/*
 * A recording is begun under a draft name, so that a failed start harms nothing. It is locked for
 * as long as it is written, so that another recorder in the folder leaves it where it is.
 */
#include "perfdata/write_path.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/log.h"
#include "base/output.h"

/* RENAME_NOREPLACE, which musl lacks. */
#define NO_REPLACING 1

/* Returns false if a recorder holds the file. The caller closes @fd, which may be -1. */
static bool lock_recording(const char *path, int *fd)
{
	*fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	return *fd < 0 || !flock(*fd, LOCK_EX | LOCK_NB) || errno != EWOULDBLOCK;
}

static bool is_being_written(const char *path)
{
	int fd;
	bool is_free = lock_recording(path, &fd);

	if (fd >= 0)
		close(fd);
	return !is_free;
}

static int open_draft(struct destination *to)
{
	struct stat status;
	bool is_link = !lstat(to->path, &status) && S_ISLNK(status.st_mode);
	int fd;

	/* A link's file gets replaced. Other paths stay relative: a folder above may be closed to us. */
	to->final_path = (is_link ? realpath(to->path, NULL) : NULL) ?: must_strdup(to->path);
	to->contended = is_being_written(to->final_path);
	to->draft_path = must_format("%s.XXXXXX", to->final_path);
	fd = mkostemp(to->draft_path, O_CLOEXEC);
	if (fd >= 0) {
		flock(fd, LOCK_EX | LOCK_NB);
	} else {
		free(to->draft_path);
		to->draft_path = NULL;
	}
	return fd;
}

int destination_open(struct destination *to)
{
	bool to_stdout = !strcmp(to->path, "-"), exists;

	to->fd = -1;
	if (to_stdout && isatty(STDOUT_FILENO)) {
		log_error("a recording is binary; pipe it to a program, or name a file with -o");
		return -ENOTTY;
	}
	if (!to_stdout && output_check_path(to->path))
		return -EACCES;
	exists = !to_stdout && !stat(to->path, &to->previous);
	to->is_pipe = to_stdout || (exists && !S_ISREG(to->previous.st_mode));
	if (to_stdout)
		to->fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
	else if (to->is_pipe)
		to->fd = open(to->path, O_WRONLY | O_CLOEXEC);
	else if (exists || (errno == ENOENT && *to->path))
		to->fd = open_draft(to);
	if (to->fd >= 0)
		return 0;
	log_error("cannot create '%s': %s; choose another place with -o", to->path,
		  strerror(errno));
	return -errno;
}

/* As rename(), but -EEXIST if the name is taken. */
static int move_to_free_name(const char *from, const char *to)
{
	if (!syscall(SYS_renameat2, AT_FDCWD, from, AT_FDCWD, to, NO_REPLACING))
		return 0;
	/* A file system that lacks the flag can only be asked first. */
	if (errno == EEXIST || !access(to, F_OK))
		return -EEXIST;
	return rename(from, to) ? -errno : 0;
}

/* Only a recording that was there, and finished, when we began gives way. Else returns -EEXIST. */
static int retire_previous(const struct destination *to)
{
	char *old_path = must_format("%s.old", to->final_path);
	struct stat found;
	int fd, err = 0;
	bool is_free = lock_recording(to->final_path, &fd);

	if (stat(to->final_path, &found))
		err = 0;
	else if (!is_free || to->contended || found.st_ino != to->previous.st_ino ||
		 is_being_written(old_path))
		err = -EEXIST;
	else if (found.st_size ? rename(to->final_path, old_path) : unlink(to->final_path))
		err = -errno;
	if (fd >= 0)
		close(fd);
	free(old_path);
	return err;
}

static void move(struct destination *to, char *path)
{
	free(to->moved_path);
	to->path = to->moved_path = path;
}

void destination_publish(struct destination *to)
{
	const char *wanted = to->path;
	int err;

	if (!to->draft_path)
		return;
	err = retire_previous(to) ?: move_to_free_name(to->draft_path, to->final_path);
	for (int number = 2; err == -EEXIST; number++) {
		move(to, must_format("%s.%d", to->final_path, number));
		err = move_to_free_name(to->draft_path, to->path);
	}
	if (err) {
		move(to, must_strdup(to->draft_path));
		log_warning("cannot replace %s: %s; recording to %s", wanted, strerror(-err),
			    to->path);
	} else if (to->moved_path) {
		log_warning("another recorder has taken %s; recording to %s", wanted, to->path);
	}
	free(to->draft_path);
	to->draft_path = NULL;
}

/* perf knows nothing of the lock, and moves a recording away while it is written. */
static void follow_move(struct destination *to)
{
	char *own_link = must_format("/proc/self/fd/%d", to->fd), *path;
	struct stat ours, named;

	if (!fstat(to->fd, &ours) && (stat(to->path, &named) || named.st_ino != ours.st_ino)) {
		path = realpath(own_link, NULL);
		if (path) {
			log_warning("%s was moved to %s meanwhile", to->path, path);
			move(to, path);
		} else {
			log_warning("%s was deleted meanwhile: the recording is gone", to->path);
		}
	}
	free(own_link);
}

int destination_finish(struct destination *to)
{
	int err;

	follow_move(to);
	/* A network file system may report a full disk only now. */
	err = close(to->fd) ? -errno : 0;
	to->fd = -1;
	return err;
}

void destination_close(struct destination *to)
{
	if (to->draft_path)
		unlink(to->draft_path);
	if (to->fd >= 0)
		close(to->fd);
	free(to->draft_path);
	free(to->final_path);
	free(to->moved_path);
}
