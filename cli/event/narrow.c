// SPDX-License-Identifier: GPL-2.0-only
#include "event/narrow.h"

#include <errno.h>

#include "base/log.h"

int narrow_by_filter(struct event_list *events, const char *text)
{
	if (!events->count) {
		log_error("--filter goes after the -e with its tracepoint");
		return -EINVAL;
	}
	for (size_t i = events->last_parsed; i < events->count; i++) {
		struct event *event = &events->items[i];
		char *old = event->filter;

		if (event->attr.type != PERF_TYPE_TRACEPOINT) {
			log_error(
				"--filter is for tracepoints; give '%s' an -e of its own, after it",
				event->name);
			return -EINVAL;
		}
		event->filter = old ? must_format("(%s) && (%s)", old, text) : must_strdup(text);
		free(old);
	}
	return 0;
}

int narrow_to_cgroups(struct event_list *events, const char *text)
{
	char *names = must_strdup(text), *rest = strchr(text, ',') ? names : NULL;
	bool one_for_all = !rest;
	int err = 0;

	for (size_t i = events->next_for_cgroup; !err && i < events->count; i++) {
		struct event *event = &events->items[i];
		const char *name = events->items[event->first_copy].cgroup;

		if (event->first_copy == i)
			name = one_for_all ? text : strsep(&rest, ",");
		if (name && *name)
			event->cgroup = must_strdup(name);
		if (!events_share_cgroup(event, &events->items[event->leader])) {
			log_error("-G: '%s' must have the cgroup of its group's leader",
				  event->name);
			err = -EINVAL;
		}
	}
	if (!err && ((rest && *rest) || events->next_for_cgroup == events->count)) {
		log_error("-G names more cgroups than there are events before it");
		err = -EINVAL;
	}
	events->next_for_cgroup = events->count;
	free(names);
	return err;
}

void narrow_to_each_cgroup(struct event_list *events, const struct name_list *cgroups)
{
	size_t length = events->count;

	for (size_t i = length; i < length * cgroups->count; i++) {
		struct event before = events->items[i - length];
		struct event *copy = event_list_add(events, &before);

		copy->leader = before.leader + length;
		copy->first_copy = before.first_copy + length;
	}
	for (size_t i = 0; i < events->count; i++)
		events->items[i].cgroup = must_strdup(cgroups->items[i / length]);
}
