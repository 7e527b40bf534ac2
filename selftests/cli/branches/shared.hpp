// SPDX-License-Identifier: GPL-2.0-only
// Compiled into a program and into a library, which then share these functions' symbols.
#include <pmu/branch.h>

inline long in_line(long value)
{
	return unlikely(value % 10);
}

constexpr long at_any_time(long value)
{
	return likely(value % 4) ? 1 : 0;
}
static_assert(at_any_time(3) == 1, "a hint keeps a function constexpr");

namespace ns
{
template <class T> struct box {
	T value;

	bool operator<(T limit) const
	{
		return likely(value < limit);
	}
};
}

static long use_all()
{
	long sum = 0;

	for (volatile long step = 0; step < 100; step = step + 1) {
		long i = step;

		sum += in_line(i) + at_any_time(i) + (ns::box<long>{ i } < 30);
		sum += ns::box<double>{ 1.0 * i } < 40;
		sum += [&] { return unlikely(i == 5); }();
	}
	return sum;
}
