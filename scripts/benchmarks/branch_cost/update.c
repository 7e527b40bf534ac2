// SPDX-License-Identifier: GPL-2.0-only
/* As in a kernel built without the branch tracer, which is its cheapest form. */
#include "update.h"

void tally_update(struct tally *tally, int value, int expected, int is_constant)
{
	if (is_constant)
		tally->constant++;
	if (is_constant || value == expected)
		tally->correct++;
	else
		tally->incorrect++;
}
