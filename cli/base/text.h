/* SPDX-License-Identifier: GPL-2.0-only */
/* Writing text that users or files supplied, so that it stays text. */
#ifndef PMUCTL_BASE_TEXT_H
#define PMUCTL_BASE_TEXT_H

#include <stdio.h>

/* Bytes at the start of @text that are printable UTF-8 and can be written as they are. */
size_t text_plain_span(const char *text);

/* For terminals and line-based formats: control characters and stray bytes become '?'. */
void text_write_plain(FILE *out, const char *text);

/* The same into @to, which needs the size of @text. Returns the end of the copy. */
char *text_copy_plain(char *to, const char *text);

/* A quoted JSON string, also safe inside an HTML script element. */
void text_write_json(FILE *out, const char *text);

#endif
