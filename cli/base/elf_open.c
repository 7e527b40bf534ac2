// SPDX-License-Identifier: GPL-2.0-only
#include "base/elf_open.h"

#include <errno.h>
#include <fcntl.h>
#include <gelf.h>
#include <stdbool.h>
#include <sys/stat.h>
#include <unistd.h>

int open_regular_file(const char *path)
{
	struct stat status;
	int fd;

	/* Look first: opening a device can act on it, as with a watchdog or a serial line. */
	if (stat(path, &status))
		return -errno;
	if (!S_ISREG(status.st_mode))
		return -ENOEXEC;

	fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	return fd < 0 ? -errno : fd;
}

static Elf *keep_if_elf(Elf *elf)
{
	GElf_Ehdr header;

	if (elf && gelf_getehdr(elf, &header))
		return elf;
	elf_end(elf);
	errno = ENOEXEC;
	return NULL;
}

Elf *elf_open_file(const char *path)
{
	int fd = open_regular_file(path);
	struct stat status;
	Elf *elf = NULL;
	bool unreadable;

	if (fd < 0) {
		errno = -fd;
		return NULL;
	}

	/* Files of procfs claim to be empty, and reading some of them consumes data. */
	if (!fstat(fd, &status) && status.st_size > EI_NIDENT) {
		elf_version(EV_CURRENT);
		elf = elf_begin(fd, ELF_C_READ_MMAP_PRIVATE, NULL);
	}
	/* A file that could not be mapped is read now, or every later question would fail. */
	unreadable = elf && elf_cntl(elf, ELF_C_FDREAD);
	close(fd);
	if (unreadable) {
		elf_end(elf);
		errno = ENOMEM;
		return NULL;
	}
	return keep_if_elf(elf);
}

Elf *elf_open_image(const void *image, size_t size)
{
	elf_version(EV_CURRENT);
	return keep_if_elf(elf_memory((char *)image, size));
}
