// SPDX-License-Identifier: GPL-2.0-only
#include "symbols/unwind.h"

#include <elfutils/libdw.h>

#include "base/text.h"
#include "symbols/frame.h"

#define NONE 0xff

#define MIPS_GROW_STACK	     0x27bd8000 /* addiu sp, sp, -N; with bit 30 also daddiu */
#define MIPS_GROW_STACK_MASK 0xbfff8000

/* A signal trampoline that has no CFI, known by its first instruction. */
struct signal_frame {
	u32 instruction;
	u32 registers_at, pc_at; /* from the stack pointer */
};

struct machine {
	const char *arch_prefix;
	u16 elf_machine;
	u8 word_size;	     /* 0: either */
	u8 sp, fp, link, pc; /* DWARF numbers */
	u8 sampled_pc;
	u8 sampled[CFI_REGISTERS]; /* perf's number for each DWARF number */
	struct signal_frame signal;
};

#define NONE_8 NONE, NONE, NONE, NONE, NONE, NONE, NONE, NONE

static const struct machine machines[] = {
	{ "x86_64", EM_X86_64, 8, .sp = 7, .fp = 6, .link = NONE, .pc = 16, .sampled_pc = 8,
	  .sampled = { 0, 3, 2, 1, 4, 5, 6, 7, 16, 17, 18, 19, 20, 21, 22, 23, NONE_8, NONE_8 } },
	{ "aarch64", EM_AARCH64, 8, .sp = 31, .fp = 29, .link = 30, .pc = NONE, .sampled_pc = 32,
	  .sampled = { 0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11, 12, 13, 14, 15,
		       16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31 },
	  .signal = { 0xd2801168, 312, 568 } },
	{ "mips", EM_MIPS, 0, .sp = 29, .fp = NONE, .link = 31, .pc = NONE, .sampled_pc = 0,
	  .sampled = { NONE, 1,	 2,  3,	 4,  5,	 6,  7,	 8,  9,	 10,   11,   12, 13, 14, 15,
		       16,   17, 18, 19, 20, 21, 22, 23, 24, 25, NONE, NONE, 28, 29, 30, 31 },
	  .signal = { 0x2402145b, 192, 768 } },
};

struct walk {
	const struct unwind_sample *sample;
	const struct machine *machine;
	struct stack_copy stack;
	struct frame frame;
	const struct mapping *mapping; /* of the frame's pc */
};

static bool sampled_register(const struct unwind_sample *sample, u8 number, u64 *value)
{
	if (number == NONE || !(sample->register_mask >> number & 1))
		return false;
	*value = sample->registers[__builtin_popcountll(sample->register_mask &
							((1ULL << number) - 1))];
	if (sample->abi_32)
		*value = (u32)*value;
	return true;
}

/* The file that the process was running settles the machine; without it the header must do. */
static bool start_walk(struct walk *walk, const struct machine *machine, const char *arch)
{
	const struct unwind_sample *sample = walk->sample;
	GElf_Ehdr file = { 0 };
	u64 value;

	if ((machine->word_size && (machine->word_size == 4) != sample->abi_32) ||
	    !sampled_register(sample, machine->sampled_pc, &walk->frame.pc))
		return false;
	walk->mapping = sample->find_mapping(sample->process, walk->frame.pc);
	if (walk->mapping)
		gelf_getehdr(binary_any_file(walk->mapping->binary), &file);
	if (file.e_machine ? file.e_machine != machine->elf_machine :
			     !arch || !text_starts_with(arch, machine->arch_prefix))
		return false;

	for (u32 number = 0; number < CFI_REGISTERS; number++)
		if (sampled_register(sample, machine->sampled[number], &value))
			frame_set(&walk->frame, number, value);
	walk->frame.interrupted = true;
	walk->machine = machine;
	walk->stack = (struct stack_copy){
		.bytes = sample->stack,
		.address = walk->frame.registers[machine->sp],
		.size = sample->stack_size,
		.word_size = sample->abi_32 ? 4 : 8,
		.big_endian = file.e_ident[EI_DATA] == ELFDATA2MSB,
	};
	return true;
}

static bool step_by_cfi(struct walk *walk, const struct cfi_row *row, struct frame *caller)
{
	const struct frame *frame = &walk->frame;
	bool return_saved = false;
	u64 cfa, value;

	if (row->is_outermost || !frame_find_cfa(frame, &walk->stack, &row->cfa, &cfa))
		return false;
	for (const struct cfi_rule *rule = row->rules; rule < row->rules + row->rule_count;
	     rule++) {
		caller->known &= ~(1U << rule->number);
		if (frame_find_saved(frame, &walk->stack, rule, cfa, &value))
			frame_set(caller, rule->number, value);
		return_saved |= rule->number == row->return_register;
	}
	frame_set(caller, walk->machine->sp, cfa);
	caller->interrupted = row->is_signal_frame;
	/* A function that has made a call cannot still hold its return address in the register. */
	return (return_saved || frame->interrupted) &&
	       frame_get(caller, row->return_register, &caller->pc);
}

/* For code that has not touched the stack. */
static bool step_from_leaf(struct walk *walk, struct frame *caller)
{
	const struct machine *machine = walk->machine;
	u64 sp = caller->registers[machine->sp];

	if (machine->link != NONE)
		return frame_get(caller, machine->link, &caller->pc);
	frame_set(caller, machine->sp, sp + walk->stack.word_size);
	return stack_read(&walk->stack, sp, &caller->pc);
}

