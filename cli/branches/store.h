/* SPDX-License-Identifier: GPL-2.0-only */
/* Counts in files: our recordings, which docs/branches.md describes, and the kernel's tables. */
#ifndef PMUCTL_BRANCHES_STORE_H
#define PMUCTL_BRANCHES_STORE_H

#include <stdio.h>

#include "branches/sites.h"

void store_write(FILE *out, const struct sites *sites);

/*
 * Adds the sites of a recording or of a kernel's table; "-" is standard input. @headless is as
 * for kernel_table_parse(). Logs the cause of a failure.
 */
int store_read(const char *path, enum hint headless, struct sites *sites);

/*
 * Adds the rows of branch_annotated and branch_all in @text, which it cuts up. Rows under no
 * header are HINT_UNKNOWN or HINT_NONE as @headless says, and refused if that is HINT_KINDS.
 */
int kernel_table_parse(const char *name, char *text, enum hint headless, struct sites *sites);

/* Digits alone, and few enough to add up. */
bool store_parse_count(const char *text, s64 *count);

#endif
