// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <strings.h>
#include <unistd.h>

#include "base/log.h"
#include "cmd/commands.h"
#include "cmd/input.h"
#include "profile/caveats.h"
#include "view/header.h"
#include "view/script.h"
#include "view/script_records.h"

enum {
	OPTION_NS = OPTION_LONG_ONLY,
	OPTION_MAPS,
	OPTION_TASKS,
	OPTION_SWITCHES,
	OPTION_LOSSES,
	OPTION_HEADER
};

struct settings {
	struct profile_options input;
	struct script_layout layout;
	bool header;
};

static const struct option_spec options[] = {
	INPUT_FILE_OPTIONS,
	{ 'F', "fields", "FIELD,...", "the fields to show; +FIELD adds, -FIELD removes" },
	{ 'G', "hide-call-graph", NULL, "show no stacks" },
	{ OPTION_NS, "ns", NULL, "show times in nanoseconds" },
	{ OPTION_MAPS, "show-mmap-events", NULL, "show what was mapped, and where" },
	{ OPTION_TASKS, "show-task-events", NULL, "show forks, names and exits" },
	{ OPTION_LOSSES, "show-lost-events", NULL, "show when samples were lost" },
	{ OPTION_SWITCHES, "show-switch-events", NULL, "show what record --switch-events adds" },
	{ OPTION_HEADER, "header", NULL, "first say what was recorded, and where" },
	INPUT_FILTER_OPTIONS,
	INPUT_STACK_OPTIONS,
	INPUT_SYMBOL_OPTIONS,
	{ 0 },
};

/* In the order of their bits. */
static const char *const field_names[] = {
	"comm", "pid", "tid", "cpu",	"time", "period", "event",   "trace",
	"addr", "ip",  "sym", "symoff", "dso",	"dsoff",  "srcline",
};

static const char *const type_prefixes[PERF_TYPE_RAW + 1] = {
	[PERF_TYPE_HARDWARE] = "hw:",	   [PERF_TYPE_SOFTWARE] = "sw:",
	[PERF_TYPE_TRACEPOINT] = "trace:", [PERF_TYPE_HW_CACHE] = "hw:",
	[PERF_TYPE_RAW] = "raw:",
};

static int take_field(void *context, const char *word)
{
	struct field_choice *choice = context;
	const char *name = word + (*word == '+' || *word == '-');

	for (size_t i = 0; i < ARRAY_SIZE(field_names); i++) {
		if (strcasecmp(name, field_names[i]) != 0)
			continue;
		if (*word == '-') {
			choice->added &= ~(1U << i);
			choice->removed |= 1U << i;
		} else {
			choice->added |= 1U << i;
		}
		return 0;
	}
	log_error(
		"there is no field '%s'; the fields are\n"
		"comm, pid, tid, cpu, time, period, event, trace, addr, ip, sym, symoff, dso, dsoff, srcline",
		name);
	return -EINVAL;
}

static int take_fields(struct script_layout *layout, const char *value)
{
	const char *list = strchr(value, ':') ? strchr(value, ':') + 1 : value;
	bool known = false;

	for (size_t type = 0; type < ARRAY_SIZE(type_prefixes); type++) {
		if (strncasecmp(value, type_prefixes[type], list - value) != 0)
			continue;
		known = true;
		if (*list != '+' && *list != '-')
			layout->fields[type] = (struct field_choice){ .removed = UINT32_MAX };
		if (input_words(list, take_field, &layout->fields[type]))
			return -EINVAL;
	}
	if (known)
		return 0;
	log_error("'%s' names no kind of event; the kinds are hw:, sw:, trace: and raw:", value);
	return -EINVAL;
}

static int take_option(void *context, int key, const char *value)
{
	struct settings *settings = context;

	switch (key) {
	case 'F':
		return take_fields(&settings->layout, value);
	case 'G':
		settings->layout.hide_stacks = true;
		return 0;
	case OPTION_NS:
		settings->layout.nanoseconds = true;
		return 0;
	case OPTION_MAPS:
		settings->layout.other_kinds |= KINDS_OF_MAPS;
		return 0;
	case OPTION_TASKS:
		settings->layout.other_kinds |= KINDS_OF_TASKS;
		return 0;
	case OPTION_LOSSES:
		settings->layout.other_kinds |= KIND_BIT(RECORD_LOST);
		return 0;
	case OPTION_SWITCHES:
		settings->layout.other_kinds |= KIND_BIT(RECORD_SWITCH);
		return 0;
	case OPTION_HEADER:
		settings->header = true;
		return 0;
	default:
		return input_take(&settings->input, key, value);
	}
}

static const struct command_spec command = {
	.name = "script",
	.summary =
		"Print every sample of a recording, as perf script does.\n"
		"Fields: comm pid tid cpu time period event trace addr ip sym symoff dso dsoff srcline",
	.examples = "  pmuctl script | stackcollapse-perf.pl | flamegraph.pl > profile.svg\n"
		    "  pmuctl script -F +pid > for-firefox-profiler.txt\n"
		    "  pmuctl script -F time,ip,sym --comms make\n",
	.options = options,
	.ignored = (const struct option_spec[]){ INPUT_IGNORED_OPTIONS, { 0 } },
	.take = take_option,
};

static void warn_of_missing_fields(const struct script_layout *layout,
				   const struct recording *recording)
{
	u32 asked = 0, missing = UINT32_MAX;
	bool has_switches = false;

	for (size_t type = 0; type < ARRAY_SIZE(layout->fields); type++)
		asked |= layout->fields[type].added;
	vec_for_each(event, &recording->events) {
		missing &= script_missing_fields(*event);
		has_switches |= (*event)->attr.context_switch;
	}
	if (layout->other_kinds & KIND_BIT(RECORD_SWITCH) && !has_switches)
		log_warning("%s was recorded without --switch-events", recording->path);
	for (size_t i = 0; i < ARRAY_SIZE(field_names); i++)
		if (asked & missing & 1U << i)
			log_warning("%s was recorded without the field '%s'", recording->path,
				    field_names[i]);
}

static int print_samples(const struct settings *settings)
{
	struct profile profile;
	int err;

	err = profile_open(&profile, &settings->input);
	if (err)
		return err;
	warn_of_missing_fields(&settings->layout, profile.recording);
	if (settings->header)
		header_print_text(&profile);
	err = script_print(&profile, &settings->layout);
	return profile_finish(&profile) ?: err;
}

int cmd_script(int argc, char **argv)
{
	/* On a terminal, the output is its own sign of life. */
	struct settings settings = { .input.hide_progress = isatty(STDOUT_FILENO) };
	const char *word = argv[options_parse(&command, &settings, argc, argv)];
	int status = EXIT_USAGE;

	if (word)
		log_error("script takes no '%s' and runs no scripts; name a recording with -i",
			  word);
	else
		status = print_samples(&settings) ? EXIT_FAILURE : EXIT_SUCCESS;
	filter_free(&settings.input.filter);
	return status;
}
