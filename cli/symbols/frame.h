/* SPDX-License-Identifier: GPL-2.0-only */
/* One frame of a sampled stack, and DWARF expressions on it. Internal to this layer. */
#ifndef PMUCTL_SYMBOLS_FRAME_H
#define PMUCTL_SYMBOLS_FRAME_H

#include "symbols/cfi.h"

struct stack_copy {
	const u8 *bytes;
	u64 address, size;
	u32 word_size;
	bool big_endian;
};

struct frame {
	u64 registers[CFI_REGISTERS]; /* by DWARF number */
	u32 known;		      /* a bit for each */
	u64 pc;
	bool interrupted; /* @pc is the next instruction to run, and no return address */
};

/* Each is false if the sample does not hold what it takes. */
bool stack_read(const struct stack_copy *stack, u64 address, u64 *word);
bool frame_get(const struct frame *frame, u64 number, u64 *value);
bool frame_find_cfa(const struct frame *frame, const struct stack_copy *stack,
		    const struct cfi_rule *rule, u64 *cfa);
bool frame_find_saved(const struct frame *frame, const struct stack_copy *stack,
		      const struct cfi_rule *rule, u64 cfa, u64 *value);

static inline void frame_set(struct frame *frame, u32 number, u64 value)
{
	frame->registers[number] = value;
	frame->known |= 1U << number;
}

#endif
