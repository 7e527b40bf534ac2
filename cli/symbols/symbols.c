// SPDX-License-Identifier: GPL-2.0-only
#include "symbols/symbols.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/log.h"
#include "base/text.h"
#include "symbols/carried.h"
#include "symbols/debug_info.h"
#include "symbols/demangle.h"
#include "symbols/elf_symbols.h"
#include "symbols/fde.h"
#include "symbols/hold.h"
#include "symbols/jit.h"
#include "symbols/kernel.h"
#include "symbols/layout.h"
#include "symbols/locate.h"
#include "symbols/missing.h"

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
	struct timespec now;

	clock_gettime(CLOCK_REALTIME, &now);
	symbols->started_ns = timespec_ns(now);
	symbols->setup = setup;
	symbols->recording = recording;
	return symbols;
}

static void binary_free(struct binary *binary)
{
	if (FULL_BUILD)
		debug_info_free(binary->debug_info);
	fde_tables_free(binary->fde_tables);
	table_free(&binary->unwind_steps);
	jit_free(binary->jit);
	binary_release_file(binary);
	if (binary->debug != binary->code)
		elf_end(binary->debug);
	elf_end(binary->code);
	vec_free(&binary->segments);
	vec_free(&binary->functions.all);
	vec_free(&binary->stubs.all);
	vec_free(&binary->nameless.all);
	vec_free(&binary->first_few.all);
}

void symbols_free(struct symbols *symbols)
{
	vec_for_each(binary, &symbols->binaries.values)
		binary_free(*binary);
	vec_for_each(file, &symbols->inner_files)
		elf_end(*file);
	vec_free(&symbols->inner_files);
	for (size_t i = symbols->outbox_taken; i < symbols->outbox.count; i++)
		free(symbols->outbox.items[i]);
	vec_free(&symbols->outbox);
	vec_free(&symbols->watched);
	vec_free(&symbols->containers);
	vec_for_each(buffer, &symbols->buffers)
		free(*buffer);
	vec_free(&symbols->buffers);
	symbols_free_kernel(symbols);
	carried_free(symbols);
	arena_free(&symbols->arena);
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
	int err = check_path("--symfs", setup->symfs, true);

	if (!err)
		err = check_path("--vmlinux", setup->vmlinux, false);
	if (!err)
		err = check_path("--kallsyms", setup->kallsyms, false);
	if (!err)
		err = check_path("--source-dir", setup->source_folder, true);
	return err;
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
	if (jit_is_dump(record->path))
		return BINARY_JIT;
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
		return symbols_format(binary->symbols, GENERATED_CODE_NAME " tid %u",
				      binary->record.pid);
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
		key.inode = mapping_is_above_32_bits(record);
	} else if (!record->build_id.size) {
		key.inode = record->inode;
		key.inode_generation = record->inode_generation;
	}
	key.path = (uintptr_t)path;
	memcpy(key.build_id, record->build_id.bytes, MIN(record->build_id.size, BUILD_ID_MAX));

	binary = table_get(&symbols->binaries, &key, sizeof(key), sizeof(*binary));
	if (!binary->symbols) {
		*binary = (struct binary){ .symbols = symbols, .kind = kind, .record = *record };
		binary->held_fd = -1;
		binary->record.path = path;
		binary->name = short_name(binary);
		binary->carried = carried_of(binary);
		if (kind == BINARY_JIT && symbols->setup->for_recorder)
			vec_push(&symbols->watched, binary);
	}
	return binary;
}

/* Another process may lead to a file that the earlier ones did not. */
static void forget_failed_search(struct binary *binary)
{
	if (!binary->code_sought || binary->debug)
		return;
	binary->code_sought = false;
	binary->debug_sought = false;
	binary->layout_read = false;
	binary->symbols_loaded = false;
	binary->carried->announced = false;
	fde_tables_free(binary->fde_tables);
	binary->fde_tables = NULL;
	table_free(&binary->unwind_steps);
}

/* A 32-bit vdso can be read only from a process that has it, so each is tried until one serves. */
static void read_vdso_in_time(struct binary *vdso, const struct mapping_record *record)
{
	if (vdso->code)
		return;
	forget_failed_search(vdso);
	vdso->record.pid = record->pid;
	vdso->record.start = record->start;
	binary_code_file(vdso);
}

struct mapping symbols_map(struct symbols *symbols, const struct mapping_record *record)
{
	struct binary *binary = get_binary(symbols, record, classify(record));

