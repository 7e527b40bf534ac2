/* SPDX-License-Identifier: GPL-2.0-only */
/* GNU build ids: what ties a recording to the very binaries that ran. */
#ifndef PMUCTL_BASE_BUILD_ID_H
#define PMUCTL_BASE_BUILD_ID_H

#include <libelf.h>

#include "base/base.h"

#define BUILD_ID_MAX	  20
#define BUILD_ID_TEXT_MAX (2 * BUILD_ID_MAX + 1)

/* A size of 0 stands for "has none" and for "cannot be read". Longer ids are cut, as perf does. */
struct build_id {
	u8 bytes[BUILD_ID_MAX];
	u8 size;
};

struct build_id build_id_of_elf(Elf *elf);
struct build_id build_id_of_file(const char *path);

/* Of the running kernel, or of its loaded @module unless that is NULL. */
struct build_id build_id_of_kernel(const char *module);

/* Older recordings pad short ids with zeroes, so padding does not count. */
bool build_id_equal(const struct build_id *a, const struct build_id *b);

/* Writes the id in hexadecimal and returns @text. */
char *build_id_format(const struct build_id *id, char text[BUILD_ID_TEXT_MAX]);

#endif
