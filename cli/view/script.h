/* SPDX-License-Identifier: GPL-2.0-only */
/* Every sample as text, laid out as by perf script. */
#ifndef PMUCTL_VIEW_SCRIPT_H
#define PMUCTL_VIEW_SCRIPT_H

#include "profile/profile.h"

enum script_field {
	FIELD_COMM = 1 << 0,
	FIELD_PID = 1 << 1,
	FIELD_TID = 1 << 2,
	FIELD_CPU = 1 << 3,
	FIELD_TIME = 1 << 4,
	FIELD_PERIOD = 1 << 5,
	FIELD_EVENT = 1 << 6,
	FIELD_TRACE = 1 << 7,
	FIELD_ADDR = 1 << 8,
	FIELD_IP = 1 << 9,
	FIELD_SYM = 1 << 10,
	FIELD_SYMOFF = 1 << 11,
	FIELD_DSO = 1 << 12,
	FIELD_DSOFF = 1 << 13,
	FIELD_SRCLINE = 1 << 14,
};

/* Changes to the usual fields. */
struct field_choice {
	u32 added, removed;
};

struct script_layout {
	/* By the attribute's type; every later type counts as PERF_TYPE_RAW. */
	struct field_choice fields[PERF_TYPE_RAW + 1];
	u32 other_kinds; /* KIND_BIT()s of the records to show beside samples */
	bool nanoseconds, hide_stacks;
};

/* The fields that @event was recorded without. */
u32 script_missing_fields(const struct recorded_event *event);

/* Returns as profile_read() does, or -EIO if standard output fails. */
int script_print(struct profile *profile, const struct script_layout *layout);

#endif
