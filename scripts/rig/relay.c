// SPDX-License-Identifier: GPL-2.0-only
/*
 * The guest's process 1: relay COUNT [FILE]... CMD [ARG]...
 *
 * Runs CMD and sends its output, then COUNT files, then its status to the host, and ends the
 * machine. A frame is a kind, a 32-bit little-endian length and that many bytes; see relay.py.
 */
#define _GNU_SOURCE
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/reboot.h>
#include <sys/wait.h>
#include <unistd.h>

#define CHANNEL		 "/dev/vport0p1"
#define HEADER_SIZE	 5
#define CHUNK_SIZE	 32000
#define POLL_NANOSECONDS 50000000

enum kind {
	KIND_STDOUT = 'o',
	KIND_STDERR = 'e',
	KIND_FILE_DATA = 'd',
	KIND_FILE_IS_PROGRAM = 'p',
	KIND_FILE_END = 'f', /* empty, or why the file could not be read */
	KIND_STATUS = 'x',
};

static int channel_open(void)
{
	int channel;

	/* A virtio port appears a moment after its driver has loaded. */
	for (int tries = 0; (channel = open(CHANNEL, O_WRONLY | O_CLOEXEC)) < 0; tries++) {
		if (tries == 5000)
			err(1, CHANNEL);
		usleep(2000);
	}
	return channel;
}

static void channel_send(int channel, enum kind kind, const void *data, size_t size)
{
	unsigned char frame[HEADER_SIZE + CHUNK_SIZE];

	frame[0] = kind;
	for (int i = 0; i < 4; i++)
		frame[1 + i] = size >> (8 * i);
	memcpy(frame + HEADER_SIZE, data, size);
	for (size_t sent = 0; sent < HEADER_SIZE + size;) {
		ssize_t written = write(channel, frame + sent, HEADER_SIZE + size - sent);

		if (written < 0)
			err(1, "cannot write to the host");
		sent += written;
	}
}

static ssize_t forward_chunk(int channel, enum kind kind, int from)
{
	char chunk[CHUNK_SIZE];
	ssize_t size = read(from, chunk, sizeof(chunk));

	if (size > 0)
		channel_send(channel, kind, chunk, size);
	return size;
}

/* Stops at what is there now, since a process left in the background may write for ever. */
static void forward_pending(int channel, enum kind kind, int from)
{
	int left = 0;

	ioctl(from, FIONREAD, &left);
	for (ssize_t size = 1; left > 0 && size > 0; left -= (int)size)
		size = forward_chunk(channel, kind, from);
}

static void forward_file(int channel, const char *path)
{
	int file = open(path, O_RDONLY);
	ssize_t size = file < 0 ? -1 : 1;
	const char *problem;

	while (size > 0)
		size = forward_chunk(channel, KIND_FILE_DATA, file);
	problem = size ? strerror(errno) : "";
	if (!access(path, X_OK))
		channel_send(channel, KIND_FILE_IS_PROGRAM, "", 0);
	channel_send(channel, KIND_FILE_END, problem, strlen(problem));
	if (file >= 0)
		close(file);
}

static pid_t spawn(char **argv, int out, int errors, const sigset_t *mask)
{
	pid_t child = fork();

	if (child < 0)
		err(1, "fork");
	if (child)
		return child;
	setsid();
	sigprocmask(SIG_SETMASK, mask, NULL);
	dup2(out, STDOUT_FILENO);
	dup2(errors, STDERR_FILENO);
	execvp(argv[0], argv);
	fprintf(stderr, "%s: %s in the guest\n", argv[0],
		errno == ENOENT ? "not found" : strerror(errno));
	_exit(errno == ENOENT ? 127 : 126);
}

static void wake(int number)
{
	(void)number;
}

/*
 * As pipe(), but a file: perf record would write its recording into a pipe, and a terminal gets
 * colours and pagers. The seal refuses a truncation, which would lose output.
 */
static void open_output_file(int ends[2])
{
	char path[32];

	ends[0] = memfd_create("stdout", MFD_CLOEXEC | MFD_ALLOW_SEALING);
	snprintf(path, sizeof(path), "/proc/self/fd/%d", ends[0]);
	ends[1] = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
	if (ends[1] < 0 || fcntl(ends[0], F_ADD_SEALS, F_SEAL_SHRINK))
		err(1, "cannot make a file for standard output");
}

/* Returns the command's status as a shell gives it. */
static int run(int channel, char **argv)
{
	const struct timespec interval = { .tv_nsec = POLL_NANOSECONDS };
	int output[2], errors[2], status;
	struct pollfd has_errors;
	sigset_t children, usual;
	pid_t child, ended;

	sigemptyset(&children);
	sigaddset(&children, SIGCHLD);
	sigprocmask(SIG_BLOCK, &children, &usual);
	signal(SIGCHLD, wake);
	open_output_file(output);
	if (pipe2(errors, O_CLOEXEC))
		err(1, "pipe");
	has_errors = (struct pollfd){ .fd = errors[0], .events = POLLIN };
	child = spawn(argv, output[1], errors[1], &usual);
	do {
		ended = waitpid(-1, &status, WNOHANG);
		if (!ended)
			ppoll(&has_errors, 1, &interval, &usual);
		forward_pending(channel, KIND_STDOUT, output[0]);
		forward_pending(channel, KIND_STDERR, errors[0]);
	} while (ended != child);
	return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

int main(int argc, char **argv)
{
	int count = argc > 2 ? (int)strtol(argv[1], NULL, 10) : 0;
	unsigned char status;
	int channel;

	if (argc <= 2 + count)
		errx(2, "usage: relay COUNT [FILE]... CMD [ARG]...");
	channel = channel_open();
	status = run(channel, argv + 2 + count);
	for (int i = 0; i < count; i++)
		forward_file(channel, argv[2 + i]);
	channel_send(channel, KIND_STATUS, &status, 1);
	return reboot(RB_AUTOBOOT);
}
