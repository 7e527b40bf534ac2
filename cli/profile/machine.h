/* SPDX-License-Identifier: GPL-2.0-only */
/* The recorded machine's threads and address spaces, as they were at the latest record. */
#ifndef PMUCTL_PROFILE_MACHINE_H
#define PMUCTL_PROFILE_MACHINE_H

#include "profile/maps.h"

struct space {
	struct maps *maps;
	/* Until exec() returns, the user registers still point into the old program. */
	struct maps *before_exec;
	u64 version; /* spaces of one version are equal; 0 is the empty one */
};

struct thread {
	u32 pid;
	bool named;
	const char *comm; /* one pointer for each name */
	struct space *space;
	u64 exit_number; /* its place among all exits, from 1; 0 while it runs */
};

struct machine {
	struct symbols *symbols;
	struct table threads; /* by tid */
	struct table spaces;  /* by pid */
	struct table comms;
	struct space kernel, nowhere;
	u64 last_version;
	u64 exits, exits_at_last_sweep;
	/* The caller may set it: memory then grows with the running threads, and not with time. */
	bool forgets_exited;
};

void machine_init(struct machine *machine, struct symbols *symbols);
void machine_free(struct machine *machine);

/* Takes any record but a sample. */
void machine_apply(struct machine *machine, const struct record *record);

/* Gives a new machine, which has symbols of its own, the threads that run in @old. */
void machine_copy_running(struct machine *machine, const struct machine *old);

/* The thread that @record is about. Valid until the next record is applied. */
struct thread *machine_thread(struct machine *machine, const struct record *record);

/* The same for a sample, which also shows when an exec is over. */
struct thread *machine_enter(struct machine *machine, const struct record *record);

const char *machine_thread_name(const struct machine *machine, u32 tid);

const struct mapping *space_find(const struct space *space, u64 address);

/* Guests and hypervisors run in spaces of which nothing is known. */
static inline const struct space *machine_space(const struct machine *machine,
						const struct thread *thread, u32 cpu_mode)
{
	if (cpu_mode == PERF_RECORD_MISC_USER)
		return thread->space;
	return cpu_mode == PERF_RECORD_MISC_KERNEL ? &machine->kernel : &machine->nowhere;
}

#endif
