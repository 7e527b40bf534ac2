// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <locale.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/log.h"
#include "cmd/commands.h"
#include "cmd/target_options.h"
#include "view/stat.h"

enum {
	OPTION_PASSES = OPTION_LONG_ONLY,
	OPTION_INTERVAL_COUNT,
	OPTION_APPEND,
	OPTION_NO_BIG_NUM,
};

static const struct option_spec options[] = {
	{ 'e', "event", "EVENT,...", "count these events; see 'pmuctl list'" },
	{ 'M', "metrics", "NAME,...", "compute these metrics or groups of metrics" },
	{ 'd', "detailed", NULL, "add cache events; up to three times for more" },
	TARGET_OPTIONS,
	{ 'A', "no-aggr", NULL, "with -a or -C, show each CPU apart" },
	{ 'r', "repeat", "N", "run N times (0: until Ctrl-C); show mean and spread" },
	{ OPTION_PASSES, "passes", NULL, "run once for each set of events that fits the counters" },
	{ 'D', "delay", "MS", "start counting after MS milliseconds" },
	{ 'I', "interval-print", "MS", "show the counts of every MS milliseconds" },
	{ OPTION_INTERVAL_COUNT, "interval-count", "N", "stop after N intervals" },
	{ 'x', "field-separator", "TEXT", "print fields separated by TEXT" },
	{ 'j', "json-output", NULL, "print one JSON object a line" },
	{ 'o', "output", "FILE", "write to FILE instead of standard error" },
	{ OPTION_APPEND, "append", NULL, "with -o, keep what FILE holds" },
	{ OPTION_NO_BIG_NUM, "no-big-num", NULL, "leave out the locale's thousands separators" },
	{ 'B', "big-num", NULL, NULL },
	{ 0 },
};

static const char *const event_sets[] = {
	"context-switches,cpu-migrations,page-faults,cycles,instructions,branches,branch-misses",
	"L1-dcache-loads,L1-dcache-load-misses,LLC-loads,LLC-load-misses",
	"L1-icache-loads,L1-icache-load-misses,dTLB-loads,dTLB-load-misses,iTLB-loads,iTLB-load-misses",
	"L1-dcache-prefetches,L1-dcache-prefetch-misses",
};

struct settings {
	struct counting counting;
	struct metric_list metrics;
	struct stat_view view;
	VEC(const char *) metric_names;
	const char *output;
	size_t detail;
	bool per_cpu, append, plain_numbers, output_begun;
};

static int take_option(void *context, int key, const char *value)
{
	struct settings *settings = context;
	struct counting *counting = &settings->counting;

	switch (key) {
	case 'e':
		return event_list_parse(&counting->events, value);
	case 'r':
		return options_number("-r", value, 0, INT_MAX, &counting->repeats);
	case 'D':
		return options_number("-D", value, 0, INT_MAX, &counting->delay_ms);
	case 'I':
		return options_number("-I", value, 1, INT_MAX, &counting->interval_ms);
	case OPTION_INTERVAL_COUNT:
		return options_number("--interval-count", value, 1, INT_MAX,
				      &counting->interval_limit);
	case 'M':
		vec_push(&settings->metric_names, value);
		break;
	case 'x':
		settings->view.separator = strcmp(value, "\\t") ? value : "\t";
		break;
	case 'o':
		settings->output = strcmp(value, "-") ? value : NULL;
		break;
	default:
		target_take_option(&counting->target, key, value);
	}
	settings->detail += key == 'd';
	settings->per_cpu |= key == 'A';
	settings->view.json |= key == 'j';
	settings->append |= key == OPTION_APPEND;
	settings->plain_numbers |= key == OPTION_NO_BIG_NUM;
	counting->in_passes |= key == OPTION_PASSES;
	return 0;
}

static const struct command_spec command = {
	.name = "stat",
	.arguments = "[--] [COMMAND [ARGUMENT]...]",
	.summary = "Count events while COMMAND runs or, without one, until Ctrl-C.",
	.examples = "  pmuctl stat -e cycles,instructions -- make\n"
		    "  pmuctl stat -a -A -I 1000 -M ipc\n"
		    "  pmuctl stat --passes -ddd -- ./benchmark\n",
	.options = options,
	.runs_workload = true,
	.take = take_option,
};

static const char *find_conflict(const struct settings *settings)
{
	const struct counting *counting = &settings->counting;
	bool reruns = counting->repeats != 1 || counting->in_passes;

	if (reruns && !counting->workload.argv)
		return "-r and --passes need a command to run again";
	if (reruns && counting->interval_ms)
		return "-I cannot be combined with -r or --passes";
	if (counting->interval_limit && !counting->interval_ms)
		return "--interval-count needs -I";
	if (settings->per_cpu && counting->target.kind != TARGET_CPUS)
		return "-A needs -a or -C";
	if (settings->view.separator && settings->view.json)
		return "-x cannot be combined with -j";
	if (settings->view.separator && !*settings->view.separator)
		return "-x needs a separator, such as -x,";
	return NULL;
}

