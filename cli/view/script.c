// SPDX-License-Identifier: GPL-2.0-only
#include "view/script.h"

#include <errno.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/text.h"
#include "view/script_records.h"
#include "view/tracepoint.h"

#define FLUSH_SIZE	(64 << 10)
#define NUMBER_SIZE	32
#define COMM_WIDTH	16
#define ADDRESS_WIDTH	16
#define EVENT_WIDTH_MAX 64

#define FIELDS_OF_ANY	   (FIELD_COMM | FIELD_TID | FIELD_CPU | FIELD_TIME | FIELD_EVENT)
#define FIELDS_OF_LOCATION (FIELD_IP | FIELD_SYM | FIELD_SYMOFF | FIELD_DSO)
#define FIELD_STACK	   (FIELD_SRCLINE << 1)
#define FIELD_BLANKS	   (FIELD_SRCLINE << 2)

/*
 * Samples fall on too many addresses for a phrase each. So a function has one, with these blanks
 * for the numbers. No other control character but tab and newline gets into a phrase.
 */
#define BLANK_ADDRESS	  "\1"
#define BLANK_IN_FUNCTION "\2"
#define BLANK_IN_BINARY	  "\3"

/* Text that is made once and copied for each sample. */
struct phrase {
	struct phrase *other; /* of the same thing, for other fields */
	u32 fields, size;
	u64 function_start;
	char text[];
};

struct script {
	struct profile *profile;
	const struct script_layout *layout;
	VEC(char) out;
	size_t flush_size;
	struct arena phrases;
	VEC(struct phrase *) events; /* the fields and the name of each */
	VEC(struct phrase *) places; /* by location */
	struct table threads;	     /* struct phrase *, by name, ids and fields */
	struct tracepoints *tracepoints;
};

static inline char *room(struct script *script, size_t size)
{
	vec_reserve(&script->out, size);
	return script->out.items + script->out.count;
}

static inline void put_bytes(struct script *script, const char *bytes, size_t size)
{
	memcpy(room(script, size + 1), bytes, size);
	script->out.count += size;
}

static inline void put(struct script *script, const char *text)
{
	put_bytes(script, text, strlen(text));
}

/* Text from the recording, aligned to the right of @width. */
static void put_name(struct script *script, const char *name, size_t width)
{
	size_t length = strlen(name), size = MAX(length, width);
	char *to = room(script, size + 1);

	memset(to, ' ', size - length);
	text_copy_plain(to + size - length, name);
	script->out.count += size;
}

static inline void put_number(struct script *script, u64 number, u32 base, size_t width, char pad)
{
	char *to = room(script, NUMBER_TEXT_SIZE);

	script->out.count += text_copy_number(to, number, base, width, pad) - to;
}

/* Takes what was written from @start on out of the output. */
static struct phrase *make_phrase(struct script *script, size_t start, u32 fields,
				  struct phrase *other)
{
	size_t size = script->out.count - start;
	struct phrase *phrase = arena_take(&script->phrases, sizeof(*phrase) + size + 1);

	*phrase = (struct phrase){ .other = other, .fields = fields, .size = size };
	memcpy(phrase->text, script->out.items + start, size);
	script->out.count = start;
	return phrase;
}

static u32 choose_fields(const struct script_layout *layout, const struct recorded_event *event)
{
	const struct perf_event_attr *attr = &event->attr;
	struct field_choice choice = layout->fields[MIN(attr->type, PERF_TYPE_RAW)];
	bool stack = event_has_stacks(event) && !layout->hide_stacks;
	u32 fields = FIELDS_OF_ANY | FIELD_PERIOD | FIELDS_OF_LOCATION;

	if (attr->type == PERF_TYPE_TRACEPOINT)
		fields = FIELDS_OF_ANY | FIELD_TRACE | (stack ? FIELDS_OF_LOCATION : 0);
	fields = (fields & ~choice.removed) | choice.added;
	fields &= ~script_missing_fields(event);
	if (fields & FIELD_DSOFF)
		fields |= FIELD_DSO;
	if (stack && fields & (FIELDS_OF_LOCATION | FIELD_SRCLINE))
		fields |= FIELD_STACK;
	return fields;
}

