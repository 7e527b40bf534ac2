// SPDX-License-Identifier: GPL-2.0-only
#include "base/alloc.h"

#include <malloc.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/log.h"

#define HUGE_HEAP_SIZE	 (256 << 20)
#define HEAP_STEP	 (128 << 10)
#define OWN_MAPPING_SIZE (16 << 20)

void *must_have(void *memory)
{
	if (!memory) {
		log_error("out of memory");
		exit(EXIT_FAILURE);
	}
	return memory;
}

void *must_calloc(size_t count, size_t size)
{
	return must_have(calloc(count ? count : 1, size));
}

void *must_realloc(void *memory, size_t count, size_t size)
{
	return must_have(reallocarray(memory, count ? count : 1, size));
}

char *must_strdup(const char *text)
{
	return must_have(strdup(text));
}

char *must_strndup(const char *text, size_t length)
{
	return must_have(strndup(text, length));
}

char *must_format(const char *format, ...)
{
	va_list args;
	char *text;
	int length;

	va_start(args, format);
	length = vasprintf(&text, format, args);
	va_end(args);
	return must_have(length < 0 ? NULL : text);
}

/* Grows glibc's heap in one step, which costs nothing until it is used. Failure is harmless. */
void alloc_prefer_huge_pages(void)
{
#ifdef M_TOP_PAD
	char *start = sbrk(0);
	void *volatile larger_than_the_heap;
	struct rlimit addresses, data;

	/* Under a limit it would take the room that mapped files need. */
	if (getrlimit(RLIMIT_AS, &addresses) || addresses.rlim_cur != RLIM_INFINITY ||
	    getrlimit(RLIMIT_DATA, &data) || data.rlim_cur != RLIM_INFINITY)
		return;
	mallopt(M_MMAP_THRESHOLD, OWN_MAPPING_SIZE);
	mallopt(M_TRIM_THRESHOLD, 2 * HUGE_HEAP_SIZE);
	mallopt(M_TOP_PAD, HUGE_HEAP_SIZE);
	larger_than_the_heap = malloc(OWN_MAPPING_SIZE / 2);
	mallopt(M_TOP_PAD, HEAP_STEP);
	free(larger_than_the_heap);
	madvise(start, (char *)sbrk(0) - start, MADV_HUGEPAGE);
#endif
}
