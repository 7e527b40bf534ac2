// SPDX-License-Identifier: GPL-2.0-only
#include "profile/machine.h"

#include <stdio.h>

/* A thread is still sampled for a moment after its exit record, so the latest to exit stay. */
#define RECENT_EXITS 512

void machine_init(struct machine *machine, struct symbols *symbols)
{
	*machine = (struct machine){ .symbols = symbols };
}

static void space_reset(struct space *space, struct space to)
{
	maps_put(space->maps);
	maps_put(space->before_exec);
	*space = to;
}

void machine_free(struct machine *machine)
{
	vec_for_each(space, &machine->spaces.values)
		space_reset(*space, machine->nowhere);
	space_reset(&machine->kernel, machine->nowhere);
	table_free(&machine->threads);
	table_free(&machine->spaces);
	table_free(&machine->comms);
}

static struct space *find_space(struct machine *machine, u32 pid)
{
	return table_get(&machine->spaces, &pid, sizeof(pid), sizeof(struct space));
}

static void start_thread(struct machine *machine, struct thread *thread, u32 pid)
{
	*thread = (struct thread){ .pid = pid, .space = find_space(machine, pid) };
}

static inline struct thread *find_thread(struct machine *machine, u32 pid, u32 tid)
{
	struct thread *thread = table_get(&machine->threads, &tid, sizeof(tid), sizeof(*thread));

	/* The kernel gives a pid of -1 for a thread that is being reaped. */
	if (!thread->space || (thread->pid != pid && pid != UINT32_MAX))
		start_thread(machine, thread, pid);
	return thread;
}

const char *machine_thread_name(const struct machine *machine, u32 tid)
{
	const struct thread *thread = table_find(&machine->threads, &tid, sizeof(tid));

	if (thread && thread->named)
		return thread->comm;
	return tid ? "" : "swapper";
}

static const char *name_by_number(struct machine *machine, u32 tid)
{
	char number[sizeof(":-2147483648")];

	snprintf(number, sizeof(number), ":%d", (int)tid);
	return table_intern_text(&machine->comms, tid ? number : "swapper");
}

struct thread *machine_thread(struct machine *machine, const struct record *record)
{
	struct thread *thread = find_thread(machine, record->pid, record->tid);

	if (!thread->comm)
		thread->comm = name_by_number(machine, record->tid);
	return thread;
}

struct thread *machine_enter(struct machine *machine, const struct record *record)
{
	struct thread *thread = machine_thread(machine, record);
	struct space *space = thread->space;

	if (space->before_exec && record->cpu_mode == PERF_RECORD_MISC_USER) {
		maps_put(space->before_exec);
		space->before_exec = NULL;
		space->version = ++machine->last_version;
	}
	return thread;
}

static void apply_mapping(struct machine *machine, const struct mapping_record *record,
			  struct mapping mapping)
{
	struct space *space = record->kernel ? &machine->kernel : find_space(machine, record->pid);
	u64 end;

	/* Where kernel addresses were hidden from it, perf gives the kernel no size. */
	if (__builtin_add_overflow(record->start, record->size, &end) || (!end && record->kernel))
		end = UINT64_MAX;
	space->maps = maps_add(space->maps, record->start, end, mapping);
	space->version = ++machine->last_version;
}

static void apply_comm(struct machine *machine, const struct record *record)
{
	struct thread *thread = find_thread(machine, record->pid, record->tid);
	struct space *space = thread->space;

	thread->comm = table_intern_text(&machine->comms, record->comm);
	thread->named = true;
	/* A thread that executes a program takes over the id of its leader, which has exited. */
	thread->exit_number = 0;
	if (record->kind == RECORD_EXEC)
		space_reset(space, (struct space){ .before_exec = maps_share(space->maps),
						   .version = ++machine->last_version });
}

static void apply_fork(struct machine *machine, const struct record *record)
{
	struct thread parent = *find_thread(machine, record->parent.pid, record->parent.tid);
	struct thread *child = find_thread(machine, record->pid, record->tid);

	/* Its ids may have been another thread's. */
	if (record->kind == RECORD_FORK)
		start_thread(machine, child, record->pid);
	if (parent.named && !child->named) {
		child->comm = parent.comm;
		child->named = true;
	}
	if (record->kind == RECORD_FORK && child->space != parent.space)
		space_reset(child->space, (struct space){ .maps = maps_share(parent.space->maps),
							  .version = ++machine->last_version });
}