u32 script_missing_fields(const struct recorded_event *event)
{
	u64 type = event->attr.sample_type;

	return (type & PERF_SAMPLE_CPU ? 0 : FIELD_CPU) |
	       (type & PERF_SAMPLE_TIME ? 0 : FIELD_TIME) |
	       (type & PERF_SAMPLE_ADDR ? 0 : FIELD_ADDR) |
	       (type & PERF_SAMPLE_RAW && event->attr.type == PERF_TYPE_TRACEPOINT ? 0 :
										     FIELD_TRACE);
}

static void describe_events(struct script *script)
{
	const struct recording *recording = script->profile->recording;
	size_t width = 0;

	vec_for_each(event, &recording->events)
		width = MAX(width, strlen((*event)->name));
	while (script->events.count < recording->events.count) {
		const struct recorded_event *event = recording->events.items[script->events.count];
		u32 fields = choose_fields(script->layout, event);
		size_t start = script->out.count;

		if (fields & FIELD_EVENT) {
			put_name(script, event->name, MIN(width, EVENT_WIDTH_MAX));
			put(script, ": ");
		}
		vec_push(&script->events, make_phrase(script, start, fields, NULL));
	}
}

static void describe_thread(struct script *script, const char *comm, struct record_origin origin,
			    u32 fields)
{
	int pid = (int)origin.pid, tid = (int)origin.tid;
	char ids[NUMBER_SIZE] = "";

	if (fields & FIELD_COMM) {
		put_name(script, comm, fields & FIELD_STACK ? 0 : COMM_WIDTH);
		put(script, " ");
	}
	if (fields & FIELD_PID && fields & FIELD_TID)
		snprintf(ids, sizeof(ids), "%5d/%-5d ", pid, tid);
	else if (fields & (FIELD_PID | FIELD_TID))
		snprintf(ids, sizeof(ids), "%5d ", fields & FIELD_PID ? pid : tid);
	put(script, ids);
}

static void put_source_line(struct script *script, struct source_line line)
{
	put(script, "\n  ");
	put_name(script, line.file ? basename(line.file) : "??", 0);
	put(script, ":");
	put_number(script, line.number, 10, 0, ' ');
}

static void put_hex(struct script *script, u32 fields, const char *blank, u64 number)
{
	if (fields & FIELD_BLANKS)
		put(script, blank);
	else
		put_number(script, number, 16, *blank == *BLANK_ADDRESS ? ADDRESS_WIDTH : 0, ' ');
}

/* @inlined is NULL for the function that holds @location; @level is as for location_line(). */
static void put_frame(struct script *script, const struct location *location, u32 fields,
		      const struct inlined_call *inlined, size_t level)
{
	struct binary *binary = location->binary;
	bool has_name = location->symbol && !location->symbol->nameless;
	const char *name = has_name ? symbol_name(binary, location->symbol) : NULL;
	const char *no_name = location->marks_cut ? CUT_SHORT_NAME : UNKNOWN_NAME;

	if (fields & FIELD_STACK) {
		put(script, "\t");
		if (fields & FIELD_IP)
			put_hex(script, fields, BLANK_ADDRESS, location->shown_address);
	}
	if (fields & FIELD_SYM) {
		put(script, " ");
		put_name(script, (inlined ? inlined->function : name) ?: no_name, 0);
	}
	if (fields & FIELD_SYM && fields & FIELD_SYMOFF && name) {
		put(script, "+0x");
		put_hex(script, fields, BLANK_IN_FUNCTION, location->symbol_offset);
	}
	if (fields & FIELD_DSO && !inlined) {
		put(script, " (");
		put_name(script, binary ? binary_path(binary) : UNKNOWN_NAME, 0);
		if (fields & FIELD_DSOFF && binary) {
			put(script, "+0x");
			put_hex(script, fields, BLANK_IN_BINARY, location->shown_address);
		}
		put(script, ")");
	}
	if (fields & FIELD_SRCLINE && binary)
		put_source_line(script, location_line(location, level));
	put(script, inlined ? " (inlined)\n" : "\n");
}

