// SPDX-License-Identifier: GPL-2.0-only
#include "cmd/target_options.h"

#include <errno.h>
#include <limits.h>
#include <unistd.h>

#include "base/log.h"
#include "base/text.h"
#include "event/narrow.h"

static int take_delay(struct target *target, const char *text)
{
	u64 delay = 0;
	bool until_told = !strcmp(text, "-1");
	int err = until_told ? 0 : options_number("-D", text, 0, INT_MAX, &delay);

	target->delay_ms = until_told ? -1 : (s64)delay;
	return err;
}

static int take_control(struct target *target, const char *text)
{
	target->control = text;
	if (text_starts_with(text, "fd:") || text_starts_with(text, "fifo:"))
		return 0;
	log_error("--control takes fd:N[,ACK] or fifo:PATH[,ACK], not '%s'", text);
	return -EINVAL;
}

static int take_cgroups(struct target *target, struct event_list *events, const char *text)
{
	bool for_all = !events->count && !target->cgroup && *text && !strchr(text, ',');

	target->in_cgroups = true;
	if (!for_all)
		return narrow_to_cgroups(events, text);
	target->cgroup = text;
	return 0;
}

static int exclude_self(struct event_list *events)
{
	char test[32];

	sprintf(test, "common_pid != %d", getpid());
	return narrow_by_filter(events, test);
}

int target_options_take(struct target *target, struct event_list *events, int key,
			const char *value)
{
	switch (key) {
	case 'D':
		return take_delay(target, value);
	case OPTION_CONTROL:
		return take_control(target, value);
	case 'G':
		return take_cgroups(target, events, value);
	case OPTION_FILTER:
		return narrow_by_filter(events, value);
	case OPTION_EXCLUDE_SELF:
		return exclude_self(events);
	case 'p':
		target->pids = value;
		break;
	case 't':
		target->tids = value;
		break;
	case 'u':
		target->user = value;
		break;
	case 'C':
		target->cpu_text = value;
		break;
	}
	target->all_cpus |= key == 'a';
	target->no_inherit |= key == 'i';
	target->all_user |= key == OPTION_ALL_USER;
	target->all_kernel |= key == OPTION_ALL_KERNEL;
	return 0;
}
