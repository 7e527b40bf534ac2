// SPDX-License-Identifier: GPL-2.0-only
#include "host/workload.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/log.h"

#define EXIT_CANNOT_RUN 126
#define EXIT_NOT_FOUND	127
#define EXIT_SIGNALLED	128

static int fail(const char *action)
{
	log_error("cannot %s: %s", action, strerror(errno));
	return -errno;
}

int workload_init(struct workload *workload)
{
	static const int watched[] = { SIGCHLD, SIGINT, SIGTERM, SIGQUIT, SIGUSR1, SIGUSR2 };
	struct sigaction hangup;
	struct rlimit files;
	sigset_t mask;

	sigemptyset(&mask);
	for (size_t i = 0; i < ARRAY_SIZE(watched); i++)
		sigaddset(&mask, watched[i]);
	if (!sigaction(SIGHUP, NULL, &hangup) && hangup.sa_handler != SIG_IGN)
		sigaddset(&mask, SIGHUP);
	workload->signals = signalfd(-1, &mask, SFD_CLOEXEC | SFD_NONBLOCK);
	if (workload->signals < 0)
		return fail("watch for signals");
	sigaddset(&mask, SIGPIPE);
	sigaddset(&mask, SIGXFSZ);
	sigprocmask(SIG_BLOCK, &mask, &workload->original_mask);
	signal(SIGCHLD, SIG_DFL);

	/* An event takes a descriptor for each thread and CPU. */
	getrlimit(RLIMIT_NOFILE, &workload->original_files);
	files.rlim_cur = files.rlim_max = workload->original_files.rlim_max;
	setrlimit(RLIMIT_NOFILE, &files);
	workload->gate = -1;
	return 0;
}

/* In the child. Makes only system calls, as it may share our memory. */
static void set_up_child(const struct workload *workload)
{
	int output = workload->output_to_stderr ? STDERR_FILENO : workload->output;
	struct rlimit files = workload->original_files;

	/* A script's background job ignores SIGINT, yet scripts end a measurement with it. */
	signal(SIGINT, SIG_DFL);
	if (workload->input)
		dup2(workload->input, STDIN_FILENO);
	if (output)
		dup2(output, STDOUT_FILENO);
	if (workload->errors)
		dup2(workload->errors, STDERR_FILENO);
	files.rlim_cur += MIN(workload->more_files, files.rlim_max - files.rlim_cur);
	setrlimit(RLIMIT_NOFILE, &files);
}

/* Returns only if it fails, with the errno. */
static int exec_command(const struct workload *workload)
{
	sigprocmask(SIG_SETMASK, &workload->original_mask, NULL);
	execvp(workload->argv[0], workload->argv);
	return errno;
}

static int status_for(int error)
{
	return error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
}

static void __attribute__((noreturn))
wait_and_exec(const struct workload *workload, int gate, int outcome)
{
	int error;
	char go;

	set_up_child(workload);
	for (char **setting = workload->environment; setting && *setting; setting++)
		putenv(*setting);
	if (read(gate, &go, 1) != 1)
		_exit(EXIT_FAILURE);
	error = exec_command(workload);
	if (write(outcome, &error, sizeof(error)) < 0)
		_exit(EXIT_FAILURE);
	_exit(status_for(error));
}

static bool has_children(void)
{
	siginfo_t child;

	return !waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT);
}

/* Children from before would pass for the command's. */
static void begin_adopting(struct workload *workload)
{
	workload->left_running = false;
	workload->adopting =
		workload->finds_leftovers && !has_children() && !prctl(PR_SET_CHILD_SUBREAPER, 1);
}

int workload_prepare(struct workload *workload)
{
	int gate[2], outcome[2], err = 0;

	if (!workload->argv)
		return 0;
	if (pipe2(gate, O_CLOEXEC) || pipe2(outcome, O_CLOEXEC))
		return fail("start the command");

	begin_adopting(workload);
	workload->pid = fork();
	if (!workload->pid) {
		close(gate[1]);
		wait_and_exec(workload, gate[0], outcome[1]);
	}
	if (workload->pid < 0) {
		err = fail("start the command");
		workload->pid = 0;
	}
	close(gate[0]);
	close(outcome[1]);
	workload->gate = gate[1];
	workload->outcome = outcome[0];
	return err;
}

static void close_gate(struct workload *workload)
{
	if (workload->gate < 0)
		return;
	close(workload->gate);
	close(workload->outcome);
	workload->gate = -1;
}

/* Returns the errno of the exec, or 0. */
static int release(struct workload *workload)
{
	int error = 0;

	/* A successful exec closes the other end and sends nothing. */
	if (write(workload->gate, "", 1) != 1 || read(workload->outcome, &error, sizeof(error)) < 0)
		error = errno;
	close_gate(workload);
	return error;
}

/* The same. posix_spawn() can neither restore the limit on files nor run a script without "#!". */
static int spawn(struct workload *workload)
{
	volatile int error = 0;
	pid_t pid;

	begin_adopting(workload);
	/* NOLINTBEGIN(*vfork*,*Vfork*) */
	pid = vfork();
	if (!pid) {
		set_up_child(workload);
		error = exec_command(workload);
		_exit(status_for(error));
	}
	/* NOLINTEND(*vfork*,*Vfork*) */
	if (pid < 0)
		return errno;
	workload->pid = pid;
	return error;
}

