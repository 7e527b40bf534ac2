// SPDX-License-Identifier: GPL-2.0-only
#include "base/shrunk_files.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

static atomic_uint pages;
static uintptr_t page_size;

static void supply_zeroes(int number, siginfo_t *fault, void *context)
{
	char *page = (char *)fault->si_addr - (uintptr_t)fault->si_addr % page_size;

	(void)context;
	if (fault->si_code == BUS_ADRERR &&
	    mmap(page, page_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED,
		 -1, 0) == page) {
		pages++;
		return;
	}
	signal(number, SIG_DFL);
	raise(number);
}

void shrunk_files_tolerate(void)
{
	struct sigaction action = { .sa_sigaction = supply_zeroes, .sa_flags = SA_SIGINFO };

	page_size = getpagesize();
	sigaction(SIGBUS, &action, NULL);
}

unsigned int shrunk_files_pages(void)
{
	return pages;
}
