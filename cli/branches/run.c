// SPDX-License-Identifier: GPL-2.0-only
#include "branches/run.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/log.h"
#include "branches/area.h"
#include "branches/kernel.h"
#include "branches/store.h"
#include "measure/workload.h"

struct output {
	const char *path;
	char *draft; /* takes the path's place once it is whole; NULL for a device, pipe or link */
	FILE *file;
};

static int output_fail(const struct output *output)
{
	log_error("cannot write %s: %s", output->path, strerror(errno));
	return -EIO;
}

static int output_open(struct output *output)
{
	struct stat status;

	if (lstat(output->path, &status) || S_ISREG(status.st_mode))
		output->draft = must_format("%s.%d", output->path, getpid());
	output->file = output->draft ? fopen(output->draft, "wxe") : fopen(output->path, "ae");
	return output->file ? 0 : output_fail(output);
}

static int output_commit(const struct output *output, const struct sites *sites)
{
	char *old = must_format("%s.old", output->path);
	struct stat status;
	bool failed = false;

	if (!fstat(fileno(output->file), &status) && S_ISREG(status.st_mode))
		failed = ftruncate(fileno(output->file), 0);
	store_write(output->file, sites);
	failed = failed || fflush(output->file) || ferror(output->file);
	if (!failed && output->draft)
		failed = (rename(output->path, old) && errno != ENOENT) ||
			 rename(output->draft, output->path);
	free(old);
	return failed ? output_fail(output) : 0;
}

static void output_close(struct output *output)
{
	if (output->file) {
		fclose(output->file);
		if (output->draft)
			unlink(output->draft);
	}
	free(output->draft);
}

static int run_watching_kernel(const struct branches_run *run, struct workload *workload,
			       struct sites *sites)
{
	const char *tracefs = kernel_find_tracefs();
	struct kernel_snapshot before = { 0 };
	struct tracer tracer = { tracefs };
	int err = tracefs ? kernel_snapshot_take(tracefs, &before) : -ENOENT;

	if (!err && FULL_BUILD && run->trace)
		err = tracer_start(&tracer);
	if (!err) {
		err = workload_start(workload);
		workload_wait(workload);
		if (FULL_BUILD && run->trace)
			tracer_stop(&tracer);
		err = err ?: kernel_collect(tracefs, &before, sites);
		if (FULL_BUILD && run->trace)
			err = tracer_finish(&tracer, stdout) ?: err;
	}
	kernel_snapshot_free(&before);
	return err;
}

static void summarise(const struct sites *sites, const char *path)
{
	size_t ran = 0;

	vec_for_each(site, &sites->all)
		ran += site->correct || site->incorrect || site->constant;
	if (sites->all.count)
		log_note("%zu of %zu sites ran; wrote %s", ran, sites->all.count, path);
	else
		log_warning(
			"nothing counted its branches; build with -include pmu/branch.h -DPMU_PROFILE_ANNOTATED_BRANCHES");
}

static int record(const struct branches_run *run, struct workload *workload,
		  const struct area *area, const struct output *output)
{
	struct sites sites = { 0 };
	int err = workload_prepare(workload);

	if (!err)
		err = run->kernel ? run_watching_kernel(run, workload, &sites) :
				    workload_start(workload);
	/* Without an error this waits for the command, and with one, for its cancellation. */
	workload_wait(workload);
	if (!err)
		err = area_collect(area, &sites);
	if (!err) {
		sites_merge(&sites);
		err = output_commit(output, &sites);
	}
	if (!err)
		summarise(&sites, output->path);
	sites_free(&sites);
	return err;
}

int branches_record(const struct branches_run *run)
{
	char *environment[2] = { 0 };
	struct workload workload = { .argv = run->argv, .environment = environment };
	struct output output = { run->output };
	struct area area;
	int err;

	if (workload_init(&workload) || area_open(&area))
		return EXIT_FAILURE;
	environment[0] = area.setting;
	err = output_open(&output) ?: record(run, &workload, &area, &output);
	output_close(&output);
	area_close(&area);
	return workload_pass_status(&workload) ?: !!err;
}
