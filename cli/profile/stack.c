// SPDX-License-Identifier: GPL-2.0-only
/* A sample's call stack, from the kernel's call chain and from unwinding the user stack. */
#include "profile/profile.h"
#include "symbols/unwind.h"

/* In sample_regs_user. */
#define ARM64_LR (1ULL << 30)
#define ARM64_SP (1ULL << 31)
#define ARM64_PC (1ULL << 32)

struct walk {
	struct machine *machine;
	struct location **stack;
	size_t depth, max;
	const u64 *user_chain; /* the user part of the chain, if it has one */
	size_t user_start;     /* its place in the stack */
};

static bool can_unwind(const struct raw_sample *raw)
{
	return FULL_BUILD && raw->user_registers && raw->user_stack.data;
}

static bool is_other_context(u64 word)
{
	return word == (u64)PERF_CONTEXT_HV || word == (u64)PERF_CONTEXT_GUEST ||
	       word == (u64)PERF_CONTEXT_GUEST_KERNEL || word == (u64)PERF_CONTEXT_GUEST_USER;
}

static void walk_chain(struct walk *walk, const struct sample *sample)
{
	const struct raw_sample *raw = &sample->record->sample;
	struct machine *machine = walk->machine;
	const struct space *user = sample->thread->space;
	const struct space *space =
		machine_space(machine, sample->thread, sample->record->cpu_mode);
	size_t depth = 0, start = 0;

	for (size_t i = 0; i < raw->chain_length && depth < walk->max; i++) {
		u64 address = raw->chain[i];

		if (address < (u64)PERF_CONTEXT_MAX) {
			/* In a kernel chain any entry can be where an interrupt struck. */
			if (space == user && i == start) {
				walk->user_start = depth;
				walk->user_chain = raw->chain + i;
			}
			walk->stack[depth++] =
				machine_locate(machine, space, address, space == user && i > start);
			continue;
		}
		start = i + 1;
		if (address == (u64)PERF_CONTEXT_KERNEL)
			space = &machine->kernel;
		else if (address == (u64)PERF_CONTEXT_USER)
			space = user;
		else if (is_other_context(address))
			space = &machine->nowhere;
		else
			break; /* a stray word, from code without frame pointers */
	}
	walk->depth = depth;
}

/* MIPS has no user chain, and its kernel chain ends with the user's pc, unmarked. */
static void end_in_user_code(struct walk *walk, const struct sample *sample)
{
	const struct raw_sample *raw = &sample->record->sample;
	u64 last = raw->chain[raw->chain_length - 1];

	if (walk->depth == walk->max || sample->record->cpu_mode != PERF_RECORD_MISC_KERNEL ||
	    !space_find(sample->thread->space, last))
		return;
	walk->depth--;
	if (!can_unwind(raw))
		walk->stack[walk->depth++] =
			machine_locate(walk->machine, sample->thread->space, last, false);
}

static const struct mapping *find_mapping(void *space, u64 address)
{
	return space_find(space, address);
}

static void walk_user_stack(struct walk *walk, const struct sample *sample)
{
	const struct raw_sample *raw = &sample->record->sample;
	const struct unwind_sample input = {
		.register_mask = raw->event->attr.sample_regs_user,
		.registers = raw->user_registers,
		.abi_32 = raw->abi_32,
		.stack = raw->user_stack.data,
		.stack_size = raw->user_stack.size,
		.find_mapping = find_mapping,
		.process = sample->thread->space,
	};
	u64 addresses[STACK_DEPTH_MAX];
	size_t count =
		unwind_stack(walk->machine->symbols, &input, addresses, walk->max - walk->depth);

	for (size_t i = 0; i < count; i++)
		walk->stack[walk->depth++] =
			machine_locate(walk->machine, sample->thread->space, addresses[i], false);
}

static void insert(struct walk *walk, size_t at, struct location *location)
{
	if (at == walk->max)
		return;
	walk->depth = MIN(walk->depth + 1, walk->max);
	memmove(walk->stack + at + 1, walk->stack + at,
		(walk->depth - at - 1) * sizeof(struct location *));
	walk->stack[at] = location;
}

/*
 * On arm64 a leaf function pushes no frame record, so the chain skips its caller. Unwinding with
 * no stack to read succeeds just when the return address is still in the link register.
 */
static void add_leaf_caller(struct walk *walk, const struct sample *sample)
{
	const struct raw_sample *raw = &sample->record->sample;
	u64 mask = raw->event->attr.sample_regs_user;
	u64 registers[] = { raw->user_registers[__builtin_popcountll(mask & (ARM64_LR - 1))], 0,
			    *walk->user_chain };
	const struct unwind_sample input = {
		.register_mask = ARM64_LR | ARM64_SP | ARM64_PC,
		.registers = registers,
		.stack = registers,
		.find_mapping = find_mapping,
		.process = sample->thread->space,
	};
	size_t at = walk->user_start + 1;
	u64 addresses[2];

	if (unwind_stack(walk->machine->symbols, &input, addresses, 2) == 2 &&
	    (at == walk->depth || walk->user_chain[1] != addresses[1] + 1))
		insert(walk, at,
		       machine_locate(walk->machine, sample->thread->space, addresses[1] + 1,
				      true));
}

static bool has_link_register(const struct profile *profile, const struct raw_sample *raw)
{
	return raw->event->attr.sample_regs_user & ARM64_LR && !raw->abi_32 &&
	       !strcmp(profile->recording.arch ?: "", "aarch64");
}

/* A precise event's address is not where its chain starts, and a chain can be empty. */
static void start_at(struct walk *walk, struct location *sampled)
{
	if (walk->depth && sampled->symbol && walk->stack[0]->symbol == sampled->symbol)
		walk->stack[0] = sampled;
	else
		insert(walk, 0, sampled);
}

size_t profile_stack(struct profile *profile, const struct sample *sample)
{
	const struct raw_sample *raw = &sample->record->sample;
	struct walk walk = {
		.machine = &profile->machine,
		.stack = profile->stack,
		.max = profile->options->max_stack ?: STACK_DEPTH_MAX,
	};

	walk_chain(&walk, sample);
	if (walk.depth && !walk.user_chain && !walk.stack[walk.depth - 1]->binary)
		end_in_user_code(&walk, sample);
	if (FULL_BUILD && raw->user_registers && walk.depth < walk.max) {
		if (!walk.user_chain && can_unwind(raw))
			walk_user_stack(&walk, sample);
		else if (walk.user_chain && has_link_register(profile, raw))
			add_leaf_caller(&walk, sample);
	}
	if (!walk.depth ||
	    (walk.stack[0] != sample->location && raw->event->attr.sample_type & PERF_SAMPLE_IP))
		start_at(&walk, sample->location);
	return walk.depth;
}

size_t profile_inlined(const struct profile *profile, const struct location *location,
		       const struct source_frame **frames)
{
	size_t count = 0;

	if (FULL_BUILD && location->symbol && !profile->options->no_inline)
		count = binary_find_frames(location->binary, location->position, frames);
	return count ? count - 1 : 0;
}
