// SPDX-License-Identifier: GPL-2.0-only
/* Turns the bytes of one record into a struct record. */
#include "perfdata/notes.h"
#include "perfdata/reader.h"

/* Newer than some <linux/perf_event.h>. */
#define FORMAT_LOST	      (1 << 4)
#define BRANCH_COUNTERS	      (1 << 19)
#define MISC_LOST_SAMPLES_BPF (1 << 15)

#define SAMPLE_BEFORE_TIME (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID)
#define SAMPLE_BEFORE_ID   (SAMPLE_BEFORE_TIME | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR)
#define TRAILER_AFTER_ID   (PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU)
#define TRAILER_AFTER_TIME (TRAILER_AFTER_ID | PERF_SAMPLE_ID | PERF_SAMPLE_IDENTIFIER)
#define FORMAT_TIMES	   (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING)

/* The size of fields that take a word for each bit. Faster than a popcount for so few. */
static inline size_t words_size(u64 bits)
{
	size_t size = 0;

	for (; bits; bits &= bits - 1)
		size += sizeof(u64);
	return size;
}

/* A sample's fields count from its start, those of any other record's trailer from its end. */
static __always_inline u64 peek_field(const struct raw_record *raw, u64 before, u64 after)
{
	struct cursor in = { raw->body.at, raw->body.end, raw->body.swap };

	if (raw->type == PERF_RECORD_SAMPLE)
		cursor_take(&in, words_size(before));
	else
		cursor_take(&in, (u64)cursor_left(&in) - words_size(after) - sizeof(u64));
	return cursor_u64(&in);
}

static __always_inline const struct recorded_event *find_event(const struct reader *reader,
							       const struct raw_record *raw)
{
	const struct recorded_event *first, *event = NULL;
	u64 type, id = 0;

	if (!reader->recording->events.count)
		return NULL;
	first = reader->recording->events.items[0];
	if (reader->recording->events.count == 1)
		return first;

	type = first->attr.sample_type;
	if (type & PERF_SAMPLE_IDENTIFIER)
		id = peek_field(raw, 0, 0);
	else if (type & PERF_SAMPLE_ID)
		id = peek_field(raw, type & SAMPLE_BEFORE_ID, type & TRAILER_AFTER_ID);
	event = header_find_event(reader, id);
	/* Records that the recorder made up have no id. */
	return event || raw->type == PERF_RECORD_SAMPLE ? event : first;
}

u64 decode_time(const struct reader *reader, const struct raw_record *raw)
{
	const struct recorded_event *event = find_event(reader, raw);
	u64 type = event ? event->attr.sample_type : 0, time;

	/* Where only samples have times, holding them back would let later mappings overtake. */
	if (!(type & PERF_SAMPLE_TIME) || !event->attr.sample_id_all)
		return 0;
	time = peek_field(raw, type & SAMPLE_BEFORE_TIME, type & TRAILER_AFTER_TIME);
	return time == UINT64_MAX ? 0 : time;
}

/* In place if they can be read there, else copied to @spare. */
static inline const u64 *take_words(struct cursor *in, u64 count, u64 *spare)
{
	struct cursor words = *in;

	if (!cursor_take_array(in, count, sizeof(u64)))
		return NULL;
	if (!in->swap && !((uintptr_t)words.at % sizeof(u64)))
		return (const u64 *)words.at;
	for (u64 i = 0; i < count; i++)
		spare[i] = cursor_u64(&words);
	return spare;
}

static inline u64 take_if(struct cursor *in, bool present)
{
	return present ? cursor_u64(in) : 0;
}

/* Returns the number of values, at the first of which @values is left. */
static u64 take_counts(struct cursor *in, u64 format, struct cursor *values)
{
	size_t value_size = sizeof(u64) + words_size(format & (PERF_FORMAT_ID | FORMAT_LOST));
	u64 count = format & PERF_FORMAT_GROUP ? cursor_u64(in) : 1;

	*values = *in;
	cursor_take(in, words_size(format & FORMAT_TIMES));
	if (format & PERF_FORMAT_GROUP)
		*values = *in;
	cursor_take_array(in, count, value_size);
	return count;
}

/* Each event that was read gets a sample, of what it has counted since its last. */
static int visit_counts(struct reader *reader, struct record *record, struct cursor in, u64 count)
{
	const struct perf_event_attr *attr = &record->sample.event->attr;
	u64 format = attr->read_format;
	int err = 0;

	while (!err && count--) {
		u64 value = cursor_u64(&in), counter[2], *last;

		if (!(format & PERF_FORMAT_GROUP))
			cursor_take(&in, words_size(format & FORMAT_TIMES));
		counter[0] = cursor_u64(&in);
		counter[1] = attr->inherit ? record->tid : 0;
		take_if(&in, format & FORMAT_LOST);

		record->sample.event = header_find_event(reader, counter[0]);
		if (!record->sample.event) {
			recording_damage(reader->recording, record->offset,
					 "a count belongs to no known event");
			continue;
		}
		last = table_get(&reader->last_counts, counter, sizeof(counter), sizeof(*last));
		/* A count starts again when a new thread gets an old one's id. */
		record->sample.period = value >= *last ? value - *last : value;
		*last = value;
		if (record->sample.period)
			err = reader->visit(reader->context, record);
	}
	return err;
}

