/* SPDX-License-Identifier: GPL-2.0-only */
/* The kernel's tracepoints, from tracefs. */
#ifndef PMUCTL_EVENT_TRACEPOINT_H
#define PMUCTL_EVENT_TRACEPOINT_H

#include "event/event.h"

/* Appends "system:name" for each match of the two globs. Returns a negative errno or 0. */
int tracepoint_list(struct name_list *names, const char *system, const char *name);

/* Appends a copy of @base for each match. Logs the cause and returns a negative errno if none. */
int tracepoint_resolve(struct event_list *list, const struct event *base, const char *system,
		       const char *name);

/* The cause of and cure for an @error of tracepoint_list(). */
const char *tracepoint_explain(int error);

#endif
