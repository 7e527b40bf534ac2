// SPDX-License-Identifier: GPL-2.0-only
#include "symbols/locate.h"

#include <errno.h>
#include <stdio.h>

#include "base/elf_open.h"
#include "base/log.h"
#include "base/shrunk_files.h"
#include "symbols/carried.h"
#include "symbols/debuginfod.h"
#include "symbols/elf_file.h"
#include "symbols/hold.h"
#include "symbols/identity.h"
#include "symbols/packed_file.h"
#include "symbols/vdso.h"

#define DEBUG_FOLDER "/usr/lib/debug"
#define DELETED	     " (deleted)"
#define ROOTS_MAX    (BINARY_PIDS_MAX + 2)

struct file_search {
	struct binary *binary;
	struct build_id id;
	bool debug;	     /* only a file with symbols or DWARF will do */
	const u32 *checksum; /* from the debug link */

	Elf *found;
	const char *path;
	bool unchecked, refused_dwarf;
	const char *refusal; /* of the first file that was there, but wrong */
};

#define path_of(search, ...) symbols_format((search)->binary->symbols, __VA_ARGS__)

static bool has_dwarf(Elf *elf)
{
	GElf_Shdr header;

	return elf_find_section(elf, ".debug_info", &header) ||
	       elf_find_section(elf, ".zdebug_info", &header);
}

/* A separate debug file keeps the section headers, but not the code. */
static bool serves(const struct file_search *search, Elf *elf)
{
	GElf_Shdr header;

	if (search->debug)
		return has_dwarf(elf) || elf_find_section(elf, ".symtab", &header) ||
		       elf_find_section(elf, ".debug_str", &header);
	return !elf_find_section(elf, ".text", &header) || header.sh_type != SHT_NOBITS;
}

/* NULL if the file is being overwritten. */
static Elf *copy_and_close(struct symbols *symbols, Elf *elf)
{
	unsigned int lost_before = shrunk_files_pages();
	size_t size;
	void *image = symbols_keep(symbols, elf_copy_essentials(elf, &size));

	if (!image)
		return elf;
	elf_end(elf);
	return shrunk_files_pages() == lost_before ? elf_open_image(image, size) : NULL;
}

static void try_elf(struct file_search *search, Elf *elf, const char *path, enum file_place place)
{
	const char *refusal = NULL;

	if (elf)
		refusal = binary_check_file(search->binary, &search->id, search->checksum, elf,
					    path, place);
	else if (errno == ENOMEM)
		must_have(NULL);
	else if (errno == ENOEXEC)
		refusal = "is not an ELF file";
	else if (errno != ENOENT && errno != ENOTDIR)
		refusal = path_of(search, "cannot be read (%s)", strerror(errno));

	if (elf && !refusal && serves(search, elf)) {
		struct symbols *symbols = search->binary->symbols;
		bool copies = symbols->setup->for_recorder && search->binary->kind == BINARY_FILE;

		search->found = copies ? copy_and_close(symbols, elf) : elf;
		search->path = path;
		search->unchecked = place == PLACE_GIVEN && !search->id.size;
		return;
	}
	if (refusal && place != PLACE_GUESSED && !search->refusal) {
		search->refusal = path_of(search, "%s %s", path, refusal);
		search->refused_dwarf = elf && has_dwarf(elf);
	}
	elf_end(elf);
}

static void try_path(struct file_search *search, const char *path, enum file_place place)
{
	bool checkable = search->id.size || search->checksum || place != PLACE_GUESSED;
	Elf *elf;

	if (!path || !checkable || search->found)
		return;
	elf = elf_open_file(path);
	if (FULL_BUILD && !elf && errno == ENOEXEC && search->binary->record.kernel)
		elf = packed_file_open(path);
	try_elf(search, elf, path, place);
}

