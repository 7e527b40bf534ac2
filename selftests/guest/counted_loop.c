// SPDX-License-Identifier: GPL-2.0-only
/* Usage: counted_loop TURNS [CPU]... Runs the same loop once, or once on each CPU in turn. */
#define _GNU_SOURCE
#include <sched.h>
#include <stdlib.h>

static __attribute__((noinline)) void loop(long turns)
{
	while (turns--)
		__asm__ volatile("");
}

int main(int argc, char **argv)
{
	long turns = strtol(argv[1], NULL, 10);

	if (argc == 2)
		loop(turns);
	for (int i = 2; i < argc; i++) {
		long cpu = strtol(argv[i], NULL, 10);
		cpu_set_t only;

		CPU_ZERO(&only);
		CPU_SET(cpu, &only);
		if (sched_setaffinity(0, sizeof(only), &only))
			return 1;
		loop(turns);
	}
	return 0;
}
