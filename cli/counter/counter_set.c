// SPDX-License-Identifier: GPL-2.0-only
#include "counter/counter_set.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/log.h"
#include "host/cgroup.h"
#include "host/diagnose.h"
#include "host/paranoid.h"

#define ATTACH_TRIES 5
#define HELD_MAX     64
/* The kernel refuses a group whose reading would be larger. */
#define READING_WORDS_MAX 2048

void counter_set_init(struct counter_set *set, const struct request *request)
{
	*set = (struct counter_set){ .request = *request };
	request_build(request, &set->events);
	vec_for_each(event, &set->events) {
		char *reason = event->lacking;

		if (reason)
			event->lacking = diagnose_open(&(struct open_failure){ event });
		free(reason);
	}
}

/* Opens @attr where @counter says. Returns a descriptor or a negative errno. */
static int open_attr(struct perf_event_attr *attr, const struct counter *counter, int cgroup,
		     int group)
{
	attr->disabled = counter->leads;
	attr->enable_on_exec = counter->waits_for_exec;
	if (cgroup >= 0)
		return event_attr_open_cgroup(attr, cgroup, counter->cpu, group);
	return event_attr_open(attr, counter->tid, counter->cpu, group);
}

static bool is_offline(const struct target *target, const struct counter *counter)
{
	return counter->cpu >= 0 && !cpu_list_has(&target->online, counter->cpu);
}

static int open_adapting(struct counter_set *set, const struct counter *counter, int cgroup,
			 int group)
{
	struct event *event = &set->events.items[counter->event];
	struct perf_event_attr attr = event->attr;
	int fd;

	/* Such a CPU's ring may be smaller than the mark. With none, the kernel takes half of it. */
	if (is_offline(set->request.target, counter))
		attr.wakeup_watermark = 0;
	do {
		fd = open_attr(&attr, counter, cgroup, group);
	} while (request_lessen(event, &attr, fd));
	attr.wakeup_watermark = event->attr.wakeup_watermark;
	/* A denial is to be explained for what the user asked. */
	if (!error_means_denied(fd))
		set->restricted |= request_accept(event, &attr);
	return fd;
}

static int fail(struct counter_set *set, int error, char *diagnosis)
{
	free(set->diagnosis);
	set->diagnosis = diagnosis;
	return error;
}

static const struct counter *find_counter(const struct counter_set *set, size_t event)
{
	vec_for_each(counter, &set->counters)
		if (counter->event == event)
			return counter;
	return NULL;
}

/* Returns 0 if the other events can go on without this one. */
static int take_failure(struct counter_set *set, const struct counter *counter, int error)
{
	struct event *event = &set->events.items[counter->event];
	struct open_failure failure = { .event = event,
					.pid = counter->tid,
					.cpu = counter->cpu,
					.in_group = !counter->leads,
					.error = -error };
	bool out_of_reach = error_means_unsupported(error) ||
			    (error == -EACCES && request_needs_kernel(event) && counter->tid >= 0);
	bool breaks_group = error == -EINVAL && failure.in_group;
	const struct counter *elsewhere = find_counter(set, counter->event);

	if (!out_of_reach || breaks_group)
		return fail(set, error, diagnose_open(&failure));
	/* The count of some CPUs or threads would pass for that of all. */
	if (elsewhere && elsewhere->cpu != counter->cpu)
		return fail(set, error, diagnose_some_cpus(&failure, elsewhere->cpu));
	if (elsewhere || set->request.sampling)
		return fail(set, error, diagnose_open(&failure));
	event->lacking = event->unasked ? must_strdup("") : diagnose_open(&failure);
	return 0;
}

static bool waits_for_exec(const struct target *target, pid_t tid, bool only_tracks)
{
	return target->kind == TARGET_COMMAND && tid >= 0 && (only_tracks || !target->delay_ms);
}

/* Whether a failure to open @counter only says that there is nothing to measure there. */
static bool is_gone(const struct target *target, const struct counter *counter, int error)
{
	return is_offline(target, counter) || (error == -ESRCH && target->tasks.count > 1);
}

/* Opens the members of one group in one place. */
static int open_members(struct counter_set *set, size_t leader, pid_t tid, int cpu, int cgroup)
{
	const struct target *target = set->request.target;
	int group = -1, err = 0;

	for (size_t i = leader, end = group_end(&set->events, leader); !err && i < end; i++) {
		const struct event *event = &set->events.items[i];
		struct counter counter = { .tid = tid, .cpu = cpu, .event = i, .leads = group < 0 };

		if (event->tool || (event->lacking && !set->request.sampling))
			continue;
		counter.waits_for_exec =
			counter.leads && waits_for_exec(target, tid, event->only_tracks);
		counter.fd =
			event->lacking ? -EOPNOTSUPP : open_adapting(set, &counter, cgroup, group);
		if (counter.fd < 0 && is_gone(target, &counter, counter.fd))
			break;
		if (counter.fd < 0) {
			err = take_failure(set, &counter, counter.fd);
			continue;
		}
		vec_push(&set->counters, counter);
		if (counter.leads)
			group = counter.fd;
		if (event->filter && ioctl(counter.fd, PERF_EVENT_IOC_SET_FILTER, event->filter))
			err = fail(set, -EBADMSG, diagnose_filter(event));
	}
	return err;
}