static struct phrase *describe_location(struct script *script, const struct location *location,
					u32 fields, struct phrase *other)
{
	const struct inlined_call *call = fields & FIELD_STACK ? location->inlined : NULL;
	size_t start = script->out.count, level = 0;
	struct phrase *phrase;

	for (; call; call = call->caller)
		put_frame(script, location, fields, call, level++);
	put_frame(script, location, fields, NULL, level);
	phrase = make_phrase(script, start, fields, other);
	phrase->function_start = location->symbol ? location->symbol->start : 0;
	return phrase;
}

static inline const struct phrase *find_phrase(struct script *script,
					       const struct location *location, u32 fields)
{
	struct phrase **first = location_slot(&script->places, location);

	for (const struct phrase *phrase = *first; phrase; phrase = phrase->other)
		if (phrase->fields == fields)
			return phrase;
	*first = describe_location(script, location, fields, *first);
	return *first;
}

static void put_sampled_location(struct script *script, const struct sample *sample, u32 fields)
{
	const struct phrase *phrase = find_phrase(script, sample->location, fields | FIELD_BLANKS);
	const struct record *record = sample->record;
	const struct space *space =
		machine_space(&script->profile->machine, sample->thread, record->cpu_mode);
	const struct mapping *mapping = space_find(space, record->sample.ip);
	u64 position = record->sample.ip - (mapping ? mapping->bias : 0);

	for (const char *text = phrase->text;; text++) {
		size_t length = strcspn(text, BLANK_ADDRESS BLANK_IN_FUNCTION BLANK_IN_BINARY);

		put_bytes(script, text, length);
		text += length;
		if (!*text)
			return;
		put_hex(script, 0, text,
			*text == *BLANK_IN_FUNCTION ? position - phrase->function_start : position);
	}
}

static void put_stack(struct script *script, const struct sample *sample, u32 fields)
{
	for (size_t i = 0; i < sample->depth; i++) {
		const struct phrase *caller;

		if (sample->stack[i] == sample->location) {
			put_sampled_location(script, sample, fields);
			continue;
		}
		caller = find_phrase(script, sample->stack[i], fields);
		put_bytes(script, caller->text, caller->size);
	}
}

static void put_thread(struct script *script, const char *comm, struct record_origin origin,
		       u32 fields)
{
	u64 key[] = { (uintptr_t)comm, (u64)origin.pid << 32 | origin.tid, fields };
	struct phrase **phrase = table_get(&script->threads, key, sizeof(key), sizeof(void *));
	size_t start = script->out.count;

	if (!*phrase) {
		describe_thread(script, comm, origin, fields);
		*phrase = make_phrase(script, start, fields, NULL);
	}
	put_bytes(script, (*phrase)->text, (*phrase)->size);
}

static void put_time(struct script *script, u64 time)
{
	put_number(script, time / NS_PER_SECOND, 10, 5, ' ');
	put(script, ".");
	if (script->layout->nanoseconds)
		put_number(script, time % NS_PER_SECOND, 10, 9, '0');
	else
		put_number(script, time % NS_PER_SECOND / NS_PER_US, 10, 6, '0');
	put(script, ": ");
}

static void put_place(struct script *script, const struct sample *sample, u32 fields)
{
	fields &= FIELDS_OF_LOCATION | FIELD_DSOFF | FIELD_SRCLINE | FIELD_STACK;
	if (fields & FIELD_STACK) {
		put(script, "\n");
		put_stack(script, sample, fields);
	} else if (fields) {
		if (fields & FIELD_IP) {
			put(script, " ");
			put_number(script, sample->record->sample.ip, 16, ADDRESS_WIDTH, ' ');
		}
		put_sampled_location(script, sample, fields);
		return;
	}
	put(script, "\n");
}

