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
#include "base/output.h"
#include "cmd/commands.h"
#include "cmd/target_options.h"
#include "event/narrow.h"
#include "event/parse.h"
#include "host/cgroup.h"
#include "view/regions.h"
#include "view/stat.h"

enum {
	OPTION_PASSES = OPTION_AFTER_TARGET,
	OPTION_PER_CORE,
	OPTION_PER_CLUSTER,
	OPTION_PER_DIE,
	OPTION_PER_SOCKET,
	OPTION_PER_NODE,
	OPTION_PER_THREAD,
	OPTION_EACH_CGROUP,
	OPTION_SUMMARY,
	OPTION_NO_CSV_SUMMARY,
	OPTION_PRE,
	OPTION_POST,
	OPTION_TABLE,
	OPTION_NO_SCALE,
	OPTION_METRIC_ONLY,
	OPTION_TOPDOWN,
	OPTION_REGIONS,
	OPTION_TIMEOUT,
	OPTION_INTERVAL_COUNT,
	OPTION_LOG_FD,
	OPTION_APPEND,
	OPTION_NO_BIG_NUM,
};

static const struct option_spec options[] = {
	{ 'e', "event", "EVENT,...", "count these events; see 'pmuctl list'" },
	{ 'M', "metrics", "NAME,...", "compute these metrics or groups of metrics" },
	{ OPTION_TOPDOWN, "topdown", NULL, "the same as -M TopdownL1" },
	{ 'd', "detailed", NULL, "add cache events; up to three times for more" },
	{ 'n', "null", NULL, "count no default events: just time the command" },
	{ OPTION_REGIONS, "regions", NULL, "count the parts that COMMAND marks with pmu/region.h" },
	TARGET_OPTIONS,
	{ OPTION_EACH_CGROUP, "for-each-cgroup", "NAME,...",
	  "count all events in each of these cgroups; a NAME may be a pattern" },
	{ 'A', "no-aggr", NULL, "with -a or -C, show each CPU apart" },
	{ OPTION_PER_CORE, "per-core", NULL, "with -a or -C, show a sum for each core" },
	{ OPTION_PER_CLUSTER, "per-cluster", NULL, "the same for each cluster" },
	{ OPTION_PER_DIE, "per-die", NULL, "the same for each die" },
	{ OPTION_PER_SOCKET, "per-socket", NULL, "the same for each socket" },
	{ OPTION_PER_NODE, "per-node", NULL, "the same for each NUMA node" },
	{ OPTION_PER_THREAD, "per-thread", NULL, "with -p, -t or -a, show each thread apart" },
	{ 'r', "repeat", "N", "run N times (0: until Ctrl-C); show mean and spread" },
	{ OPTION_TABLE, "table", NULL, "with -r, also list the time of each run" },
	{ OPTION_PRE, "pre", "COMMAND", "run this shell command before each run" },
	{ OPTION_POST, "post", "COMMAND", "and this one after each" },
	{ 'S', "sync", NULL, "write the disks' caches out before each run" },
	{ OPTION_PASSES, "passes", NULL, "run once for each set of events that fits the counters" },
	{ OPTION_TIMEOUT, "timeout", "MS", "stop after counting for MS milliseconds" },
	{ 'I', "interval-print", "MS", "show the counts of every MS milliseconds" },
	{ OPTION_INTERVAL_COUNT, "interval-count", "N", "stop after N intervals" },
	{ OPTION_SUMMARY, "summary", NULL, "with -I, show the totals at the end" },
	{ OPTION_NO_CSV_SUMMARY, "no-csv-summary", NULL, NULL },
	{ OPTION_NO_SCALE, "no-scale", NULL, "show what was counted, and no estimate" },
	{ OPTION_METRIC_ONLY, "metric-only", NULL, "show only the metrics, side by side" },
	{ 'x', "field-separator", "TEXT", "print fields separated by TEXT" },
	{ 'j', "json-output", NULL, "print one JSON object a line" },
	{ 'o', "output", "FILE", "write to FILE instead of standard error" },
	{ OPTION_APPEND, "append", NULL, "with -o, keep what FILE holds" },
	{ OPTION_LOG_FD, "log-fd", "FD", "write to this descriptor instead of standard error" },
	{ OPTION_NO_BIG_NUM, "no-big-num", NULL, "leave out the locale's thousands separators" },
	{ 0 },
};