static int choose_events(struct settings *settings)
{
	struct counting *counting = &settings->counting;
	struct event_list *events = &counting->events;
	bool whole_cpus = counting->target.kind == TARGET_CPUS;
	int err = 0;

	counting->parsed_stderr =
		!settings->output && (settings->view.separator || settings->view.json);
	vec_for_each(names, &settings->metric_names)
		err = err ?: metric_list_parse(&settings->metrics, events, *names);
	counting->explained_events = events->count;
	if (!err && !events->count) {
		err = event_list_parse(events, whole_cpus ? "cpu-clock" : "task-clock") ?:
			      event_list_parse(events, event_sets[0]);
		/* Up to cycles: if that is missing there is no PMU, and one warning says why. */
		if (!counting->parsed_stderr)
			counting->explained_events = 5;
	}
	for (size_t level = 1; level <= settings->detail && level < ARRAY_SIZE(event_sets); level++)
		err = err ?: event_list_parse(events, event_sets[level]);
	return err;
}

static int open_output(struct settings *settings)
{
	int fd;

	if (!settings->output)
		return 0;
	fd = open(settings->output, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, S_IRUSR | S_IWUSR);
	settings->view.out = fd < 0 ? NULL : fdopen(fd, "a");
	if (settings->view.out)
		return 0;
	log_error("cannot write %s: %s", settings->output, strerror(errno));
	return -errno;
}

/* Put off until there are results, so that a run that fails to start destroys none. */
static void begin_output(struct settings *settings)
{
	FILE *out = settings->view.out;
	time_t now = time(NULL);

	if (!settings->output || settings->output_begun)
		return;
	settings->output_begun = true;
	if (!settings->append && ftruncate(fileno(out), 0) && errno != EINVAL)
		log_warning("cannot empty %s: %s", settings->output, strerror(errno));
	if (!settings->view.json)
		fprintf(out, "# started on %s\n", ctime(&now));
}

static void show_interval(void *context, s64 time_ns)
{
	struct settings *settings = context;

	begin_output(settings);
	stat_view_print_interval(&settings->view, time_ns);
	/* Nobody reads on, as after "| head". */
	if (ferror(settings->view.out))
		settings->counting.workload.interrupted = SIGPIPE;
}

static int count_and_show(struct settings *settings)
{
	struct counting *counting = &settings->counting;
	struct stat_view *view = &settings->view;
	int err;

	if (open_output(settings))
		return EXIT_FAILURE;
	if (!view->separator && !view->json && !settings->plain_numbers)
		setlocale(LC_NUMERIC, "");
	counting->counts.events = &counting->events;
	counting->counts.cpus = settings->per_cpu ? &counting->target.cpus : NULL;
	err = counting_run(counting);
	if (!counting->interval_ms && counting->counts.elapsed.samples) {
		begin_output(settings);
		stat_view_print_totals(view);
	}
	if (fflush(view->out) || ferror(view->out)) {
		log_error("cannot write %s: %s", settings->output ?: "the counts", strerror(errno));
		err = -EIO;
	}
	return workload_pass_status(&counting->workload) ?: err ? EXIT_FAILURE : EXIT_SUCCESS;
}

static int run(struct settings *settings)
{
	struct counting *counting = &settings->counting;
	int err = target_resolve(&counting->target, counting->workload.argv);
	const char *conflict = find_conflict(settings);

	if (err)
		return err == -EINVAL ? EXIT_USAGE : EXIT_FAILURE;
	if (conflict)
		log_error("stat: %s", conflict);
	if (conflict || choose_events(settings))
		return EXIT_USAGE;
	return count_and_show(settings);
}

int cmd_stat(int argc, char **argv)
{
	struct settings settings = {
		.counting = { .repeats = 1, .show_interval = show_interval, .view = &settings },
		.view = { stderr, &settings.counting, &settings.metrics },
	};
	int first = options_parse(&command, &settings, argc, argv), status;

	settings.counting.workload.argv = first < argc ? argv + first : NULL;
	status = run(&settings);

	if (settings.view.out && settings.view.out != stderr)
		fclose(settings.view.out);
	free(settings.counting.counts.cells);
	vec_free(&settings.metric_names);
	metric_list_free(&settings.metrics);
	event_list_free(&settings.counting.events);
	target_free(&settings.counting.target);
	return status;
}