/* A task's counter would follow it to CPUs that another PMU counts as well. */
static bool must_stay_on_its_cpus(const struct event_list *events, size_t leader)
{
	for (size_t i = leader, end = group_end(events, leader); i < end; i++)
		if (events->items[i].pmu && events->items[i].pmu->overlapped_by)
			return true;
	return false;
}

static int open_everywhere(struct counter_set *set, size_t leader, int cgroup)
{
	const struct event *event = &set->events.items[leader];
	const struct target *target = set->request.target;
	const struct cpu_list *cpus = &target->present;
	bool per_cpu = set->request.sampling || target->kind == TARGET_CPUS ||
		       must_stay_on_its_cpus(&set->events, leader);
	int err = 0;

	if (event_is_uncore(event)) {
		vec_for_each(cpu, &event->pmu->cpus)
			err = err ?: open_members(set, leader, -1, *cpu, cgroup);
		return err;
	}
	if (target->kind == TARGET_CPUS)
		cpus = event->only_tracks ? &target->online : &target->cpus;
	vec_for_each(task, &target->tasks) {
		if (!per_cpu) {
			err = err ?: open_members(set, leader, task->tid, -1, cgroup);
			continue;
		}
		vec_for_each(cpu, cpus)
			if (!err && group_runs_on(&set->events, leader, *cpu))
				err = open_members(set, leader, task->tid, *cpu, cgroup);
	}
	return err;
}

static void close_from(struct counter_set *set, size_t first)
{
	while (set->counters.count > first) {
		int fd = set->counters.items[--set->counters.count].fd;

		if (fd >= 0)
			close(fd);
	}
}

static int open_group(struct counter_set *set, size_t leader)
{
	struct event *events = set->events.items;
	size_t first = set->counters.count, end = group_end(&set->events, leader);
	int cgroup = -1, err;
	bool weak = false;

	if (events[leader].cgroup) {
		cgroup = cgroup_open(events[leader].cgroup, &set->diagnosis);
		if (cgroup < 0)
			return -ENOTDIR;
	}
	for (size_t i = leader; i < end; i++)
		weak |= events[i].weak_group;
	err = open_everywhere(set, leader, cgroup);
	if (err == -EINVAL && weak) {
		/* The caller comes to the other members next, as leaders of their own. */
		close_from(set, first);
		for (size_t i = leader; i < end; i++)
			events[i].leader = i;
		err = open_everywhere(set, leader, cgroup);
	}
	if (cgroup >= 0)
		close(cgroup);
	return err;
}

static int open_clock(struct counter_set *set, pid_t tid, int cpu)
{
	const struct target *target = set->request.target;
	struct event event = { .name = "dummy", .attr = request_clock(&set->events) };
	struct counter clock = { .tid = tid, .cpu = cpu, .leads = true };

	clock.waits_for_exec = waits_for_exec(target, tid, false);
	clock.fd = open_attr(&event.attr, &clock, -1, -1);
	if (clock.fd >= 0)
		vec_push(&set->clocks, clock);
	else if (!is_gone(target, &clock, clock.fd))
		return fail(set, clock.fd,
			    diagnose_open(&(struct open_failure){ &event, tid, cpu,
								  .error = -clock.fd }));
	return 0;
}

/*
 * A task's counter stays enabled while the task is on a CPU where it cannot count, so its own
 * times do not tell a lack of counters from a stay on another cluster.
 */
static int open_clocks(struct counter_set *set)
{
	const struct target *target = set->request.target;
	bool has_core = false, some_cpus = false;
	int err = 0;

	vec_for_each(event, &set->events) {
		if (!event_is_core(event) || event->lacking)
			continue;
		has_core = true;
		vec_for_each(cpu, &target->present)
			some_cpus |= !event_runs_on(event, *cpu);
	}
	vec_for_each(task, &target->tasks) {
		if (some_cpus) {
			vec_for_each(cpu, &target->present)
				err = err ?: open_clock(set, task->tid, *cpu);
		} else if (has_core && set->request.sampling) {
			err = err ?: open_clock(set, task->tid, -1);
		}
	}
	return err;
}

static int open_all(struct counter_set *set)
{
	int err = 0;

	counter_set_close(set);
	for (size_t i = 0; !err && i < set->events.count; i = group_end(&set->events, i))
		if (!counter_set_leaves_out(set, i))
			err = open_group(set, i);
	if (!err && set->request.target->kind != TARGET_CPUS)
		err = open_clocks(set);
	return err;
}

/* Nothing tells whether a thread that started meanwhile has inherited our events. */
static int attach(struct counter_set *set)
{
	for (int tries = 0; tries < ATTACH_TRIES; tries++) {
		int err = open_all(set);

		if (err || !target_find_new_threads(set->request.target))
			return err;
	}
	log_warning("threads kept starting while pmuctl attached, so it may miss some of those\n"
		    "to be sure of all, run the program under pmuctl, or use -a");
	return 0;
}

