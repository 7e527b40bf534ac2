// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "base/log.h"
#include "cmd/commands.h"
#include "cmd/input.h"
#include "cmd/report_options.h"
#include "profile/caveats.h"
#include "profile/overloads.h"
#include "view/folded.h"
#include "view/html.h"
#include "view/pager.h"
#include "view/header.h"
#include "view/report_json.h"
#include "view/report_text.h"

enum {
	OPTION_HEADER = OPTION_LONG_ONLY,
	OPTION_HEADER_ONLY,
	OPTION_NO_PAGER,
	OPTION_JSON,
	OPTION_FOLDED,
	OPTION_HTML,
};

struct settings {
	struct profile_options input;
	struct layout_choices layout;
	int format; /* its option, or 0 for text */
	bool header, header_only, no_pager;
};

static const struct option_spec options[] = {
	INPUT_FILE_OPTIONS,
	LAYOUT_OPTIONS,
	{ 'F', "fields", "COLUMN,...", "just these keys and figures; +COLUMN adds one" },
	{ 't', "field-separator", "TEXT", "put TEXT between columns, and no padding" },
	{ 'g', "call-graph", "[HOW]", "none, or graph|fractal|folded,PERCENT,caller|callee" },
	{ 'G', "inverted" },
	{ OPTION_HEADER, "header", NULL, "first say what was recorded, and where" },
	{ OPTION_HEADER_ONLY, "header-only", NULL, "say only that" },
	{ 'q', "quiet", NULL, "leave out the comment lines" },
	{ OPTION_NO_PAGER, "no-pager", NULL, "do not page on a terminal" },
	{ OPTION_JSON, "json", NULL, "write JSON" },
	{ OPTION_FOLDED, "folded", NULL, "write a line for each stack; -n weighs by samples" },
	{ OPTION_HTML, "html", NULL, "write a page with a flame graph" },
	INPUT_FILTER_OPTIONS,
	{ 'U', "hide-unresolved", NULL, "only code that has a name" },
	INPUT_STACK_OPTIONS,
	INPUT_SYMBOL_OPTIONS,
	{ 0 },
};

static const struct option_spec ignored_options[] = {
	INPUT_IGNORED_OPTIONS,
	{ 'm', "modules" },
	{ 'M', "disassembler-style", "STYLE" },
	{ 'w', "column-widths", "N,..." },
	{ OPTION_IGNORED, "tui" },
	{ OPTION_IGNORED, "stdio-color", "[WHEN]" },
	{ OPTION_IGNORED, "skip-empty" },
	{ 0 },
};

static int take_format(struct settings *settings, int format)
{
	if (settings->format && settings->format != format) {
		log_error("give only one of --json, --folded and --html");
		return -EINVAL;
	}
	settings->format = format;
	return 0;
}

static int take_option(void *context, int key, const char *value)
{
	struct settings *settings = context;

	switch (key) {
	case 'F':
		return layout_take(&settings->layout, LAYOUT_FIELDS, value);
	case 'g':
		return layout_take(&settings->layout, LAYOUT_GRAPH, value);
	case 'G':
		settings->layout.to_callers = CHOICE_NO;
		return 0;
	case 't':
		settings->layout.given.separator = value;
		if (*value && !strchr(value, '.'))
			return 0;
		log_error("-t needs some text without a dot, as shares and names have dots");
		return -EINVAL;
	case OPTION_HEADER:
	case OPTION_HEADER_ONLY:
		settings->header = true;
		settings->header_only |= key == OPTION_HEADER_ONLY;
		return 0;
	case OPTION_NO_PAGER:
		settings->no_pager = true;
		return 0;
	case 'q':
		settings->layout.given.quiet = true;
		return 0;
	case OPTION_JSON:
	case OPTION_FOLDED:
	case OPTION_HTML:
		return take_format(settings, key);
	default:
		return layout_take(&settings->layout, key, value) ?:
			       input_take(&settings->input, key, value);
	}
}

static const struct command_spec command = {
	.name = "report",
	.summary = "Show where a recording's samples fell.",
	.examples = "  pmuctl report --no-children -g none --percent-limit 1\n"
		    "  pmuctl report -i board.data --symfs rootfs --sort symbol,srcline\n"
		    "  pmuctl report --html > profile.html\n",
	.options = options,
	.ignored = ignored_options,
	.take = take_option,
};

static int check_usage(const struct settings *settings, const char *word)
{
	if (word)
		log_error(
			"report takes no '%s'; name a recording with -i, and an output file with >",
			word);
	else if (!FULL_BUILD && settings->format == OPTION_HTML)
		log_error("--html is not in the small build; use a full pmuctl on any machine");
	else if (settings->format == OPTION_HTML && isatty(STDOUT_FILENO))
		log_error("--html writes a page to standard output; add '> profile.html'");
	else
		return 0;
	return -EINVAL;
}

static int report_stacks(const struct settings *settings, struct profile *profile,
			 const struct report_layout *layout)
{
	struct calltree_options how = {
		.keys = SORT_BIT(SORT_COMM), .stacks = true, .functions = true, .by_name = true
	};
	struct html_options page = {
		.percent_limit = layout->percent_limit,
		.relative = layout->relative,
		.header = settings->header,
	};
	struct calltree tree;
	int err = calltree_build(&tree, profile, how);

	if (!err && FULL_BUILD && settings->format == OPTION_HTML)
		html_print(&tree, page);
	else if (!err)
		folded_print(&tree, layout);
	calltree_free(&tree);
	return err;
}

static void print_text(const struct settings *settings, const struct rows *rows,
		       const struct report_layout *layout)
{
	const struct profile *profile = rows->tree->profile;
	struct pager pager = { 0 };
	struct terminal out;

	terminal_open(&out);
	if (!settings->no_pager)
		pager_start(&pager);
	if (settings->header)
		header_print_text(profile);
	if (!layout->quiet) {
		terminal_format(&out, "# Input: %s", profile->recording->path);
		terminal_end_line(&out);
	}
	report_print_text(rows, layout, &out);
	pager_end(&pager);
}

static int report_rows(const struct settings *settings, struct profile *profile,
		       const struct report_layout *layout)
{
	struct calltree tree;
	struct rows rows;
	int err = calltree_build(&tree, profile, layout_tree_options(layout));

	overloads_tell_apart(&tree, 1);
	if (!err) {
		rows_build(&rows, &tree, layout->children);
		if (settings->format == OPTION_JSON)
			report_print_json(&rows, layout, settings->header);
		else
			print_text(settings, &rows, layout);
		rows_free(&rows);
	}
	calltree_free(&tree);
	return err;
}

static int report(const struct settings *settings)
{
	struct json json = { .out = stdout };
	struct report_layout layout;
	struct profile profile;
	int err = profile_open(&profile, &settings->input);

	if (err)
		return err;
	layout = layout_settle(&settings->layout, profile.recording, !settings->format);
	if (settings->header_only && settings->format == OPTION_JSON)
		header_write_json(&json, NULL, &profile);
	else if (settings->header_only)
		header_print_text(&profile);
	else if (settings->format == OPTION_FOLDED || settings->format == OPTION_HTML)
		err = report_stacks(settings, &profile, &layout);
	else
		err = report_rows(settings, &profile, &layout);
	return profile_finish(&profile) ?: err;
}

int cmd_report(int argc, char **argv)
{
	struct settings settings = { 0 };
	int status = EXIT_USAGE;

	if (!check_usage(&settings, argv[options_parse(&command, &settings, argc, argv)]))
		status = report(&settings) ? EXIT_FAILURE : EXIT_SUCCESS;
	filter_free(&settings.input.filter);
	return status;
}