/* --symfs, this machine, and the mount namespaces of processes that may still be running. */
static size_t list_roots(struct file_search *search, const char *roots[ROOTS_MAX])
{
	const struct binary *binary = search->binary;
	size_t count = 0;

	if (binary->symbols->setup->symfs)
		roots[count++] = binary->symbols->setup->symfs;
	roots[count++] = "";
	for (u32 i = 0; i < binary->pid_count && symbols_recorded_here(binary->symbols); i++)
		roots[count++] = path_of(search, "/proc/%u/root", binary->pids[i]);
	return count;
}

static void try_each_root(struct file_search *search, const char *path)
{
	const char *roots[ROOTS_MAX];
	size_t count = list_roots(search, roots);

	for (size_t i = 0; i < count; i++)
		try_path(search, path_of(search, "%s%s", roots[i], path), PLACE_GUESSED);
}

const char *symbols_cache_path(struct symbols *symbols, const struct build_id *id, const char *file)
{
	const char *home = getenv("HOME");
	char text[BUILD_ID_TEXT_MAX];

	if (!id->size || !home)
		return NULL;
	build_id_format(id, text);
	return symbols_format(symbols, "%s/.debug/.build-id/%.2s/%s/%s", home, text, text + 2,
			      file);
}

static void try_by_build_id(struct file_search *search)
{
	struct symbols *symbols = search->binary->symbols;
	const char *cached = search->binary->kind == BINARY_VDSO ? "vdso" : "elf";
	char text[BUILD_ID_TEXT_MAX];

	if (!search->id.size || search->found)
		return;
	build_id_format(&search->id, text);
	try_each_root(search, path_of(search, DEBUG_FOLDER "/.build-id/%.2s/%s%s", text, text + 2,
				      search->debug ? ".debug" : ""));
	try_path(search, symbols_cache_path(symbols, &search->id, search->debug ? "debug" : cached),
		 PLACE_GUESSED);
}

static void try_debuginfod(struct file_search *search)
{
	struct symbols *symbols = search->binary->symbols;

	if (FULL_BUILD && search->id.size && !search->found && !symbols->setup->for_recorder)
		try_path(search, debuginfod_fetch(symbols, &search->id, search->debug),
			 PLACE_GUESSED);
}

static void try_vdso_image(struct file_search *search, struct bytes image)
{
	bool wide = mapping_is_above_32_bits(&search->binary->record);
	void *copy;

	if (search->found || image.size < EI_NIDENT || wide != (image.data[EI_CLASS] == ELFCLASS64))
		return;
	/* libelf may write to it, and needs it aligned. */
	copy = symbols_keep(search->binary->symbols, must_calloc(1, image.size));
	memcpy(copy, image.data, image.size);
	try_elf(search, elf_open_image(copy, image.size), "[vdso]", PLACE_GIVEN);
}

static void seek_vdso(struct file_search *search)
{
	struct binary *binary = search->binary;
	const struct symbols *symbols = binary->symbols;
	bool wide = mapping_is_above_32_bits(&binary->record);
	bool same_kernel = symbols->setup->for_recorder || symbols_recorded_on_this_kernel(symbols);

	try_vdso_image(search, symbols->recording->notes.vdso_image);
	if (search->id.size || same_kernel)
		try_vdso_image(search, vdso_of_this_process());
	try_by_build_id(search);
	if (search->found && wide != (gelf_getclass(search->found) == ELFCLASS64)) {
		elf_end(search->found);
		search->found = NULL;
	}

	/* The recorded build id is that of the recorder's vdso, whatever the process had. */
	search->id.size = 0;
	if (!search->found && !binary->carried->image.size && same_kernel)
		binary->carried->image = vdso_of_mapping(binary->symbols, &binary->record);
	try_vdso_image(search, binary->carried->image);
	search->refusal = NULL;
}

