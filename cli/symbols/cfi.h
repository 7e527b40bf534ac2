/* SPDX-License-Identifier: GPL-2.0-only */
/* Call frame information, boiled down once for each position. Internal to this layer. */
#ifndef PMUCTL_SYMBOLS_CFI_H
#define PMUCTL_SYMBOLS_CFI_H

#include <elfutils/libdw.h>

#include "symbols/binary.h"

/* DWARF numbers up to this hold the integer registers of every machine that we unwind. */
#define CFI_REGISTERS 32

/* Where the caller's value of a register is: by @expression, or else saved at CFA + @offset. */
struct cfi_rule {
	u32 number;
	u32 length;
	Dwarf_Op *expression;
	s64 offset;
};

struct cfi_row {
	bool found;
	bool is_signal_frame;
	bool is_outermost;
	u32 return_register;
	struct cfi_rule cfa;
	u32 rule_count;
	struct cfi_rule rules[];
};

const struct cfi_row *binary_find_cfi_row(struct binary *binary, u64 position);

#endif
