// SPDX-License-Identifier: GPL-2.0-only
#include "view/terminal.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>
#include <wchar.h>

#include "base/alloc.h"
#include "base/text.h"

/* A serial line does not know its terminal's size. */
#define DEFAULT_WIDTH  80
#define DEFAULT_HEIGHT 24

#define HOT_PERCENT  5.0
#define WARM_PERCENT 0.5
#define CUT_MARK     '~'

void terminal_open(struct terminal *out)
{
	const char *name = getenv("TERM") ?: "dumb", *no_colour = getenv("NO_COLOR") ?: "";
	struct winsize size;

	*out = (struct terminal){ .width = SIZE_MAX, .lines_left = SIZE_MAX };
	if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size))
		return;
	out->width = size.ws_col ?: DEFAULT_WIDTH;
	out->height = size.ws_row ?: DEFAULT_HEIGHT;
	out->takes_escapes = strcmp(name, "dumb") != 0;
	out->colour = out->takes_escapes && !*no_colour;
}

bool terminal_in_foreground(int fd)
{
	return tcgetpgrp(fd) == getpgrp();
}

/* Bytes at the start of @text that fit in @room columns; adds their columns to @used. */
static size_t fit(const char *text, size_t room, size_t *used)
{
	size_t at = 0, columns = 0, plain = 0;

	while (text[at]) {
		int length = 1, width = 1;
		wchar_t wide;

		if ((u8)text[at] >= 0x80) {
			if (at >= plain)
				plain = at + text_plain_span(text + at);
			if (at < plain) {
				length = mbtowc(&wide, text + at, plain - at);
				width = abs(wcwidth(wide));
			}
		}
		if (columns + width > room)
			break;
		columns += width;
		at += length;
	}
	*used += columns;
	return at;
}

static inline size_t ascii_span(const char *text)
{
	size_t span = 0;

	while (text[span] >= ' ' && text[span] <= '~')
		span++;
	return span;
}

size_t terminal_width(const char *text)
{
	size_t width = ascii_span(text);

	if (text[width])
		fit(text + width, SIZE_MAX, &width);
	return width;
}

void terminal_text(struct terminal *out, const char *text)
{
	bool in_cell = out->cell_end && out->width != SIZE_MAX;
	size_t end = in_cell ? MIN(out->cell_end, out->width) : out->width;
	size_t width;
	char *start;

	if (out->width == SIZE_MAX) {
		const char *first = text;

		while (*text >= ' ' && *text <= '~')
			putchar_unlocked(*text++);
		out->column += text - first;
	}
	if (!*text || out->column >= end)
		return;
	width = terminal_width(text);
	if (width <= end - out->column) {
		text_write_plain(stdout, text);
		out->column += width;
		return;
	}
	start = must_strndup(text, fit(text, end - out->column - 1, &out->column));
	text_write_plain(stdout, start);
	free(start);
	for (; out->column < end; out->column++)
		putchar(CUT_MARK);
}

void terminal_format(struct terminal *out, const char *format, ...)
{
	char text[BUFSIZ];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	terminal_text(out, text);
}

void terminal_colour(const struct terminal *out, const char *colour)
{
	if (out->colour)
		fputs(colour, stdout);
}

void terminal_percent(struct terminal *out, int width, double percent)
{
	u32 hundredths = (u32)(MIN(percent, 1e6) * 100 + 0.5);
	char text[2 * NUMBER_TEXT_SIZE], *end;
	bool warm = percent >= WARM_PERCENT;

	end = text_copy_number(text, hundredths / 100, 10, MAX(width - (int)strlen(".00%"), 0),
			       ' ');
	end = text_copy_number(stpcpy(end, "."), hundredths % 100, 10, 2, '0');
	memcpy(end, "%", sizeof("%"));
	if (warm)
		terminal_colour(out, percent >= HOT_PERCENT ? COLOUR_RED : COLOUR_GREEN);
	terminal_text(out, text);
	if (warm)
		terminal_colour(out, COLOUR_NONE);
}

void terminal_start_cell(struct terminal *out, size_t width)
{
	out->cell_end = width ? out->column + width : 0;
}

void terminal_end_cell(struct terminal *out)
{
	for (; out->column < MIN(out->cell_end, out->width); out->column++)
		putchar_unlocked(' ');
	out->cell_end = 0;
}

void terminal_end_line(struct terminal *out)
{
	if (!out->lines_left)
		return;
	putchar_unlocked('\n');
	out->column = 0;
	if (!--out->lines_left) {
		out->width = 0;
		out->colour = false;
	}
}
