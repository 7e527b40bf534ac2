/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMU_GODSON2E_CHECK_H
#define PMU_GODSON2E_CHECK_H

#include <linux/types.h>

/* Each returns false, and says in @seen what it saw, if the CPU is not as regs.h has it. */
bool godson_check_registers(char *seen, size_t size);
bool godson_check_interrupt(char *seen, size_t size);

#endif