/* pmuctl scales unless told not to, never groups a metric's events, and has nothing more to tell. */
static const struct option_spec ignored[] = {
	{ 'B', "big-num" },
	{ 'v', "verbose" },
	{ 'c', "scale" },
	{ OPTION_IGNORED, "metric-no-group" },
	{ OPTION_IGNORED, "metric-no-threshold" },
	{ OPTION_IGNORED, "hybrid-merge" },
	{ OPTION_IGNORED, "no-affinity" },
	{ OPTION_IGNORED, "bpf-counters" },
	{ 0 },
};

#define FIRST_DEFAULTS "context-switches,cpu-migrations,page-faults,cycles"

/* The other defaults, and what each -d adds. */
static const char *const event_sets[] = {
	"instructions,branches,branch-misses",
	"L1-dcache-loads,L1-dcache-load-misses,LLC-loads,LLC-load-misses",
	"L1-icache-loads,L1-icache-load-misses,dTLB-loads,dTLB-load-misses,iTLB-loads,iTLB-load-misses",
	"L1-dcache-prefetches,L1-dcache-prefetch-misses",
};

struct settings {
	struct stat_session session;
	struct regions regions;
	struct metric_list metrics;
	struct stat_view view;
	VEC(const char *) metric_names;
	const char *output, *each_cgroup;
	u64 log_fd;
	size_t detail;
	bool by_region, no_defaults, append, plain_numbers, plain_summary, output_begun;
};

static int take_option(void *context, int key, const char *value)
{
	struct settings *settings = context;
	struct stat_session *session = &settings->session;
	struct meter *meter = &session->meter;

	switch (key) {
	case 'e':
		return event_list_parse(&meter->events, value);
	case 'r':
		return options_number("-r", value, 0, INT_MAX, &session->repeats);
	case 'I':
		return options_number("-I", value, 1, INT_MAX, &meter->interval_ms);
	case OPTION_INTERVAL_COUNT:
		return options_number("--interval-count", value, 1, INT_MAX,
				      &meter->interval_limit);
	case OPTION_TIMEOUT:
		return options_number("--timeout", value, 1, INT_MAX, &meter->timeout_ms);
	case OPTION_LOG_FD:
		return options_number("--log-fd", value, 1, INT_MAX, &settings->log_fd);
	case 'A':
		meter->places.kind = PLACE_CPU;
		break;
	case OPTION_PER_CORE:
		meter->places.kind = PLACE_CORE;
		break;
	case OPTION_PER_CLUSTER:
		meter->places.kind = PLACE_CLUSTER;
		break;
	case OPTION_PER_DIE:
		meter->places.kind = PLACE_DIE;
		break;
	case OPTION_PER_SOCKET:
		meter->places.kind = PLACE_SOCKET;
		break;
	case OPTION_PER_NODE:
		meter->places.kind = PLACE_NODE;
		break;
	case OPTION_PER_THREAD:
		meter->places.kind = PLACE_THREAD;
		break;
	case OPTION_EACH_CGROUP:
		settings->each_cgroup = value;
		break;
	case OPTION_PRE:
		session->before = value;
		break;
	case OPTION_POST:
		session->after = value;
		break;
	case OPTION_TOPDOWN:
		vec_push(&settings->metric_names, "TopdownL1");
		break;
	case 'M':
		vec_push(&settings->metric_names, value);
		break;
	case 'x':
		settings->view.separator = strcmp(value, "\\t") ? value : "\t";
		break;
	case 'o':
		settings->output = strcmp(value, "-") ? value : NULL;
		break;
	}
	settings->detail += key == 'd';
	settings->by_region |= key == OPTION_REGIONS;
	settings->no_defaults |= key == 'n';
	settings->view.json |= key == 'j';
	settings->append |= key == OPTION_APPEND;
	settings->plain_numbers |= key == OPTION_NO_BIG_NUM;
	settings->view.each_run |= key == OPTION_TABLE;
	settings->view.only_metrics |= key == OPTION_METRIC_ONLY;
	settings->plain_summary |= key == OPTION_NO_CSV_SUMMARY;
	meter->sums_intervals |= key == OPTION_SUMMARY;
	session->syncs |= key == 'S';
	session->unscaled |= key == OPTION_NO_SCALE;
	session->in_passes |= key == OPTION_PASSES;
	return target_options_take(&meter->target, &meter->events, key, value);
}

