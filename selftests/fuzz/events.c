// SPDX-License-Identifier: GPL-2.0-only
/*
 * A libFuzzer target: each line of its input is an option that names or narrows events, as a letter
 * and its value. They are parsed for a made-up machine, and never opened.
 */
#include "cmd/target_options.h"
#include "event/metric.h"
#include "event/parse.h"
#include "harness.h"

struct settings {
	struct event_list events;
	struct metric_list metrics;
	struct target target;
};

static int take_option(struct settings *settings, char letter, const char *value)
{
	if (letter == 'e')
		return event_list_parse(&settings->events, value);
	if (letter == 'M')
		return metric_list_parse(&settings->metrics, &settings->events, value);
	return target_options_take(&settings->target, &settings->events,
				   letter == 'f' ? OPTION_FILTER : letter, value);
}

/* The layers above index the list by these. */
static void check_links(const struct event_list *events)
{
	for (size_t i = 0; i < events->count; i++)
		if (events->items[i].leader > i || events->items[i].first_copy > i)
			abort();
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	static const char *const machines[] = { "big_little", "godson", "x86" };
	char *text = copy_as_text((struct bytes){ data, size }), *rest = text;
	struct settings settings = { 0 };
	int err = 0;

	setenv("SYSFS_PATH", machines[size % ARRAY_SIZE(machines)], 1);
	while (rest && !err) {
		const char *line = strsep(&rest, "\n");

		if (*line)
			err = take_option(&settings, line[0], line + 1);
	}
	check_links(&settings.events);
	metric_list_free(&settings.metrics);
	event_list_free(&settings.events);
	free(text);
	return 0;
}
