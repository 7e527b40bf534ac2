// SPDX-License-Identifier: GPL-2.0-only
/*
 * But for the vdso's image a payload is text, which has no byte order. It is either lines of
 * numbers in hex and a name, or lines of "key=value", which an empty line and free text may follow.
 */
#include "perfdata/notes.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/text.h"

static void add_note(struct blob *out, enum note_kind kind, const void *payload, size_t size)
{
	size_t total = ALIGN_UP(sizeof(struct note_record) + size + 1, sizeof(u64));
	struct note_record *note;

	if (total > RECORD_SIZE_MAX)
		return;
	note = blob_extend(out, total);
	note->header = (struct perf_event_header){ .type = NOTE_RECORD_TYPE, .size = total };
	memcpy(note->magic, NOTE_MAGIC, sizeof(note->magic));
	note->kind = kind;
	note->version = NOTE_VERSION;
	memcpy(note->payload, payload, size);
}

static __printf(3, 4) void add_text(struct blob *out, enum note_kind kind, const char *format, ...)
{
	char text[RECORD_SIZE_MAX];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	add_note(out, kind, text, strlen(text));
}

void note_kernel_function(struct blob *out, u64 start, u64 size, const char *name, size_t length)
{
	add_text(out, NOTE_KERNEL_SYMBOLS, "%llx %llx %.*s\n", start, size, (int)length, name);
}

void note_vdso(struct blob *out, struct bytes image)
{
	add_note(out, NOTE_VDSO, image.data, image.size);
}

void note_driver(struct blob *out, const char *pmu, const char *mode, const char *reason,
		 u64 dropped)
{
	add_text(out, NOTE_DRIVER, "pmu=%s\noverflow_mode=%s\noverflow_reason=%s\ndropped=%llu\n",
		 pmu, mode, reason, dropped);
}

void note_coverage(struct blob *out, u32 event, const struct coverage *coverage)
{
	add_text(out, NOTE_COVERAGE, "event=%u\nenabled=%llu\nrunning=%llu\n\n%s", event,
		 coverage->enabled, coverage->running, coverage->cause ?: "");
}

void note_gap(struct blob *out, const char *text)
{
	add_note(out, NOTE_GAP, text, strlen(text));
}

void note_unwinding(struct blob *out, u64 stack_bytes)
{
	add_text(out, NOTE_UNWINDING, "stack_bytes=%llu\n", stack_bytes);
}

void note_failure(struct blob *out, const char *ending)
{
	add_note(out, NOTE_FAILURE, ending, strlen(ending));
}

void note_excerpt(struct blob *out, const char *part)
{
	add_note(out, NOTE_EXCERPT, part, strlen(part));
}

void note_names(struct blob *out, const char *text)
{
	add_note(out, NOTE_NAMES, text, strlen(text));
}

/* The value in lines of "key=value", up to the line's end; or an empty one. */
static const char *find_value(const char *text, const char *key)
{
	for (const char *line = text; *line && *line != '\n';) {
		const char *end = strchrnul(line, '\n');

		if (text_starts_with(line, key) && line[strlen(key)] == '=')
			return line + strlen(key) + 1;
		line = *end ? end + 1 : end;
	}
	return "";
}

static const char *value_of(struct notes *notes, const char *text, const char *key)
{
	const char *value = find_value(text, key);

	return table_intern(&notes->strings, value, strcspn(value, "\n"));
}

static u64 number_of(const char *text, const char *key)
{
	return strtoull(find_value(text, key), NULL, 10);
}

/* NULL if there is none. */
static const char *free_text_of(struct notes *notes, const char *text)
{
	const char *blank = strstr(text, "\n\n");

	return blank && blank[2] ? table_intern_text(&notes->strings, blank + 2) : NULL;
}

static void take_driver(struct notes *notes, const char *text)
{
	const char *pmu = value_of(notes, text, "pmu");
	struct noted_driver *driver = table_get(&notes->drivers, pmu, strlen(pmu), sizeof(*driver));

	driver->dropped = number_of(text, "dropped");
	if (!strcmp(value_of(notes, text, "overflow_mode"), "timer"))
		driver->timer_reason = value_of(notes, text, "overflow_reason");
}

static void take_coverage(struct notes *notes, const char *text)
{
	u32 event = number_of(text, "event");
	struct coverage *coverage =
		table_get(&notes->coverage, &event, sizeof(event), sizeof(*coverage));

	coverage->enabled = number_of(text, "enabled");
	coverage->running = MIN(number_of(text, "running"), coverage->enabled);
	coverage->cause = free_text_of(notes, text);
}

void notes_take(struct notes *notes, u8 kind, struct bytes payload)
{
	const char *bytes = (const char *)payload.data;
	char *text = must_strndup(bytes, payload.size);

	switch (kind) {
	case NOTE_VDSO:
		notes->vdso_image.data =
			(const u8 *)table_intern(&notes->strings, bytes, payload.size);
		notes->vdso_image.size = payload.size;
		break;
	case NOTE_DRIVER:
		take_driver(notes, text);
		break;
	case NOTE_COVERAGE:
		take_coverage(notes, text);
		break;
	case NOTE_GAP:
		vec_push(&notes->gaps, table_intern_text(&notes->strings, text));
		break;
	case NOTE_NAMES:
		vec_push(&notes->names, table_intern_text(&notes->strings, text));
		break;
	case NOTE_UNWINDING:
		notes->unwound_bytes = number_of(text, "stack_bytes");
		break;
	case NOTE_FAILURE:
		notes->failure = table_intern_text(&notes->strings, text);
		break;
	case NOTE_EXCERPT:
		notes->excerpt = table_intern_text(&notes->strings, text);
		break;
	default:
		break;
	}
	free(text);
}

struct coverage notes_coverage(const struct notes *notes, u32 event)
{
	const struct coverage *coverage = table_find(&notes->coverage, &event, sizeof(event));

	return coverage ? *coverage : (struct coverage){ 0 };
}

void notes_free(struct notes *notes)
{
	vec_free(&notes->names);
	vec_free(&notes->gaps);
	table_free(&notes->drivers);
	table_free(&notes->coverage);
	table_free(&notes->strings);
}

bool chain_is_cut(const u64 *chain, size_t length)
{
	if (!length || chain[length - 1] != (u64)PERF_CONTEXT_USER)
		return false;
	for (size_t i = 0; i < length - 1; i++)
		if (chain[i] == (u64)PERF_CONTEXT_USER)
			return true;
	return false;
}
