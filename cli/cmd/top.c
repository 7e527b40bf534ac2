// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <limits.h>

#include "base/log.h"
#include "base/text.h"
#include "cmd/commands.h"
#include "cmd/input.h"
#include "cmd/record_options.h"
#include "cmd/report_options.h"
#include "event/encode.h"
#include "profile/overloads.h"
#include "top/top.h"
#include "view/top.h"

#define DEFAULT_INTERVAL_NS (2 * NS_PER_SECOND)
/* A person need not wait a whole interval for the first table. */
#define FIRST_SCREEN_NS	     (500 * NS_PER_MS)
#define INTERVAL_SECONDS_MIN 0.1
#define INTERVAL_SECONDS_MAX 86400

enum {
	OPTION_CALL_GRAPH = OPTION_AFTER_TARGET,
	OPTION_COMMS,
	OPTION_DSOS,
	OPTION_SYMBOLS,
};

struct settings {
	struct top top;
	struct layout_choices layout;
	s64 interval_ns;
};

static const struct option_spec options[] = {
	{ 'e', "event", "EVENT,...", "sample these events (default: cycles, else cpu-clock)" },
	{ 'F', "freq", "HZ", "take HZ samples a second, or 'max' (default: 4000)" },
	{ 'c', "count", "N", "take a sample every N events" },
	{ 'm', "mmap-pages", "SIZE", "each CPU's buffer, in pages or with B, K, M or G" },
	{ 'a', "all-cpus", NULL, "watch everything, as it does without a command" },
	{ 'p', "pid", "PID,...", "watch these running processes" },
	{ 't', "tid", "TID,...", "watch these running threads" },
	{ 'u', "uid", "USER", "watch this user's running processes" },
	{ 'C', "cpu", "LIST", "watch everything on these CPUs: 0,2-3" },
	{ 'G', "cgroup", "NAME,...", "watch these cgroups" },
	{ OPTION_FILTER, "filter", "TEST", "keep the last -e's tracepoint hits that pass" },
	{ 'K', "hide_kernel_symbols", NULL, "sample user space only" },
	{ 'U', "hide_user_symbols", NULL, "sample the kernel only" },
	{ 'd', "delay", "SECONDS", "the time that each table covers (default: 2)" },
	{ 'E', "entries", "N", "show N rows (default: a screenful, or 20)" },
	{ 'g', NULL, NULL, "follow call stacks, and show each function's share with its children" },
	{ OPTION_CALL_GRAPH, "call-graph", "HOW",
	  "fp or dwarf; or draw graphs, as report -g HOW does" },
	LAYOUT_OPTIONS,
	{ LAYOUT_FIELDS, "fields", "COLUMN,...", "just these keys and figures; +COLUMN adds one" },
	{ OPTION_COMMS, "comms", "NAME,...", "only threads with these names" },
	{ OPTION_DSOS, "dsos", "NAME,...", "only these binaries" },
	{ OPTION_SYMBOLS, "symbols", "NAME,...", "only these functions" },
	INPUT_SYMBOL_OPTIONS,
	{ 0 },
};

static const struct option_spec ignored_options[] = {
	INPUT_IGNORED_OPTIONS,
	{ 'z', "zero" },
	{ OPTION_IGNORED, "stdio" },
	{ OPTION_IGNORED, "tui" },
	{ OPTION_IGNORED, "all-cgroups" },
	{ OPTION_IGNORED, "no-bpf-event" },
	{ 0 },
};

static int take_interval(struct settings *settings, const char *text)
{
	char *end;
	double seconds = strtod(text, &end);

	if (!*end && seconds >= INTERVAL_SECONDS_MIN && seconds <= INTERVAL_SECONDS_MAX) {
		settings->interval_ns = (s64)(seconds * NS_PER_SECOND);
		return 0;
	}
	log_error("-d takes seconds from %g to %d, not '%s'", INTERVAL_SECONDS_MIN,
		  INTERVAL_SECONDS_MAX, text);
	return -EINVAL;
}

static int take_call_graph(struct settings *settings, const char *text)
{
	struct sampling *sampling = &settings->top.live.sampling;

	if (text_starts_with(text, "fp") || text_starts_with(text, "dwarf") ||
	    text_starts_with(text, "lbr"))
		return call_graph_parse(&sampling->request.call_graph, text);
	return layout_take(&settings->layout, LAYOUT_GRAPH, text) ?:
		       sampling_take_option(sampling, 'g', NULL);
}

