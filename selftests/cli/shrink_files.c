// SPDX-License-Identifier: GPL-2.0-only
/* Preloaded, cuts the file $SHRINK to one page as soon as it has been mapped. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

void *mmap(void *address, size_t size, int protection, int flags, int fd, off_t offset)
{
	typeof(&mmap) real = dlsym(RTLD_NEXT, "mmap");
	void *mapped = real(address, size, protection, flags, fd, offset);
	struct stat file, wanted;

	if (fd < 0 || fstat(fd, &file) || stat(getenv("SHRINK"), &wanted) ||
	    file.st_ino != wanted.st_ino || file.st_dev != wanted.st_dev)
		return mapped;
	while (truncate(getenv("SHRINK"), getpagesize()) && errno == ETXTBSY)
		usleep(1000);
	return mapped;
}

void *mmap64(void *address, size_t size, int protection, int flags, int fd, off64_t offset)
{
	return mmap(address, size, protection, flags, fd, offset);
}
