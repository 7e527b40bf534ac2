/* SPDX-License-Identifier: GPL-2.0-only */
/* What the files of this layer share. Other layers do not include it. */
#ifndef PMUCTL_SYMBOLS_BINARY_H
#define PMUCTL_SYMBOLS_BINARY_H

#include <gelf.h>

#include "base/table.h"
#include "symbols/symbols.h"

#define BINARY_PIDS_MAX 8
#define SMALLEST_PAGE	4096ULL

/* For libraries that are opened on demand, so that they do not slow every start of pmuctl. */
#define LIBRARY_FUNCTION(library, name) ((typeof(name) *)dlsym(library, #name))

enum binary_kind {
	BINARY_NO_FILE,
	BINARY_FILE,
	BINARY_VDSO,
	BINARY_JIT,
	BINARY_KERNEL,
	BINARY_MODULE,
};

/* What a look-up can find lacking. */
enum gap {
	GAP_SYMBOLS,
	GAP_LINES,
	GAP_UNWIND,
	GAP_COUNT,
};

/* A run of code, in each of the three ways to count. */
struct segment {
	u64 position, address, file_offset;
	u64 size;
};

struct symbol_list {
	VEC(struct symbol) all; /* once loaded: in order of start */
};

struct binary {
	struct symbols *symbols;
	enum binary_kind kind;
	const char *name;
	struct mapping_record record; /* the first that named it */
	u32 pids[BINARY_PIDS_MAX];    /* whose mount namespaces to search */
	u32 pid_count;

	bool code_sought, debug_sought, layout_read, symbols_loaded;
	Elf *code, *debug; /* either can be missing, and they can be one file */
	const char *code_path, *debug_path;
	bool unchecked; /* only the user vouches for the code file */
	VEC(struct segment) segments;
	struct symbol_list functions;

	const char *problem; /* why names are missing, and the cure */
	u64 misses[GAP_COUNT];
	bool has_cfi; /* so a miss is in a scrap of assembly, for which there is no cure */

	struct debug_info *debug_info;
	struct cfi *cfi;
};

struct symbols {
	const struct symbols_setup *setup;
	const struct recording *recording;
	struct table binaries;
	struct table strings;
	VEC(void *) buffers; /* that names, ELF handles and carried point into */
	struct binary *kernel;
	struct table kallsyms_files;
	VEC(struct symbol *) carried; /* the recording's own kernel functions, in order */
	bool debuginfod_unusable, met_other_machine;
};

/* symbols.c */
__printf(2, 3) const char *symbols_format(struct symbols *symbols, const char *format, ...);
bool symbols_recorded_here(const struct symbols *symbols);
bool symbols_recorded_on_this_kernel(const struct symbols *symbols);

/* locate.c: each searches once, and gives only the file that was recorded, or NULL. */
Elf *binary_code_file(struct binary *binary);
Elf *binary_debug_file(struct binary *binary);
Elf *binary_supplementary_file(struct binary *binary, const char *path, const struct build_id *id);

/* locate.c: where perf keeps its copy of @file for a build id; NULL if nowhere. */
const char *symbols_cache_path(struct symbols *symbols, const struct build_id *id,
			       const char *file);

/* elf_layout.c */
const char *elf_section_name(Elf *elf, Elf_Scn *section, GElf_Shdr *header);
Elf_Scn *elf_find_section(Elf *elf, const char *name, GElf_Shdr *header);
u64 elf_read_number(Elf *elf, const void *bytes, size_t size);
bool elf_fits_mapping(Elf *elf, const struct mapping_record *record);
Elf *binary_any_file(struct binary *binary);
bool binary_to_address(struct binary *binary, u64 position, u64 *address);
bool binary_to_position(struct binary *binary, u64 address, u64 *position);
const u8 *binary_code_at(struct binary *binary, u64 position, u64 size);

/* elf_symbols.c */
struct symbol_table {
	Elf *elf;
	Elf_Data *entries;
	size_t names;
};

bool elf_open_symbol_table(Elf *elf, const char *name, struct symbol_table *table);
const char *symbol_table_get(const struct symbol_table *table, size_t index, GElf_Sym *symbol);
bool elf_find_symbol(Elf *elf, const char *name, GElf_Sym *symbol);
void binary_load_elf_symbols(struct binary *binary);

/* plt.c */
void binary_add_stubs(struct binary *binary);
bool symbol_is_stub(const struct symbol *symbol);

/* symbol_list.c */
void symbol_list_sort(struct symbol_list *list);
struct symbol *symbol_list_find(const struct symbol_list *list, u64 position);

/* kernel.c */
struct symbol *symbols_find_carried(struct symbols *symbols, u64 address);
const char *kernel_anchor(const struct binary *kernel);
void binary_load_kernel_symbols(struct binary *binary);
void symbols_free_kernel(struct symbols *symbols);

/* jit.c */
void binary_load_jit_symbols(struct binary *binary);

/* The full build's: demangle.c, debuginfod.c, debug_info.c and cfi.c */
const char *symbols_demangle(struct symbols *symbols, const char *name);
const char *debuginfod_fetch(struct symbols *symbols, const struct build_id *id, bool debug);
void debug_info_free(struct debug_info *info);
void cfi_free(struct cfi *cfi);

#endif
