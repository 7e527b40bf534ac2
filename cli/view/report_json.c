// SPDX-License-Identifier: GPL-2.0-only
#include "base/text.h"
#include "view/report.h"

static void print_key(const struct row_key *row, enum sort_key key)
{
	char spare[FRAME_TEXT_SIZE];

	switch (key) {
	case SORT_COMM:
		text_write_member(stdout, "comm", row->origin.comm);
		break;
	case SORT_PID:
		printf("\"pid\": %d, ", (int)row->origin.pid);
		break;
	case SORT_TID:
		printf("\"tid\": %d, ", (int)row->origin.tid);
		break;
	case SORT_CPU:
		printf("\"cpu\": %d, ", (int)row->origin.cpu);
		break;
	case SORT_DSO:
		text_write_member(stdout, "dso", row->frame.dso);
		break;
	case SORT_SYMBOL:
		text_write_member(stdout, "symbol", frame_name(&row->frame, spare));
		if (row->frame.inlined)
			fputs("\"inlined\": true, ", stdout);
		break;
	default:
		text_write_member(stdout, "srcline", frame_line(&row->frame, spare));
		text_write_member(stdout, "file", row->frame.file);
		printf("\"line\": %u, ", row->frame.line);
	}
}

static void print_row(const struct row *row, const struct report_layout *layout, bool children)
{
	putchar('{');
	vec_for_each(key, &layout->keys)
		print_key(row_key(row), *key);
	printf("\"samples\": %llu, \"period\": %llu", row->self.samples, row->self.period);
	if (children)
		printf(", \"children_samples\": %llu, \"children_period\": %llu",
		       row->total.samples, row->total.period);
	putchar('}');
}

static void print_event(const struct rows *rows, const struct report_layout *layout,
			const struct recorded_event *event)
{
	struct weight all = rows->tree->profile->totals.items[event->index];
	struct weight taken = rows->sums[event->index];
	u64 whole = report_whole(rows, layout, event->index);
	const char *separator = "\n    ";

	putchar('{');
	text_write_member(stdout, "name", event->name);
	printf("\"samples\": %llu, \"period\": %llu, ", taken.samples, taken.period);
	printf("\"total_samples\": %llu, \"total_period\": %llu, \"rows\": [", all.samples,
	       all.period);
	vec_for_each(row, &rows->by_event[event->index]) {
		if (report_percent((*row)->total.period, whole) < layout->percent_limit)
			break;
		fputs(separator, stdout);
		print_row(*row, layout, rows->children);
		separator = ",\n    ";
	}
	fputs("]}", stdout);
}

void report_print_json(const struct rows *rows, const struct report_layout *layout, bool header)
{
	const struct profile *profile = rows->tree->profile;
	const struct recording *recording = &profile->recording;
	const char *separator = "\n  ";

	fputs("{\"events\": [", stdout);
	vec_for_each(event, &recording->events) {
		if (!profile_shows_event(profile, *event))
			continue;
		fputs(separator, stdout);
		print_event(rows, layout, *event);
		separator = ",\n  ";
	}
	printf("],\n \"lost\": %llu, \"dropped\": %llu, \"throttles\": %llu, \"timer_mode\": %s",
	       recording->lost, recording->dropped, recording->throttles,
	       recording->timer_mode ? "true" : "false");
	if (header) {
		fputs(",\n \"header\": ", stdout);
		header_print_json(profile);
	}
	puts("}");
}
