// SPDX-License-Identifier: GPL-2.0-only
/* A libFuzzer target: the two parts of its input are recordings to compare. */
#include "cmd/commands.h"
#include "harness.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	static char *const views[] = { "--no-pager", "--children", "--json", "--folded", "--html" };
	char *words[5] = { "diff", views[size % ARRAY_SIZE(views)], "old", "new", NULL };
	struct bytes input = { data, size };

	write_file("old", take_part(&input));
	write_file("new", take_part(&input));
	cmd_diff(ARRAY_SIZE(words) - 1, words);
	return 0;
}
