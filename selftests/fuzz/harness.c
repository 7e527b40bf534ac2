// SPDX-License-Identifier: GPL-2.0-only
#include "harness.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/alloc.h"

#define CUT "<cut>"

struct bytes take_part(struct bytes *input)
{
	const u8 *cut = memmem(input->data, input->size, CUT, strlen(CUT));
	struct bytes part = { input->data, cut ? (size_t)(cut - input->data) : input->size };
	size_t taken = part.size + (cut ? strlen(CUT) : 0);

	*input = (struct bytes){ input->data + taken, input->size - taken };
	return part;
}

char *copy_as_text(struct bytes bytes)
{
	return memcpy(must_calloc(1, bytes.size + 1), bytes.data, bytes.size);
}

void write_bytes(int fd, struct bytes bytes)
{
	if (write(fd, bytes.data, bytes.size) != (ssize_t)bytes.size)
		abort();
}

void write_file(const char *path, struct bytes bytes)
{
	int fd;

	/* A file that is truncated and written again would be sent to the disk at once. */
	unlink(path);
	fd = open(path, O_WRONLY | O_CREAT | O_EXCL, 0600);
	write_bytes(fd, bytes);
	close(fd);
}