static void skip_branches(struct cursor *in, u64 branch_type)
{
	u64 count = cursor_u64(in);

	take_if(in, branch_type & PERF_SAMPLE_BRANCH_HW_INDEX);
	cursor_take_array(in, count, sizeof(struct perf_branch_entry));
	if (branch_type & BRANCH_COUNTERS)
		cursor_take_array(in, count, sizeof(u64));
}

/* What follows the call chain, as far as anything uses it. */
static void take_sample_tail(struct reader *reader, struct cursor *in, struct raw_sample *sample)
{
	const struct perf_event_attr *attr = &sample->event->attr;
	u64 type = attr->sample_type, abi, size, used;

	if (type & PERF_SAMPLE_RAW) {
		sample->raw.size = cursor_u32(in);
		sample->raw.data = cursor_take(in, sample->raw.size);
	}
	if (type & PERF_SAMPLE_BRANCH_STACK)
		skip_branches(in, attr->branch_sample_type);
	abi = take_if(in, type & PERF_SAMPLE_REGS_USER);
	if (abi) {
		sample->abi_32 = abi == PERF_SAMPLE_REGS_ABI_32;
		sample->user_registers = take_words(
			in, __builtin_popcountll(attr->sample_regs_user), reader->registers);
	}
	size = take_if(in, type & PERF_SAMPLE_STACK_USER);
	if (size) {
		sample->user_stack.data = cursor_take(in, size);
		used = cursor_u64(in);
		sample->user_stack.size = MIN(used, size);
	}
}

static int visit_sample(struct reader *reader, struct raw_record *raw, struct record *record)
{
	const struct recorded_event *event = find_event(reader, raw);
	struct cursor in = raw->body, counts, tail;
	struct raw_sample *sample = &record->sample;
	u64 type, count = 0;

	if (!event) {
		recording_damage(reader->recording, raw->offset,
				 "a sample belongs to no known event");
		return 0;
	}
	type = event->attr.sample_type;
	sample->event = event;
	take_if(&in, type & PERF_SAMPLE_IDENTIFIER);
	sample->ip = take_if(&in, type & PERF_SAMPLE_IP);
	record->pid = type & PERF_SAMPLE_TID ? cursor_u32(&in) : UINT32_MAX;
	record->tid = type & PERF_SAMPLE_TID ? cursor_u32(&in) : UINT32_MAX;
	record->time = take_if(&in, type & PERF_SAMPLE_TIME);
	sample->address = take_if(&in, type & PERF_SAMPLE_ADDR);
	cursor_take(&in, words_size(type & (PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID)));
	sample->cpu = NO_CPU;
	if (type & PERF_SAMPLE_CPU) {
		sample->cpu = cursor_u32(&in);
		cursor_u32(&in);
	}
	sample->period = type & PERF_SAMPLE_PERIOD ? cursor_u64(&in) : event->attr.sample_period;

	/* A copy for the rare fields, so that the common ones are read through registers. */
	tail = in;
	if (type & PERF_SAMPLE_READ)
		count = take_counts(&tail, event->attr.read_format, &counts);
	sample->chain_length = take_if(&tail, type & PERF_SAMPLE_CALLCHAIN);
	sample->chain = take_words(&tail, sample->chain_length, reader->aligned);
	take_sample_tail(reader, &tail, sample);

	if (tail.overrun) {
		recording_damage(reader->recording, raw->offset,
				 "a sample is shorter than its fields");
		return 0;
	}
	if (count && (event->attr.read_format & PERF_FORMAT_ID))
		return visit_counts(reader, record, counts, count);
	return reader->visit(reader->context, record);
}

static void take_mapping(struct reader *reader, struct raw_record *raw,
			 struct mapping_record *mapping)
{
	struct cursor *in = &raw->body;

