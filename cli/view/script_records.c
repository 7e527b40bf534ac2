// SPDX-License-Identifier: GPL-2.0-only
#include "view/script_records.h"

#include <stdlib.h>
#include <sys/mman.h>

#include "base/alloc.h"

/* The PROT_ and MAP_ bits used here are the same on every architecture. */
static char *file_and_access(const struct mapping_record *mapping)
{
	const struct mapping_details *details = &mapping->details;
	char id[BUILD_ID_TEXT_MAX], access[] = {
		details->protection & PROT_READ ? 'r' : '-',
		details->protection & PROT_WRITE ? 'w' : '-',
		details->protection & PROT_EXEC ? 'x' : '-',
		details->flags & MAP_SHARED ? 's' : 'p',
		'\0',
	};

	if (details->by_build_id)
		return must_format(" <%s>]: %s", build_id_format(&mapping->build_id, id), access);
	return must_format(" %02x:%02x %llu %llu]: %s", details->major, details->minor,
			   mapping->inode, mapping->inode_generation, access);
}

static char *mapping_text(const struct record *record)
{
	const struct mapping_record *mapping = &record->mapping;
	const char *old_access = record->kind == RECORD_MAPPING ? "]: x" : "]: r";
	char *file = mapping->details.known ? file_and_access(mapping) : NULL;
	char *text =
		must_format("PERF_RECORD_MMAP%s %d/%d: [%#llx(%#llx) @ %#llx%s %s", file ? "2" : "",
			    (int)record->pid, (int)record->tid, mapping->start, mapping->size,
			    mapping->offset, file ?: old_access, mapping->path);

	free(file);
	return text;
}

static char *switch_text(const struct switch_record *change)
{
	const char *going_out = change->preempted ? "OUT preempt" : "OUT";
	const char *direction = change->out ? going_out : "IN";

	if (!change->cpu_wide)
		return must_format("PERF_RECORD_SWITCH %-11s", direction);
	return must_format("PERF_RECORD_SWITCH_CPU_WIDE %-11s  %s pid/tid: %5d/%-5d", direction,
			   change->out ? "next" : "prev", (int)change->other_pid,
			   (int)change->other_tid);
}

char *script_record_text(const struct record *record)
{
	int pid = (int)record->pid, tid = (int)record->tid;

	switch (record->kind) {
	case RECORD_MAPPING:
	case RECORD_DATA_MAPPING:
		return mapping_text(record);
	case RECORD_COMM:
	case RECORD_EXEC:
		return must_format("PERF_RECORD_COMM%s: %s:%d/%d",
				   record->kind == RECORD_EXEC ? " exec" : "", record->comm, pid,
				   tid);
	case RECORD_SWITCH:
		return switch_text(&record->context_switch);
	case RECORD_LOST:
		return must_format("PERF_RECORD_LOST lost %llu", record->lost);
	default:
		return must_format("PERF_RECORD_%s(%d:%d):(%d:%d)",
				   record->kind == RECORD_EXIT ? "EXIT" : "FORK", pid, tid,
				   (int)record->parent.pid, (int)record->parent.tid);
	}
}
