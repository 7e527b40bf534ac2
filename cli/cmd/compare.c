// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <unistd.h>

#include "base/log.h"
#include "cmd/commands.h"
#include "cmd/options.h"
#include "counter/probe.h"
#include "event/parse.h"
#include "view/compare.h"
#include "view/terminal.h"

/* They fit the counters of every CPU at once. */
#define DEFAULT_EVENTS "task-clock,page-faults,cycles,instructions"
#define ROUNDS_LIMIT   1000000

enum {
	OPTION_FAIL_ABOVE = OPTION_LONG_ONLY,
	OPTION_PRE,
	OPTION_JSON
};

struct settings {
	struct comparison comparison;
	VEC(const char *) gates;
	bool json;
};

static int take_option(void *context, int key, const char *value)
{
	struct settings *settings = context;
	struct comparison *comparison = &settings->comparison;

	switch (key) {
	case 'e':
		return event_list_parse(&comparison->meter.events, value);
	case 'r':
		return options_number("-r", value, 2, ROUNDS_LIMIT, &comparison->wanted_rounds);
	case 'w':
		return options_number("-w", value, 0, ROUNDS_LIMIT, &comparison->warm_ups);
	case OPTION_FAIL_ABOVE:
		vec_push(&settings->gates, value);
		break;
	case OPTION_PRE:
		comparison->before = value;
		break;
	case OPTION_JSON:
		settings->json = true;
		break;
	}
	return 0;
}

static const struct command_spec command = {
	.name = "compare",
	.arguments = "'COMMAND' 'COMMAND'...",
	.summary = "Run commands in turns, and show how the time, peak memory and counts of each\n"
		   "differ from the first one's.",
	.examples = "  pmuctl compare './old input' './new input'\n"
		    "  pmuctl compare -e branch-misses --fail-above instructions=2 ./old ./new\n",
	.options =
		(const struct option_spec[]){
			{ 'e', "event", "EVENT,...", "count these events; see 'pmuctl list'" },
			{ 'r', "repeat", "N",
			  "timed runs of each command (about 2 s, 10 to 1000)" },
			{ 'w', "warmup", "N", "untimed runs of each before those (1)" },
			{ OPTION_PRE, "pre", "COMMAND", "run this shell command before each run" },
			{ OPTION_FAIL_ABOVE, "fail-above", "EVENT=PERCENT",
			  "exit with 1 if time, memory or an event grows by more" },
			{ OPTION_JSON, "json", NULL, "print the results as JSON" },
			{ 0 },
		},
	.take = take_option,
};

static void add_events_from(struct comparison *comparison, size_t first)
{
	const struct event_list *events = &comparison->meter.events;

	for (size_t i = first; i < events->count; i++)
		if (events->items[i].first_copy == i)
			vec_push(&comparison->quantities,
				 { QUANTITY_EVENT, i, .name = events->items[i].name });
}

/* Gates the quantity @name. An event that -e left out is counted for the gate's sake. */
static int set_gate(struct comparison *comparison, const char *name, double limit)
{
	struct event_list *events = &comparison->meter.events;
	size_t first = 0, end = comparison->quantities.count, known_events = events->count;

	while (first < end && strcasecmp(comparison->quantities.items[first].name, name) != 0)
		first++;
	if (first < end) {
		end = first + 1;
	} else {
		if (event_list_parse(events, name))
			return -EINVAL;
		add_events_from(comparison, known_events);
		end = comparison->quantities.count;
	}
	for (struct quantity *gated = &comparison->quantities.items[first]; first++ < end;
	     gated++) {
		gated->limit = gated->gated ? MIN(gated->limit, limit) : limit;
		gated->gated = true;
		if (gated->kind == QUANTITY_EVENT)
			events->items[gated->event].unasked = false;
	}
	return 0;
}

static int take_gate(struct comparison *comparison, const char *text)
{
	const char *sign = strrchr(text, '=');
	char *end = NULL, *name;
	double limit = sign ? strtod(sign + 1, &end) : NAN;
	int err;

	if (!isfinite(limit) || limit < 0 || sign == text || end == sign + 1 || end[*end == '%']) {
		log_error(
			"--fail-above takes EVENT=PERCENT, such as instructions=2, time=5 or memory=10, not '%s'",
			text);
		return -EINVAL;
	}
	name = must_strndup(text, sign - text);
	err = set_gate(comparison, name, limit);
	free(name);
	return err;
}

