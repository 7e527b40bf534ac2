// SPDX-License-Identifier: GPL-2.0-only
#include "view/branches.h"

#include "base/text.h"
#include "view/terminal.h"

#define SOURCE_MAX 160 /* an expanded macro can fill pages */

struct layout {
	struct terminal *out;
	const struct site *sites;
	size_t count, shown;
	bool plain, shares;
	int digits;
};

static const char *suggestion(const struct site *site)
{
	return hint_names[site->correct > site->incorrect ? HINT_LIKELY : HINT_UNLIKELY];
}

static void print_summary(const struct layout *layout)
{
	size_t counts[VERDICTS] = { 0 };
	const char *separator = ":";

	for (size_t i = 0; i < layout->count; i++)
		counts[layout->sites[i].verdict]++;
	printf("%zu %s%s", layout->count, layout->plain ? "plain if" : "hint",
	       layout->count == 1 ? "" : "s");
	for (int verdict = 0; verdict < VERDICTS; verdict++) {
		if (!counts[verdict])
			continue;
		printf("%s %zu %s", separator, counts[verdict], verdict_names[verdict]);
		separator = ",";
	}
	fputs("\n\n", stdout);
}

static void print_source(struct terminal *out, const struct site *site)
{
	const char *text = site->source ?: site->condition;
	char *shown = must_strndup(text, SOURCE_MAX);

	if (*shown) {
		terminal_text(out, "    | ");
		terminal_text(out, shown);
		terminal_text(out, strlen(text) > SOURCE_MAX ? "..." : "");
		terminal_end_line(out);
	}
	free(shown);
}

static void print_site(const struct layout *layout, const struct site *site)
{
	const char *hint = hint_names[site->hint];
	struct terminal *out = layout->out;

	if (site->verdict < VERDICT_KEEP)
		terminal_colour(out, layout->plain ? COLOUR_GREEN : COLOUR_RED);
	terminal_format(out, "%-12s", verdict_names[site->verdict]);
	terminal_colour(out, COLOUR_NONE);
	terminal_format(out, "  %*lld  %*lld  %*lld", layout->digits,
			layout->plain ? site->correct : site->incorrect, layout->digits,
			layout->plain ? site->incorrect : site->correct, layout->digits,
			site->constant);
	if (layout->plain)
		hint = site->verdict == VERDICT_WORTH_A_HINT ? suggestion(site) : "-";
	else if (site->correct || site->incorrect)
		terminal_format(out, "  %5.1f%%", site_wrong_percent(site));
	else
		terminal_format(out, "  %6s", "-");
	if (layout->shares)
		terminal_format(out, "  %6.2f%%  %7.2f%%", site->line_share, site->function_share);
	terminal_format(out, "  %-8s  ", hint);
	/* Not cut to the terminal's width: the place is what the reader came for. */
	text_write_plain(stdout, site->path ?: site->file);
	printf(":%u ", site->line);
	text_write_plain(stdout, site->function);
	terminal_end_line(out);
	print_source(out, site);
}

static void print_table(struct layout *layout, u64 limit)
{
	layout->shown = MIN(layout->count, limit);
	layout->digits = strlen("Constant");
	for (const struct site *site = layout->sites; site < layout->sites + layout->shown;
	     site++) {
		s64 most = site->correct | site->incorrect | site->constant;
		int digits = snprintf(NULL, 0, "%lld", most);

		layout->digits = MAX(layout->digits, digits);
	}

	print_summary(layout);
	printf("%-12s  %*s  %*s  %*s%s", "Verdict", layout->digits,
	       layout->plain ? "True" : "Wrong", layout->digits, layout->plain ? "False" : "Right",
	       layout->digits, "Constant", layout->plain ? "" : "  Wrong%");
	printf("%s  %-8s  Site\n", layout->shares ? "     Line  Function" : "",
	       layout->plain ? "Use" : "Hint");
	for (size_t i = 0; i < layout->shown; i++)
		print_site(layout, &layout->sites[i]);
	if (layout->shown < layout->count)
		printf("... and %zu more; --all shows them\n", layout->count - layout->shown);
}

void branches_print_text(const struct sites *sites, const char *event, u64 limit)
{
	struct terminal out;
	struct layout hints = { &out, sites->all.items, .shares = event };
	struct layout plain = { &out, .plain = true, .shares = event };

	terminal_open(&out);
	while (hints.count < sites->all.count && hints.sites[hints.count].hint != HINT_NONE)
		hints.count++;
	plain.sites = hints.sites + hints.count;
	plain.count = sites->all.count - hints.count;

	if (event) {
		fputs("Line and Function are shares of the samples of ", stdout);
		text_write_plain(stdout, event);
		fputs("\n\n", stdout);
	}
	if (hints.count)
		print_table(&hints, limit);
	if (hints.count && plain.count)
		putchar('\n');
	if (plain.count)
		print_table(&plain, limit);
}

static void print_member(const char *name, const char *text)
{
	printf(", \"%s\": ", name);
	text_write_json(stdout, text);
}

static void print_json_site(const struct site *site, bool shares)
{
	fputs("  {\"file\": ", stdout);
	text_write_json(stdout, site->file);
	printf(", \"line\": %u", site->line);
	print_member("function", site->function);
	print_member("hint", hint_names[site->hint]);
	printf(", \"correct\": %lld, \"incorrect\": %lld, \"constant\": %lld", site_right(site),
	       site_wrong(site), site->constant);
	print_member("verdict", verdict_names[site->verdict]);
	if (site->hint == HINT_NONE) {
		printf(", \"true\": %lld, \"false\": %lld", site->correct, site->incorrect);
		print_member("use",
			     site->verdict == VERDICT_WORTH_A_HINT ? suggestion(site) : NULL);
	}
	if (shares)
		printf(", \"line_share\": %.4f, \"function_share\": %.4f", site->line_share,
		       site->function_share);
	print_member("condition", site_is_kernel(site) ? NULL : site->condition);
	print_member("path", site->path);
	print_member("source", site->source);
	putchar('}');
}

void branches_print_json(const struct sites *sites, const char *event)
{
	fputs("{\"sites\": [", stdout);
	vec_for_each(site, &sites->all) {
		fputs(site == sites->all.items ? "\n" : ",\n", stdout);
		print_json_site(site, event);
	}
	fputs("\n]", stdout);
	print_member("event", event);
	puts("}");
}
