// SPDX-License-Identifier: GPL-2.0-only
#include "base/elf_open.h"

#include <errno.h>
#include <fcntl.h>
#include <gelf.h>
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

	if (fd < 0) {
		errno = -fd;
		return NULL;
	}

	/* Files of procfs claim to be empty, and reading some of them consumes data. */
	if (!fstat(fd, &status) && status.st_size > EI_NIDENT) {
		elf_version(EV_CURRENT);
		elf = elf_begin(fd, ELF_C_READ_MMAP_PRIVATE, NULL);
		elf_cntl(elf, ELF_C_FDDONE);
	}
	close(fd);
	return keep_if_elf(elf);
}

Elf *elf_open_image(const void *image, size_t size)
{
	elf_version(EV_CURRENT);
	return keep_if_elf(elf_memory((char *)image, size));
}