static void seek_kernel(struct file_search *search)
{
	static const char *const places[][2] = {
		{ DEBUG_FOLDER "/boot/vmlinux-", "" },
		{ DEBUG_FOLDER "/lib/modules/", "/vmlinux" },
		{ "/lib/modules/", "/build/vmlinux" },
		{ "/boot/vmlinux-", "" },
	};
	const struct symbols *symbols = search->binary->symbols;
	const char *release = symbols->recording->kernel_release;

	try_path(search, symbols->setup->vmlinux, PLACE_GIVEN);
	if (search->refusal && !search->debug)
		log_warning("not using --vmlinux: %s", search->refusal);
	search->refusal = NULL;

	try_path(search, "vmlinux", PLACE_GUESSED);
	for (size_t i = 0; i < ARRAY_SIZE(places) && release; i++)
		try_each_root(search,
			      path_of(search, "%s%s%s", places[i][0], release, places[i][1]));
}

/* A module is installed compressed or not, whichever way the recording names it. */
static void try_packed(struct file_search *search, const char *path, enum file_place place)
{
	static const char *const endings[] = { ".ko", ".ko.xz", ".ko.zst", ".ko.gz" };
	const char *ending = strstr(basename(path), ".ko");

	try_path(search, path, place);
	if (search->binary->kind != BINARY_MODULE || !ending)
		return;
	for (size_t i = 0; i < ARRAY_SIZE(endings); i++)
		try_path(search, path_of(search, "%.*s%s", (int)(ending - path), path, endings[i]),
			 place);
}

/* A process that still runs leads to its container's files, and to those that were deleted. */
static void seek_in_processes(struct file_search *search, const char *path)
{
	const struct binary *binary = search->binary;
	const char *refusal = search->refusal;

	for (u32 i = 0; i < binary->pid_count && !search->found; i++) {
		try_path(search, path_of(search, "/proc/%u/root%s", binary->pids[i], path),
			 PLACE_RECORDED);
		try_path(search, path_of(search, "/proc/%u/exe", binary->pids[i]), PLACE_RECORDED);
	}
	try_path(search, mapped_file_path(binary->symbols, &binary->record), PLACE_RECORDED);
	vec_for_each(container, &binary->symbols->containers)
		try_path(search, path_of(search, "/proc/%u/root%s", container->pid, path),
			 PLACE_RECORDED);
	if (binary->held_fd >= 0)
		try_path(search, path_of(search, "/proc/self/fd/%d", binary->held_fd),
			 PLACE_RECORDED);
	search->refusal = refusal;
}

static void seek_file(struct file_search *search)
{
	const struct binary *binary = search->binary;
	const char *symfs = binary->symbols->setup->symfs, *path = binary->record.path;
	int kept = (int)strlen(path) - (int)strlen(DELETED);
	const char *file;

	/* The kernel marks a file that had lost its name. But that could be its name. */
	if (kept > 0 && !strcmp(path + kept, DELETED)) {
		try_path(search, path, PLACE_RECORDED);
		path = path_of(search, "%.*s", kept, path);
	}
	file = basename(path);
	/* A module that was loaded from outside /lib/modules is recorded as "[name]". */
	if (path[0] == '[')
		file = path_of(search, "%.*s.ko", (int)strcspn(path + 1, "]"), path + 1);

	if (symfs) {
		try_packed(search, path_of(search, "%s%s", symfs, path), PLACE_GIVEN);
		try_packed(search, path_of(search, "%s/%s", symfs, file),
			   search->id.size ? PLACE_GUESSED : PLACE_GIVEN);
	}
	if (path[0] == '/')
		try_packed(search, path, PLACE_RECORDED);
	if (search->id.size || binary->record.inode)
		seek_in_processes(search, path);
	try_packed(search, file, PLACE_GUESSED);
}

static const char *describe_absence(struct file_search *search)
{
	char text[BUILD_ID_TEXT_MAX];
	const char *build = "";

	if (search->id.size)
		build = path_of(search, " (build id %s)", build_id_format(&search->id, text));
	if (search->binary->kind == BINARY_VDSO)
		return vdso_describe_absence(search->binary);
	if (search->binary->kind == BINARY_KERNEL)
		return path_of(search, "its vmlinux was not found%s.\nName it with --vmlinux.",
			       build);
	return path_of(search, "%s.\nName a folder that has the recorded file%s with --symfs%s.",
		       search->refusal ?: "the file was not found", build,
		       search->refusal ? "; copy a program there before you rebuild it" : "");
}