static const struct command_spec command = {
	.name = "stat",
	.arguments = "[--] [COMMAND [ARGUMENT]...]",
	.summary = "Count events while COMMAND runs or, without one, until Ctrl-C.",
	.examples = "  pmuctl stat -e cycles,instructions -- make\n"
		    "  pmuctl stat -a -A -I 1000 -M ipc\n"
		    "  pmuctl stat --passes -ddd -- ./benchmark\n",
	.options = options,
	.ignored = ignored,
	.runs_workload = true,
	.take = take_option,
};

static const char *find_conflict(const struct settings *settings)
{
	const struct meter *meter = &settings->session.meter;
	bool reruns = settings->session.repeats != 1 || settings->session.in_passes;
	bool by_thread = meter->places.kind == PLACE_THREAD;

	if (settings->by_region && meter->target.kind != TARGET_COMMAND)
		return "--regions needs a command, and none of -a, -C, -G, -p, -t and -u";
	if (settings->by_region &&
	    (meter->interval_ms || meter->target.delay_ms || meter->target.control ||
	     meter->target.no_inherit || settings->session.in_passes || settings->session.unscaled))
		return "--regions cannot be combined with -I, -D, -i, --control, --passes or --no-scale";
	if (reruns && !meter->workload.argv)
		return "-r and --passes need a command to run again";
	if (reruns && meter->interval_ms)
		return "-I cannot be combined with -r or --passes";
	if (meter->interval_limit && !meter->interval_ms)
		return "--interval-count needs -I";
	if (by_thread && meter->target.kind != TARGET_TASKS)
		return "--per-thread needs -p, -t, -u or -a";
	if (by_thread && reruns)
		return "--per-thread cannot be combined with -r or --passes";
	if (!by_thread && meter->places.kind != PLACE_MACHINE && meter->target.kind != TARGET_CPUS)
		return "-A, and --per-core and its like, need -a or -C";
	if (settings->view.only_metrics && !settings->metric_names.count)
		return "--metric-only needs -M or --topdown";
	if (settings->view.only_metrics && settings->each_cgroup)
		return "--metric-only cannot be combined with --for-each-cgroup";
	if (settings->output && settings->log_fd != STDERR_FILENO)
		return "-o cannot be combined with --log-fd";
	if (settings->view.separator && settings->view.json)
		return "-x cannot be combined with -j";
	if (settings->view.separator && !*settings->view.separator)
		return "-x needs a separator, such as -x,";
	return NULL;
}

static int choose_events(struct settings *settings)
{
	struct meter *meter = &settings->session.meter;
	struct event_list *events = &meter->events;
	const char *clock = meter->target.kind == TARGET_CPUS ? "cpu-clock" : "task-clock";
	bool defaults;
	size_t asked;
	int err = 0;

	vec_for_each(names, &settings->metric_names)
		err = err ?: metric_list_parse(&settings->metrics, events, *names);
	asked = events->count;
	defaults = !asked && !settings->no_defaults;
	if (!err && defaults) {
		err = event_list_parse(events, clock) ?: event_list_parse(events, FIRST_DEFAULTS);
		/* If cycles are missing there is no PMU, and one warning says why. */
		asked = meter->terse ? 0 : events->count;
	}
	for (size_t set = defaults ? 0 : 1; set <= settings->detail && set < ARRAY_SIZE(event_sets);
	     set++)
		err = err ?: event_list_parse(events, event_sets[set]);
	for (size_t i = asked; i < events->count; i++)
		events->items[i].unasked = true;
	/* The note on user space covers these. */
	vec_for_each(event, events)
		event->unasked |= defaults && request_needs_kernel(event);
	return err;
}

static int repeat_for_each_cgroup(struct settings *settings)
{
	struct event_list *events = &settings->session.meter.events;
	struct name_list names = { 0 };
	int err = cgroup_find_all(settings->each_cgroup, &names);

	if (!err) {
		metric_list_repeat(&settings->metrics, names.count, events->count);
		narrow_to_each_cgroup(events, &names);
	}
	name_list_free(&names);
	return err;
}

