// SPDX-License-Identifier: GPL-2.0-only
/* A libFuzzer target: its input is a recording. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "cmd/commands.h"
#include "harness.h"
#include "perfdata/recording.h"

#define PIPE_CAPACITY 65536

static void put_on_standard_input(const u8 *data, size_t size, bool piped)
{
	int ends[2];

	if (!piped) {
		ends[0] = memfd_create("recording", 0);
		ends[1] = dup(ends[0]);
	} else if (pipe(ends)) {
		abort();
	}
	write_bytes(ends[1], (struct bytes){ data, size });
	lseek(ends[0], 0, SEEK_SET);
	dup2(ends[0], STDIN_FILENO);
	close(ends[0]);
	close(ends[1]);
}

/* A sample that is written back with half its stack must decode to the same chain. */
static int rewrite_sample(void *context, const struct record *record)
{
	static struct sample_extras extras;
	const struct recording *recording = context;
	struct record edited = *record, again = { 0 };
	struct cursor body;
	size_t size;
	u64 type;
	u8 *bytes;

	if (record->kind != RECORD_SAMPLE || recording->foreign_byte_order)
		return 0;
	type = record->sample.event->attr.sample_type;
	edited.sample.user_stack.size /= 2;
	size = sample_encoded_size(&edited, type);
	bytes = must_calloc(1, size);
	sample_encode(&edited, type, bytes);
	body = (struct cursor){ bytes + sizeof(struct perf_event_header), bytes + size };
	again.sample.event = record->sample.event;
	if (!sample_decode(&body, &again, &extras) ||
	    again.sample.chain_length != record->sample.chain_length ||
	    again.sample.raw.size != record->sample.raw.size ||
	    again.sample.user_stack.size > edited.sample.user_stack.size)
		abort();
	free(bytes);
	return 0;
}

static void rewrite_samples(void)
{
	struct recording recording;

	if (recording_open(&recording, "-"))
		return;
	recording.whole_groups = true;
	recording_read(&recording, rewrite_sample, &recording);
	recording_close(&recording);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	/* A fault of libtraceevent's ends the process, so script leaves out the field "trace". */
	struct {
		int (*run)(int argc, char **argv);
		char *words[8];
	} * view, views[] = {
		{ cmd_report, { "report", "-i-", "--header", "-n" } },
		{ cmd_report, { "report", "-i-", "--no-children", "-gcaller" } },
		{ cmd_report, { "report", "-i-", "-gnone", "-spid,tid,cpu,cgroup,srcline" } },
		{ cmd_report, { "report", "-i-", "--json", "--header" } },
		{ cmd_report, { "report", "-i-", "--folded", "--max-stack=3" } },
		{ cmd_report, { "report", "-i-", "--html", "--percent-limit=5" } },
		{ cmd_script, { "script", "-i-", "--header", "-F+pid,+addr,-trace" } },
		{ cmd_script,
		  { "script", "-i-", "-F-trace", "--show-mmap-events", "--show-task-events",
		    "--show-lost-events", "--show-switch-events" } },
		{ cmd_diff, { "diff", "--html", "/dev/stdin", "/dev/stdin" } },
		{ cmd_diff, { "diff", "--children", "/dev/stdin", "/dev/stdin" } },
		{ NULL },
	};
	int count = 0;

	view = &views[size % ARRAY_SIZE(views)];
	while (view->words[count])
		count++;
	put_on_standard_input(data, size,
			      size % 3 == 0 && size <= PIPE_CAPACITY && view->run != cmd_diff);
	if (view->run)
		view->run(count, view->words);
	else
		rewrite_samples();
	return 0;
}