static bool is_long_gone(const struct machine *machine, const struct thread *thread)
{
	return thread->exit_number && thread->exit_number + RECENT_EXITS < machine->exits;
}

/* Nothing can be removed from a table, so what stays moves to new ones. */
static void sweep_out_exited(struct machine *machine)
{
	struct table threads = machine->threads, spaces = machine->spaces;

	machine->threads = (struct table){ 0 };
	machine->spaces = (struct table){ 0 };
	vec_for_each(value, &threads.values) {
		struct thread *old = *value, *thread;

		if (is_long_gone(machine, old))
			continue;
		thread = table_add(&machine->threads, table_key(old), sizeof(u32), sizeof(*thread));
		*thread = *old;
		thread->space = find_space(machine, old->pid);
		*thread->space = *old->space;
	}
	vec_for_each(space, &spaces.values)
		if (!table_find(&machine->spaces, table_key(*space), sizeof(u32)))
			space_reset(*space, machine->nowhere);
	table_free(&threads);
	table_free(&spaces);
	machine->exits_at_last_sweep = machine->exits;
}

static void apply_exit(struct machine *machine, const struct record *record)
{
	find_thread(machine, record->pid, record->tid)->exit_number = ++machine->exits;
	if (machine->exits - machine->exits_at_last_sweep >
	    RECENT_EXITS + machine->threads.values.count / 2)
		sweep_out_exited(machine);
}

void machine_apply(struct machine *machine, const struct record *record)
{
	const struct mapping_record *mapping = &record->mapping;

	switch (record->kind) {
	case RECORD_MAPPING:
		if (record->cpu_mode != PERF_RECORD_MISC_GUEST_KERNEL &&
		    record->cpu_mode != PERF_RECORD_MISC_GUEST_USER)
			apply_mapping(machine, mapping, symbols_map(machine->symbols, mapping));
		break;
	case RECORD_KSYMBOL:
		if (mapping->size)
			apply_mapping(machine, mapping,
				      symbols_map_ksymbol(machine->symbols, mapping));
		break;
	case RECORD_COMM:
	case RECORD_EXEC:
		apply_comm(machine, record);
		break;
	case RECORD_FORK:
	case RECORD_EXISTING_TASK:
		apply_fork(machine, record);
		break;
	case RECORD_EXIT:
		if (machine->forgets_exited)
			apply_exit(machine, record);
		break;
	case RECORD_KERNEL_SYMBOLS:
		symbols_add_kernel_text(machine->symbols, record->kernel_symbols);
		break;
	default:
		break;
	}
}

struct space_copy {
	struct machine *machine;
	u32 pid;
};

static void copy_range(void *context, u64 start, u64 end, struct mapping mapping)
{
	const struct space_copy *copy = context;
	struct record record = binary_mapping_record(mapping.binary);

	if (!record.mapping.kernel) {
		record.mapping.pid = copy->pid;
		record.mapping.start = start;
		record.mapping.size = end - start;
		record.mapping.offset = start - mapping.bias;
	}
	machine_apply(copy->machine, &record);
}

void machine_copy_running(struct machine *machine, const struct machine *old)
{
	maps_for_each(old->kernel.maps, copy_range, &(struct space_copy){ machine });
	vec_for_each(value, &old->threads.values) {
		const struct thread *thread = *value;
		struct record name = { .kind = RECORD_COMM,
				       .pid = thread->pid,
				       .comm = thread->comm };

		if (thread->exit_number)
			continue;
		name.tid = *(const u32 *)table_key(thread);
		if (thread->named)
			machine_apply(machine, &name);
		if (!find_space(machine, thread->pid)->maps)
			maps_for_each(thread->space->maps, copy_range,
				      &(struct space_copy){ machine, thread->pid });
	}
}

const struct mapping *space_find(const struct space *space, u64 address)
{
	return maps_find(space->maps, address) ?: maps_find(space->before_exec, address);
}
