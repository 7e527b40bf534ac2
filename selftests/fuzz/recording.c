// SPDX-License-Identifier: GPL-2.0-only
/* A libFuzzer target: its input is a recording, which goes through one of the views. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/base.h"
#include "cmd/commands.h"

#define PIPE_CAPACITY 65536

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

static void put_on_standard_input(const u8 *data, size_t size, bool piped)
{
	int ends[2];

	if (!piped) {
		ends[0] = memfd_create("recording", 0);
		ends[1] = dup(ends[0]);
	} else if (pipe(ends)) {
		abort();
	}
	if (write(ends[1], data, size) != (ssize_t)size)
		abort();
	lseek(ends[0], 0, SEEK_SET);
	dup2(ends[0], STDIN_FILENO);
	close(ends[0]);
	close(ends[1]);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	char *views[][5] = {
		{ "report", "-i-", "--header", "-n" },
		{ "report", "-i-", "--no-children", "-gcaller" },
		{ "report", "-i-", "-gnone", "-spid,tid,cpu,srcline" },
		{ "report", "-i-", "--json", "--header" },
		{ "report", "-i-", "--folded", "--max-stack=3" },
		{ "report", "-i-", "--html", "--no-inline" },
		{ "script", "-i-", "--header", "-F+pid,+addr" },
	};
	char **view = views[size % ARRAY_SIZE(views)];

	put_on_standard_input(data, size, size % 3 == 0 && size <= PIPE_CAPACITY);
	(view[0][0] == 'r' ? cmd_report : cmd_script)(ARRAY_SIZE(views[0]) - 1, view);
	return 0;
}
