/* SPDX-License-Identifier: GPL-2.0-only */
/* The kernel's method: each hint hands its outcome to a function, which updates shared counters. */
#ifndef UPDATE_H
#define UPDATE_H

struct tally {
	unsigned long correct, incorrect, constant;
};

void tally_update(struct tally *tally, int value, int expected, int is_constant);

#define TALLY(x, expected)                                                      \
	({                                                                      \
		static struct tally tally;                                      \
		long value = __builtin_expect(!!(x), expected);                 \
		tally_update(&tally, value, expected, __builtin_constant_p(x)); \
		value;                                                          \
	})
#define likely(x)   TALLY(x, 1)
#define unlikely(x) TALLY(x, 0)

#endif