static void log_exec_failure(const char *name, int error)
{
	const char *hint = "";

	if (error == ENOENT && !strchr(name, '/') && !access(name, X_OK))
		hint = "\nfor the one in this folder, put ./ before its name";
	else if (error == ENOENT && strpbrk(name, " |;&<>"))
		hint = "\nleave out the quotes, or put sh -c before them";
	else if (error == ENOENT && (!strcmp(name, "dwarf") || !strcmp(name, "fp")))
		hint = "\n-g takes no mode; --call-graph does";
	log_error("cannot run '%s': %s%s", name, strerror(error), hint);
}

int workload_start(struct workload *workload)
{
	struct pollfd own;
	int error;

	if (!workload->argv)
		return 0;
	workload_poll(workload, &own, 1, 0);
	if (workload->interrupted) {
		workload_wait(workload);
		workload->status = workload->interrupted;
		return -EINTR;
	}
	if (workload->gate < 0 && workload->environment && workload_prepare(workload))
		return -EAGAIN;
	error = workload->gate < 0 ? spawn(workload) : release(workload);
	if (error) {
		log_exec_failure(workload->argv[0], error);
		workload_wait(workload);
	}
	return -error;
}

static void reap_children(struct workload *workload)
{
	struct rusage usage;
	bool ended = false;
	int status;
	pid_t pid;

	while ((pid = wait4(-1, &status, WNOHANG, &usage)) > 0) {
		if (pid != workload->pid)
			continue;
		workload->pid = 0;
		workload->status = status;
		workload->usage = usage;
		ended = true;
	}
	if (!ended || !workload->adopting)
		return;
	workload->left_running = !pid && !workload->interrupted && !workload->terminated;
	prctl(PR_SET_CHILD_SUBREAPER, 0);
}

static void take_signal(struct workload *workload, const struct signalfd_siginfo *info)
{
	int number = (int)info->ssi_signo;
	bool typed = info->ssi_code == SI_KERNEL && number != SIGHUP;

	if (number == SIGCHLD) {
		reap_children(workload);
		return;
	}
	if (!workload->pid || (number != SIGUSR1 && number != SIGUSR2))
		workload->interrupted = number;
	/* The terminal has signalled our whole process group already. */
	if (workload->pid && (!typed || getpgid(workload->pid) != getpgrp()))
		kill(workload->pid, number);
}

void workload_poll(struct workload *workload, struct pollfd *fds, size_t count, s64 timeout_ns)
{
	struct timespec timeout = { timeout_ns / NS_PER_SECOND, timeout_ns % NS_PER_SECOND };
	struct signalfd_siginfo info;

	fds[0] = (struct pollfd){ .fd = workload->signals, .events = POLLIN };
	if (ppoll(fds, count, timeout_ns < 0 ? NULL : &timeout, NULL) <= 0 || !fds[0].revents)
		return;
	while (read(workload->signals, &info, sizeof(info)) == sizeof(info))
		take_signal(workload, &info);
}

void workload_terminate(struct workload *workload)
{
	workload->terminated = workload->pid && !kill(workload->pid, SIGTERM);
}

void workload_wait(struct workload *workload)
{
	struct pollfd own;

	close_gate(workload);
	while (workload->pid)
		workload_poll(workload, &own, 1, -1);
	if (workload->terminated)
		workload->status = 0;
	workload->terminated = false;
}

static int run_shell(struct workload *workload, const char *command)
{
	struct workload shell = {
		.argv = (char *[]){ "/bin/sh", "-c", (char *)command, NULL },
		.status = EXIT_CANNOT_RUN << 8,
		.gate = -1,
		.signals = workload->signals,
		.original_mask = workload->original_mask,
		.original_files = workload->original_files,
	};

	workload_start(&shell);
	workload_wait(&shell);
	workload->interrupted = workload->interrupted ?: shell.interrupted;
	return shell.status;
}

char *workload_ending(int status)
{
	if (WIFSIGNALED(status))
		return must_format("was killed by signal %d", WTERMSIG(status));
	return must_format("exited with %d", WEXITSTATUS(status));
}

int workload_run_hook(struct workload *workload, const char *option, const char *command)
{
	int status = command ? run_shell(workload, command) : 0;
	char *ending;

	if (!status || workload->interrupted)
		return 0;
	ending = workload_ending(status);
	log_error("the command of %s %s", option, ending);
	free(ending);
	return -ECANCELED;
}

int workload_pass_status(const struct workload *workload)
{
	if (WIFSIGNALED(workload->status)) {
		int number = WTERMSIG(workload->status);
		sigset_t mask;

		fflush(NULL);
		/* Our core file would replace the command's. */
		prctl(PR_SET_DUMPABLE, 0);
		signal(number, SIG_DFL);
		sigemptyset(&mask);
		sigaddset(&mask, number);
		sigprocmask(SIG_UNBLOCK, &mask, NULL);
		raise(number);
		return EXIT_SIGNALLED + number;
	}
	return WEXITSTATUS(workload->status);
}