	mapping->kernel = (raw->misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL;
	mapping->pid = cursor_u32(in);
	cursor_u32(in); /* the thread */
	mapping->start = cursor_u64(in);
	mapping->size = cursor_u64(in);
	mapping->offset = cursor_u64(in);
	if (raw->type == PERF_RECORD_MMAP2) {
		if (raw->misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
			u8 size = cursor_u8(in);

			mapping->build_id.size = MIN(size, BUILD_ID_MAX);
			cursor_take(in, sizeof(((struct perf_record_mmap2 *)0)->reserved));
			cursor_copy(in, mapping->build_id.bytes, PERF_BUILD_ID_MAX);
		} else {
			cursor_u64(in); /* the device */
			mapping->inode = cursor_u64(in);
			mapping->inode_generation = cursor_u64(in);
		}
		cursor_u64(in); /* protection and flags */
	}
	mapping->path = cursor_text(in);
	if (!mapping->build_id.size)
		mapping->build_id = header_find_build_id(reader, mapping->path);
}

/* The value in lines of "key=value". */
static const char *note_value(struct recording *recording, const char *lines, const char *key)
{
	size_t length = strlen(key);

	for (const char *line = lines; *line; line += *line == '\n') {
		const char *end = strchrnul(line, '\n');

		if (!strncmp(line, key, length) && line[length] == '=')
			return table_intern(&recording->strings, line + length + 1,
					    end - line - length - 1);
		line = end;
	}
	return "";
}

static void take_driver_note(struct recording *recording, const char *lines)
{
	const char *pmu = note_value(recording, lines, "pmu");
	struct driver_note *note = table_get(&recording->drivers, pmu, strlen(pmu), sizeof(*note));

	recording->dropped -= note->dropped;
	note->dropped = strtoull(note_value(recording, lines, "dropped"), NULL, 10);
	recording->dropped += note->dropped;
	if (!strcmp(note_value(recording, lines, "overflow_mode"), "timer")) {
		note->timer_reason = note_value(recording, lines, "overflow_reason");
		recording->timer_mode = true;
	}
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

/* Returns true if the visitor has to see it. */
static bool take_note(struct recording *recording, struct cursor *in, struct record *record)
{
	struct cursor whole = *in;
	const char *magic = (const char *)cursor_take(in, strlen(NOTE_MAGIC)), *text;
	u8 kind = cursor_u8(in), version = cursor_u8(in);

	if (in->overrun || memcmp(magic, NOTE_MAGIC, strlen(NOTE_MAGIC)) != 0) {
		take_old_event_name(recording, whole);
		return false;
	}
	if (version != NOTE_VERSION)
		return false;
	if (kind == NOTE_VDSO) {
		text = table_intern(&recording->strings, (const char *)in->at, cursor_left(in));
		recording->vdso_image = (struct bytes){ (const u8 *)text, cursor_left(in) };
	} else if (kind == NOTE_DRIVER) {
		take_driver_note(recording, cursor_text(in));
	} else if (kind == NOTE_KERNEL_SYMBOLS) {
		record->kind = RECORD_KERNEL_SYMBOLS;
		record->kernel_symbols = cursor_text(in);
		return true;
	}
	return false;
}

/* Returns true if the visitor has to see it. */
static bool take_side_record(struct reader *reader, struct raw_record *raw, struct record *record)
{
	struct cursor *in = &raw->body;

	switch (raw->type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		if (raw->misc & PERF_RECORD_MISC_MMAP_DATA)
			return false;
		record->kind = RECORD_MAPPING;
		take_mapping(reader, raw, &record->mapping);
		return true;
	case PERF_RECORD_COMM:
		record->kind = raw->misc & PERF_RECORD_MISC_COMM_EXEC ? RECORD_EXEC : RECORD_COMM;
		record->pid = cursor_u32(in);
		record->tid = cursor_u32(in);
		record->comm = cursor_text(in);
		return true;
	case PERF_RECORD_FORK:
		record->kind =
			raw->misc & PERF_RECORD_MISC_FORK_EXEC ? RECORD_EXISTING_TASK : RECORD_FORK;
		record->pid = cursor_u32(in);
		record->parent.pid = cursor_u32(in);
		record->tid = cursor_u32(in);
		record->parent.tid = cursor_u32(in);
		return true;
	case PERF_RECORD_KSYMBOL:
		record->kind = RECORD_KSYMBOL;
		record->mapping.kernel = true;
		record->mapping.start = cursor_u64(in);
		record->mapping.size = cursor_u32(in);
		cursor_u16(in); /* its type */
		if (cursor_u16(in) & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER)
			return false;
		record->mapping.path = cursor_text(in);
		return true;
	case PERF_RECORD_LOST:
		cursor_u64(in); /* the event's id */
		reader->lost_records += cursor_u64(in);
		return false;
	case PERF_RECORD_LOST_SAMPLES:
		/* With no time it is perf's closing sum of what the LOST records have told. */
		if (raw->misc & MISC_LOST_SAMPLES_BPF)
			return false;
		if (decode_time(reader, raw))
			reader->lost_by_hardware += cursor_u64(in);
		else
			reader->lost_by_recorder += cursor_u64(in);
		return false;
	case PERF_RECORD_THROTTLE:
		reader->recording->throttles++;
		return false;
	case NOTE_RECORD_TYPE:
		return take_note(reader->recording, in, record);
	default:
		return false;
	}
}

int decode_and_visit(struct reader *reader, struct raw_record *raw)
{
	static const struct record empty;
	struct record record = empty;
	bool wanted;

	record.cpu_mode = raw->misc & PERF_RECORD_MISC_CPUMODE_MASK;
	record.offset = raw->offset;
	if (raw->type == PERF_RECORD_SAMPLE)
		return visit_sample(reader, raw, &record);

	wanted = take_side_record(reader, raw, &record);
	if (raw->body.overrun) {
		recording_damage(reader->recording, raw->offset,
				 "a record of type %u is shorter than its fields", raw->type);
		return 0;
	}
	return wanted ? reader->visit(reader->context, &record) : 0;
}
