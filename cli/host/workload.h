/* SPDX-License-Identifier: GPL-2.0-only */
/* The command that is measured, and the signals that end a measurement with or without one. */
#ifndef PMUCTL_HOST_WORKLOAD_H
#define PMUCTL_HOST_WORKLOAD_H

#include <poll.h>
#include <signal.h>
#include <sys/resource.h>

#include "base/clock.h"

#define WORKLOAD_LEFT_RUNNING                                                                                  \
	"the command ended while processes that it had started still ran; the rest of their work is missing\n" \
	"have it wait for them, or measure them with -p or -a"

struct workload {
	char **argv;		   /* NULL if there is no command */
	char **environment;	   /* "NAME=value" strings to add, then NULL; or NULL */
	bool output_to_stderr;	   /* our standard output carries a recording */
	int input, output, errors; /* descriptors for its standard streams; 0 leaves it ours */
	bool finds_leftovers;	   /* sets left_running, by adopting the command's orphans */
	rlim_t more_files;	   /* to add to its limit on descriptors */

	pid_t pid;	   /* 0 unless the command is prepared or running */
	int status;	   /* of its last run, as wait() gives it */
	int interrupted;   /* by this signal, which has asked us to end; or 0 */
	bool left_running; /* some process that it started has outlived it */
	struct rusage usage;

	bool adopting;
	bool terminated; /* by us, and has not ended yet */
	int gate, outcome, signals;
	sigset_t original_mask;
	struct rlimit original_files;
};

/* From here on signals are only seen by workload_poll(), and a failed write is only an error. */
int workload_init(struct workload *workload);

/* Forks, so that events can be opened on the process. It waits for workload_start(). */
int workload_prepare(struct workload *workload);

/*
 * Returns once the command runs. If it cannot, logs why and sets the status that a shell would.
 * It is much quicker for a command that was not prepared.
 */
int workload_start(struct workload *workload);

/*
 * Sleeps until a signal comes, one of @fds is ready or @timeout_ns is over (never, if negative).
 * Passes signals on to the command, and notices its end. @fds[0] is for its own use.
 */
void workload_poll(struct workload *workload, struct pollfd *fds, size_t count, s64 timeout_ns);

/* Sends SIGTERM to a command that has outlasted the measurement. Its status will be 0. */
void workload_terminate(struct workload *workload);

/* Waits for the command's end. One that was never started ends without running. */
void workload_wait(struct workload *workload);

/* Runs the shell @command of @option, if not NULL, between two runs. Logs its failure. */
int workload_run_hook(struct workload *workload, const char *option, const char *command);

/* A status in words, such as "exited with 1", for the caller to free. */
char *workload_ending(int status);

static inline s64 timeval_ns(struct timeval time)
{
	return time.tv_sec * NS_PER_SECOND + time.tv_usec * NS_PER_US;
}

/* Returns the command's exit status. If a signal killed it, that signal now kills us. */
int workload_pass_status(const struct workload *workload);

#endif
