// SPDX-License-Identifier: GPL-2.0-only
#include "perfdata/decode.h"

/* Newer than some <linux/perf_event.h>. */
#define MISC_LOST_SAMPLES_BPF (1 << 15)

void decoder_set_visitor(struct record_decoder *decoder, record_visitor *visit, void *context)
{
	decoder->visit = decoder->deferred.visit = visit;
	decoder->context = decoder->deferred.context = context;
	decoder->deferred.unjoined = &decoder->recording->unjoined_samples;
}

static __always_inline const struct word_fields *fields_of(const struct recorded_event *event,
							   const struct raw_record *raw)
{
	return raw->type == PERF_RECORD_SAMPLE ? &event->layout.head : &event->layout.trailer;
}

/* All events of a recording have their ids in the same place. */
static __always_inline const struct recorded_event *find_event(const struct recording *recording,
							       const struct raw_record *raw)
{
	const struct recorded_event *first, *event;
	const struct word_fields *fields;
	struct cursor id;

	if (!recording->events.count)
		return NULL;
	first = recording->events.items[0];
	if (recording->events.count == 1)
		return first;

	fields = fields_of(first, raw);
	id = sample_field(raw, fields, fields->id);
	event = recording_find_event(recording, cursor_u64(&id));
	/* Records that the recorder made up have no id. */
	return event || raw->type == PERF_RECORD_SAMPLE ? event : first;
}

u64 decode_time(const struct recording *recording, const struct raw_record *raw)
{
	const struct recorded_event *event = find_event(recording, raw);
	const struct word_fields *fields;
	struct cursor in;
	u64 time;

	/* Where only samples have times, holding them back would let later mappings overtake. */
	if (!event || event->layout.trailer.time == NO_FIELD)
		return 0;
	fields = fields_of(event, raw);
	in = sample_field(raw, fields, fields->time);
	time = cursor_u64(&in);
	return time == UINT64_MAX ? 0 : time;
}

static inline int visit_or_defer(struct record_decoder *decoder, const struct record *record)
{
	if (sample_is_deferred(&record->sample))
		return deferred_take_sample(&decoder->deferred, record);
	return decoder->visit(decoder->context, record);
}

/* Each event that was read gets a sample, of what it has counted since its last. */
static int visit_counts(struct record_decoder *decoder, struct record *record)
{
	const struct perf_event_attr *attr = &record->sample.event->attr;
	struct sample_extras *extras = &decoder->extras;
	int err = 0;

	for (u64 i = 0; !err && i < extras->count_total; i++) {
		struct sample_count count = sample_next_count(&extras->counts, attr->read_format);
		u64 counter[] = { count.id, attr->inherit ? record->tid : 0 }, *last;

		record->sample.event = recording_find_event(decoder->recording, count.id);
		if (!record->sample.event) {
			recording_damage(decoder->recording, record->offset,
					 "a count belongs to no known event");
			continue;
		}
		last = table_get(&decoder->last_counts, counter, sizeof(counter), sizeof(*last));
		/* A count starts again when a new thread gets an old one's id. */
		record->sample.period = count.value >= *last ? count.value - *last : count.value;
		*last = count.value;
		if (record->sample.period)
			err = visit_or_defer(decoder, record);
	}
	return err;
}

static int visit_sample(struct record_decoder *decoder, struct raw_record *raw,
			struct record *record)
{
	struct recording *recording = decoder->recording;
	const struct recorded_event *event = find_event(recording, raw);
	struct sample_extras *extras = &decoder->extras;

	if (!event) {
		recording_damage(recording, raw->offset, "a sample belongs to no known event");
		return 0;
	}
	record->kind = RECORD_SAMPLE;
	record->sample.event = event;
	if (!sample_decode(&raw->body, record, extras)) {
		recording_damage(recording, raw->offset, "a sample is shorter than its fields");
		return 0;
	}
	if (event->attr.sample_type & PERF_SAMPLE_CGROUP) {
		const char **path = table_find(&decoder->cgroups, &extras->cgroup_id, sizeof(u64));

		record->sample.cgroup = path ? *path : NULL;
	}
	if (event->attr.sample_type & PERF_SAMPLE_READ && extras->count_total &&
	    event->attr.read_format & PERF_FORMAT_ID && !recording->whole_groups)
		return visit_counts(decoder, record);
	return visit_or_defer(decoder, record);
}

static void take_mapping(const struct recording *recording, struct raw_record *raw,
			 struct record *record)
{
	struct mapping_record *mapping = &record->mapping;
	struct mapping_details *details = &mapping->details;
	struct cursor *in = &raw->body;

