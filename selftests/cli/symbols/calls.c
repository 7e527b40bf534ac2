// SPDX-License-Identifier: GPL-2.0-only
/* Spends its time at the end of known call stacks, each of a kind that is hard to unwind. */
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define FUNCTION static __attribute__((__noipa__))
#define INLINED	 static inline __attribute__((__always_inline__))
#ifndef STEPS
#define STEPS 20000
#endif

static volatile unsigned long sink;

INLINED void mix(unsigned long i)
{
	sink = sink * 31 + i; /* the hot line */
}

INLINED void mix_all(void)
{
	for (unsigned long i = 0; i < STEPS; i++)
		mix(i); /* the inner call */
}

FUNCTION void leaf(void)
{
	mix_all(); /* the outer call */
}

FUNCTION void recurse(int depth)
{
	if (depth)
		recurse(depth - 1);
	else
		leaf();
	sink++;
}

FUNCTION void sized_at_run_time(int size)
{
	volatile char room[size] __attribute__((__aligned__(64)));

	room[0] = 1;
	leaf();
	sink += room[0];
}

FUNCTION int compare(const void *a, const void *b)
{
	leaf();
	return memcmp(a, b, 1);
}

FUNCTION void through_libc(void)
{
	char pair[] = { 2, 1 };

	qsort(pair, sizeof(pair), 1, compare);
	sink += pair[0];
}

FUNCTION void on_signal(int number)
{
	leaf();
	sink += number;
}

FUNCTION void through_signal(void)
{
	raise(SIGUSR1);
	sink++;
}

FUNCTION void through_vdso(void)
{
	struct timespec now;

	for (int i = 0; i < STEPS / 5; i++)
		clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
}

int main(int argc, char **argv)
{
	signal(SIGUSR1, on_signal);
	for (long round = strtol(argv[1], NULL, 10); round; round--) {
		recurse(2);
		sized_at_run_time(100 * argc);
		through_libc();
		through_signal();
		through_vdso();
	}
	return 0;
}
