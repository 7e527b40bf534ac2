// SPDX-License-Identifier: GPL-2.0-only
#include "symbols/frame.h"

#include <dwarf.h>
#include <endian.h>

#define OPERANDS_MAX 16

struct evaluation {
	const struct frame *frame;
	const struct stack_copy *stack;
	u64 cfa;
	u64 operands[OPERANDS_MAX];
	size_t depth;
	bool is_value; /* the result is the value itself, and not its address */
};

bool stack_read(const struct stack_copy *stack, u64 address, u64 *word)
{
	u64 offset = address - stack->address;
	u32 narrow;

	if (stack->word_size == sizeof(narrow))
		offset = (u32)offset;
	if (offset >= stack->size || stack->size - offset < stack->word_size)
		return false;

	if (stack->word_size == sizeof(narrow)) {
		memcpy(&narrow, stack->bytes + offset, sizeof(narrow));
		*word = stack->big_endian ? be32toh(narrow) : le32toh(narrow);
	} else {
		memcpy(word, stack->bytes + offset, sizeof(*word));
		*word = stack->big_endian ? be64toh(*word) : le64toh(*word);
	}
	return true;
}

bool frame_get(const struct frame *frame, u64 number, u64 *value)
{
	if (number >= CFI_REGISTERS || !(frame->known >> number & 1))
		return false;
	*value = frame->registers[number];
	return true;
}

static bool push(struct evaluation *state, u64 value)
{
	if (state->depth == OPERANDS_MAX)
		return false;
	state->operands[state->depth++] = value;
	return true;
}

static bool push_register(struct evaluation *state, u64 number, u64 offset)
{
	u64 value;

	return frame_get(state->frame, number, &value) && push(state, value + offset);
}

static bool combine(u8 operation, u64 *left, u64 right)
{
	switch (operation) {
	case DW_OP_plus:
		*left += right;
		return true;
	case DW_OP_minus:
		*left -= right;
		return true;
	case DW_OP_mul:
		*left *= right;
		return true;
	case DW_OP_and:
		*left &= right;
		return true;
	case DW_OP_shl:
		*left <<= right % 64;
		return true;
	case DW_OP_ge:
		*left = (s64)*left >= (s64)right;
		return true;
	default:
		return false;
	}
}

/* The operations that CFI has a use for: PLTs, signal frames, realigned stacks. */
static bool execute(struct evaluation *state, const Dwarf_Op *op)
{
	u64 *top = state->depth ? &state->operands[state->depth - 1] : NULL;

	switch (op->atom) {
	case DW_OP_call_frame_cfa:
		return push(state, state->cfa);
	case DW_OP_lit0 ... DW_OP_lit31:
		return push(state, op->atom - DW_OP_lit0);
	case DW_OP_const1u ... DW_OP_consts:
		return push(state, op->number);
	case DW_OP_breg0 ... DW_OP_breg31:
		return push_register(state, op->atom - DW_OP_breg0, op->number);
	case DW_OP_bregx:
		return push_register(state, op->number, op->number2);
	case DW_OP_regx:
		state->is_value = true;
		return push_register(state, op->number, 0);
	case DW_OP_stack_value:
		state->is_value = true;
		return true;
	case DW_OP_plus_uconst:
		return top && combine(DW_OP_plus, top, op->number);
	case DW_OP_deref:
		return top && stack_read(state->stack, *top, top);
	case DW_OP_drop:
		return top && state->depth--;
	default:
		return state->depth >= 2 && state->depth-- && combine(op->atom, top - 1, *top);
	}
}

static bool evaluate(struct evaluation *state, const struct cfi_rule *rule, u64 *result)
{
	for (u32 i = 0; i < rule->length; i++)
		if (!execute(state, &rule->expression[i]))
			return false;
	*result = state->depth ? state->operands[state->depth - 1] : 0;
	return state->depth;
}

bool frame_find_cfa(const struct frame *frame, const struct stack_copy *stack,
		    const struct cfi_rule *rule, u64 *cfa)
{
	return evaluate(&(struct evaluation){ frame, stack }, rule, cfa);
}

bool frame_find_saved(const struct frame *frame, const struct stack_copy *stack,
		      const struct cfi_rule *rule, u64 cfa, u64 *value)
{
	u64 address = cfa + rule->offset;

	if (rule->expression) {
		struct evaluation state = { frame, stack, cfa };

		if (!evaluate(&state, rule, &address))
			return false;
		*value = address;
		if (state.is_value)
			return true;
	}
	/* An epilogue has popped the register again, though the rule still names its slot. */
	if (frame->interrupted && address < stack->address)
		return frame_get(frame, rule->number, value);
	return stack_read(stack, address, value);
}