	record->pid = cursor_u32(in);
	record->tid = cursor_u32(in);
	mapping->time = record->time;
	mapping->kernel = (raw->misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL;
	mapping->pid = record->pid;
	mapping->start = cursor_u64(in);
	mapping->size = cursor_u64(in);
	mapping->offset = cursor_u64(in);
	if (raw->type == PERF_RECORD_MMAP2) {
		details->known = true;
		details->by_build_id = raw->misc & PERF_RECORD_MISC_MMAP_BUILD_ID;
		if (details->by_build_id) {
			u8 size = cursor_u8(in);

			mapping->build_id.size = MIN(size, BUILD_ID_MAX);
			cursor_take(in, sizeof(((struct perf_record_mmap2 *)0)->reserved));
			cursor_copy(in, mapping->build_id.bytes, PERF_BUILD_ID_MAX);
		} else {
			details->major = cursor_u32(in);
			details->minor = cursor_u32(in);
			mapping->inode = cursor_u64(in);
			mapping->inode_generation = cursor_u64(in);
		}
		details->protection = cursor_u32(in);
		details->flags = cursor_u32(in);
	}
	mapping->path = cursor_text(in);
	if (!mapping->build_id.size)
		mapping->build_id = recording_find_build_id(recording, mapping->path);
}

/* Before perf 3.12, the record that now carries notes named an event by its config. */
static void take_old_event_name(struct recording *recording, struct cursor in)
{
	u64 config = cursor_u64(&in);
	const char *name = cursor_text(&in);

	vec_for_each(event, &recording->events)
		if ((*event)->attr.type == PERF_TYPE_TRACEPOINT &&
		    (*event)->attr.config == config && *name)
			(*event)->name = table_intern_text(&recording->strings, name);
}

static void sum_drivers(struct recording *recording)
{
	recording->dropped = 0;
	vec_for_each(value, &recording->notes.drivers.values) {
		const struct noted_driver *driver = *value;

		recording->dropped += driver->dropped;
		recording->timer_mode |= !!driver->timer_reason;
	}
}

static enum record_kind take_note(struct recording *recording, struct cursor *in,
				  struct record *record)
{
	struct cursor whole = *in;
	const char *magic = (const char *)cursor_take(in, strlen(NOTE_MAGIC));
	u8 kind = cursor_u8(in), version = cursor_u8(in);

	if (in->overrun || memcmp(magic, NOTE_MAGIC, strlen(NOTE_MAGIC)) != 0) {
		take_old_event_name(recording, whole);
		return RECORD_OTHER;
	}
	if (version != NOTE_VERSION)
		return RECORD_OTHER;
	if (kind == NOTE_KERNEL_SYMBOLS) {
		record->kernel_symbols = cursor_text(in);
		return RECORD_KERNEL_SYMBOLS;
	}
	notes_take(&recording->notes, kind, (struct bytes){ in->at, cursor_left(in) });
	if (kind == NOTE_DRIVER)
		sum_drivers(recording);
	return RECORD_OTHER;
}

static enum record_kind take_ksymbol(struct cursor *in, struct mapping_record *mapping)
{
	mapping->kernel = true;
	mapping->start = cursor_u64(in);
	mapping->size = cursor_u32(in);
	cursor_u16(in); /* its type */
	if (cursor_u16(in) & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER)
		return RECORD_OTHER;
	mapping->path = cursor_text(in);
	return RECORD_KSYMBOL;
}

/* A recorder first names the processes that are there: one, if it has a command to start. */
static void follow_program(struct record_decoder *decoder, const struct record *record)
{
	struct recording *recording = decoder->recording;
	bool executes = record->kind == RECORD_EXEC;

	if (decoder->program_settled || record->pid != record->tid || (record->time && !executes))
		return;
	if (recording->program && record->pid != decoder->program_pid) {
		if (!executes)
			recording->program = NULL;
		decoder->program_settled = true;
		return;
	}
	recording->program = table_intern_text(&recording->strings, record->comm);
	decoder->program_pid = record->pid;
	decoder->program_settled = executes;
}

static void take_task(struct cursor *in, struct record *record)
{
	record->pid = cursor_u32(in);
	record->parent.pid = cursor_u32(in);
	record->tid = cursor_u32(in);
	record->parent.tid = cursor_u32(in);
}

static void take_switch(struct raw_record *raw, struct switch_record *change)
{
	change->out = raw->misc & PERF_RECORD_MISC_SWITCH_OUT;
	change->preempted = raw->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT;
	change->cpu_wide = raw->type == PERF_RECORD_SWITCH_CPU_WIDE;
	if (change->cpu_wide) {
		change->other_pid = cursor_u32(&raw->body);
		change->other_tid = cursor_u32(&raw->body);
	}
}

static void take_cgroup(struct record_decoder *decoder, struct cursor *in)
{
	u64 id = cursor_u64(in);
	const char **path = table_get(&decoder->cgroups, &id, sizeof(id), sizeof(*path));

	*path = table_intern_text(&decoder->recording->strings, cursor_text(in));
}

static enum record_kind take_loss(struct record_decoder *decoder, struct raw_record *raw,
				  struct record *record)
{
	struct recording *recording = decoder->recording;
	enum record_kind kind = RECORD_LOST;