/* Events come first, as the kernel's account of a command lacks children that it did not wait for. */
static int add_defaults(struct comparison *comparison)
{
	struct event_list *events = &comparison->meter.events;
	char *refusal = probe_permission();
	int err = 0;

	if (refusal) {
		log_note("counting no events, and only the children that are waited for: %s",
			 refusal);
		vec_push(&comparison->quantities,
			 { QUANTITY_CPU_TIME, .name = "cpu-time", .unit = "s" });
		vec_push(&comparison->quantities,
			 { QUANTITY_FAULTS, .name = "page-faults", .unit = "" });
	} else {
		err = event_list_parse(events, DEFAULT_EVENTS);
	}
	free(refusal);
	vec_for_each(event, events)
		event->unasked = true;
	return err;
}

static int choose_quantities(struct settings *settings)
{
	struct comparison *comparison = &settings->comparison;
	struct event_list *events = &comparison->meter.events;
	int err = 0;

	vec_push(&comparison->quantities, { QUANTITY_TIME, .name = "time", .unit = "s" });
	vec_push(&comparison->quantities, { QUANTITY_MEMORY, .name = "memory", .unit = "bytes" });
	if (!events->count)
		err = add_defaults(comparison);
	add_events_from(comparison, 0);
	vec_for_each(gate, &settings->gates)
		err = err ?: take_gate(comparison, *gate);
	return err;
}

static int check_commands(const struct comparison *comparison)
{
	if (comparison->command_count < 2) {
		log_error(
			"compare needs two commands or more, each in quotes: pmuctl compare './old x' './new x'");
		return -EINVAL;
	}
	for (size_t i = 0; i < comparison->command_count; i++) {
		const char *text = comparison->commands[i];

		if (!text[strspn(text, " \t\r\n")]) {
			log_error("command %zu is empty; is a variable unset?", i + 1);
			return -EINVAL;
		}
		if (text[0] == '-' || !text[strspn(text, "0123456789")]) {
			log_error(
				"'%s' is no command; quote each with its arguments: pmuctl compare './old x' './new x'",
				text);
			return -EINVAL;
		}
	}
	return 0;
}

static bool passes_gate(const struct comparison *comparison, const struct quantity *quantity,
			size_t index)
{
	struct finding finding = quantity_judge(quantity, index, comparison->rounds);
	const char *text = comparison->commands[index];

	if (finding.gate == GATE_EXCEEDED)
		log_error("'%s': %s grew by %.2f%%, above the limit of %g%%", text, quantity->name,
			  finding.change.percent, quantity->limit);
	else if (finding.gate == GATE_NOT_MEASURED && quantity->kind == QUANTITY_MEMORY)
		log_error(
			"'%s': the gate fails, as a peak this small cannot be measured; gate page-faults",
			text);
	else if (finding.gate == GATE_NOT_MEASURED)
		log_error("'%s': the gate fails, as %s was not measured in every run", text,
			  quantity->name);
	else if (finding.gate != GATE_NONE && finding.share < 100)
		log_warning(
			"'%s': the gate rests on an estimate, as %s had to share a counter; name fewer events with -e",
			text, quantity->name);
	else if (finding.gate == GATE_UNSURE)
		log_warning("'%s': %s is too noisy to be sure of the limit of %g%%; raise -r", text,
			    quantity->name, quantity->limit);
	return finding.gate != GATE_EXCEEDED && finding.gate != GATE_NOT_MEASURED;
}

static int compare_and_show(struct settings *settings)
{
	struct comparison *comparison = &settings->comparison;
	struct workload *workload = &comparison->meter.workload;
	int err, status = EXIT_SUCCESS;

	if (terminal_in_foreground(STDERR_FILENO))
		comparison->show_progress = compare_show_progress;
	err = comparison_run(comparison);
	if (comparison->show_progress)
		compare_erase_progress();
	if (err)
		return EXIT_FAILURE;
	if (comparison->rounds >= 2 && settings->json)
		compare_print_json(comparison);
	else if (comparison->rounds >= 2)
		compare_print_text(comparison);
	fflush(stdout);
	/* A gate that was cut short has not passed. */
	if (workload->interrupted) {
		workload->status = workload->interrupted;
		return workload_pass_status(workload);
	}
	for (size_t i = 1; i < comparison->command_count; i++)
		vec_for_each(quantity, &comparison->quantities)
			if (!passes_gate(comparison, quantity, i))
				status = EXIT_FAILURE;
	return status;
}

int cmd_compare(int argc, char **argv)
{
	struct settings settings = { .comparison.warm_ups = 1 };
	struct comparison *comparison = &settings.comparison;
	int first = options_parse(&command, &settings, argc, argv), status = EXIT_USAGE;

	comparison->commands = argv + first;
	comparison->command_count = argc - first;
	if (!check_commands(comparison) && !choose_quantities(&settings))
		status = target_resolve(&comparison->meter.target, true) ?
				 EXIT_FAILURE :
				 compare_and_show(&settings);
	comparison_free(comparison);
	vec_free(&settings.gates);
	return status;
}
