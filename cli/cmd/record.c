// SPDX-License-Identifier: GPL-2.0-only
#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/log.h"
#include "cmd/commands.h"
#include "cmd/target_options.h"
#include "view/record_status.h"

#define RING_SIZE_MAX  (1ULL << 32)
#define ZSTD_LEVEL_MAX 22

enum {
	OPTION_CALL_GRAPH = OPTION_AFTER_TARGET,
	OPTION_SAMPLE_CPU,
	OPTION_ALWAYS_SO,
};

static const struct option_spec options[] = {
	{ 'e', "event", "EVENT,...", "sample these events (default: cycles, else cpu-clock)" },
	{ 'F', "freq", "HZ", "take HZ samples a second, or 'max' (default: 4000)" },
	{ 'c', "count", "N", "take a sample every N events" },
	{ 'g', NULL, NULL, "record call graphs by frame pointers" },
	{ OPTION_CALL_GRAPH, "call-graph", "MODE",
	  "fp, or dwarf[,BYTES] to copy stacks (8192 bytes)" },
	TARGET_OPTIONS,
	{ OPTION_SAMPLE_CPU, "sample-cpu", NULL, "record each sample's CPU" },
	{ 'm', "mmap-pages", "SIZE", "each CPU's buffer, in pages or with B, K, M or G" },
	{ 'z', "compression-level", "[N]", "compress with zstd (default level: 1)" },
	{ 'o', "output", "FILE", "write to FILE, or - for a pipe (default: perf.data)" },
	{ 'q', "quiet", NULL, "show only warnings and errors" },
	{ 'N', "no-buildid-cache", NULL, NULL },
	{ OPTION_ALWAYS_SO, "no-bpf-event", NULL, NULL },
	{ OPTION_ALWAYS_SO, "buildid-all", NULL, NULL },
	{ OPTION_ALWAYS_SO, "buildid-mmap", NULL, NULL },
	{ 'T', "timestamp", NULL, NULL },
	{ 0 },
};

struct settings {
	struct recorder recorder;
	bool quiet;
};

static int take_ring_size(struct sampling *sampling, const char *text)
{
	static const char units[] = "BKMG";
	char *end;
	u64 number = strtoull(text, &end, 10), size = getpagesize();
	const char *suffix = *end && !end[1] ? strchr(units, toupper((u8)*end)) : NULL;
	u64 unit = suffix ? 1ULL << 10 * (suffix - units) : size;

	if (!number || number > RING_SIZE_MAX / unit || (*end && !suffix)) {
		log_error("-m takes a number of pages or a size such as 16M, up to 4G, not '%s'",
			  text);
		return -EINVAL;
	}
	while (size < number * unit)
		size *= 2;
	sampling->ring_size = size;
	return 0;
}

static int take_compression(struct writer *writer, const char *text)
{
	u64 level = 1;

	if (!FULL_BUILD) {
		log_error("-z is not in the small build; record without it, and compress the file");
		return -EINVAL;
	}
	if (text && options_number("-z", text, 0, ZSTD_LEVEL_MAX, &level))
		return -EINVAL;
	writer->compression = (int)level;
	return 0;
}

static int take_option(void *context, int key, const char *value)
{
	struct settings *settings = context;
	struct sampling *sampling = &settings->recorder.sampling;
	struct writer *writer = &settings->recorder.transcript.writer;

	switch (key) {
	case 'e':
		return event_list_parse(&sampling->events, value);
	case 'F':
		sampling->frequency = FREQUENCY_MAX;
		return strcasecmp(value, "max") ?
			       options_number("-F", value, 1, INT_MAX, &sampling->frequency) :
			       0;
	case 'c':
		return options_number("-c", value, 1, LLONG_MAX, &sampling->period);
	case OPTION_CALL_GRAPH:
		return call_graph_parse(&sampling->call_graph, value);
	case 'm':
		return take_ring_size(sampling, value);
	case 'z':
		return take_compression(writer, value);
	case 'g':
		sampling->call_graph.mode = MAX(sampling->call_graph.mode, CALL_GRAPH_FP);
		break;
	case 'o':
		writer->path = value;
		break;
	default:
		target_take_option(&sampling->target, key, value);
	}
	sampling->with_cpu |= key == OPTION_SAMPLE_CPU;
	settings->quiet |= key == 'q';
	return 0;
}

static const struct command_spec command = {
	.name = "record",
	.arguments = "[--] [COMMAND [ARGUMENT]...]",
	.summary = "Sample events into perf.data while COMMAND runs or, without one, until Ctrl-C.",
	.examples = "  pmuctl record -g -- ./server\n"
		    "  pmuctl record -e cache-misses -c 10000 -p 1234 -- sleep 10\n"
		    "  pmuctl record -a -e sched:sched_switch -o - | pmuctl script -i -\n",
	.options = options,
	.runs_workload = true,
	.take = take_option,
};

static int check_settings(struct sampling *sampling, bool has_command)
{
	if (sampling->period && sampling->frequency) {
		log_error("record: -c cannot be combined with -F");
		return -EINVAL;
	}
	vec_for_each(event, &sampling->events) {
		if (event->tool) {
			log_error("%s cannot be sampled; count it with 'pmuctl stat'", event->name);
			return -EINVAL;
		}
	}
	/* As in perf, -t means these threads alone. */
	sampling->target.no_inherit |= sampling->target.tids && !sampling->target.pids;
	return target_resolve(&sampling->target, has_command);
}

int cmd_record(int argc, char **argv)
{
	struct settings settings = { .recorder = { .transcript.writer = { "perf.data", .fd = -1 },
						   .arguments = argv } };
	struct recorder *recorder = &settings.recorder;
	struct workload *workload = &recorder->workload;
	int first = options_parse(&command, &settings, argc, argv);
	int err = check_settings(&recorder->sampling, first < argc);
	int failure = err == -EINVAL ? EXIT_USAGE : EXIT_FAILURE;

	workload->argv = first < argc ? argv + first : NULL;
	if (!settings.quiet && isatty(STDERR_FILENO))
		recorder->show_progress = record_status_show;
	err = err ?: recorder_run(recorder);
	if (recorder->started)
		record_status_summarize(recorder, settings.quiet);
	recorder_free(recorder);
	if (workload->pid)
		workload_wait(workload);
	return workload_pass_status(workload) ?: err ? failure : EXIT_SUCCESS;
}
