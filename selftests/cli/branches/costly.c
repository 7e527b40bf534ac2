// SPDX-License-Identifier: GPL-2.0-only
/* Two wrong hints: the one that is wrong less often is where the time goes. */
#include <pmu/branch.h>

static volatile unsigned long seed = 1;

static inline __attribute__((always_inline)) unsigned long churn(unsigned long value)
{
	for (int i = 0; i < 4000; i++)
		value = value * value + 3;
	return value;
}

static __attribute__((noinline)) int costly(void)
{
	return unlikely(churn(seed) != 1);
}

static __attribute__((noinline)) int cheap(void)
{
	return unlikely(seed != 0);
}

int main(void)
{
	int sum = 0;

	for (int i = 0; i < 2000; i++)
		sum += costly() + cheap() + cheap();
	return sum != 6000;
}
