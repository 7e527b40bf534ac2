// SPDX-License-Identifier: GPL-2.0-only
/* A workload of known length, for tests that use perf. */
#include <stdlib.h>

#include "helpers.h"

int main(int argc, char **argv)
{
	uint64_t loops = argc == 2 ? strtoull(argv[1], NULL, 0) : 0;

	if (!loops)
		die("usage: spinner LOOPS");
	spin(loops);
	return 0;
}
