/* SPDX-License-Identifier: GPL-2.0-only */
/* The small text files of sysfs and procfs. */
#ifndef PMUCTL_BASE_FILE_H
#define PMUCTL_BASE_FILE_H

#include "base/base.h"

/* The file's text without its last newline, for the caller to free; NULL with errno set. */
__printf(1, 2) char *file_read_text(const char *path_format, ...);

/* The number that the file starts with, or @fallback. */
__printf(2, 3) s64 file_read_number(s64 fallback, const char *path_format, ...);

/* The number after @label in such a file's @text, which may be NULL; 0 if there is none. */
u64 file_number_after(const char *text, const char *label);

/* In bytes, a line of /proc/self/status such as "VmHWM:"; 0 if there is none. */
u64 file_read_own_memory(const char *label);

#endif
