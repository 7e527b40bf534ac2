// SPDX-License-Identifier: GPL-2.0-only
#include "event/event.h"

#include <errno.h>
#include <linux/hw_breakpoint.h>
#include <sched.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "event/generic.h"

static char *copy_or_null(const char *text)
{
	return text ? must_strdup(text) : NULL;
}

struct event *event_list_add(struct event_list *list, const struct event *event)
{
	struct event *copy = vec_push(list, *event);

	copy->name = copy_or_null(copy->name);
	copy->unit = copy_or_null(copy->unit);
	copy->lacking = copy_or_null(copy->lacking);
	copy->tracepoint_path = copy_or_null(copy->tracepoint_path);
	copy->filter = copy_or_null(copy->filter);
	copy->cgroup = copy_or_null(copy->cgroup);
	copy->leader = list->count - 1;
	copy->first_copy = copy->leader;
	return copy;
}

void event_list_truncate(struct event_list *list, size_t count)
{
	while (list->count > count) {
		struct event *event = &list->items[--list->count];

		free(event->name);
		free(event->unit);
		free(event->lacking);
		free(event->tracepoint_path);
		free(event->filter);
		free(event->cgroup);
	}
}

void event_list_free(struct event_list *list)
{
	event_list_truncate(list, 0);
	pmu_set_free(&list->pmus);
	vec_free(list);
}

bool event_runs_on(const struct event *event, int cpu)
{
	return !event->pmu || !event->pmu->cpus.count || cpu_list_has(&event->pmu->cpus, cpu);
}

bool event_is_supported(const struct event_list *events, size_t first)
{
	vec_for_each(event, events)
		if (event->first_copy == first && !event->lacking)
			return true;
	return false;
}

size_t group_end(const struct event_list *events, size_t leader)
{
	size_t end = leader + 1;

	while (end < events->count && events->items[end].leader == leader)
		end++;
	return end;
}

bool is_grouped(const struct event_list *events, size_t index)
{
	size_t leader = events->items[index].leader;

	return leader + 1 < events->count && events->items[leader + 1].leader == leader;
}

bool group_runs_on(const struct event_list *events, size_t leader, int cpu)
{
	for (size_t index = leader, end = group_end(events, leader); index < end; index++)
		if (!event_runs_on(&events->items[index], cpu))
			return false;
	return true;
}

void event_add_to_name(struct event *event, const char *modifiers)
{
	char *name = event->name, *tail = name + strlen(name);
	bool open;

	while (tail > name && strchr(EVENT_MODIFIERS, tail[-1]))
		tail--;
	open = tail > name && strchr(":/", tail[-1]);
	event->name = must_format("%s%s%s", name, open ? "" : ":", modifiers);
	free(name);
}

void event_restrict_to_user(struct event *event)
{
	if (event->attr.exclude_kernel && event->attr.exclude_hv)
		return;
	event->attr.exclude_kernel = 1;
	event->attr.exclude_hv = 1;
	event_add_to_name(event, "u");
}

static int open_with(const struct perf_event_attr *attr, int pid, int cpu, int group, long flags)
{
	long fd = syscall(SYS_perf_event_open, attr, pid, cpu, group, flags | PERF_FLAG_FD_CLOEXEC);

	return fd < 0 ? -errno : (int)fd;
}

int event_attr_open(const struct perf_event_attr *attr, int pid, int cpu, int group)
{
	return open_with(attr, pid, cpu, group, 0);
}

int event_attr_open_cgroup(const struct perf_event_attr *attr, int cgroup, int cpu, int group)
{
	return open_with(attr, cgroup, cpu, group, PERF_FLAG_PID_CGROUP);
}

int event_attr_try(struct perf_event_attr attr)
{
	int fd;

	attr.size = sizeof(attr);
	attr.disabled = attr.exclude_kernel = attr.exclude_hv = attr.exclude_guest = 1;
	fd = event_attr_open(&attr, 0, -1, -1);
	if (fd >= 0)
		close(fd);
	return MIN(fd, 0);
}

int event_attr_try_cgroup(int cgroup)
{
	struct perf_event_attr idle = { .type = PERF_TYPE_SOFTWARE,
					.size = sizeof(idle),
					.config = PERF_COUNT_SW_DUMMY,
					.disabled = 1 };
	int fd = event_attr_open_cgroup(&idle, cgroup, sched_getcpu(), -1);

	if (fd >= 0)
		close(fd);
	return MIN(fd, 0);
}

static char *plain_attr_name(const struct perf_event_attr *attr)
{
	/* The upper half of a generic event's config may name a PMU. */
	u64 config = generic_needs_pmu(attr->type) ? (u32)attr->config : attr->config;
	const struct table_event *known =
		table_find_code(table_generic(), attr->type, config, NULL);

	if (known && attr->type < PERF_TYPE_MAX)
		return must_strdup(table_text(known->name));
	if (attr->type == PERF_TYPE_RAW)
		return must_format("raw 0x%llx", config);
	if (attr->type == PERF_TYPE_TRACEPOINT)
		return must_format("tracepoint %llu", config);
	if (attr->type == PERF_TYPE_BREAKPOINT)
		return must_format("mem:0x%llx:%s%s%s", (u64)attr->bp_addr,
				   attr->bp_type & HW_BREAKPOINT_R ? "r" : "",
				   attr->bp_type & HW_BREAKPOINT_W ? "w" : "",
				   attr->bp_type & HW_BREAKPOINT_X ? "x" : "");
	return must_format("type %u config 0x%llx", attr->type, config);
}

char *event_attr_name(const struct perf_event_attr *attr)
{
	bool filtered = attr->exclude_user || attr->exclude_kernel || attr->exclude_hv;
	char *plain = plain_attr_name(attr), *name;

	name = must_format("%s%s%s%s%s%.*s", plain, filtered || attr->precise_ip ? ":" : "",
			   filtered && !attr->exclude_kernel ? "k" : "",
			   filtered && !attr->exclude_user ? "u" : "",
			   filtered && !attr->exclude_hv ? "h" : "", (int)attr->precise_ip, "ppp");
	free(plain);
	return name;
}
