// SPDX-License-Identifier: GPL-2.0-only
/* Generated code, which its runtime lists in /tmp/perf-PID.map: "START SIZE NAME" a line. */
#include <ctype.h>
#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "symbols/binary.h"

/* A process in a container writes to its own /tmp, under the id that it has there. */
static const char *path_in_namespace(struct binary *binary)
{
	u32 pid = binary->record.pid;
	char *status = file_read_text("/proc/%u/status", pid);
	char *ids = status ? strstr(status, "\nNSpid:\t") : NULL;
	unsigned long inner = pid;

	if (ids) {
		*strchrnul(ids + 1, '\n') = '\0';
		inner = strtoul(strrchr(ids, '\t'), NULL, 10);
	}
	free(status);
	return symbols_format(binary->symbols, "/proc/%u/root/tmp/perf-%lu.map", pid, inner);
}

static bool is_trusted_owner(const struct binary *binary, uid_t owner)
{
	struct stat process;

	return !owner || owner == geteuid() ||
	       (!stat(symbols_format(binary->symbols, "/proc/%u", binary->record.pid), &process) &&
		owner == process.st_uid);
}

/* Anyone can write to /tmp, so a file there must belong to someone who could have made the code. */
static char *read_map(struct binary *binary, const char *path, bool given)
{
	struct stat status;

	if (stat(path, &status) || !S_ISREG(status.st_mode) || !status.st_size)
		return NULL;
	if (given || is_trusted_owner(binary, status.st_uid))
		return file_read_text("%s", path);
	binary->problem = "it belongs to another user. To trust it, pass --symfs /.";
	return NULL;
}

static char *find_map(struct binary *binary)
{
	const char *symfs = binary->symbols->setup->symfs, *path = binary->record.path;
	char *text = NULL;

	if (symfs)
		text = read_map(binary, symbols_format(binary->symbols, "%s%s", symfs, path), true);
	if (text || !symbols_recorded_here(binary->symbols))
		return text;
	return read_map(binary, path_in_namespace(binary), false) ?: read_map(binary, path, false);
}

static void parse_line(struct symbol_list *list, char *line)
{
	char *size_at, *name;
	u64 start, size;

	start = strtoull(line, &size_at, 16);
	size = strtoull(size_at, &name, 16);
	if (start + size > start && isblank((u8)*size_at) && isblank((u8)*name))
		vec_push(&list->all, { start, start + size, name + strspn(name, " \t") });
}

/* A runtime reuses the memory of dead code, so where lines overlap the later one holds. */
static void drop_overwritten(struct symbol_list *list)
{
	struct symbol *items = list->all.items;
	size_t kept = 0;

	for (size_t i = 0; i < list->all.count; i++) {
		struct symbol next = items[i], *last = kept ? &items[kept - 1] : NULL;

		if (last && next.start < last->end) {
			if (last->linker_name > next.linker_name)
				continue;
			kept -= last->start == next.start;
			last->end = next.start;
		}
		items[kept++] = next;
	}
	list->all.count = kept;
}

void binary_load_jit_symbols(struct binary *binary)
{
	char *rest = find_map(binary);

	if (rest) {
		vec_push(&binary->symbols->buffers, rest);
		binary->problem = NULL;
		rest = text_skip_mark(rest);
	}
	while (rest)
		parse_line(&binary->functions, text_next_line(&rest));
	symbol_list_sort(&binary->functions);
	drop_overwritten(&binary->functions);

	if (!binary->functions.all.count && !binary->problem)
		binary->problem =
			"no lines \"START SIZE NAME\" were found for this generated code. Have the\n"
			"runtime write that file, as node --perf-basic-prof does; --symfs applies to it.";
}
