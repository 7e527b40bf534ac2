// SPDX-License-Identifier: GPL-2.0-only
/* Usage: loops PERCENT. Five loops in turns; parse() has about an eighth at 100. */
#include <stdlib.h>

#define ROUNDS 1000
#define STEPS  25000

static volatile unsigned long sink;
static unsigned int table[1 << 22];

#define CHAIN(name)                                         \
	static __attribute__((noipa)) void name(long steps) \
	{                                                   \
		unsigned long value = sink;                 \
                                                            \
		while (steps--)                             \
			value = value * value + steps;      \
		sink = value;                               \
	}

CHAIN(parse)
CHAIN(lay_out)
CHAIN(paint)

/* Bound by the caches. */
static __attribute__((noipa)) void look_up(long steps)
{
	unsigned int value = sink;

	while (steps--) {
		value = value * 1664525 + 1013904223;
		table[value >> 10] += value;
	}
	sink = value;
}

/* Bound by forwarding stores to loads. */
static __attribute__((noipa)) void count(long steps)
{
	while (steps--)
		sink++;
}

int main(int argc, char **argv)
{
	for (int round = 0; round < ROUNDS; round++) {
		parse(3L * STEPS * atoi(argv[1]) / 100);
		lay_out(10L * STEPS);
		paint(8L * STEPS);
		look_up(STEPS);
		count(6L * STEPS);
	}
	return 0;
}
