/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Options that narrow the events named before them. A function logs the cause and returns -EINVAL
 * to refuse its @text.
 */
#ifndef PMUCTL_EVENT_NARROW_H
#define PMUCTL_EVENT_NARROW_H

#include "event/event.h"
#include "event/folder.h"

/* --filter, for the tracepoints of the last -e. Several filters must all match. */
int narrow_by_filter(struct event_list *events, const char *text);

/* -G: one cgroup for all the events since the last -G, or one for each. An empty name is none. */
int narrow_to_cgroups(struct event_list *events, const char *text);

/* --for-each-cgroup: the whole list once for each of the @cgroups, which are at least one. */
void narrow_to_each_cgroup(struct event_list *events, const struct name_list *cgroups);

#endif
