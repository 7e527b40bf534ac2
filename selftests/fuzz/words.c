// SPDX-License-Identifier: GPL-2.0-only
/* A libFuzzer target: its input is a command for compare. It is split, and never run. */
#include "compare/words.h"

#include <stdlib.h>
#include <string.h>

#include "harness.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	char *command = copy_as_text((struct bytes){ data, size });
	char **words = words_split(command);
	size_t length = 0;

	for (char **word = words; word && *word; word++)
		length += strlen(*word) + 1;
	/* Splitting only drops characters. */
	if (length > strlen(command) + 1)
		abort();
	free(words);
	free(command);
	return 0;
}