int counter_set_open(struct counter_set *set)
{
	int held[HELD_MAX], held_count = 0, err;

	/*
	 * The first open and the last close of an event can have the kernel patch its code, so the
	 * old ones stay until the new are open. Breakpoints are too few for that.
	 */
	vec_for_each(counter, &set->counters) {
		if (held_count == HELD_MAX || set->request.target->kind != TARGET_COMMAND)
			break;
		if (set->events.items[counter->event].attr.type != PERF_TYPE_BREAKPOINT) {
			held[held_count++] = counter->fd;
			counter->fd = -1;
		}
	}
	set->missed_cpus.count = 0;
	if (set->request.sampling || set->request.target->kind == TARGET_CPUS)
		hotplug_watch(&set->hotplug);
	err = attach(set);
	while (held_count)
		close(held[--held_count]);
	return err;
}

void counter_set_close(struct counter_set *set)
{
	close_from(set, 0);
	while (set->clocks.count)
		close(set->clocks.items[--set->clocks.count].fd);
}

void counter_set_free(struct counter_set *set)
{
	counter_set_close(set);
	vec_free(&set->counters);
	vec_free(&set->clocks);
	vec_free(&set->missed_cpus);
	vec_free(&set->hotplug);
	event_list_free(&set->events);
	free(set->diagnosis);
	set->diagnosis = NULL;
}

void counter_set_note_restriction(const struct counter_set *set)
{
	if (set->restricted)
		log_note(
			"measuring user space only, as kernel.perf_event_paranoid is %d; see 'pmuctl doctor'",
			paranoid_level());
}

void counter_set_start_tracker(const struct counter_set *set)
{
	vec_for_each(counter, &set->counters)
		if (set->events.items[counter->event].only_tracks && !counter->waits_for_exec)
			ioctl(counter->fd, PERF_EVENT_IOC_ENABLE, 0);
}

static void switch_counter(struct counter *counter, bool on)
{
	if (counter->leads && !(on && counter->waits_for_exec))
		ioctl(counter->fd, on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
	counter->waits_for_exec = false;
}

static void switch_events(struct counter_set *set, bool on)
{
	vec_for_each(counter, &set->counters)
		if (!set->events.items[counter->event].only_tracks)
			switch_counter(counter, on);
}

/* The clocks run inside the events' time, so that the gap between the two never looks like a loss. */
void counter_set_start(struct counter_set *set)
{
	switch_events(set, true);
	vec_for_each(clock, &set->clocks)
		switch_counter(clock, true);
}

void counter_set_stop(struct counter_set *set)
{
	vec_for_each(clock, &set->clocks)
		switch_counter(clock, false);
	switch_events(set, false);
}

void counter_set_stop_groups(const struct counter_set *set)
{
	vec_for_each(counter, &set->counters)
		if (counter->leads && is_grouped(&set->events, counter->event))
			ioctl(counter->fd, PERF_EVENT_IOC_DISABLE, 0);
}

/* The words are a value or a group's size, the two times, an id and the lost records. */
static void read_counter(struct counter *counter, u64 format)
{
	u64 words[READING_WORDS_MAX];
	size_t size = (3 + !!(format & PERF_FORMAT_ID) + !!(format & READ_LOST)) * sizeof(u64);

	counter->evicted = read(counter->fd, words,
				format & PERF_FORMAT_GROUP ? sizeof(words) : size) < (ssize_t)size;
	if (!counter->evicted)
		counter->last = (struct reading){ words[0], words[1], words[2],
						  format & READ_LOST ? words[4] : 0 };
}

/* The kernel drops a CPU's own events when it goes offline, and takes none while it is. */
static void find_missed_cpus(struct counter_set *set)
{
	const struct target *target = set->request.target;
	struct cpu_list started = { 0 };

	hotplug_find_started(&set->hotplug, &started);
	vec_for_each(cpu, &started) {
		bool missed = !cpu_list_has(&target->present, *cpu);

		if (target->kind == TARGET_CPUS)
			missed = !target->cpu_text || cpu_list_has(&target->cpus, *cpu);
		if (missed)
			cpu_list_add(&set->missed_cpus, *cpu);
	}
	vec_free(&started);
}

void counter_set_read(struct counter_set *set)
{
	vec_for_each(clock, &set->clocks)
		read_counter(clock, 0);
	vec_for_each(counter, &set->counters)
		read_counter(counter, set->events.items[counter->event].attr.read_format);
	if (set->hotplug.count)
		find_missed_cpus(set);
}

void counter_set_rebase(struct counter_set *set)
{
	vec_for_each(clock, &set->clocks)
		clock->base = clock->last;
	vec_for_each(counter, &set->counters)
		counter->base = counter->last;
}

void counter_set_unbase(struct counter_set *set)
{
	vec_for_each(clock, &set->clocks)
		clock->base = (struct reading){ 0 };
	vec_for_each(counter, &set->counters)
		counter->base = (struct reading){ 0 };
}