static bool is_open_as(const char *path, int fd)
{
	struct stat named, opened;

	return !stat(path, &named) && !S_ISCHR(named.st_mode) && !fstat(fd, &opened) &&
	       named.st_dev == opened.st_dev && named.st_ino == opened.st_ino;
}

static int open_file(struct settings *settings)
{
	/* As with -o /dev/stdout: emptying it would destroy what the command has written. */
	for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++) {
		if (is_open_as(settings->output, fd)) {
			settings->append = true;
			return fcntl(fd, F_DUPFD_CLOEXEC, 0);
		}
	}
	return open(settings->output, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, S_IRUSR | S_IWUSR);
}

static int open_output(struct settings *settings)
{
	int fd;

	if (!settings->output && settings->log_fd == STDERR_FILENO)
		return 0;
	if (settings->output && output_check_path(settings->output))
		return -EACCES;
	fd = settings->output ? open_file(settings) :
				fcntl((int)settings->log_fd, F_DUPFD_CLOEXEC, 0);
	settings->view.out = fd < 0 ? NULL : fdopen(fd, "w");
	if (settings->view.out)
		return 0;
	if (settings->output)
		log_error("cannot write %s: %s", settings->output, strerror(errno));
	else
		log_error("--log-fd: descriptor %llu is not open for writing; add %llu>FILE",
			  settings->log_fd, settings->log_fd);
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
		settings->session.meter.workload.interrupted = SIGPIPE;
}

static int count_and_show(struct settings *settings)
{
	struct meter *meter = &settings->session.meter;
	struct stat_view *view = &settings->view;
	int err;

	if (open_output(settings))
		return EXIT_FAILURE;
	if (stat_view_is_table(view) && !settings->plain_numbers)
		setlocale(LC_NUMERIC, "");
	if (settings->by_region)
		err = regions_run(&settings->regions, &settings->session);
	else
		err = stat_session_run(&settings->session);
	if (settings->regions.by_name.values.count) {
		begin_output(settings);
		regions_print(view, &settings->regions);
	} else if (!settings->by_region && settings->session.averages.cells) {
		begin_output(settings);
		stat_view_print_totals(view);
	}
	if (fflush(view->out) || ferror(view->out)) {
		log_error("cannot write %s: %s", settings->output ?: "the counts", strerror(errno));
		err = -EIO;
	}
	return workload_pass_status(&meter->workload) ?: err ? EXIT_FAILURE : EXIT_SUCCESS;
}

static int run(struct settings *settings)
{
	struct meter *meter = &settings->session.meter;
	const char *conflict;
	int err;

	if (settings->each_cgroup && meter->target.in_cgroups) {
		log_error("stat: -G cannot be combined with --for-each-cgroup");
		return EXIT_USAGE;
	}
	meter->target.in_cgroups |= !!settings->each_cgroup;
	meter->target.by_thread = meter->places.kind == PLACE_THREAD;
	err = target_resolve(&meter->target, meter->workload.argv);
	if (err)
		return err == -EINVAL ? EXIT_USAGE : EXIT_FAILURE;
	conflict = find_conflict(settings);
	meter->terse = !settings->output && settings->log_fd == STDERR_FILENO &&
		       !stat_view_is_table(&settings->view);
	if (conflict)
		log_error("stat: %s", conflict);
	if (conflict || choose_events(settings))
		return EXIT_USAGE;
	if (settings->each_cgroup && repeat_for_each_cgroup(settings))
		return EXIT_FAILURE;
	settings->view.labels_summary = meter->interval_ms && !settings->plain_summary;
	return count_and_show(settings);
}

int cmd_stat(int argc, char **argv)
{
	struct settings settings = {
		.session = { .repeats = 1, .show_interval = show_interval, .context = &settings },
		.view = { stderr, &settings.session, &settings.metrics },
		.log_fd = STDERR_FILENO,
	};
	int first = options_parse(&command, &settings, argc, argv), status;

	settings.session.meter.workload.argv = first < argc ? argv + first : NULL;
	status = run(&settings);

	if (settings.view.out && settings.view.out != stderr)
		fclose(settings.view.out);
	regions_free(&settings.regions);
	stat_session_free(&settings.session);
	vec_free(&settings.metric_names);
	metric_list_free(&settings.metrics);
	event_list_free(&settings.session.meter.events);
	target_free(&settings.session.meter.target);
	return status;
}
