// SPDX-License-Identifier: GPL-2.0-only
/* A libFuzzer target: each part of its input is one write to the pipe of --control. */
#include "counter/control.h"

#include <fcntl.h>
#include <unistd.h>

#include "harness.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct target target = { .delay_ms = (s64)(size % 3) - 1 };
	struct counter_set set = { .request.target = &target };
	struct workload workload = { .signals = -1 };
	struct pollfd fds[CONTROL_OWN_FDS];
	struct control control;
	int commands[2], acks[2];
	char *channel;

	if (pipe2(commands, O_NONBLOCK) || pipe2(acks, O_NONBLOCK))
		abort();
	channel = must_format("fd:%d,%d", commands[0], acks[1]);
	target.control = channel;
	if (control_open(&control, &target))
		abort();
	control_begin(&control, &set);
	for (struct bytes input = { data, size }; input.size;) {
		write_bytes(commands[1], take_part(&input));
		control_poll(&control, &workload, fds, ARRAY_SIZE(fds), 0);
	}
	close(commands[1]);
	while (control.commands >= 0)
		control_poll(&control, &workload, fds, ARRAY_SIZE(fds), 0);
	if (control_time_on(&control) < 0)
		abort();

	close(commands[0]);
	close(acks[0]);
	close(acks[1]);
	free(channel);
	return 0;
}