	if (binary->kind == BINARY_KERNEL && !symbols->kernel)
		symbols->kernel = binary;
	if (binary->kind == BINARY_JIT && symbols->setup->for_recorder)
		jit_resume(binary, record);
	if (binary->kind == BINARY_JIT && jit_is_dump(record->path))
		jit_take_dump(binary, record->path);
	if (record->kernel || binary->kind == BINARY_JIT)
		return (struct mapping){ binary, 0 };
	if (binary->kind == BINARY_VDSO) {
		/* Each program maps one, once. */
		if (symbols->setup->for_recorder)
			symbols_note_container(symbols, record->pid);
		if (symbols->setup->for_recorder && !mapping_is_above_32_bits(record))
			read_vdso_in_time(binary, record);
		return (struct mapping){ binary, record->start };
	}

	/* The earliest are the likeliest to be still running; the last place is for the latest. */
	if (binary->pid_count < BINARY_PIDS_MAX)
		binary->pid_count++;
	binary->pids[binary->pid_count - 1] = record->pid;
	if (symbols->setup->for_recorder && binary->kind == BINARY_FILE && !binary->code) {
		forget_failed_search(binary);
		binary_hold_file(binary, record);
	}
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

void symbols_add_kernel_text(struct symbols *symbols, const char *text)
{
	carried_add_kernel(symbols, text);
}

size_t symbols_binary_count(const struct symbols *symbols)
{
	return symbols->binaries.values.count;
}

struct record binary_mapping_record(const struct binary *binary)
{
	struct record record = { .kind = RECORD_MAPPING, .mapping = binary->record };

	if (binary->kind == BINARY_NO_FILE && binary->functions.all.count)
		record.kind = RECORD_KSYMBOL;
	if (binary->kind == BINARY_JIT)
		record.mapping.path = (binary->jit ? binary->jit->dump_path : NULL) ?: "//anon";
	return record;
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

bool binary_names_change(const struct binary *binary)
{
	return binary->kind == BINARY_JIT;
}

static struct symbol *find_generated(struct binary *binary, u64 address, u64 time)
{
	struct symbol *symbol = timeline_find(&binary->carried->generated, address, time);

	if (symbol)
		return symbol;
	if (!binary->symbols->setup->for_recorder)
		jit_read(binary);
	return timeline_find(&binary_jit(binary)->reader.timeline, address, time);
}

static struct symbol *find_in_files(struct binary *binary, u64 position)
{
	if (binary->kind == BINARY_FILE || binary->kind == BINARY_VDSO)
		return binary_find_elf_symbol(binary, position);
	if (!binary->symbols_loaded && binary->kind != BINARY_NO_FILE)
		binary_load_kernel_symbols(binary);
	binary->symbols_loaded = true;
	return symbol_list_find(&binary->functions, position);
}

/* What the recording carries comes first: it needs no file, and cannot be of another build. */
static struct symbol *find_named(struct binary *binary, u64 position, u64 time)
{
	struct symbol *symbol;

	carried_catch_up(binary->symbols);
	if (binary->kind == BINARY_JIT)
		return find_generated(binary, position, time);
	if (binary->kind == BINARY_KERNEL || binary->kind == BINARY_MODULE)
		symbol = symbol_set_find(&binary->symbols->carried_kernel, position);
	else
		symbol = symbol_set_find(&binary->carried->functions, position);
	return symbol ?: find_in_files(binary, position);
}

/* Stripping leaves the call frame information, which says where each function starts and ends. */
static struct symbol *find_nameless(struct binary *binary, u64 position)
{
	struct symbol function = { .nameless = true }, *known;
	struct fde fde;
	u64 address;

	known = symbol_set_find(&binary->carried->nameless, position) ?:
			symbol_set_find(&binary->nameless, position);
	if (known || (binary->kind != BINARY_FILE && binary->kind != BINARY_VDSO))
		return known;
	if (!binary_to_address(binary, position, &address) ||
	    !binary_find_fde(binary, address, &fde) || address - fde.start > position)
		return NULL;

	function.start = position - (address - fde.start);
	function.end = function.start + fde.size;
	function.linker_name = symbols_format(binary->symbols, "%#llx@%s", fde.start, binary->name);
	if (function.end <= position)
		return NULL;
	return symbol_set_add(&binary->nameless, &binary->symbols->arena, function);
}

struct symbol *binary_find_function(struct binary *binary, u64 position, u64 time)
{
	struct symbol *symbol = find_named(binary, position, time);

	if (symbol)
		return symbol;
	binary->misses[GAP_SYMBOLS]++;
	return find_nameless(binary, position);
}

struct symbol *binary_find_symbol(struct binary *binary, u64 position)
{
	struct symbol *symbol = find_named(binary, position, 0);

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

const char *symbol_signature(const struct binary *binary, const struct symbol *symbol)
{
	if (!FULL_BUILD)
		return symbol->linker_name;
	return symbols_demangle_signature(binary->symbols, symbol->linker_name);
}
