// SPDX-License-Identifier: GPL-2.0-only
/* The set of binaries: what kind each mapping is, and where its names come from. */
#include <errno.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/utsname.h>

#include "base/log.h"
#include "base/text.h"
#include "symbols/binary.h"

/* What tells one binary from another; the path is one of the interned strings. */
struct binary_key {
	u64 path;
	u64 inode, inode_generation;
	u64 kernel_start;
	u8 build_id[ALIGN_UP(BUILD_ID_MAX, sizeof(u64))];
};

struct symbols *symbols_new(const struct symbols_setup *setup, const struct recording *recording)
{
	struct symbols *symbols = must_calloc(1, sizeof(*symbols));

	symbols->setup = setup;
	symbols->recording = recording;
	return symbols;
}

static void binary_free(struct binary *binary)
{
	if (FULL_BUILD) {
		cfi_free(binary->cfi);
		debug_info_free(binary->debug_info);
	}
	if (binary->debug != binary->code)
		elf_end(binary->debug);
	elf_end(binary->code);
	vec_free(&binary->segments);
	vec_free(&binary->functions.all);
}

void symbols_free(struct symbols *symbols)
{
	vec_for_each(binary, &symbols->binaries.values)
		binary_free(*binary);
	vec_for_each(buffer, &symbols->buffers)
		free(*buffer);
	vec_free(&symbols->buffers);
	symbols_free_kernel(symbols);
	table_free(&symbols->binaries);
	table_free(&symbols->strings);
	free(symbols);
}

static int check_path(const char *option, const char *path, bool folder)
{
	struct stat status;

	if (!path)
		return 0;
	if (stat(path, &status)) {
		log_error("%s %s: %s", option, path, strerror(errno));
		return -ENOENT;
	}
	if (S_ISDIR(status.st_mode) == folder)
		return 0;
	log_error("%s needs a %s, which %s is not", option, folder ? "folder" : "file", path);
	return -EINVAL;
}

int symbols_check_setup(const struct symbols_setup *setup)
{
	return check_path("--symfs", setup->symfs, true)		?:
		       check_path("--vmlinux", setup->vmlinux, false)	?:
		       check_path("--kallsyms", setup->kallsyms, false) ?:
		       check_path("--source-dir", setup->source_folder, true);
}

const char *symbols_format(struct symbols *symbols, const char *format, ...)
{
	char text[2 * PATH_MAX];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	return table_intern_text(&symbols->strings, text);
}

bool symbols_recorded_here(const struct symbols *symbols)
{
	const char *hostname = symbols->recording->hostname;
	struct utsname here;

	return !hostname || (!uname(&here) && !strcmp(here.nodename, hostname));
}

bool symbols_recorded_on_this_kernel(const struct symbols *symbols)
{
	const char *release = symbols->recording->kernel_release;
	struct utsname here;

	return symbols_recorded_here(symbols) && release && !uname(&here) &&
	       !strcmp(here.release, release);
}

static enum binary_kind classify(const struct mapping_record *record)
{
	static const char *const anonymous[] = {
		"//anon",  "/dev/zero", "/anon_hugepage", "/SYSV",
		"/memfd:", "[anon",	"[heap]",	  "[stack",
	};

	if (record->kernel)
		return text_starts_with(record->path, PERF_KERNEL_MAP_NAME) ? BINARY_KERNEL :
									      BINARY_MODULE;
	if (!strcmp(record->path, "[vdso]"))
		return BINARY_VDSO;
	/* A program can be run from a memfd too; then it has a build id. */
	for (size_t i = 0; i < ARRAY_SIZE(anonymous) && !record->build_id.size; i++)
		if (text_starts_with(record->path, anonymous[i]))
			return BINARY_JIT;
	return record->path[0] == '/' ? BINARY_FILE : BINARY_NO_FILE;
}

static const char *short_name(struct binary *binary)
{
	const char *file = basename(binary->record.path), *suffix = strstr(file, ".ko");
	char module[NAME_MAX];

	if (binary->kind == BINARY_KERNEL)
		return PERF_KERNEL_MAP_NAME;
	if (binary->kind == BINARY_JIT)
		return symbols_format(binary->symbols, "[JIT] tid %u", binary->record.pid);
	if (binary->kind != BINARY_MODULE || !suffix)
		return file;

	snprintf(module, sizeof(module), "%.*s", (int)(suffix - file), file);
	for (char *dash = module; (dash = strchr(dash, '-'));)
		*dash = '_';
	return symbols_format(binary->symbols, "[%s]", module);
}

