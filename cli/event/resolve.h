/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Finding the PMUs that a name belongs to. Each function appends one copy of @base for each PMU,
 * and logs the cause of any negative errno that it returns.
 */
#ifndef PMUCTL_EVENT_RESOLVE_H
#define PMUCTL_EVENT_RESOLVE_H

#include "event/event.h"

/* "name" or "name/terms/". Returns 1 if there is no such event. */
int resolve_name(struct event_list *list, const struct event *base, const char *name,
		 const char *terms);

/* "pmu/terms/". Returns 1 if there is no such PMU. */
int resolve_pmu(struct event_list *list, const struct event *base, const char *pattern,
		const char *terms);

/* Says why neither function found @name. */
void resolve_log_unknown(struct event_list *list, const char *name, bool may_be_pmu);

#endif
