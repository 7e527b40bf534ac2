/* SPDX-License-Identifier: GPL-2.0-only */
/* What the libFuzzer targets share. Each runs in a folder of its own, where it may write. */
#ifndef PMUCTL_FUZZ_HARNESS_H
#define PMUCTL_FUZZ_HARNESS_H

#include "base/base.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

/* Takes from @input the bytes up to "<cut>", which parts the files of one input, or all. */
struct bytes take_part(struct bytes *input);

/* The bytes and a NUL, for the caller to free. */
char *copy_as_text(struct bytes bytes);

void write_bytes(int fd, struct bytes bytes);
void write_file(const char *path, struct bytes bytes);

#endif