static struct binary *get_binary(struct symbols *symbols, const struct mapping_record *record,
				 enum binary_kind kind)
{
	const char *path = table_intern_text(&symbols->strings, record->path);
	struct binary_key key = { .kernel_start = record->kernel ? record->start : 0 };
	struct binary *binary;

	if (kind == BINARY_JIT) {
		path = symbols_format(symbols, "/tmp/perf-%u.map", record->pid);
	} else if (kind == BINARY_VDSO) {
		/* 32-bit processes have a vdso of their own under the same name. */
		key.inode = record->start > UINT32_MAX;
	} else if (!record->build_id.size) {
		key.inode = record->inode;
		key.inode_generation = record->inode_generation;
	}
	key.path = (uintptr_t)path;
	memcpy(key.build_id, record->build_id.bytes, MIN(record->build_id.size, BUILD_ID_MAX));

	binary = table_get(&symbols->binaries, &key, sizeof(key), sizeof(*binary));
	if (!binary->symbols) {
		*binary = (struct binary){ .symbols = symbols, .kind = kind, .record = *record };
		binary->record.path = path;
		binary->name = short_name(binary);
	}
	return binary;
}

struct mapping symbols_map(struct symbols *symbols, const struct mapping_record *record)
{
	struct binary *binary = get_binary(symbols, record, classify(record));

	if (binary->kind == BINARY_KERNEL && !symbols->kernel)
		symbols->kernel = binary;
	if (record->kernel || binary->kind == BINARY_JIT)
		return (struct mapping){ binary, 0 };
	if (binary->kind == BINARY_VDSO)
		return (struct mapping){ binary, record->start };

	/* The earliest are the likeliest to be still running; the last place is for the latest. */
	if (binary->pid_count < BINARY_PIDS_MAX)
		binary->pid_count++;
	binary->pids[binary->pid_count - 1] = record->pid;
	return (struct mapping){ binary, record->start - record->offset };
}

struct mapping symbols_map_ksymbol(struct symbols *symbols, const struct mapping_record *record)
{
	struct binary *binary = get_binary(symbols, record, BINARY_NO_FILE);

	if (!binary->symbols_loaded)
		vec_push(&binary->functions.all,
			 { record->start, record->start + record->size, binary->record.path });
	binary->symbols_loaded = true;
	return (struct mapping){ binary, 0 };
}

const char *binary_name(const struct binary *binary)
{
	return binary->name;
}

const char *binary_path(const struct binary *binary)
{
	return binary->kind == BINARY_KERNEL ? PERF_KERNEL_MAP_NAME : binary->record.path;
}

bool binary_is_kernel(const struct binary *binary)
{
	return binary->record.kernel;
}

static void load_symbols(struct binary *binary)
{
	binary->symbols_loaded = true;
	if (binary->kind == BINARY_NO_FILE)
		return;
	if (binary->kind == BINARY_JIT)
		binary_load_jit_symbols(binary);
	else if (binary->record.kernel)
		binary_load_kernel_symbols(binary);
	else
		binary_load_elf_symbols(binary);
}

struct symbol *binary_find_symbol(struct binary *binary, u64 position)
{
	struct symbol *symbol;

	if (binary->kind == BINARY_KERNEL || binary->kind == BINARY_MODULE) {
		symbol = symbols_find_carried(binary->symbols, position);
		if (symbol)
			return symbol;
	}
	if (!binary->symbols_loaded)
		load_symbols(binary);
	symbol = symbol_list_find(&binary->functions, position);
	binary->misses[GAP_SYMBOLS] += !symbol;
	return symbol;
}

const char *symbol_name(const struct binary *binary, struct symbol *symbol)
{
	if (!FULL_BUILD)
		return symbol->linker_name;
	if (!symbol->shown_name)
		symbol->shown_name = symbols_demangle(binary->symbols, symbol->linker_name);
	return symbol->shown_name;
}
