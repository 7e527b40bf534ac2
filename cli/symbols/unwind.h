/* SPDX-License-Identifier: GPL-2.0-only */
/* User call stacks from sampled registers and stack, by DWARF CFI. Full build only. */
#ifndef PMUCTL_SYMBOLS_UNWIND_H
#define PMUCTL_SYMBOLS_UNWIND_H

#include "symbols/symbols.h"

struct unwind_sample {
	u64 register_mask;    /* the attribute's sample_regs_user */
	const u64 *registers; /* one for each bit of the mask, in this machine's byte order */
	bool abi_32;	      /* PERF_SAMPLE_REGS_ABI_32 */
	const void *stack;    /* as it lay in the sampled machine's memory */
	size_t stack_size;    /* dyn_size */

	/* The sampled process's mapping at @address, or NULL. */
	const struct mapping *(*find_mapping)(void *process, u64 address);
	void *process;
};

/*
 * Writes up to @max addresses and returns their number: the interrupted instruction, then for
 * each caller its return address less one, which lies inside the call, as perf gives them.
 */
size_t unwind_stack(struct symbols *symbols, const struct unwind_sample *sample, u64 *addresses,
		    size_t max);

#endif
