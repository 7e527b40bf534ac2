// SPDX-License-Identifier: GPL-2.0-only
/* Time spent in a module, for a profile to name: the driver is too cheap to be hit for certain. */
#include <linux/module.h>

#define ROUNDS 10000000

static int spin_in_module(const char *text, const struct kernel_param *parameter)
{
	for (unsigned int round = 0; round < ROUNDS; round++)
		barrier();
	return 0;
}

module_param_call(spin, spin_in_module, NULL, NULL, 0200);
MODULE_PARM_DESC(spin, "Each write spins for a while");

MODULE_DESCRIPTION("Spins on request");
MODULE_LICENSE("GPL");