static bool step_by_frame_pointer(struct walk *walk, struct frame *caller)
{
	const struct machine *machine = walk->machine;
	u64 word = walk->stack.word_size, fp, saved;

	if (!frame_get(&walk->frame, machine->fp, &fp) || fp < caller->registers[machine->sp] ||
	    !stack_read(&walk->stack, fp, &saved) ||
	    !stack_read(&walk->stack, fp + word, &caller->pc))
		return false;
	caller->known = 0;
	frame_set(caller, machine->fp, saved);
	frame_set(caller, machine->sp, fp + 2 * word);
	/* On arm64 the record can lie anywhere in the frame, so that is only a lower bound. */
	if (machine->link != NONE)
		caller->known &= ~(1U << machine->sp);
	return true;
}

static bool step_from_signal(struct walk *walk, struct frame *caller)
{
	const struct signal_frame *layout = &walk->machine->signal;
	u64 sp, value;

	if (!frame_get(&walk->frame, walk->machine->sp, &sp))
		return false;
	caller->known = 0;
	for (u32 number = 0; number < CFI_REGISTERS; number++)
		if (stack_read(&walk->stack, sp + layout->registers_at + number * sizeof(u64),
			       &value))
			frame_set(caller, number, value);
	caller->interrupted = true;
	return stack_read(&walk->stack, sp + layout->pc_at, &caller->pc);
}

static u32 instruction_at(struct binary *binary, u64 position)
{
	const u8 *code = binary_code_at(binary, position, sizeof(u32));

	return code ? elf_read_number(binary->code, code, sizeof(u32)) : 0;
}

/* Linkers write no CFI for most stubs, nor does MIPS assembly have any. */
static bool is_leaf(const struct walk *walk, struct binary *binary, u64 position)
{
	const struct symbol *symbol = binary_find_symbol(binary, position);

	if (!symbol || !binary->code || !walk->frame.interrupted)
		return false;
	if (symbol_is_stub(symbol) || walk->machine->elf_machine != EM_MIPS)
		return symbol_is_stub(symbol);
	if (!binary_code_at(binary, symbol->start, symbol->end - symbol->start))
		return false;
	for (u64 at = symbol->start; at < symbol->end; at += sizeof(u32))
		if ((instruction_at(binary, at) & MIPS_GROW_STACK_MASK) == MIPS_GROW_STACK)
			return false;
	return true;
}

static bool step(struct walk *walk, struct frame *caller)
{
	const struct machine *machine = walk->machine;
	struct binary *binary = walk->mapping->binary;
	u64 next = walk->frame.pc - walk->mapping->bias, position = next - !walk->frame.interrupted;
	const struct cfi_row *row = binary_find_cfi_row(binary, position);

	caller->interrupted = false;
	if (binary->kind == BINARY_VDSO && machine->signal.instruction &&
	    instruction_at(binary, next) == machine->signal.instruction)
		return step_from_signal(walk, caller);
	if (row->found && walk->frame.known >> machine->sp & 1)
		return step_by_cfi(walk, row, caller);
	if (is_leaf(walk, binary, position))
		return step_from_leaf(walk, caller);
	/* A missing file may well have CFI and no frame pointers: a guess would skip callers. */
	if ((binary->kind != BINARY_FILE || binary->code) && step_by_frame_pointer(walk, caller))
		return true;
	binary->misses[GAP_UNWIND] += binary->kind == BINARY_FILE;
	return false;
}

/* arm64 signs return addresses in the bits above the address space, whose size can vary. */
static bool find_caller_mapping(struct walk *walk, struct frame *caller)
{
	static const u8 address_bits[] = { 64, 48, 47, 42, 39, 36 };
	size_t tries = walk->machine->elf_machine == EM_AARCH64 ? ARRAY_SIZE(address_bits) : 1;

	for (size_t i = 0; i < tries && caller->pc; i++) {
		caller->pc &= ~0ULL >> (64 - address_bits[i]);
		walk->mapping = walk->sample->find_mapping(walk->sample->process,
							   caller->pc - !caller->interrupted);
		if (walk->mapping)
			return true;
	}
	return false;
}

/* The stack grows down, so only a frameless function or a signal leaves it no higher. */
static bool makes_progress(const struct walk *walk, const struct frame *caller)
{
	u64 from = walk->frame.registers[walk->machine->sp],
	    to = caller->registers[walk->machine->sp];

	return to > from || caller->interrupted || (to == from && walk->frame.interrupted);
}

size_t unwind_stack(struct symbols *symbols, const struct unwind_sample *sample, u64 *addresses,
		    size_t max)
{
	struct walk walk = { .sample = sample };
	size_t count = 0;

	for (size_t i = 0; i < ARRAY_SIZE(machines) && !walk.machine; i++)
		start_walk(&walk, &machines[i], symbols->recording->arch);
	symbols->met_other_machine |= !walk.machine && symbols->recording->arch;

	while (walk.machine && count < max) {
		struct frame caller;

		addresses[count++] = walk.frame.pc - !walk.frame.interrupted;
		if (walk.machine->pc != NONE)
			frame_set(&walk.frame, walk.machine->pc, walk.frame.pc);
		caller = walk.frame;
		if (!walk.mapping || !step(&walk, &caller))
			break;
		/* No call led to a signal trampoline: its address is that of its start. */
		if (caller.interrupted)
			addresses[count - 1] = walk.frame.pc;
		if (!makes_progress(&walk, &caller) || !find_caller_mapping(&walk, &caller))
			break;
		walk.frame = caller;
	}
	return count;
}
