// SPDX-License-Identifier: GPL-2.0-only
#include "view/stat_line.h"

#include <math.h>

#include "base/json.h"
#include "base/text.h"

#define NAME_WIDTH	32
#define RATIO_WIDTH	35
#define METRIC_WIDTH	12
#define TIME_WIDTH	16
#define PLACE_NAME_SIZE 96

static const struct place_layout {
	char key[8], heading[28];
	int width;
} place_layouts[] = {
	[PLACE_NODE] = { "node", "node   cpus ", 6 },
	[PLACE_SOCKET] = { "socket", "socket cpus ", 6 },
	[PLACE_DIE] = { "die", "die          cpus ", 12 },
	[PLACE_CLUSTER] = { "cluster", "cluster         cpus ", 15 },
	[PLACE_CORE] = { "core", "core            cpus ", 15 },
	[PLACE_CPU] = { "cpu", "CPU        ", 10 },
	[PLACE_THREAD] = { "thread", "comm-pid                 ", 24 },
};

static const char *unit_of(const struct event *event)
{
	return event && event->unit ? event->unit : "";
}

static const char *cgroup_of(const struct event *event)
{
	return event && event->cgroup ? event->cgroup : "";
}

static int decimals_of(const struct event *event)
{
	return event->scale == floor(event->scale) ? 0 : 2;
}

static bool shows_spread(const struct stat_line *line)
{
	return line->view->session->repeats != 1;
}

static void print_padded(FILE *out, const char *text, int width)
{
	text_write_plain(out, text);
	fprintf(out, "%*s", MAX(width - (int)strlen(text), 0), "");
}

static void print_time(const struct stat_line *line, const char *after)
{
	if (line->time_ns >= 0)
		fprintf(line->view->out, "%6lld.%09lld%s", line->time_ns / NS_PER_SECOND,
			line->time_ns % NS_PER_SECOND, after);
}

static void name_place(const struct stat_line *line, char name[PLACE_NAME_SIZE])
{
	const struct place *place = line->place;

	if (line->kind == PLACE_THREAD)
		snprintf(name, PLACE_NAME_SIZE, "%.64s-%d", place->thread_name, place->tid);
	else if (line->kind == PLACE_CPU)
		sprintf(name, "%s%d", line->view->json ? "" : "CPU", place->cpu);
	else if (line->kind == PLACE_CORE)
		sprintf(name, "S%d-D%d-C%d", place->socket, place->die, place->core);
	else if (line->kind == PLACE_CLUSTER)
		sprintf(name, "S%d-D%d-CLS%d", place->socket, place->die, place->cluster);
	else if (line->kind == PLACE_NODE)
		sprintf(name, "N%d", place->node);
	else if (line->kind == PLACE_DIE)
		sprintf(name, "S%d-D%d", place->socket, place->die);
	else
		sprintf(name, "S%d", place->socket);
}

static bool sums_cpus(enum place_kind kind)
{
	return kind > PLACE_MACHINE && kind < PLACE_CPU;
}

static void print_table_start(const struct stat_line *line)
{
	FILE *out = line->view->out;
	char place[PLACE_NAME_SIZE];

	print_time(line, " ");
	if (line->kind != PLACE_MACHINE) {
		name_place(line, place);
		print_padded(out, place, place_layouts[line->kind].width);
		fputc(' ', out);
	}
	if (sums_cpus(line->kind))
		fprintf(out, "%4zu ", line->place->cpus.count);
}

