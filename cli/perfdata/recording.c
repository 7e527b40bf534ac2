// SPDX-License-Identifier: GPL-2.0-only
#include "perfdata/recording.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/elf_open.h"
#include "base/log.h"
#include "base/text.h"
#include "perfdata/stream.h"

#define COPY_SIZE   (64 << 10)
#define PART_PREFIX "data."

static int refuse(const struct recording *recording, const char *hint)
{
	int err = errno;

	log_error("cannot read %s: %s%s", recording->path, strerror(err), hint);
	return -err;
}

static int map_file(const struct recording *recording, int fd, struct bytes *file)
{
	struct stat status;
	void *data;

	if (fstat(fd, &status))
		return refuse(recording, "");
	errno = EFBIG;
	data = (u64)status.st_size > SIZE_MAX ?
		       MAP_FAILED :
		       mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
	if (data == MAP_FAILED)
		return refuse(recording, "");
	*file = (struct bytes){ data, status.st_size };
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
static int map_piped_file(const struct recording *recording, int fd, const u64 *start,
			  struct bytes *file)
{
	u8 buffer[COPY_SIZE];
	FILE *copy = tmpfile();
	ssize_t size;
	int err;

	if (!copy)
		return refuse(recording, "\nit needs a temporary copy in /tmp");
	fwrite(start, 1, PERF_PIPE_HEADER_SIZE, copy);
	while ((size = read_fully(fd, buffer, sizeof(buffer))) > 0 && fwrite(buffer, size, 1, copy))
		;
	if (size || fflush(copy))
		err = refuse(recording, "\nit needs a temporary copy in /tmp");
	else
		err = map_file(recording, fileno(copy), file);
	fclose(copy);
	return err;
}

static int read_magic(struct recording *recording, int fd, u64 *start)
{
	ssize_t size = read_fully(fd, start, PERF_PIPE_HEADER_SIZE);
	const char *path = recording->path;

	if (size < 0)
		return refuse(recording, "");
	recording->foreign_byte_order = start[0] == bswap_64(PERF_FILE_MAGIC);
	if (!size)
		log_error("%s is empty; make a recording with 'pmuctl record'", path);
	else if (start[0] != PERF_FILE_MAGIC && !recording->foreign_byte_order)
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

/* Takes over @fd. Sets @is_part if the file says that its folder holds more records. */
static int add_file(struct recording *recording, int fd, bool *is_part)
{
	struct data_section data = { 0 };
	struct bytes file = { 0 };
	u64 start[2] = { 0 }, header_size;
	struct stat status;
	int err = fstat(fd, &status) ? refuse(recording, "") : read_magic(recording, fd, start);

	if (err)
		goto out;
	header_size = recording->foreign_byte_order ? bswap_64(start[1]) : start[1];
	if (!S_ISREG(status.st_mode) && header_size == PERF_PIPE_HEADER_SIZE) {
		stream_add_pipe(recording->reader, fd);
		return 0;
	}
	if (S_ISREG(status.st_mode)) {
		recording->size = status.st_size;
		recording->modified = status.st_mtim;
		err = map_file(recording, fd, &file);
	} else {
		err = map_piped_file(recording, fd, start, &file);
	}
	if (err)
		goto out;

	if (header_size == PERF_PIPE_HEADER_SIZE && file.size >= header_size)
		data.bytes = (struct bytes){ file.data + header_size, file.size - header_size };
	else
		err = header_read_file(recording, file, &data);
	stream_add_file(recording->reader, file, 0, &data);
	*is_part = data.more_in_folder;
out:
	close(fd);
	return err;
}

/* A file of records with no header, from one thread of the recorder. Takes over @fd. */
static int add_part(struct recording *recording, int fd)
{
	struct data_section data = { .cut_short = recording->truncation };
	int err = 0;

	if (lseek(fd, 0, SEEK_END)) {
		err = map_file(recording, fd, &data.bytes);
		if (!err)
			stream_add_file(recording->reader, data.bytes, recording->size, &data);
		recording->size += data.bytes.size;
	}
	close(fd);
	return err;
}

static int is_numbered_part(const struct dirent *entry)
{
	const char *number = entry->d_name + strlen(PART_PREFIX);

	return text_starts_with(entry->d_name, PART_PREFIX) && *number &&
	       !number[strspn(number, "0123456789")];
}

/* A descriptor or a logged errno. Opening a named pipe would wait for a writer for ever. */
static int open_in_folder(const struct recording *recording, const char *name)
{
	char *path = must_format("%s/%s", recording->path, name);
	int fd = open_regular_file(path);

	if (fd == -ENOEXEC)
		log_error("%s is not a regular file; copy the folder or record it again", path);
	else if (fd < 0)
		log_error("cannot read %s: %s", path, strerror(-fd));
	free(path);
	return fd;
}

/* As 'perf record --threads' writes it: the header is in "data", samples in data.0, data.1... */
static int add_folder(struct recording *recording, int folder)
{
	struct dirent **entries;
	int count, fd, err, last = -1;
	bool is_part;

	if (faccessat(folder, "data", F_OK, 0) && errno == ENOENT) {
		log_error(
			"%s is a directory, but not one from 'perf record --threads': it has no file 'data'",
			recording->path);
		return -EISDIR;
	}
	fd = open_in_folder(recording, "data");
	err = fd < 0 ? fd : add_file(recording, fd, &is_part);
	if (err)
		return err;
	count = scandir(recording->path, &entries, is_numbered_part, versionsort);
	if (count < 0)
		return refuse(recording, "");
	for (int i = 0; i < count; i++) {
		const char *name = entries[i]->d_name;

		last = strtoul(name + strlen(PART_PREFIX), NULL, 10);
		if (!err) {
			fd = open_in_folder(recording, name);
			err = fd < 0 ? fd : add_part(recording, fd);
		}
		free(entries[i]);
	}
	free(entries);
	if (!err && last != count - 1)
		recording_lacks_end(
			recording,
			"incomplete: some of data.0 to data.%d are missing; using the others",
			last);
	return err;
}

static int add_path(struct recording *recording, const char *path)
{
	int fd = strcmp(path, "-") ? open(path, O_RDONLY | O_CLOEXEC) : dup(STDIN_FILENO), err;
	struct stat status;
	bool is_part = false;

	if (fd < 0 && errno == ENOENT && !strcmp(path, "perf.data"))
		return refuse(recording,
			      "\nmake a recording with 'pmuctl record', or name one with -i");
	if (fd < 0 && errno == EACCES)
		return refuse(
			recording,
			"\nif it was recorded under sudo, take it over with 'sudo chown $USER'");
	if (fd < 0)
		return refuse(recording, "");
	if (!fstat(fd, &status) && S_ISDIR(status.st_mode)) {
		err = add_folder(recording, fd);
		close(fd);
		return err;
	}
	err = add_file(recording, fd, &is_part);
	if (err || !is_part)
		return err;
	log_error("%s is one part of a folder from 'perf record --threads'; name the folder",
		  recording->path);
	return -EINVAL;
}

static void start_reader(struct recording *recording, const char *name)
{
	struct reader *reader = must_calloc(1, sizeof(*reader));

	*recording = (struct recording){ .path = name, .reader = reader };
	reader->recording = reader->decoder.recording = recording;
}

int recording_open(struct recording *recording, const char *path)
{
	int err;

	start_reader(recording, strcmp(path, "-") ? path : "standard input");
	err = add_path(recording, path) ?: stream_read_header(recording->reader);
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
	if (!recording->size && before.sa_handler == SIG_DFL)
		sigaction(SIGINT, &once, NULL);
	decoder_set_visitor(&reader->decoder, visit, context);
	err = stream_read(reader);
	sigaction(SIGINT, &before, NULL);
	return err;
}

void recording_open_live(struct recording *recording, const char *name, record_visitor *visit,
			 void *context)
{
	start_reader(recording, name);
	decoder_set_visitor(&recording->reader->decoder, visit, context);
	stream_add_feed(recording->reader);
}

void recording_feed(void *recording, const struct perf_event_header *record)
{
	struct reader *reader = ((struct recording *)recording)->reader;

	reader->feed_error = reader->feed_error ?: stream_feed(reader, record, record->size);
}

int recording_end_round(struct recording *recording)
{
	struct reader *reader = recording->reader;

	reader->feed_error = reader->feed_error ?: stream_end_round(reader);
	return reader->feed_error;
}

int recording_flush(struct recording *recording)
{
	struct reader *reader = recording->reader;

	reader->feed_error = reader->feed_error ?: stream_flush(reader);
	return reader->feed_error;
}

void recording_close(struct recording *recording)
{
	stream_free(recording->reader);
	free(recording->reader);
	recording_free_facts(recording);
}
