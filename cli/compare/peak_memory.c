// SPDX-License-Identifier: GPL-2.0-only
#include "compare/peak_memory.h"

#include <fcntl.h>
#include <link.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/file.h"

#define RESET_PEAK "5"

static int drop_read_only_pages(struct dl_phdr_info *object, size_t size, void *context)
{
	uintptr_t page = getpagesize();

	(void)size;
	(void)context;
	for (size_t i = 0; i < object->dlpi_phnum; i++) {
		uintptr_t start = object->dlpi_addr + object->dlpi_phdr[i].p_vaddr;
		uintptr_t first = ALIGN_UP(start, page);
		uintptr_t end = (start + object->dlpi_phdr[i].p_filesz) / page * page;

		if (object->dlpi_phdr[i].p_type == PT_LOAD &&
		    !(object->dlpi_phdr[i].p_flags & PF_W) && first < end)
			madvise((void *)first, end - first, MADV_DONTNEED);
	}
	return 0;
}

void peak_memory_lower_own(void)
{
	int fd = open("/proc/self/clear_refs", O_WRONLY | O_CLOEXEC);

	if (fd < 0)
		return;
	dl_iterate_phdr(drop_read_only_pages, NULL);
	/* If it fails, peak_memory_own() says so by a higher figure. */
	(void)!write(fd, RESET_PEAK, strlen(RESET_PEAK));
	close(fd);
}

double peak_memory_own(void)
{
	return (double)file_read_own_memory("VmHWM:");
}
