/* SPDX-License-Identifier: GPL-2.0-only */
/* The records between samples, in the words of perf script. */
#ifndef PMUCTL_VIEW_SCRIPT_RECORDS_H
#define PMUCTL_VIEW_SCRIPT_RECORDS_H

#include "perfdata/record.h"

#define KINDS_OF_MAPS (KIND_BIT(RECORD_MAPPING) | KIND_BIT(RECORD_DATA_MAPPING))
#define KINDS_OF_TASKS                                                           \
	(KIND_BIT(RECORD_COMM) | KIND_BIT(RECORD_EXEC) | KIND_BIT(RECORD_FORK) | \
	 KIND_BIT(RECORD_EXISTING_TASK) | KIND_BIT(RECORD_EXIT))

/* For a record of those kinds, a switch or a loss. The caller frees the text, and makes it plain. */
char *script_record_text(const struct record *record);

#endif
