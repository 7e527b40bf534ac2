// SPDX-License-Identifier: GPL-2.0-only
#include "perfdata/recording.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/log.h"
#include "perfdata/reader.h"

#define CAUSE_MAX 256

void recording_damage(struct recording *recording, u64 offset, const char *format, ...)
{
	char cause[CAUSE_MAX];
	va_list args;

	if (recording->damaged)
		return;
	recording->damaged = true;
	va_start(args, format);
	vsnprintf(cause, sizeof(cause), format, args);
	va_end(args);
	log_error("%s is damaged at offset %llu: %s", recording->path, offset, cause);
}

static int refuse(const struct recording *recording, const char *hint)
{
	int err = errno;

	log_error("cannot read %s: %s%s", recording->path, strerror(err), hint);
	return -err;
}

static int map_file(struct reader *reader, int fd)
{
	struct stat status;
	void *data;

	if (fstat(fd, &status))
		return refuse(reader->recording, "");
	errno = EFBIG;
	data = (u64)status.st_size > SIZE_MAX ?
		       MAP_FAILED :
		       mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
	if (data == MAP_FAILED)
		return refuse(reader->recording, "");
	reader->file = (struct bytes){ data, status.st_size };
	return 0;
}

/* Reads until @size bytes or the end. */
static ssize_t read_fully(int fd, void *to, size_t size)
{
	size_t done = 0;
	ssize_t got = 1;

	while (done < size && (got = read(fd, (u8 *)to + done, size - done)) > 0)
		done += got;
	return got < 0 ? got : (ssize_t)done;
}

/* A file keeps its features at the end, so one that comes through a pipe is stored first. */
static int map_piped_file(struct reader *reader, const u64 *start)
{
	FILE *copy = tmpfile();
	ssize_t size;
	int err;

	if (!copy)
		return refuse(reader->recording, "\nit needs a temporary copy in /tmp");
	fwrite(start, 1, PERF_PIPE_HEADER_SIZE, copy);
	while ((size = read_fully(reader->fd, reader->aligned, sizeof(reader->aligned))) > 0 &&
	       fwrite(reader->aligned, size, 1, copy))
		;
	if (size || fflush(copy))
		err = refuse(reader->recording, "\nit needs a temporary copy in /tmp");
	else
		err = map_file(reader, fileno(copy));
	fclose(copy);
	return err;
}

static int read_magic(struct reader *reader, u64 *start)
{
	ssize_t size = read_fully(reader->fd, start, PERF_PIPE_HEADER_SIZE);
	const char *path = reader->recording->path;

	if (size < 0)
		return refuse(reader->recording, errno == EISDIR ? "\n" THREADS_HINT : "");
	reader->swap = start[0] == bswap_64(PERF_FILE_MAGIC);
	if (!size)
		log_error("%s is empty; make a recording with 'pmuctl record'", path);
	else if (start[0] != PERF_FILE_MAGIC && !reader->swap)
		log_error(
			"%s is not a recording: it lacks the mark PERFILE2 at offset 0\n"
			"give a file from 'pmuctl record' or 'perf record', unpacked if it is an archive",
			path);
	else if (size < PERF_PIPE_HEADER_SIZE)
		log_error("%s is truncated at offset %zd, inside its header", path, size);
	else
		return 0;
	return -EBADMSG;
}

static int read_header(struct reader *reader)
{
	struct recording *recording = reader->recording;
	struct bytes data = { 0 };
	u64 start[2] = { 0 };
	struct stat status;
	bool pipe_format;
	int err;

	if (reader->fd < 0 || fstat(reader->fd, &status))
		return refuse(
			recording,
			errno == ENOENT ?
				"\nmake a recording with 'pmuctl record', or name one with -i" :
				"");
	err = read_magic(reader, start);
	if (err)
		return err;
	recording->foreign_byte_order = reader->swap;
	pipe_format = (reader->swap ? bswap_64(start[1]) : start[1]) == PERF_PIPE_HEADER_SIZE;

	if (S_ISREG(status.st_mode)) {
		recording->size = status.st_size;
		recording->modified = status.st_mtim;
		err = map_file(reader, reader->fd);
	} else if (!pipe_format) {
		err = map_piped_file(reader, start);
	}
	if (!err && !pipe_format)
		err = header_read_file(reader, &data);
	else if (reader->file.size >= PERF_PIPE_HEADER_SIZE)
		data = (struct bytes){ reader->file.data + PERF_PIPE_HEADER_SIZE,
				       reader->file.size - PERF_PIPE_HEADER_SIZE };
	if (err)
		return err;
	stream_start(reader, data);
	return stream_read(reader);
}

int recording_open(struct recording *recording, const char *path)
{
	struct reader *reader = must_calloc(1, sizeof(*reader));
	bool standard_input = !strcmp(path, "-");
	int err;

	*recording = (struct recording){ .path = standard_input ? "standard input" : path,
					 .reader = reader };
	reader->recording = recording;
	reader->fd = standard_input ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
	err = read_header(reader);
	if (err)
		recording_close(recording);
	return err;
}

static void wait_for_the_recorder(int number)
{
	(void)number;
}

int recording_read(struct recording *recording, record_visitor *visit, void *context)
{
	struct reader *reader = recording->reader;
	struct sigaction once = { .sa_handler = wait_for_the_recorder,
				  .sa_flags = SA_RESETHAND | SA_RESTART };
	struct sigaction before;
	int err;

	/* Ctrl-C is how the recorder at the other end of a pipe is told to finish. */
	sigaction(SIGINT, NULL, &before);
	if (!reader->file.data && before.sa_handler == SIG_DFL)
		sigaction(SIGINT, &once, NULL);
	reader->visit = visit;
	reader->context = context;
	err = stream_read(reader);
	sigaction(SIGINT, &before, NULL);
	recording->lost =
		MAX(reader->lost_records, reader->lost_by_recorder) + reader->lost_by_hardware;
	return err;
}

void recording_close(struct recording *recording)
{
	struct reader *reader = recording->reader;

	stream_free(reader);
	if (reader->file.data)
		munmap((void *)reader->file.data, reader->file.size);
	if (reader->fd >= 0)
		close(reader->fd);
	table_free(&reader->events_by_id);
	table_free(&reader->last_counts);
	free(reader);

	vec_for_each(event, &recording->events)
		free(*event);
	vec_free(&recording->events);
	vec_free(&recording->command);
	table_free(&recording->build_ids);
	table_free(&recording->strings);
	table_free(&recording->drivers);
}
