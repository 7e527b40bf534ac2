// SPDX-License-Identifier: GPL-2.0-only
#include "record/live.h"

#include <sys/ioctl.h>

#include "base/clock.h"

/*
 * A new program must be opened while it is still there, and a large batch no longer fits the
 * cache. So either makes the next pause the shortest; otherwise pauses double.
 */
#define PAUSE_MIN_NS	 (5 * NS_PER_MS)
#define PAUSE_MAX_NS	 (50 * NS_PER_MS)
#define LARGE_BATCH_SIZE (1 << 20)

/* Thousands of counters take long to read: that may cost one part in so many of our time. */
#define READING_PERIOD_NS (500 * NS_PER_MS)
#define READING_TIME_PART 200

static int visit_kernel_names(struct live *live, const struct record *sample)
{
	int err = 0;

	live->kernel_names.count = 0;
	kernel_code_name(&live->kernel, sample, &live->kernel_names);
	blob_for_each_record(note, &live->kernel_names)
	{
		const struct record record = {
			.kind = RECORD_KERNEL_SYMBOLS,
			.bytes = { (const u8 *)note, note->size },
			.kernel_symbols = ((const struct note_record *)note)->payload,
		};

		err = err ?: live->visit(live->context, &record);
	}
	return err;
}

static int visit_decoded(void *context, const struct record *record)
{
	struct live *live = context;

	if (record->kind == RECORD_SAMPLE)
		return visit_kernel_names(live, record) ?: live->visit(live->context, record);
	if (record->kind == RECORD_MAPPING)
		live->pause_ns = 0;
	shortfall_observe(&live->shortfall, record);
	return live->visit(live->context, record);
}

static void add_event(struct live *live, size_t first_copy)
{
	const struct counter_set *set = &live->sampling.set;
	const struct event *event = &set->events.items[first_copy];
	struct perf_event_attr attr = request_attr_for_file(event);
	struct recorded_event *recorded = recording_add_event(&live->recording, &attr);

	recorded->name = event->name;
	vec_for_each(counter, &set->counters) {
		u64 id;

		if (set->events.items[counter->event].first_copy == first_copy &&
		    !ioctl(counter->fd, PERF_EVENT_IOC_ID, &id))
			recording_add_id(&live->recording, recorded, id);
	}
}

static void open_recording(struct live *live)
{
	const struct event_list *events = &live->sampling.set.events;
	struct recording *recording = &live->recording;
	bool samples_kernel = false;

	recording_open_live(recording, "the running measurement", visit_decoded, live);
	uname(&live->system);
	recording->hostname = live->system.nodename;
	recording->kernel_release = live->system.release;
	recording->arch = live->system.machine;
	for (size_t i = 0; i < events->count; i++) {
		if (events->items[i].first_copy == i)
			add_event(live, i);
		samples_kernel |= !events->items[i].attr.exclude_kernel;
	}

	live->synthesized.trailer_size = recording->events.items[0]->layout.trailer.size;
	live->kernel =
		(struct kernel_code){ .binaries = &live->binaries, .out = &live->synthesized };
	live->shortfall = (struct shortfall){ .set = &live->sampling.set,
					      .workload = &live->workload,
					      .recording = recording,
					      .out = &live->synthesized };
	if (samples_kernel)
		kernel_code_load(&live->kernel);
}

int live_open(struct live *live)
{
	struct sampling *sampling = &live->sampling;
	int err;

	live->workload.finds_leftovers =
		sampling->target.kind == TARGET_COMMAND && !sampling->target.no_inherit;
	err = workload_init(&live->workload) ?: workload_prepare(&live->workload);
	target_set_command(&sampling->target, live->workload.pid);
	err = err ?: sampling_open(sampling);
	if (err)
		return err;
	open_recording(live);
	return backlog_start(&live->backlog, sampling, &live->recording);
}

