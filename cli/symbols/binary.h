/* SPDX-License-Identifier: GPL-2.0-only */
/* What the modules of this layer know of a binary. Other layers do not include it. */
#ifndef PMUCTL_SYMBOLS_BINARY_H
#define PMUCTL_SYMBOLS_BINARY_H

#include <gelf.h>

#include "base/clock.h"
#include "base/table.h"
#include "perfdata/recording.h"
#include "symbols/symbol_list.h"
#include "symbols/timeline.h"

#define BINARY_PIDS_MAX 8
#define SMALLEST_PAGE	4096ULL
#define LARGEST_PAGE	65536ULL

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
	GAP_INLINED,
	GAP_COUNT,
};

/* A run of code, in each of the three ways to count. */
struct segment {
	u64 position, address, file_offset;
	u64 size;
};

/* Tells builds apart where there is no build id. */
struct file_stamp {
	u64 size;
	s64 modified_ns;
};

/* What the recording itself holds of one binary. */
struct carried {
	bool announced; /* the recorder met the binary in a sample */
	struct symbol_set functions, nameless;
	struct timeline generated;
	struct file_stamp stamp; /* zeroes if the recorder did not find the file */
	struct bytes image;	 /* of a vdso */
};

struct binary {
	struct symbols *symbols;
	enum binary_kind kind;
	const char *name;
	struct mapping_record record; /* the first that named it */
	u32 pids[BINARY_PIDS_MAX];    /* whose mount namespaces to search */
	u32 pid_count;
	struct carried *carried;

	/* Finding. Either file can be missing, and they can be one. */
	bool code_sought, debug_sought;
	int held_fd; /* the recorder's hold on a file that only its process can reach; or -1 */
	Elf *code, *debug;
	const char *code_path, *debug_path;
	struct file_stamp stamp; /* of the code file */
	bool rebuilt;		 /* another build, with debug information, has taken its place */
	bool unchecked;		 /* only the user vouches for the code file */

	/* Reading. */
	bool layout_read;
	VEC(struct segment) segments;
	struct fde_tables *fde_tables;
	struct table unwind_steps;
	struct debug_info *debug_info;
	struct jit *jit;

	/* Naming. */
	bool symbols_loaded;
	struct symbol_list functions, stubs;
	struct symbol_set nameless;
	struct symbol_set first_few; /* the recorder's, found before all are loaded */

	const char *problem; /* why names are missing, and the cure */
	u64 misses[GAP_COUNT];
	u64 unnamed_samples;
};

struct container {
	u64 mount_namespace;
	u32 pid;
};

struct symbols {
	const struct symbols_setup *setup;
	const struct recording *recording;
	s64 started_ns; /* by the wall clock */
	struct table binaries;
	struct table strings;
	VEC(void *) buffers; /* that names and ELF handles point into */
	VEC(Elf *) inner_files;
	struct arena arena;

	struct binary *kernel;
	struct table kallsyms_files;
	struct symbol_set carried_kernel;

	struct table carried;	      /* struct carried, by what identifies the binary */
	struct table carried_numbers; /* pointers to those, by their numbers in the recording */
	size_t names_read;	      /* how many of the recording's notes */
	VEC(struct binary *) watched; /* generated code whose process may yet name more */
	bool met_generated_code;
	VEC(char *) outbox; /* lines for the recorder to store */
	size_t outbox_taken;
	char *note;
	struct place_in_code *recent; /* binaries and positions whose names have been queued */

	u64 samples;
	VEC(struct container) containers;
	u32 held_count;
	bool debuginfod_unusable, met_other_machine;
};

/* The text is kept until symbols_free(), and equal texts are one pointer. */
__printf(2, 3) const char *symbols_format(struct symbols *symbols, const char *format, ...);

/* Frees @buffer in symbols_free(). Returns it. */
void *symbols_keep(struct symbols *symbols, void *buffer);

bool symbols_recorded_here(const struct symbols *symbols);
bool symbols_recorded_on_this_kernel(const struct symbols *symbols);
bool symbols_times_are_monotonic(const struct symbols *symbols);

/* By the wall clock, the latest that @binary can have been mapped; 0 if that is not known. */
s64 binary_mapped_by_ns(const struct binary *binary);

/* The symbol whose address the recording gives; NULL if kptr_restrict hid that. */
const char *kernel_anchor(const struct binary *kernel);

/* 32-bit processes have a vdso of their own under the same name. */
static inline bool mapping_is_above_32_bits(const struct mapping_record *record)
{
	return record->start > UINT32_MAX;
}

static inline s64 timespec_ns(struct timespec time)
{
	return time.tv_sec * NS_PER_SECOND + time.tv_nsec;
}

#endif
