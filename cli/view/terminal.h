/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Lines of columns on standard output. On a terminal they have colour, and what does not fit is
 * cut short; anywhere else they are plain and whole. Control characters never get through.
 */
#ifndef PMUCTL_VIEW_TERMINAL_H
#define PMUCTL_VIEW_TERMINAL_H

#include <stdio.h>

#include "base/base.h"

#define COLOUR_NONE  "\033[0m"
#define COLOUR_BOLD  "\033[1m"
#define COLOUR_RED   "\033[31m"
#define COLOUR_GREEN "\033[32m"

struct terminal {
	bool takes_escapes, colour;
	size_t width; /* SIZE_MAX if it is no terminal */
	size_t height;
	size_t lines_left; /* the caller may set it: what comes after them is dropped */
	size_t column, cell_end;
};

void terminal_open(struct terminal *out);
void terminal_text(struct terminal *out, const char *text);
__printf(2, 3) void terminal_format(struct terminal *out, const char *format, ...);
void terminal_colour(const struct terminal *out, const char *colour);

/* Aligned to the right of @width columns, and in colour if it is large. */
void terminal_percent(struct terminal *out, int width, double percent);

/* What is written between these is padded to @width columns. A width of 0 is for the last cell. */
void terminal_start_cell(struct terminal *out, size_t width);
void terminal_end_cell(struct terminal *out);

void terminal_end_line(struct terminal *out);

/* Whether @fd is our terminal, and the shell has given us its turn on it. */
bool terminal_in_foreground(int fd);

/* The columns that @text takes. */
size_t terminal_width(const char *text);

#endif