static void print_table_line(const struct stat_line *line)
{
	bool scaled = line->event && line->share < 100, varies = line->event && line->spread > 0;
	const struct ratio *ratio = &line->ratio;
	int ratio_width = scaled || varies ? RATIO_WIDTH : 0;
	FILE *out = line->view->out;

	print_table_start(line);
	if (line->missing || !line->event)
		fprintf(out, "%*s ", COUNT_WIDTH, line->event ? line->missing : "");
	else
		fprintf(out, "%'*.*f ", COUNT_WIDTH, decimals_of(line->event), line->count);
	print_padded(out, unit_of(line->event), line->unit_width + 1);
	print_padded(out, line->event ? line->event->name : "",
		     ratio->unit || ratio_width || line->cgroup_width ? NAME_WIDTH : 0);
	if (line->cgroup_width) {
		fputc(' ', out);
		print_padded(out, cgroup_of(line->event), line->cgroup_width);
	}
	if (ratio->unit)
		ratio_width -= fprintf(out, " # %*.*f%s %s", 8 - ratio->percent, ratio->decimals,
				       ratio->value, ratio->percent ? "%" : "", ratio->unit);
	fprintf(out, "%*s", MAX(ratio_width, 0), "");
	if (varies)
		fprintf(out, "  ( +-%6.2f%% )", line->spread);
	if (scaled)
		fprintf(out, "  (%.2f%%)", line->share);
	fputc('\n', out);
}

static void print_field(const struct stat_view *view, const char *text)
{
	char *copy = must_strdup(text), *rest = copy;
	bool quoted = strchr(text, '"') || strstr(text, view->separator);

	fputs(quoted ? "\"" : "", view->out);
	while (rest) {
		text_write_plain(view->out, strsep(&rest, "\""));
		fputs(rest ? "\"\"" : "", view->out);
	}
	fputs(quoted ? "\"" : "", view->out);
	free(copy);
}

static void print_separated_count(const struct stat_line *line)
{
	const char *separator = line->view->separator;
	FILE *out = line->view->out;

	if (line->missing)
		fprintf(out, "%s%s", line->missing, separator);
	else
		fprintf(out, "%.*f%s", decimals_of(line->event), line->count, separator);
	print_field(line->view, unit_of(line->event));
	fputs(separator, out);
	print_field(line->view, line->event->name);
	if (line->cgroup_width) {
		fputs(separator, out);
		print_field(line->view, cgroup_of(line->event));
	}
	if (shows_spread(line))
		fprintf(out, "%s%.2f%%", separator, line->spread);
	fprintf(out, "%s%.0f%s%.2f%s", separator, line->running, separator, line->share, separator);
}

static void print_separated_start(const struct stat_line *line)
{
	const char *separator = line->view->separator;
	FILE *out = line->view->out;
	char place[PLACE_NAME_SIZE];

	if (line->region) {
		print_field(line->view, line->region);
		fprintf(out, "%s%.0f%s", separator, line->calls, separator);
	}
	print_time(line, separator);
	if (line->time_ns < 0 && line->view->labels_summary)
		fprintf(out, "%*s%s", TIME_WIDTH, "summary", separator);
	if (line->kind != PLACE_MACHINE) {
		name_place(line, place);
		print_field(line->view, place);
		fputs(separator, out);
	}
	if (sums_cpus(line->kind))
		fprintf(out, "%zu%s", line->place->cpus.count, separator);
}

static void print_separated_line(const struct stat_line *line)
{
	const char *separator = line->view->separator, *unit = line->ratio.unit ?: "";
	int count_fields = 5 + shows_spread(line) + !!line->cgroup_width;
	FILE *out = line->view->out;

	print_separated_start(line);
	if (line->event)
		print_separated_count(line);
	for (int empty = line->event ? 0 : count_fields; empty; empty--)
		fputs(separator, out);
	if (line->ratio.unit)
		fprintf(out, "%.*f", line->ratio.decimals, line->ratio.value);
	fputs(separator, out);
	print_field(line->view, unit + (*unit == ' '));
	fputc('\n', out);
}

static void print_json_count(struct json *json, const struct stat_line *line)
{
	char *count = must_format("%f", line->count);

	json_text(json, "counter-value", line->missing ?: count);
	json_text(json, "unit", unit_of(line->event));
	json_text(json, "event", line->event->name);
	if (line->cgroup_width)
		json_text(json, "cgroup", cgroup_of(line->event));
	if (shows_spread(line))
		json_real(json, "variance", line->spread, 2);
	json_real(json, "event-runtime", line->running, 0);
	json_real(json, "pcnt-running", line->share, 2);
	free(count);
}

