/* SPDX-License-Identifier: GPL-2.0-only */
/* The recorded machine's threads and address spaces, as they were at the latest record. */
#ifndef PMUCTL_PROFILE_MACHINE_H
#define PMUCTL_PROFILE_MACHINE_H

#include "profile/maps.h"

#define LOCATION_CACHE_BITS 13

/* One instruction of one binary, resolved once and kept until the profile is closed. */
struct location {
	void *memo;		    /* for the visitor, which finds NULL here at first */
	u32 last_parent, last_node; /* for a call tree: the step that it last took through here */
	struct binary *binary;	    /* NULL if nothing was mapped there */
	struct symbol *symbol;	    /* NULL if no function is known there */
	u64 position;		    /* for look-ups in the binary: inside the call, for a caller */
	u64 shown_address;     /* as sampled in the kernel, else from the start of the binary */
	u32 symbol_offset;     /* of the sampled address */
	bool judged, excluded; /* by the filter */
};

/* What a location stands for. The less it tells apart, the fewer there are to keep. */
enum detail {
	DETAIL_ADDRESS,
	DETAIL_MAPPED_ADDRESS, /* stray words in call chains are all one */
	DETAIL_FUNCTION,       /* so are a function's addresses */
	DETAIL_NAME,	       /* and a binary's addresses that have no name */
	DETAIL_BINARY,	       /* and all of a binary's: no symbols are read */
};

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
};

struct cached_location {
	u64 address, tag;
	struct location *location;
};

struct machine {
	struct symbols *symbols;
	struct table threads, spaces, comms, locations;
	struct space kernel, nowhere;
	u64 last_version;
	struct cached_location *cache;
	enum detail detail;
};

void machine_init(struct machine *machine, struct symbols *symbols);
void machine_free(struct machine *machine);

/* Takes any record but a sample. */
void machine_apply(struct machine *machine, const struct record *record);

/* The thread of a sample. */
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

struct location *machine_resolve(struct machine *machine, const struct space *space, u64 address,
				 bool is_return);

/* machine_resolve() behind a cache. */
static inline struct location *machine_locate(struct machine *machine, const struct space *space,
					      u64 address, bool is_return)
{
	u64 tag = space->version << 2 | is_return << 1 | 1;
	u64 hash = (address + (tag << 24)) * GOLDEN_RATIO_64;
	struct cached_location *cached = &machine->cache[hash >> (64 - LOCATION_CACHE_BITS)];

	if (cached->address != address || cached->tag != tag)
		*cached = (struct cached_location){
			address, tag, machine_resolve(machine, space, address, is_return)
		};
	return cached->location;
}

#endif