	if (raw->type == PERF_RECORD_LOST) {
		cursor_u64(&raw->body); /* the event's id */
		record->lost = cursor_u64(&raw->body);
		recording->lost_in_rings += record->lost;
	} else if (raw->misc & MISC_LOST_SAMPLES_BPF) {
		kind = RECORD_OTHER; /* dropped by the user's own filter */
	} else if (record->time) {
		record->lost = cursor_u64(&raw->body);
		recording->lost_by_hardware += record->lost;
	} else {
		/* With no time it is perf's closing sum of what the LOST records have told. */
		decoder->lost_by_recorder += cursor_u64(&raw->body);
		kind = RECORD_OTHER;
	}
	recording->lost = MAX(recording->lost_in_rings, decoder->lost_by_recorder) +
			  recording->lost_by_hardware;
	return kind;
}

static void take_trailer(const struct recording *recording, const struct raw_record *raw,
			 struct record *record)
{
	struct record_origin *origin = &record->origin;
	const struct word_fields *trailer;
	struct cursor task, cpu;

	origin->event = find_event(recording, raw);
	if (!origin->event)
		return;
	trailer = &origin->event->layout.trailer;
	task = sample_field(raw, trailer, trailer->tid);
	cpu = sample_field(raw, trailer, trailer->cpu);
	origin->cpu = trailer->cpu == NO_FIELD ? NO_CPU : cursor_u32(&cpu);
	origin->pid = cursor_u32(&task);
	origin->tid = cursor_u32(&task);
	record->pid = origin->pid;
	record->tid = origin->tid;
	record->time = decode_time(recording, raw);
}

static enum record_kind take_kernel_record(struct record_decoder *decoder, struct raw_record *raw,
					   struct record *record)
{
	struct recording *recording = decoder->recording;
	struct cursor *in = &raw->body;

	take_trailer(recording, raw, record);
	switch (raw->type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		take_mapping(recording, raw, record);
		return raw->misc & PERF_RECORD_MISC_MMAP_DATA ? RECORD_DATA_MAPPING :
								RECORD_MAPPING;
	case PERF_RECORD_COMM:
		record->pid = cursor_u32(in);
		record->tid = cursor_u32(in);
		record->comm = cursor_text(in);
		return raw->misc & PERF_RECORD_MISC_COMM_EXEC ? RECORD_EXEC : RECORD_COMM;
	case PERF_RECORD_FORK:
		take_task(in, record);
		return raw->misc & PERF_RECORD_MISC_FORK_EXEC ? RECORD_EXISTING_TASK : RECORD_FORK;
	case PERF_RECORD_EXIT:
		take_task(in, record);
		return RECORD_EXIT;
	case PERF_RECORD_KSYMBOL:
		return take_ksymbol(in, &record->mapping);
	case PERF_RECORD_SWITCH:
	case PERF_RECORD_SWITCH_CPU_WIDE:
		take_switch(raw, &record->context_switch);
		return RECORD_SWITCH;
	case PERF_RECORD_LOST:
	case PERF_RECORD_LOST_SAMPLES:
		return take_loss(decoder, raw, record);
	case PERF_RECORD_CGROUP:
		take_cgroup(decoder, in);
		return RECORD_OTHER;
	case PERF_RECORD_THROTTLE:
		recording->throttles++;
		return RECORD_OTHER;
	default:
		return RECORD_OTHER;
	}
}

static int visit_other(struct record_decoder *decoder, struct raw_record *raw,
		       struct record *record)
{
	int err = 0;

	if (raw->type == NOTE_RECORD_TYPE)
		record->kind = take_note(decoder->recording, &raw->body, record);
	else
		record->kind = take_kernel_record(decoder, raw, record);

	if (raw->type == RECORD_TYPE_DEFERRED_CHAIN)
		err = deferred_take_frames(&decoder->deferred, record->tid, &raw->body);
	else if (record->kind == RECORD_EXIT)
		err = deferred_end_thread(&decoder->deferred, record->tid);
	else if (record->kind == RECORD_COMM || record->kind == RECORD_EXEC)
		follow_program(decoder, record);

	if (raw->body.overrun) {
		recording_damage(decoder->recording, raw->offset,
				 "a record of type %u is shorter than its fields", raw->type);
		return err;
	}
	return err ?: decoder->visit(decoder->context, record);
}

int decode_and_visit(struct record_decoder *decoder, struct raw_record *raw)
{
	static const struct record empty; /* copying it is faster than clearing */
	struct record record = empty;

	record.cpu_mode = raw->misc & PERF_RECORD_MISC_CPUMODE_MASK;
	record.offset = raw->offset;
	record.bytes = (struct bytes){ raw->body.end - raw->size, raw->size };
	if (raw->type == PERF_RECORD_SAMPLE)
		return visit_sample(decoder, raw, &record);
	return visit_other(decoder, raw, &record);
}

int decoder_finish(struct record_decoder *decoder)
{
	return deferred_end_all(&decoder->deferred);
}

void decoder_free(struct record_decoder *decoder)
{
	deferred_free(&decoder->deferred);
	table_free(&decoder->last_counts);
	table_free(&decoder->cgroups);
}
