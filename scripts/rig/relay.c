// SPDX-License-Identifier: GPL-2.0-only
/*
 * The guest's process 1: relay CHANNEL COUNT [FILE]... CMD [ARG]...
 *
 * Runs CMD and sends its output, then COUNT files, then its status to the host, and ends the
 * machine. A frame is a kind, a 32-bit little-endian length and that many bytes; see guest.py.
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
#include <sys/reboot.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

#define HEADER_SIZE 5
#define CHUNK_SIZE  32000

enum kind {
	KIND_STDOUT = 'o',
	KIND_STDERR = 'e',
	KIND_FILE_DATA = 'd',
	KIND_FILE_END = 'f', /* empty, or why the file could not be read */
	KIND_STATUS = 'x',
};

static int channel_open(const char *path)
{
	struct termios settings;
	int channel;

	/* A virtio port appears a moment after its driver has loaded. */
	for (int tries = 0; (channel = open(path, O_WRONLY | O_NOCTTY | O_CLOEXEC)) < 0; tries++) {
		if (tries == 5000)
			err(1, "%s", path);
		usleep(2000);
	}
	if (!tcgetattr(channel, &settings)) {
		cfmakeraw(&settings);
		tcsetattr(channel, TCSANOW, &settings);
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
static void forward_rest(int channel, enum kind kind, int from)
{
	int left = 0;

	ioctl(from, FIONREAD, &left);
	for (; left > 0; left -= CHUNK_SIZE)
		forward_chunk(channel, kind, from);
}

static void forward_file(int channel, const char *path)
{
	int file = open(path, O_RDONLY);
	ssize_t size = file < 0 ? -1 : 1;
	const char *problem;

	while (size > 0)
		size = forward_chunk(channel, KIND_FILE_DATA, file);
	problem = size ? strerror(errno) : "";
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

/* Returns the command's status as a shell gives it. */
static int run(int channel, char **argv)
{
	const enum kind kinds[2] = { KIND_STDOUT, KIND_STDERR };
	struct pollfd streams[2];
	sigset_t children, usual;
	int pipes[2][2], status;
	pid_t child, ended;

	sigemptyset(&children);
	sigaddset(&children, SIGCHLD);
	sigprocmask(SIG_BLOCK, &children, &usual);
	signal(SIGCHLD, wake);
	for (int i = 0; i < 2; i++) {
		if (pipe2(pipes[i], O_CLOEXEC))
			err(1, "pipe");
		streams[i] = (struct pollfd){ .fd = pipes[i][0], .events = POLLIN };
	}
	child = spawn(argv, pipes[0][1], pipes[1][1], &usual);
	while ((ended = waitpid(-1, &status, WNOHANG)) != child) {
		if (ended > 0 || ppoll(streams, 2, NULL, &usual) < 0)
			continue;
		for (int i = 0; i < 2; i++)
			if (streams[i].revents)
				forward_chunk(channel, kinds[i], streams[i].fd);
	}
	for (int i = 0; i < 2; i++)
		forward_rest(channel, kinds[i], streams[i].fd);
	return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

int main(int argc, char **argv)
{
	int count = argc > 3 ? (int)strtol(argv[2], NULL, 10) : 0;
	unsigned char status;
	int channel;

	if (argc <= 3 + count)
		errx(2, "usage: relay CHANNEL COUNT [FILE]... CMD [ARG]...");
	channel = channel_open(argv[1]);
	status = run(channel, argv + 3 + count);
	for (int i = 0; i < count; i++)
		forward_file(channel, argv[3 + i]);
	channel_send(channel, KIND_STATUS, &status, 1);
	tcdrain(channel);
	return reboot(RB_AUTOBOOT);
}