/* Empties @records. */
static void feed(struct live *live, struct blob *records)
{
	blob_for_each_record(record, records)
	{
		if (record->type == PERF_RECORD_MMAP2)
			binaries_add_map(&live->binaries, (struct perf_record_mmap2 *)record);
		recording_feed(&live->recording, record);
	}
	records->count = 0;
}

/* The visitor may make more of them meanwhile, which wait for the next time. */
static void feed_synthesized(struct live *live)
{
	struct blob records = live->synthesized.records;

	live->synthesized.records = (struct blob){ 0 };
	feed(live, &records);
	vec_free(&records);
}

int live_describe(struct live *live)
{
	struct sampling *sampling = &live->sampling;
	bool with_data = false;

	/* Tracking starts before /proc is read, so that no map falls between the two. */
	counter_set_start_tracker(&sampling->set);
	if (sampling->target.kind == TARGET_TASKS)
		control_begin(&live->control, &sampling->set);

	vec_for_each(event, &sampling->set.events)
		with_data |= event->attr.mmap_data;
	synthesize_vdso(&live->synthesized);
	shortfall_begin(&live->shortfall);
	if (sampling->request.fields & PERF_SAMPLE_CGROUP)
		synthesize_cgroups(&live->synthesized);
	synthesize_tasks(&live->synthesized, &sampling->target, with_data);
	feed_synthesized(live);
	return recording_flush(&live->recording);
}

int live_start(struct live *live)
{
	if (live->sampling.target.kind != TARGET_TASKS)
		control_begin(&live->control, &live->sampling.set);
	live->next_reading = clock_now_ns() + READING_PERIOD_NS / 2;
	return workload_start(&live->workload);
}

static void read_counters(struct live *live)
{
	s64 start = clock_now_ns();

	counter_set_read(&live->sampling.set);
	live->counters_read = true;
	live->next_reading =
		start + MAX(READING_PERIOD_NS, (clock_now_ns() - start) * READING_TIME_PART);
}

static void drain(struct live *live)
{
	backlog_take(&live->backlog, &live->batch);
	if (live->batch.records.count > LARGE_BATCH_SIZE)
		live->pause_ns = 0;
}

void live_wait(struct live *live, s64 timeout_ns)
{
	struct workload *workload = &live->workload;
	struct pollfd fds[CONTROL_OWN_FDS];
	bool target_ended;

	live->pause_ns = MIN(MAX(2 * live->pause_ns, PAUSE_MIN_NS), PAUSE_MAX_NS);
	control_poll(&live->control, workload, fds, ARRAY_SIZE(fds),
		     MIN(live->pause_ns, MAX(timeout_ns, 0)));
	if (clock_now_ns() >= live->next_reading)
		read_counters(live);
	drain(live);
	target_ended = workload->argv ? !workload->pid : live->batch.tasks_ended;
	live->ended = target_ended || workload->interrupted || live->control.stopped;
}

void live_stop(struct live *live)
{
	counter_set_stop(&live->sampling.set);
	live->stopped = true;
	read_counters(live);
	drain(live);
	if (live->control.stopped)
		workload_terminate(&live->workload);
}

int live_deliver(struct live *live)
{
	int err;

	kernel_code_update(&live->kernel);
	feed_synthesized(live);
	feed(live, &live->batch.records);
	if (live->stopped)
		err = recording_flush(&live->recording);
	else
		err = recording_end_round(&live->recording);
	if (live->counters_read)
		shortfall_update(&live->shortfall, &live->batch, live->stopped);
	live->counters_read = false;
	feed_synthesized(live);
	return err;
}

void live_close(struct live *live)
{
	backlog_free(&live->backlog);
	if (live->recording.reader)
		recording_close(&live->recording);
	shortfall_free(&live->shortfall);
	kernel_code_free(&live->kernel);
	binaries_free(&live->binaries);
	vec_free(&live->batch.records);
	vec_free(&live->synthesized.records);
	vec_free(&live->kernel_names);
	sampling_free(&live->sampling);
}
