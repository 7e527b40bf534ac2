// SPDX-License-Identifier: GPL-2.0-only
#include "view/stat.h"

#include <math.h>

#include "base/search.h"
#include "base/text.h"
#include "view/stat_line.h"

#define HEADER_EVERY 25
#define BAR_WIDTH    40

static double share_of(const struct average *count)
{
	double running = count->running.value, enabled = count->enabled.value;

	return enabled > running ? 100 * running / enabled : 100;
}

static void set_count(struct stat_line *line, const struct event_list *events, size_t index,
		      const struct average *count)
{
	line->event = &events->items[index];
	line->count = count->value.value * line->event->scale;
	line->running = count->running.value;
	line->share = share_of(count);
	if (count->value.value > 0)
		line->spread = 100 * mean_error(&count->value) / count->value.value;
	if (!count->value.samples)
		line->missing =
			event_is_supported(events, index) ? "<not counted>" : "<not supported>";
}

/* Prints an event's line with its first metric, and a further line for each other one. */
static void print_with_metrics(struct stat_line *line, size_t index, const double *values)
{
	vec_for_each(metric, line->view->metrics) {
		double value = metric->shown_with == index ? metric_evaluate(metric, values) : NAN;
		char *label, *unit;

		if (!isfinite(value))
			continue;
		label = stat_line_label(metric);
		unit = must_format(" %s", label);
		line->ratio = (struct ratio){ value, unit, 2 };
		stat_line_print(line);
		line->event = NULL;
		line->ratio = (struct ratio){ 0 };
		free(unit);
		free(label);
	}
	if (line->event)
		stat_line_print(line);
}

/* One event in one place, and where its lines go. */
struct cell {
	size_t row, event;
	double order[3];
};

static int compare_cells(const void *left, const void *right)
{
	const double *a = ((const struct cell *)left)->order,
		     *b = ((const struct cell *)right)->order;

	return ORDER(a[0], b[0]) ?: ORDER(a[1], b[1]) ?: ORDER(a[2], b[2]);
}

/* perf goes event by event for single CPUs and for threads, of which the busiest come first. */
static struct cell place_cell(enum place_kind kind, size_t row, size_t event, double count)
{
	if (kind < PLACE_CPU)
		return (struct cell){ row, event, { (double)row, (double)event } };
	return (struct cell){ row,
			      event,
			      { (double)event, kind == PLACE_THREAD ? -count : 0, (double)row } };
}

static void print_events(const struct stat_line *blank, const struct averages *averages,
			 const double *values)
{
	const struct event_list *events = averages->events;
	const struct place_list *places = averages->places;
	const struct target *target = &blank->view->session->meter.target;
	/* Of all the machine's threads, most are asleep. */
	bool hides_idle = places->kind == PLACE_THREAD && !target_names_tasks(target);
	VEC(struct cell) cells = { 0 };

	for (size_t i = 0; i < places->count * events->count; i++) {
		size_t row = i / events->count, event = i % events->count;
		double count = averages->cells[i].value.value;

		if (events->items[event].first_copy == event && (count > 0 || !hides_idle))
			vec_push(&cells, place_cell(places->kind, row, event, count));
	}
	vec_sort(&cells, compare_cells);
	vec_for_each(cell, &cells) {
		const double *row_values = values + cell->row * events->count;
		struct stat_line line = *blank;

		line.place = &places->items[cell->row];
		set_count(&line, events, cell->event,
			  averages_at(averages, cell->row, cell->event));
		if (!line.view->metrics->count)
			line.ratio = stat_ratio(events, row_values, cell->event,
						averages->elapsed.value);
		print_with_metrics(&line, cell->event, row_values);
	}
	vec_free(&cells);
}

/* A line for each place, with the least share of any of its events. */
static void print_metrics(struct stat_line line, const struct averages *averages,
			  const double *values)
{
	for (size_t row = 0; row < averages->places->count; row++) {
		line.place = &averages->places->items[row];
		line.share = 100;
		for (size_t i = 0; i < averages->events->count; i++)
			line.share = MIN(line.share, share_of(averages_at(averages, row, i)));
		stat_line_print_metrics(&line, values + row * averages->events->count);
	}
}

