// SPDX-License-Identifier: GPL-2.0-only
#include "record/recorder.h"

#include "base/clock.h"
#include "base/log.h"
#include "record/describe.h"

/* No sample waits longer for the file, so a killed recorder loses well under a second. */
#define FLUSH_PERIOD_NS (500 * NS_PER_MS)

/* How finely the uses of one address by generated code are told apart. */
#define GENERATED_CODE_PERIOD_NS (5 * NS_PER_MS)

static int start(struct recorder *recorder)
{
	struct live *live = &recorder->live;
	struct writer *writer = &recorder->transcript.writer;
	int err = describe_recording(writer, &live->sampling, recorder->arguments);

	err = err ?: transcript_begin(&recorder->transcript, live);
	if (err)
		return err;
	live_describe(live);
	writer_flush(writer);
	if (writer->error) {
		log_error("cannot write %s: %s", writer->to.path, strerror(-writer->error));
		return writer->error;
	}
	err = live_start(live);
	if (err)
		return err;
	destination_publish(&writer->to);
	recorder->started = true;
	return 0;
}

static void write_round(struct recorder *recorder)
{
	transcript_begin_round(&recorder->transcript);
	live_deliver(&recorder->live);
	transcript_end_round(&recorder->transcript);
}

static void follow(struct recorder *recorder)
{
	struct transcript *transcript = &recorder->transcript;
	struct writer *writer = &transcript->writer;
	s64 start_time = clock_now_ns(), now = start_time, next_flush = now + FLUSH_PERIOD_NS;

	while (!recorder->live.ended && !writer->error) {
		live_wait(&recorder->live, transcript->has_generated_code ?
						   GENERATED_CODE_PERIOD_NS :
						   next_flush - now);
		write_round(recorder);
		now = clock_now_ns();
		if (now >= next_flush || writer->to.is_pipe)
			writer_flush(writer);
		if (now < next_flush)
			continue;
		next_flush = now + FLUSH_PERIOD_NS;
		if (recorder->show_progress)
			recorder->show_progress(recorder, now - start_time);
	}
}

int recorder_run(struct recorder *recorder)
{
	struct live *live = &recorder->live;
	struct writer *writer = &recorder->transcript.writer;
	int err;

	live->workload.output_to_stderr = !strcmp(writer->to.path, "-");
	live->visit = transcript_visit;
	live->context = &recorder->transcript;
	err = control_open(&live->control, &live->sampling.target);
	/* Before the signals are ours, so that Ctrl-C can end the wait for a named pipe's reader. */
	err = err ?: destination_open(&writer->to);
	err = err ?: live_open(live);
	err = err ?: start(recorder);
	if (err)
		return err;
	follow(recorder);
	live_stop(live);
	shortfall_note_excerpt(&live->shortfall, &live->control);
	write_round(recorder);
	transcript_finish(&recorder->transcript, live);
	return writer->error;
}

void recorder_free(struct recorder *recorder)
{
	transcript_free(&recorder->transcript);
	live_close(&recorder->live);
}
