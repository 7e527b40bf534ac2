// SPDX-License-Identifier: GPL-2.0-only
/* A sample's call stack, from the kernel's call chain and from unwinding the user stack. */
#include "profile/profile.h"
#include "symbols/unwind.h"

struct walk {
	struct machine *machine;
	struct location **stack;
	size_t depth, max;
	bool has_user_part;
};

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
			walk->stack[depth++] =
				machine_locate(machine, space, address, space == user && i > start);
			walk->has_user_part |= space == user;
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

/* A precise event's address is not where its chain starts, and a chain can be empty. */
static void start_at(struct walk *walk, struct location *sampled)
{
	if (!walk->depth || !sampled->symbol || walk->stack[0]->symbol != sampled->symbol) {
		walk->depth = MIN(walk->depth + 1, walk->max);
		memmove(walk->stack + 1, walk->stack,
			(walk->depth - 1) * sizeof(struct location *));
	}
	walk->stack[0] = sampled;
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
	if (FULL_BUILD && raw->user_registers && raw->user_stack.data && !walk.has_user_part &&
	    walk.depth < walk.max)
		walk_user_stack(&walk, sample);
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
