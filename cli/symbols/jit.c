// SPDX-License-Identifier: GPL-2.0-only
#include "symbols/jit.h"

#include <errno.h>
#include <fnmatch.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/elf_open.h"
#include "base/file.h"

#define PIECE_SIZE	(16 << 20)
#define SEARCH_EVERY_NS (50 * NS_PER_MS)

/* Some file systems keep times in whole seconds. */
#define FILE_TIME_SLACK_NS (2 * NS_PER_SECOND)

struct jit *binary_jit(struct binary *binary)
{
	if (!binary->jit) {
		binary->jit = must_calloc(1, sizeof(*binary->jit));
		binary->jit->fd = -1;
		binary->jit->reader.trusts_times = symbols_times_are_monotonic(binary->symbols);
	}
	return binary->jit;
}

static void close_file(struct jit *jit)
{
	if (jit->fd >= 0)
		close(jit->fd);
	jit->fd = -1;
}

bool jit_is_dump(const char *path)
{
	return !fnmatch("/*jit-[0-9]*.dump", path, 0);
}

void jit_take_dump(struct binary *binary, const char *path)
{
	struct jit *jit = binary_jit(binary);

	if (jit->dump_path)
		return;
	close_file(jit);
	jit->dump_path = table_intern_text(&binary->symbols->strings, path);
	jit->reader.offset = 0;
	jit->next_search_ns = 0;
	jit->finished = false;
}

void jit_resume(struct binary *binary, const struct mapping_record *record)
{
	struct jit *jit = binary->jit;

	if (!jit || !jit->finished || record->time <= jit->finished_ns)
		return;
	jit->finished = false;
	jit->dump_path = NULL;
	jit->reader.offset = 0;
	jit->reader.made_after = record->time;
	binary->record.time = record->time;
	vec_push(&binary->symbols->watched, binary);
}

/* A process in a container writes to its own /tmp, under the id that it has there. */
static const char *map_path_in_namespace(struct binary *binary)
{
	char *status = file_read_text("/proc/%u/status", binary->record.pid);
	char *ids = status ? strstr(status, "\nNSpid:\t") : NULL;
	unsigned long inner = binary->record.pid;

	if (ids) {
		*strchrnul(ids + 1, '\n') = '\0';
		inner = strtoul(strrchr(ids, '\t'), NULL, 10);
	}
	free(status);
	return symbols_format(binary->symbols, "/tmp/perf-%lu.map", inner);
}

static bool is_trusted_owner(const struct binary *binary, uid_t owner)
{
	struct stat process;

	return !owner || owner == geteuid() ||
	       (!stat(symbols_format(binary->symbols, "/proc/%u", binary->record.pid), &process) &&
		owner == process.st_uid);
}

/*
 * Code is named after its memory is mapped. An older file is an earlier process's of that id. A reader
 * knows that time only roughly, but loses nothing by it if our recorder has looked already.
 */
static bool is_left_over(const struct binary *binary, const struct stat *status)
{
	bool was_watched = binary->symbols->setup->for_recorder || binary->carried->announced;

	return was_watched && binary->record.time &&
	       timespec_ns(status->st_mtim) + FILE_TIME_SLACK_NS < binary_mapped_by_ns(binary);
}

/* Anyone can write to /tmp, so a file there must belong to someone who could have made the code. */
static void try_file(struct binary *binary, const char *root, const char *path, bool given)
{
	struct stat status;
	int fd;

	if (binary->jit->fd >= 0)
		return;
	fd = open_regular_file(symbols_format(binary->symbols, "%s%s", root, path));
	if (fd < 0)
		return;
	if (!fstat(fd, &status) && (given || !is_left_over(binary, &status))) {
		if (given || is_trusted_owner(binary, status.st_uid)) {
			binary->jit->fd = fd;
			binary->problem = NULL;
			return;
		}
		binary->problem = "it belongs to another user.\nTo trust it, pass --symfs /.";
	}
	close(fd);
}

static void find_file(struct binary *binary)
{
	const char *symfs = binary->symbols->setup->symfs, *dump = binary->jit->dump_path;
	const char *path = dump ?: binary->record.path;

	if (symfs) {
		try_file(binary, symfs, path, true);
		try_file(binary, symfs, strrchr(path, '/'), true);
	}
	if (!symbols_recorded_here(binary->symbols))
		return;
	try_file(binary, symbols_format(binary->symbols, "/proc/%u/root", binary->record.pid),
		 dump ?: map_path_in_namespace(binary), false);
	try_file(binary, "", path, false);
}

/* False if it held no whole entry. A jitdump has the code too, and can be very large. */
static bool read_piece(struct jit *jit, u64 file_size)
{
	struct jit_reader *reader = &jit->reader;
	u64 offset = reader->offset;
	size_t size = MIN(file_size - offset, PIECE_SIZE);
	char *bytes = must_calloc(1, size + 1);
	ssize_t got = pread(jit->fd, bytes, size, (off_t)offset);

	if (got > 0 && jit->dump_path)
		jit_read_dump(reader, (u8 *)bytes, got);
	else if (got > 0)
		jit_read_map(reader, bytes, got, jit->finished && offset + got == file_size);
	free(bytes);
	return reader->offset > offset;
}

/* What is new was written between the last look and this one. */
static void read_growth(struct binary *binary)
{
	struct jit *jit = binary->jit;
	struct jit_reader *reader = &jit->reader;
	bool timed = binary->symbols->setup->for_recorder &&
		     symbols_times_are_monotonic(binary->symbols);
	u64 before = clock_now_ns();
	struct stat status;

	if (fstat(jit->fd, &status) || reader->damaged)
		return;
	reader->made_by = timed ? (u64)clock_now_ns() : TIME_UNKNOWN;
	/* Some runtimes write the map anew on request. */
	if ((u64)status.st_size < reader->offset)
		reader->offset = 0;
	while ((u64)status.st_size > reader->offset && read_piece(jit, status.st_size))
		;
	if (timed && (u64)status.st_size == reader->offset)
		reader->made_after = before;
}

static const char *describe_absence(const struct binary *binary)
{
	if (binary->jit->dump_path)
		return symbols_format(binary->symbols,
				      "no code was found in %s.\nName its folder with --symfs.",
				      binary->jit->dump_path);
	return "no lines \"START SIZE NAME\" were found for this generated code.\n"
	       "Have the runtime write them: node --perf-basic-prof, python3 -X perf, or\n"
	       "java -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit. --symfs applies.";
}

void jit_read(struct binary *binary)
{
	struct jit *jit = binary_jit(binary);

	if (jit->finished)
		return;
	jit->finished = !binary->symbols->setup->for_recorder ||
			(kill((pid_t)binary->record.pid, 0) && errno == ESRCH);
	if (jit->fd < 0 && (jit->finished || clock_now_ns() >= jit->next_search_ns)) {
		jit->next_search_ns = clock_now_ns() + SEARCH_EVERY_NS;
		find_file(binary);
	}
	if (jit->fd >= 0)
		read_growth(binary);
	if (!jit->finished)
		return;
	jit->finished_ns = clock_now_ns();
	close_file(jit);
	if (!jit->reader.timeline.count && !binary->problem)
		binary->problem = describe_absence(binary);
}

void jit_free(struct jit *jit)
{
	if (!jit)
		return;
	close_file(jit);
	jit_reader_free(&jit->reader);
	vec_free(&jit->sampled);
	free(jit);
}