static void put_tracepoint(struct script *script, const struct raw_sample *raw)
{
	struct bytes unwritten = { (const u8 *)script->out.items, script->out.count };

	if (!script->tracepoints)
		script->tracepoints = tracepoints_new(script->profile);
	put_name(script, tracepoints_format(script->tracepoints, raw, unwritten), 0);
}

static int flush(struct script *script)
{
	fwrite(script->out.items, 1, script->out.count, stdout);
	script->out.count = 0;
	return fflush(stdout) || ferror(stdout) ? -EIO : 0;
}

static int end_entry(struct script *script)
{
	return script->out.count >= script->flush_size ? flush(script) : 0;
}

static const struct phrase *find_event(struct script *script, const struct recorded_event *event)
{
	if (event->index >= script->events.count)
		describe_events(script);
	return script->events.items[event->index];
}

static void put_who_and_when(struct script *script, const struct sample *sample, u32 fields,
			     struct record_origin origin)
{
	put_thread(script, sample->comm, origin, fields);
	if (fields & FIELD_CPU) {
		put(script, "[");
		put_number(script, origin.cpu, 10, 3, '0');
		put(script, "] ");
	}
	if (fields & FIELD_TIME)
		put_time(script, sample->record->time);
}

static int print_other(void *context, const struct sample *sample)
{
	struct script *script = context;
	char *text = script_record_text(sample->record);

	put_who_and_when(script, sample, find_event(script, sample->event)->fields,
			 sample->record->origin);
	put_name(script, text, 0);
	put(script, "\n");
	free(text);
	return end_entry(script);
}

static int print_sample(void *context, const struct sample *sample)
{
	const struct raw_sample *raw = &sample->record->sample;
	struct script *script = context;
	const struct phrase *event = find_event(script, sample->event);
	struct record_origin origin = { .cpu = raw->cpu,
					.pid = sample->record->pid,
					.tid = sample->record->tid };

	if (!event->fields)
		return 0;
	put_who_and_when(script, sample, event->fields, origin);
	if (event->fields & FIELD_PERIOD) {
		put_number(script, sample->period, 10, 10, ' ');
		put(script, " ");
	}
	put_bytes(script, event->text, event->size);
	if (FULL_BUILD && event->fields & FIELD_TRACE)
		put_tracepoint(script, raw);
	if (event->fields & FIELD_ADDR)
		put_number(script, raw->address, 16, ADDRESS_WIDTH, ' ');
	put_place(script, sample, event->fields);
	return end_entry(script);
}

static struct sample_consumer make_consumer(struct script *script)
{
	const struct recording *recording = script->profile->recording;
	/* Of a pipe's events, none may be known yet. */
	u32 fields = recording->events.count ? 0 : UINT32_MAX;
	struct sample_consumer consumer = {
		.detail = DETAIL_BINARY,
		.tells_callers_apart = true,
		.visit = print_sample,
		.visit_other = print_other,
		.other_kinds = script->layout->other_kinds,
		.context = script,
	};

	vec_for_each(event, &recording->events)
		if (profile_shows_event(script->profile, *event))
			fields |= choose_fields(script->layout, *event);
	consumer.stacks = fields & FIELD_STACK;
	if (fields & FIELD_SRCLINE)
		consumer.detail = DETAIL_ADDRESS;
	else if (fields & (FIELD_SYM | FIELD_STACK))
		consumer.detail = DETAIL_NAME;
	return consumer;
}

int script_print(struct profile *profile, const struct script_layout *layout)
{
	struct script script = { .profile = profile, .layout = layout };
	int err;

	script.flush_size = isatty(STDOUT_FILENO) ? 0 : FLUSH_SIZE;
	vec_reserve(&script.out, FLUSH_SIZE);
	profile_connect(profile, make_consumer(&script));
	err = profile_read(profile) ?: flush(&script);

	if (FULL_BUILD && script.tracepoints)
		tracepoints_free(script.tracepoints);
	vec_free(&script.events);
	vec_free(&script.places);
	arena_free(&script.phrases);
	table_free(&script.threads);
	vec_free(&script.out);
	return err;
}
