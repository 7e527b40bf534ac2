// SPDX-License-Identifier: GPL-2.0-only
#include "view/record_status.h"

#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/text.h"
#include "view/terminal.h"

static double megabytes(const struct writer *writer)
{
	return (double)writer->size / 1e6;
}

void record_status_show(const struct recorder *recorder, s64 elapsed_ns)
{
	const struct transcript *transcript = &recorder->transcript;

	if (!terminal_in_foreground(STDERR_FILENO))
		return;
	/* The cursor goes back, so that the command's next line is written over this one. */
	fprintf(stderr, "\rrecording: %lld s, %llu samples, %llu lost, %.1f MB" ERASE_TO_END "\r",
		elapsed_ns / NS_PER_SECOND, transcript->samples, recorder->live.recording.lost,
		megabytes(&transcript->writer));
	fflush(stderr);
}

static void warn_of_losses(const struct recording *recording, u64 samples)
{
	u64 lost = recording->lost;

	if (lost)
		log_warning(
			"the kernel lost %llu samples (%.1f%%); if that is many, raise -m%s or sample less often",
			lost, 100.0 * (double)lost / (double)(lost + samples),
			recording->notes.unwound_bytes ? ", lower --stack-size" : "");
	if (recording->throttles)
		log_warning(
			"the kernel throttled sampling %llu times; sample less often, or raise kernel.perf_event_max_sample_rate",
			recording->throttles);
	vec_for_each(value, &recording->notes.drivers.values) {
		const struct noted_driver *driver = *value;

		if (driver->dropped)
			log_warning(
				"the driver of %s throttled sampling and dropped %llu samples; sample less often",
				(const char *)table_key(driver), driver->dropped);
	}
}

/* Returns whether there was anything to say. */
static bool warn_of_coverage(const struct recording *recording)
{
	const char *told = NULL;

	vec_for_each(event, &recording->events) {
		struct coverage coverage = notes_coverage(&recording->notes, (*event)->index);
		double share = (double)coverage.running / (double)MAX(coverage.enabled, 1);
		bool is_tracepoint = (*event)->attr.type == PERF_TYPE_TRACEPOINT;

		/* Hundreds of those can share a cause. */
		if (!coverage.cause || (coverage.cause == told && is_tracepoint))
			continue;
		log_warning("%s covers %.1f%% of the run: %s", (*event)->name, 100 * share,
			    coverage.cause == told ? "likewise" : coverage.cause);
		told = coverage.cause;
	}
	vec_for_each(gap, &recording->notes.gaps)
		log_warning("%s", *gap);
	return told || recording->notes.gaps.count;
}

static void explain_no_samples(const struct recording *recording)
{
	const struct recorded_event *event = recording->events.items[0];
	struct coverage coverage = notes_coverage(&recording->notes, event->index);

	log_warning(
		"there are no samples: %s was on for %.1f ms, and did not reach its period in that time\n"
		"run for longer, or sample more often with -F or -c; 'pmuctl stat' shows how often it occurs",
		event->name, (double)coverage.running / NS_PER_MS);
}

void record_status_summarize(const struct recorder *recorder, bool quiet)
{
	const struct transcript *transcript = &recorder->transcript;
	const struct writer *writer = &transcript->writer;
	const char *path = strcmp(writer->to.path, "-") ? writer->to.path : "standard output";
	bool has_cause;

	if (recorder->show_progress && terminal_in_foreground(STDERR_FILENO))
		fputs(ERASE_TO_END, stderr);
	warn_of_losses(&recorder->live.recording, transcript->samples);
	has_cause = warn_of_coverage(&recorder->live.recording);
	if (writer->error)
		log_error(
			"cannot write %s: %s\nRecording stopped there; the first %.3f MB can be read.",
			path, strerror(-writer->error), megabytes(writer));
	else if (!quiet)
		log_note("wrote %llu samples to %s (%.3f MB)", transcript->samples, path,
			 megabytes(writer));
	if (!transcript->samples && !has_cause && !quiet)
		explain_no_samples(&recorder->live.recording);
	if (writer->error && recorder->live.workload.pid)
		log_note("waiting for the command to end");
}