/* @blank has what all the lines share. */
static void print_counts(struct stat_line blank, const struct averages *averages, bool headed)
{
	size_t cells = averages->places->count * averages->events->count;
	double *values = must_calloc(cells, sizeof(*values));

	for (size_t i = 0; i < cells; i++)
		values[i] = averages->cells[i].value.samples ? averages->cells[i].value.value : NAN;
	blank.kind = averages->places->kind;
	stat_line_fit(&blank, averages->events);
	if (headed)
		stat_line_print_heading(&blank);
	if (blank.view->only_metrics)
		print_metrics(blank, averages, values);
	else
		print_events(&blank, averages, values);
	free(values);
}

void stat_view_print_lines(const struct stat_view *view, const struct averages *averages,
			   const char *region, double calls)
{
	struct stat_line blank = { view, .time_ns = -1, .region = region, .calls = calls };

	print_counts(blank, averages, !region || stat_view_is_table(view));
}

void stat_view_print_interval(struct stat_view *view, s64 time_ns)
{
	bool headed =
		stat_view_is_table(view) ? view->intervals % HEADER_EVERY == 0 : !view->intervals;

	view->intervals++;
	print_counts((struct stat_line){ view, time_ns }, &view->session->averages, headed);
	fflush(view->out);
}

static void print_header(FILE *out, const struct stat_session *session)
{
	const struct target *target = &session->meter.target;
	char **argv = session->meter.workload.argv;

	fputs("\n Performance counter stats for ", out);
	if (target->pids || target->tids) {
		fputs(target->pids ? "process id '" : "thread id '", out);
		text_write_plain(out, target->pids ?: target->tids);
	} else if (target->user) {
		fputs("user '", out);
		text_write_plain(out, target->user);
	} else if (target->kind != TARGET_COMMAND) {
		fputs(target->cpu_text ? "'CPU(s) " : "'", out);
		text_write_plain(out, target->cpu_text ?: "system wide");
	} else {
		for (char **word = argv; *word; word++) {
			fputc(word == argv ? '\'' : ' ', out);
			text_write_plain(out, *word);
		}
	}
	fputc('\'', out);
	if (session->averages.elapsed.samples > 1)
		fprintf(out, " (%llu runs)", session->averages.elapsed.samples);
	if (session->passes > 1)
		fprintf(out, " (%zu passes)", session->passes);
	fputs(":\n\n", out);
}

static void print_each_run(FILE *out, const struct stat_session *session, int decimals)
{
	double mean = session->averages.elapsed.value, longest = 0;

	vec_for_each(time, &session->run_times)
		longest = MAX(longest, *time);
	fprintf(out, "\n%*s# Table of individual measurements:\n", COUNT_WIDTH / 2, "");
	vec_for_each(time, &session->run_times) {
		fprintf(out, " %17.*f (%+.*f) #", decimals, *time / NS_PER_SECOND, decimals,
			(*time - mean) / NS_PER_SECOND);
		for (int mark = 1; mark < BAR_WIDTH * *time / longest; mark++)
			fputc('#', out);
		fputc('\n', out);
	}
	fprintf(out, "\n%*s# Final result:", COUNT_WIDTH / 2, "");
}

static void print_footer(const struct stat_view *view)
{
	const struct averages *averages = &view->session->averages;
	double elapsed = averages->elapsed.value / NS_PER_SECOND;
	double error = mean_error(&averages->elapsed) / NS_PER_SECOND;
	FILE *out = view->out;

	if (error > 0) {
		int decimals = 2;

		for (u64 scale = 1; error * (double)scale < 1 && scale < NS_PER_SECOND; scale *= 10)
			decimals++;
		if (view->each_run)
			print_each_run(out, view->session, decimals);
		fprintf(out, "\n %17.*f +- %.*f seconds time elapsed  ( +-%6.2f%% )\n\n", decimals,
			elapsed, decimals, error, 100 * error / elapsed);
		return;
	}
	fprintf(out, "\n %17.9f seconds time elapsed\n\n", elapsed);
	if (averages->user.samples)
		fprintf(out, " %17.9f seconds user\n %17.9f seconds sys\n\n",
			averages->user.value / NS_PER_SECOND,
			averages->system.value / NS_PER_SECOND);
}

void stat_view_print_totals(const struct stat_view *view)
{
	if (stat_view_is_table(view))
		print_header(view->out, view->session);
	stat_view_print_lines(view, &view->session->averages, NULL, 0);
	if (stat_view_is_table(view))
		print_footer(view);
}
