/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The kernel takes far longer to print /proc/kallsyms than a short recording takes in all. So a
 * copy is kept in the user's runtime folder. After the text come the address at which the
 * kernel's code ends, as a u64, and a key that says which kernel it describes.
 */
#ifndef PMUCTL_MEASURE_KALLSYMS_CACHE_H
#define PMUCTL_MEASURE_KALLSYMS_CACHE_H

#include "perfdata/write_blob.h"

/* The copy with its key, for the caller to munmap(); no data unless it ends with @key. */
struct bytes kallsyms_cache_map(const struct blob *key);

/* Failure is harmless. */
void kallsyms_cache_save(const struct blob *image);

#endif
