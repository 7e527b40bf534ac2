/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * From a recording's mappings to function names. Nothing is read from disk before the first
 * look-up in a binary, and every pointer handed out stays valid until symbols_free().
 */
#ifndef PMUCTL_SYMBOLS_SYMBOLS_H
#define PMUCTL_SYMBOLS_SYMBOLS_H

#include "perfdata/recording.h"
#include "symbols/symbol.h"

/* Starts the name of each process's generated code. */
#define GENERATED_CODE_NAME "[JIT]"

/* Both must outlive the result. */
struct symbols *symbols_new(const struct symbols_setup *setup, const struct recording *recording);
void symbols_free(struct symbols *symbols);

/* Logs the cause and returns a negative errno if a path from the command line is unusable. */
int symbols_check_setup(const struct symbols_setup *setup);

/* Never fails. All of a process's anonymous memory is one binary: its generated code. */
struct mapping symbols_map(struct symbols *symbols, const struct mapping_record *record);

/* A function that a KSYMBOL record announces, such as a BPF program: a binary of its own. */
struct mapping symbols_map_ksymbol(struct symbols *symbols, const struct mapping_record *record);

/* Kernel and module functions that the recording carries: whole lines of "ADDRESS SIZE NAME". */
void symbols_add_kernel_text(struct symbols *symbols, const char *text);

/* For a caller that starts afresh now and then: how much is held, and what maps @binary again. */
size_t symbols_binary_count(const struct symbols *symbols);
struct record binary_mapping_record(const struct binary *binary);

/* As perf shows them: "libc.so.6", "[ext4]", "[kernel.kallsyms]"; and the whole path. */
const char *binary_name(const struct binary *binary);
const char *binary_path(const struct binary *binary);
bool binary_is_kernel(const struct binary *binary);

/* True of generated code, where what lies at a position depends on the time. */
bool binary_names_change(const struct binary *binary);

/* The function at @position at @time, which may be nameless. NULL if none is known there. */
struct symbol *binary_find_function(struct binary *binary, u64 position, u64 time);

/* The same where there is no time to go by, and only a function that has a name. */
struct symbol *binary_find_symbol(struct binary *binary, u64 position);

/* The demangled name, without parameters. The small build does not demangle. */
const char *symbol_name(const struct binary *binary, struct symbol *symbol);

/* The same with parameters. It is slow. */
const char *symbol_signature(const struct binary *binary, const struct symbol *symbol);

#endif
