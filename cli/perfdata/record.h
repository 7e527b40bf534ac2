/* SPDX-License-Identifier: GPL-2.0-only */
/* One record of a recording: as it lies in memory, and decoded. */
#ifndef PMUCTL_PERFDATA_RECORD_H
#define PMUCTL_PERFDATA_RECORD_H

#include "base/build_id.h"
#include "perfdata/cursor.h"
#include "perfdata/format.h"

#define NO_CPU	 UINT32_MAX
#define NO_FIELD UINT8_MAX

/* Offsets in a series of fields that take one word each; NO_FIELD for those that it lacks. */
struct word_fields {
	u8 ip, tid, time, address, id, cpu, period;
	u8 size; /* of the series */
};

struct sample_layout {
	struct word_fields head;    /* starts a sample; the fields that vary in size follow */
	struct word_fields trailer; /* ends each of the kernel's other records */
};

struct recorded_event {
	struct perf_event_attr attr;
	struct sample_layout layout;
	const char *name; /* NULL if the file has none; a profile fills it in */
	u32 index;	  /* in the recording's events */
};

/* A record of which only the header has been read. */
struct raw_record {
	u32 type;
	u16 misc, size;
	struct cursor body;
	u64 offset;
};

struct raw_sample {
	const struct recorded_event *event;
	u64 ip, address, period;
	u32 cpu;
	bool abi_32;
	const u64 *chain;
	size_t chain_length;
	const u64 *user_registers; /* one for each bit of sample_regs_user, or NULL */
	struct bytes raw, user_stack;
	const char *cgroup; /* one pointer for each path; NULL if unknown */
};

/* What only an MMAP2 says. */
struct mapping_details {
	bool known, by_build_id; /* or else by device and inode */
	u32 major, minor, protection, flags;
};

/* An MMAP or MMAP2, or a KSYMBOL with its name for a path. */
struct mapping_record {
	const char *path;
	u64 start, size, offset, inode, inode_generation;
	u64 time; /* 0 if unknown */
	u32 pid;
	bool kernel;		  /* the kernel or a module */
	struct build_id build_id; /* its own, or from the header's table */
	struct mapping_details details;
};

struct switch_record {
	bool out, preempted;
	bool cpu_wide;		  /* only then is the other task known */
	u32 other_pid, other_tid; /* the next task if this one goes out, else the previous */
};

/* Where a record that is no sample was written. A recorder's own records have zeroes. */
struct record_origin {
	const struct recorded_event *event; /* NULL if there is none yet */
	u32 cpu, pid, tid;
};

enum record_kind {
	RECORD_OTHER, /* nothing in it is for the visitor, but perhaps its bytes */
	RECORD_SAMPLE,
	RECORD_MAPPING, /* of code */
	RECORD_DATA_MAPPING,
	RECORD_KSYMBOL,
	RECORD_COMM,
	RECORD_EXEC,
	RECORD_FORK,
	RECORD_EXISTING_TASK, /* a fork from before the recording: its mappings follow */
	RECORD_EXIT,
	RECORD_SWITCH,
	RECORD_LOST,
	RECORD_KERNEL_SYMBOLS,
};

#define KIND_BIT(kind) (1U << (kind))

/* Valid, with all that it points to, only while it is being visited. */
struct record {
	enum record_kind kind;
	u32 cpu_mode;	    /* PERF_RECORD_MISC_KERNEL and its like */
	u32 pid, tid;	    /* of the thread that it is about */
	u64 time;	    /* in nanoseconds; 0 if it has none */
	u64 offset;	    /* in the file, roughly if that is compressed */
	struct bytes bytes; /* all of it, from its perf_event_header */
	struct record_origin origin;
	union {
		struct raw_sample sample;
		struct mapping_record mapping;
		const char *comm;
		struct {
			u32 pid, tid;
		} parent;
		struct switch_record context_switch;
		u64 lost;
		const char *kernel_symbols;
	};
};

/* A result other than 0 ends the reading. */
typedef int record_visitor(void *context, const struct record *record);

#endif
