// SPDX-License-Identifier: GPL-2.0-only
#include "view/compare.h"

#include <math.h>

#include "base/json.h"
#include "base/text.h"
#include "view/terminal.h"

#define BAR		"##############################"
#define REDRAW_NS	(100 * NS_PER_MS)
#define VALUE_TEXT_SIZE 64

static const char *const gate_names[] = {
	[GATE_PASSED] = "passed",
	[GATE_UNSURE] = "unsure",
	[GATE_EXCEEDED] = "exceeded",
	[GATE_NOT_MEASURED] = "not measured",
};

/* A default event that this machine lacks is not worth a line. */
static bool is_shown(const struct comparison *comparison, const struct quantity *quantity)
{
	return !quantity->unsupported || quantity->gated ||
	       !comparison->meter.events.items[quantity->event].unasked;
}

static void format_value(char text[VALUE_TEXT_SIZE], const struct quantity *quantity, double value)
{
	if (quantity->kind == QUANTITY_MEMORY)
		snprintf(text, VALUE_TEXT_SIZE, "%.2f MB", value / 1e6);
	else if (!strcmp(quantity->unit, "s") && value < 1)
		snprintf(text, VALUE_TEXT_SIZE, "%.3f ms", value * 1e3);
	else if (*quantity->unit)
		snprintf(text, VALUE_TEXT_SIZE, "%.3f %s", value, quantity->unit);
	else
		snprintf(text, VALUE_TEXT_SIZE, "%.*f", value < 1000 ? 1 : 0, value);
}

static void print_change(struct terminal *out, const struct change *change)
{
	if (change->significant)
		terminal_colour(out, change->percent > 0 ? COLOUR_RED : COLOUR_GREEN);
	if (isfinite(change->percent))
		terminal_format(out, "  %+8.2f%%", change->percent);
	else
		terminal_format(out, "  %9s", "from 0");
	terminal_colour(out, COLOUR_NONE);
	terminal_text(out, "  ");
	terminal_start_cell(out, 22);
	if (isfinite(change->high))
		terminal_format(out, "%+.2f%% to %+.2f%%", change->low, change->high);
	else
		terminal_text(out, "unbounded");
	terminal_end_cell(out);
	if (!change->significant)
		terminal_text(out, " no clear change");
	else
		terminal_text(out, change->percent > 0 ? " more" : " less");
}

static void print_row(struct terminal *out, const struct comparison *comparison,
		      const struct quantity *quantity, size_t command, size_t name_width)
{
	struct finding finding = quantity_judge(quantity, command, comparison->rounds);
	char value[VALUE_TEXT_SIZE];

	terminal_text(out, "  ");
	terminal_start_cell(out, name_width);
	terminal_text(out, quantity->name);
	terminal_end_cell(out);
	format_value(value, quantity, finding.mean);
	if (!finding.measured)
		terminal_format(out, " %16s",
				quantity->unsupported ? "<not supported>" : "<not counted>");
	else if (quantity->series[command].too_small)
		terminal_format(out, " %16s or less", value);
	else
		terminal_format(out, " %16s %6.1f%%", value,
				finding.mean ? 100 * finding.deviation / finding.mean : 0);
	if (finding.compared)
		print_change(out, &finding.change);
	if (finding.measured && finding.share < 100)
		terminal_format(out, "  (scaled from %.0f%%)", finding.share);
	terminal_end_line(out);
}

void compare_print_text(const struct comparison *comparison)
{
	size_t name_width = 0;
	struct terminal out;

	terminal_open(&out);
	/* Cutting a line would drop its verdict. */
	out.width = SIZE_MAX;
	vec_for_each(quantity, &comparison->quantities)
		name_width = MAX(name_width, terminal_width(quantity->name));
	printf("%llu runs of each command, in turns%s", comparison->rounds,
	       comparison->uses_shell ? ", through /bin/sh" : "");
	if (comparison->passes.count > 1)
		printf(", for each of %zu sets of events", comparison->passes.count);
	putchar('\n');
	for (size_t command = 0; command < comparison->command_count; command++) {
		putchar('\n');
		terminal_colour(&out, COLOUR_BOLD);
		terminal_text(&out, comparison->commands[command]);
		terminal_colour(&out, COLOUR_NONE);
		terminal_end_line(&out);
		printf("  %*s %16s %7s%s\n", (int)name_width, "", "Mean", "Spread",
		       command ? "     Change  95% interval" : "");
		vec_for_each(quantity, &comparison->quantities)
			if (is_shown(comparison, quantity))
				print_row(&out, comparison, quantity, command, name_width);
	}
}

static void write_result(struct json *json, const struct comparison *comparison,
			 const struct quantity *quantity, size_t command)
{
	struct finding finding = quantity_judge(quantity, command, comparison->rounds);

	json_new_line(json);
	json_begin_object(json, NULL);
	json_text(json, "name", quantity->name);
	json_text(json, "unit", quantity->unit);
	json_real(json, "mean", finding.measured ? finding.mean : NAN, 9);
	json_real(json, "deviation", finding.measured ? finding.deviation : NAN, 9);
	json_real(json, "counted_percent", finding.measured ? finding.share : 0, 2);
	if (quantity->series[command].too_small)
		json_bool(json, "upper_bound", true);
	if (finding.compared) {
		json_real(json, "change", finding.change.percent, 4);
		json_real(json, "low", finding.change.low, 4);
		json_real(json, "high", finding.change.high, 4);
		json_bool(json, "significant", finding.change.significant);
	}
	if (finding.gate != GATE_NONE)
		json_text(json, "gate", gate_names[finding.gate]);
	json_end_object(json);
}

void compare_print_json(const struct comparison *comparison)
{
	struct json json = { .out = stdout };

	json_begin_object(&json, NULL);
	json_unsigned(&json, "runs", comparison->rounds);
	json_bool(&json, "shell", comparison->uses_shell);
	json_begin_array(&json, "commands");
	for (size_t command = 0; command < comparison->command_count; command++) {
		json_new_line(&json);
		json_begin_object(&json, NULL);
		json_text(&json, "command", comparison->commands[command]);
		json_begin_array(&json, "results");
		vec_for_each(quantity, &comparison->quantities)
			if (is_shown(comparison, quantity))
				write_result(&json, comparison, quantity, command);
		json_end_array(&json);
		json_end_object(&json);
	}
	json_end_array(&json);
	json_end_object(&json);
}

void compare_show_progress(const struct comparison *comparison)
{
	static s64 drawn_at;
	u64 all = (comparison->warm_ups + comparison->wanted_rounds) * comparison->command_count;
	double done = (double)comparison->runs / (double)all;
	s64 now = clock_now_ns();
	double seconds = (double)(now - comparison->started_ns) / NS_PER_SECOND;

	/* Drawing wakes the terminal, which would disturb the next run. */
	if (now - drawn_at < REDRAW_NS)
		return;
	drawn_at = now;
	if (!comparison->wanted_rounds)
		fputs("warming up", stderr);
	else
		fprintf(stderr, "[%-*.*s] %llu of %llu runs, %.0f s left", (int)strlen(BAR),
			(int)(done * strlen(BAR)), BAR, comparison->runs, all,
			seconds / done - seconds);
	fputs(ERASE_TO_END "\r", stderr);
	fflush(stderr);
}

void compare_erase_progress(void)
{
	fputs(ERASE_TO_END, stderr);
	fflush(stderr);
}
