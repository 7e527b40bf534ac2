// SPDX-License-Identifier: GPL-2.0-only
/* Spends three quarters of its time in heavy() and one in light(), for either ABI. */
#include <stdio.h>

#define LOOPS 2000000

static inline __attribute__((always_inline)) void work(unsigned int loops)
{
	while (loops--)
		__asm__ volatile("nop");
}

static __attribute__((noipa)) void heavy(void)
{
	work(3 * LOOPS);
}

static __attribute__((noipa)) void light(void)
{
	work(LOOPS);
}

int main(int argc, char **argv)
{
	heavy();
	light();
	/* Bit counting, long division and long double all need a libgcc that runs on MIPS III. */
	printf("%zu bits %d %llu %.2Lf\n", 8 * sizeof(argv), __builtin_popcount(255 * argc),
	       10000000000ULL / (argc + 2), 1.0L / (argc + 3));
	return 0;
}