static int take_option(void *context, int key, const char *value)
{
	struct settings *settings = context;
	struct sampling *sampling = &settings->top.live.sampling;
	struct profile_options *input = &settings->top.input;
	u64 rows = 0;
	int err;

	switch (key) {
	case 'K':
		return sampling_take_option(sampling, OPTION_ALL_USER, NULL);
	case 'U':
		return sampling_take_option(sampling, OPTION_ALL_KERNEL, NULL);
	case 'd':
		return take_interval(settings, value);
	case 'E':
		err = options_number("-E", value, 1, INT_MAX, &rows);
		settings->layout.given.row_limit = rows;
		return err;
	case OPTION_CALL_GRAPH:
		return take_call_graph(settings, value);
	case OPTION_COMMS:
		return input_take(input, 'c', value);
	case OPTION_DSOS:
		return input_take(input, 'd', value);
	case OPTION_SYMBOLS:
		return input_take(input, 'S', value);
	case 'k':
	case INPUT_SYMFS:
	case INPUT_KALLSYMS:
	case INPUT_NO_DEMANGLE:
		return input_take(input, key, value);
	default:
		return layout_take(&settings->layout, key, value) ?:
			       sampling_take_option(sampling, key, value);
	}
}

static const struct command_spec command = {
	.name = "top",
	.arguments = "[--] [COMMAND [ARGUMENT]...]",
	.summary = "Show what is hot now: on every CPU, in running processes, or in COMMAND.",
	.examples = "  pmuctl top\n"
		    "  pmuctl top -g -p 1234\n"
		    "  pmuctl top -e cache-misses -s comm,dso -a -d 10 -- sleep 3600 > log\n",
	.options = options,
	.ignored = ignored_options,
	.runs_workload = true,
	.take = take_option,
};

/* Samples get the fields that the columns need. */
static int prepare_columns(struct settings *settings)
{
	u32 columns = settings->layout.sort.bits | settings->layout.fields.bits;

	if (columns & SORT_BIT(SORT_SRCLINE)) {
		log_error("top reads no source lines; use 'pmuctl record' and 'pmuctl report'");
		return -EINVAL;
	}
	for (enum sort_key key = 0; key < SORT_KEYS; key++)
		if (columns & SORT_BIT(key))
			settings->top.live.sampling.request.fields |= sort_keys[key].sample_type;
	return 0;
}

static void show_intervals(struct top *top, const struct report_layout *layout, s64 interval_ns)
{
	s64 origin = clock_now_ns(), start = 0, now = 0, end;
	struct screen screen;
	int err = 0;

	/* A command keeps the keyboard. */
	screen_open(&screen, !top->live.workload.argv);
	end = screen.redraws ? MIN(interval_ns, FIRST_SCREEN_NS) : interval_ns;
	while (!err && !screen_user_quit(&screen)) {
		top_collect(top, end - now);
		now = clock_now_ns() - origin;
		if (now < end && !top->live.ended)
			continue;
		/* The last moments would replace a whole table on the screen. */
		if (now >= end || !start || !screen.redraws) {
			calltree_sum(&top->tree);
			overloads_tell_apart(&top->tree, 1);
			err = screen_show(&screen, &top->tree, *layout, start, now);
		}
		if (top->live.ended)
			break;
		top_begin_interval(top);
		start = now;
		end = now + interval_ns;
	}
	screen_close(&screen);
	/* A reader such as head has had enough, which is no failure. */
	if (err == -EPIPE)
		clearerr(stdout);
}

static int run(struct settings *settings)
{
	struct top *top = &settings->top;
	struct report_layout layout;
	int err = top_open(top);

	if (err)
		return err;
	layout = layout_settle(&settings->layout, &top->live.recording, true);
	err = top_start(top, layout_tree_options(&layout));
	if (!err)
		show_intervals(top, &layout, settings->interval_ns);
	return err;
}

int cmd_top(int argc, char **argv)
{
	struct settings settings = { .layout.graph = CHOICE_NO,
				     .interval_ns = DEFAULT_INTERVAL_NS };
	struct live *live = &settings.top.live;
	int first = options_parse(&command, &settings, argc, argv);
	int err =
		prepare_columns(&settings) ?: sampling_check_options(&live->sampling, first < argc);
	int failure = err == -EINVAL ? EXIT_USAGE : EXIT_FAILURE;

	live->workload.argv = first < argc ? argv + first : NULL;
	if (!err)
		err = run(&settings);
	top_close(&settings.top);
	filter_free(&settings.top.input.filter);
	if (live->workload.pid)
		workload_wait(&live->workload);
	return workload_pass_status(&live->workload) ?: err ? failure : EXIT_SUCCESS;
}
