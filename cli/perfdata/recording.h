/* SPDX-License-Identifier: GPL-2.0-only */
/* Reading perf.data, from a file or a pipe, as a stream of decoded records in time order. */
#ifndef PMUCTL_PERFDATA_RECORDING_H
#define PMUCTL_PERFDATA_RECORDING_H

#include <time.h>

#include "base/build_id.h"
#include "base/table.h"
#include "perfdata/format.h"

#define NO_CPU UINT32_MAX

struct recorded_event {
	struct perf_event_attr attr;
	const char *name; /* NULL if the file has none; a profile fills it in */
	u32 index;	  /* in the recording's events */
};

struct raw_sample {
	const struct recorded_event *event;
	u64 ip, address, period;
	u32 cpu;
	const u64 *chain;
	size_t chain_length;
	const u64 *user_registers; /* one for each bit of sample_regs_user, or NULL */
	bool abi_32;
	struct bytes raw, user_stack;
};

/* An MMAP or MMAP2 of code, or a KSYMBOL with its name for a path. */
struct mapping_record {
	const char *path;
	u64 start, size, offset, inode, inode_generation;
	u32 pid;
	bool kernel;		  /* the kernel or a module */
	struct build_id build_id; /* its own, or from the header's table */
};

enum record_kind {
	RECORD_SAMPLE,
	RECORD_MAPPING,
	RECORD_KSYMBOL,
	RECORD_COMM,
	RECORD_EXEC,
	RECORD_FORK,
	RECORD_EXISTING_TASK, /* a fork from before the recording: its mappings follow */
	RECORD_KERNEL_SYMBOLS,
};

/* Valid, with all that it points to, only while it is being visited. */
struct record {
	enum record_kind kind;
	u32 cpu_mode; /* PERF_RECORD_MISC_KERNEL and its like */
	u32 pid, tid;
	u64 time;   /* of a sample, in nanoseconds */
	u64 offset; /* in the file, roughly if that is compressed */
	union {
		struct raw_sample sample;
		struct mapping_record mapping;
		const char *comm;
		struct {
			u32 pid, tid;
		} parent;
		const char *kernel_symbols;
	};
};

/* What pmuctl's driver said of one PMU. */
struct driver_note {
	const char *timer_reason; /* NULL unless it was in timer mode */
	u64 dropped;
};

/* Zero or NULL where the file does not say. */
struct recording {
	const char *path;
	VEC(struct recorded_event *) events; /* a pipe may add to them at any time */
	const char *hostname, *kernel_release, *recorder_version, *arch, *cpu_model, *cpu_id;
	VEC(const char *) command;
	u32 cpus_online;
	u64 memory_kb, first_sample_time, last_sample_time;
	struct timespec modified;
	u64 size; /* 0 for a pipe */
	bool foreign_byte_order;
	struct bytes tracing_data, vdso_image;
	u64 tracing_data_offset;
	struct table build_ids; /* by path */
	struct table strings;

	/* Complete after recording_read(). */
	u64 lost, throttles, dropped;
	bool timer_mode;
	struct table drivers; /* struct driver_note, by PMU name */
	bool has_hardware_trace;
	bool damaged; /* a message has said where */

	struct reader *reader;
};

/* Reads the header of @path, or of standard input for "-". Logs the cause of a failure. */
int recording_open(struct recording *recording, const char *path);
void recording_close(struct recording *recording);

/* Only the first damage is logged, since the rest often follows from it. */
__printf(3, 4) void recording_damage(struct recording *recording, u64 offset, const char *format,
				     ...);

/* A result other than 0 ends the reading. */
typedef int record_visitor(void *context, const struct record *record);

/*
 * Visits the records, once. A group's read gives a sample for each member that counted. Damage is
 * no failure: what is intact is visited. Returns 0, the visitor's result or a logged errno.
 */
int recording_read(struct recording *recording, record_visitor *visit, void *context);

#endif