Elf *binary_code_file(struct binary *binary)
{
	struct file_search search = { .binary = binary, .id = binary->record.build_id };

	if (binary->code_sought || binary->kind == BINARY_JIT || binary->kind == BINARY_NO_FILE)
		return binary->code;
	binary->code_sought = true;
	carried_catch_up(binary->symbols);

	if (binary->kind == BINARY_VDSO) {
		seek_vdso(&search);
	} else {
		if (binary->kind == BINARY_KERNEL)
			seek_kernel(&search);
		else
			seek_file(&search);
		try_by_build_id(&search);
		try_debuginfod(&search);
	}
	if (!search.found && !binary->problem)
		binary->problem = describe_absence(&search);
	binary->rebuilt = !search.found && search.refusal && search.refused_dwarf;
	binary->code = search.found;
	binary->code_path = search.path;
	if (search.found && !search.id.size)
		binary->stamp = file_stamp_of(search.path);
	binary_release_file(binary);
	binary->unchecked = search.unchecked && binary->kind != BINARY_VDSO;
	return binary->code;
}

static const char *folder_of(struct file_search *search, const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? path_of(search, "%.*s", (int)(slash - path), path) : ".";
}

/* The section holds a file name, padding to four bytes and the CRC of that file. */
static void follow_debug_link(struct file_search *search, Elf *code)
{
	const char *here = folder_of(search, search->binary->code_path), *name;
	const char *recorded = folder_of(search, search->binary->record.path);
	GElf_Shdr header;
	Elf_Data *link = elf_getdata(elf_find_section(code, ".gnu_debuglink", &header), NULL);
	u32 checksum;

	if (!link || !link->d_buf || link->d_size < 8 || !memchr(link->d_buf, 0, link->d_size - 4))
		return;
	name = link->d_buf;
	checksum = elf_read_number(code, name + link->d_size - 4, 4);

	search->checksum = &checksum;
	try_path(search, path_of(search, "%s/%s", here, name), PLACE_GUESSED);
	try_path(search, path_of(search, "%s/.debug/%s", here, name), PLACE_GUESSED);
	try_each_root(search, path_of(search, DEBUG_FOLDER "%s/%s", recorded, name));
	search->checksum = NULL;
}

Elf *binary_debug_file(struct binary *binary)
{
	struct file_search search = { .binary = binary,
				      .id = binary->record.build_id,
				      .debug = true };
	Elf *code = binary_code_file(binary);

	if (binary->debug_sought || !binary->code_sought)
		return binary->debug;
	binary->debug_sought = true;

	if (code && has_dwarf(code)) {
		search.found = code;
		search.path = binary->code_path;
	} else if (code) {
		search.id = build_id_of_elf(code);
		follow_debug_link(&search, code);
	} else if (binary->kind == BINARY_KERNEL) {
		seek_kernel(&search);
	} else if (binary->kind == BINARY_VDSO) {
		return NULL;
	}
	try_by_build_id(&search);
	try_debuginfod(&search);
	binary->debug_path = search.path;
	binary->debug = search.found;
	return binary->debug;
}

Elf *binary_any_file(struct binary *binary)
{
	return binary_code_file(binary) ?: binary_debug_file(binary);
}

Elf *binary_supplementary_file(struct binary *binary, const char *path, const struct build_id *id)
{
	struct file_search search = { .binary = binary, .id = *id, .debug = true };

	if (path[0] == '/')
		try_each_root(&search, path);
	else
		try_path(&search,
			 path_of(&search, "%s/%s", folder_of(&search, binary->debug_path), path),
			 PLACE_GUESSED);
	try_by_build_id(&search);
	try_debuginfod(&search);
	return search.found;
}
