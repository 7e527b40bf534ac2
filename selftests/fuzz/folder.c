// SPDX-License-Identifier: GPL-2.0-only
/* A libFuzzer target: the parts of its input are the files of a recording that is a folder. */
#include <sys/stat.h>
#include <unistd.h>

#include "cmd/commands.h"
#include "harness.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	static const char *const paths[] = { "folder/data", "folder/data.0", "folder/data.1",
					     "folder/data.2", "folder/data.10" };
	char *words[5] = { "report", "-ifolder", "--header", "-gcaller", NULL };
	struct bytes input = { data, size };

	mkdir("folder", 0700);
	for (size_t i = 0; i < ARRAY_SIZE(paths); i++) {
		if (input.size)
			write_file(paths[i], take_part(&input));
		else
			unlink(paths[i]);
	}
	cmd_report(ARRAY_SIZE(words) - 1, words);
	return 0;
}