static void print_json_start(struct json *json, const struct stat_line *line)
{
	char place[PLACE_NAME_SIZE];

	json_begin_object(json, NULL);
	if (line->region) {
		json_text(json, "region", line->region);
		json_real(json, "calls", line->calls, 0);
	}
	if (line->time_ns >= 0)
		json_real(json, "interval", (double)line->time_ns / NS_PER_SECOND, 9);
	if (line->kind != PLACE_MACHINE) {
		name_place(line, place);
		json_text(json, place_layouts[line->kind].key, place);
	}
	if (sums_cpus(line->kind))
		json_unsigned(json, "aggregate-number", line->place->cpus.count);
}

static void print_json_line(const struct stat_line *line)
{
	struct json json = { line->view->out, JSON_WIDE };
	const char *unit = line->ratio.unit ?: "";

	print_json_start(&json, line);
	if (line->event)
		print_json_count(&json, line);
	json_real(&json, "metric-value", line->ratio.value, 6);
	json_text(&json, "metric-unit", unit + (*unit == ' '));
	json_end_object(&json);
}

void stat_line_print(const struct stat_line *line)
{
	if (line->view->json)
		print_json_line(line);
	else if (line->view->separator)
		print_separated_line(line);
	else
		print_table_line(line);
}

void stat_line_fit(struct stat_line *line, const struct event_list *events)
{
	line->unit_width = strlen("msec");
	vec_for_each(event, events) {
		line->unit_width = MAX(line->unit_width, (int)strlen(unit_of(event)));
		line->cgroup_width = MAX(line->cgroup_width, (int)strlen(cgroup_of(event)));
	}
}

char *stat_line_label(const struct metric *metric)
{
	return must_format("%s%s%s", metric->unit, *metric->unit ? "  " : "", metric->name);
}

/* @text in the column that is called @label. */
static void print_column(const struct stat_view *view, struct json *json, const char *label,
			 const char *text)
{
	if (view->json) {
		json_text(json, label, text);
	} else if (view->separator) {
		print_field(view, text);
		fputs(view->separator, view->out);
	} else {
		fprintf(view->out, " %*s ", MAX((int)strlen(label), METRIC_WIDTH), text);
	}
}

/* Without @values, the labels. */
static void print_columns(const struct stat_line *line, struct json *json, const double *values)
{
	char text[32];

	vec_for_each(metric, line->view->metrics) {
		double value = values ? metric_evaluate(metric, values) : NAN;
		char *label = stat_line_label(metric);

		snprintf(text, sizeof(text), isfinite(value) ? "%.2f" : "none", value);
		print_column(line->view, json, label, values ? text : label);
		free(label);
	}
	snprintf(text, sizeof(text), "%.2f", line->share);
	print_column(line->view, json, "pcnt-running", values ? text : "pcnt-running");
}

void stat_line_print_metrics(const struct stat_line *line, const double *values)
{
	struct json json = { line->view->out, JSON_WIDE };

	if (line->view->json)
		print_json_start(&json, line);
	else if (line->view->separator)
		print_separated_start(line);
	else
		print_table_start(line);
	print_columns(line, &json, values);
	if (line->view->json)
		json_end_object(&json);
	else
		fputc('\n', line->view->out);
}

void stat_line_print_heading(const struct stat_line *line)
{
	const struct place_layout *layout = &place_layouts[line->kind];
	const struct stat_view *view = line->view;
	bool timed = line->time_ns >= 0;

	if (view->json || !(view->only_metrics || (timed && !view->separator)))
		return;
	if (view->separator) {
		if (timed)
			print_column(view, NULL, "", "time");
		if (line->kind != PLACE_MACHINE)
			print_column(view, NULL, "", layout->key);
		if (sums_cpus(line->kind))
			print_column(view, NULL, "", "cpus");
	} else {
		fprintf(view->out, "%s%s", timed ? "#           time " : "", layout->heading);
	}
	if (view->only_metrics)
		print_columns(line, NULL, NULL);
	else
		fprintf(view->out, "%*s unit events", COUNT_WIDTH, "counts");
	fputc('\n', view->out);
}
