// SPDX-License-Identifier: GPL-2.0-only
/*
 * Preloaded, moves what a recorder reads of the kernel's symbols, and /run, under $FAKE_ROOT. With
 * $FAKE_UID, the program takes itself for that user.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define REAL(function) ((typeof(&(function)))dlsym(RTLD_NEXT, #function))
#define MOVED(path)    move(path, (char[PATH_MAX]){ 0 })

static char *move(const char *path, char *moved)
{
	static const char *const starts[] = { "/proc/kallsyms", "/proc/modules", "/proc/sys/",
					      "/sys/kernel/",	"/sys/module/",	 "/run" };
	const char *root = "";

	for (size_t i = 0; i < sizeof(starts) / sizeof(*starts); i++)
		if (!strncmp(path, starts[i], strlen(starts[i])) && getenv("FAKE_ROOT"))
			root = getenv("FAKE_ROOT");
	/* The root itself may lie under /run. */
	snprintf(moved, PATH_MAX, "%s%s", strncmp(path, root, strlen(root)) ? root : "", path);
	return moved;
}

int open64(const char *path, int flags, ...)
{
	va_list args;
	mode_t mode;

	va_start(args, flags);
	mode = flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(args, mode_t) : 0;
	va_end(args);
	return REAL(open64)(MOVED(path), flags, mode);
}

FILE *fopen64(const char *path, const char *mode)
{
	return REAL(fopen64)(MOVED(path), mode);
}

int stat64(const char *path, struct stat64 *status)
{
	return REAL(stat64)(MOVED(path), status);
}

int access(const char *path, int mode)
{
	return REAL(access)(MOVED(path), mode);
}

int rename(const char *from, const char *to)
{
	return REAL(rename)(MOVED(from), MOVED(to));
}

int mkostemp64(char *pattern, int flags)
{
	char *moved = MOVED(pattern);
	size_t length = strlen(pattern);
	int fd = REAL(mkostemp64)(moved, flags);

	memcpy(pattern, moved + strlen(moved) - length, length + 1);
	return fd;
}

uid_t geteuid(void)
{
	const char *uid = getenv("FAKE_UID");

	return uid ? strtoul(uid, NULL, 10) : REAL(geteuid)();
}
