/* SPDX-License-Identifier: GPL-2.0-only */
/* Opening files that a recording or a profiled process names, which can be anything. */
#ifndef PMUCTL_BASE_ELF_OPEN_H
#define PMUCTL_BASE_ELF_OPEN_H

#include <libelf.h>

/* A read-only descriptor or a negative errno: -ENOEXEC for a FIFO, device or folder. */
int open_regular_file(const char *path);

/* NULL with errno set, ENOEXEC if it is no ELF file. Holds no descriptor; free with elf_end(). */
Elf *elf_open_file(const char *path);

/* The same for an image in memory, which must outlive the handle. */
Elf *elf_open_image(const void *image, size_t size);

#endif
