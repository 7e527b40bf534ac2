// SPDX-License-Identifier: GPL-2.0-only
#include "view/top.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

#include "base/clock.h"
#include "view/report_text.h"

#define HOME_AND_CLEAR "\033[H\033[J"
#define ROWS_IN_A_PIPE 20

void screen_open(struct screen *screen, bool wants_keys)
{
	struct terminal out;
	struct termios keys;

	terminal_open(&out);
	*screen = (struct screen){ .redraws = out.takes_escapes };
	/* A table leaves in few writes, so that it does not flicker. */
	setvbuf(stdout, NULL, _IOFBF, 0);

	screen->reads_keys = wants_keys && isatty(STDOUT_FILENO) &&
			     terminal_in_foreground(STDIN_FILENO) &&
			     !tcgetattr(STDIN_FILENO, &screen->original);
	if (!screen->reads_keys)
		return;
	keys = screen->original;
	keys.c_lflag &= ~(ICANON | ECHO);
	keys.c_cc[VMIN] = 1;
	tcsetattr(STDIN_FILENO, TCSANOW, &keys);
}

void screen_close(struct screen *screen)
{
	if (screen->reads_keys)
		tcsetattr(STDIN_FILENO, TCSANOW, &screen->original);
}

bool screen_user_quit(const struct screen *screen)
{
	struct pollfd keyboard = { .fd = STDIN_FILENO, .events = POLLIN };
	char key;

	while (screen->reads_keys && poll(&keyboard, 1, 0) > 0)
		if (read(STDIN_FILENO, &key, 1) != 1 || key == 'q' || key == 'Q')
			return true;
	return false;
}

int screen_show(const struct screen *screen, const struct calltree *tree,
		struct report_layout layout, s64 start_ns, s64 end_ns)
{
	struct terminal out;
	struct rows rows;

	/* Each time, since the window may have a new size. */
	terminal_open(&out);
	if (screen->redraws) {
		fputs(HOME_AND_CLEAR, stdout);
		/* The last line is the cursor's. */
		out.lines_left = MAX(out.height, 2) - 1;
	}
	if (!layout.row_limit)
		layout.row_limit = screen->redraws ? out.height : ROWS_IN_A_PIPE;
	terminal_format(&out, "# pmuctl top: from %.1f to %.1f s%s",
			(double)start_ns / NS_PER_SECOND, (double)end_ns / NS_PER_SECOND,
			screen->reads_keys ? "; q quits" : "");
	terminal_end_line(&out);

	rows_build(&rows, tree, layout.children);
	report_print_text(&rows, &layout, &out);
	rows_free(&rows);
	return fflush(stdout) || ferror(stdout) ? -errno : 0;
}
