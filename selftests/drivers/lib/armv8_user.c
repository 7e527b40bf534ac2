// SPDX-License-Identifier: GPL-2.0-only
/* Reading ARMv8's counters from user space. */
#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

#include "helpers.h"

static sigjmp_buf after_trap;

static void skip_trapped_read(int number)
{
	siglongjmp(after_trap, 1);
}

void user_reads_allow(void)
{
	write_file(USER_ACCESS, "1");
	signal(SIGILL, skip_trapped_read);
}

uint64_t try_read_counter(unsigned int counter)
{
	uint64_t value;

	if (sigsetjmp(after_trap, 1))
		return TRAPPED;
	if (counter == CYCLE_COUNTER)
		__asm__ volatile("mrs %0, pmccntr_el0" : "=r"(value));
	else
		__asm__ volatile("msr pmselr_el0, %1; isb; mrs %0, pmxevcntr_el0"
				 : "=r"(value)
				 : "r"((uint64_t)counter));
	return value;
}

/* The protocol of perf_event_open(2). The selector is not saved, so the retry covers it too. */
uint64_t read_in_user_space(const volatile struct perf_event_mmap_page *page)
{
	uint64_t raw, offset;
	uint32_t lock, unused_bits;

	do {
		lock = page->lock;
		if (!page->cap_user_rdpmc || !page->index)
			die("the event's page offers no counter");
		offset = page->offset;
		unused_bits = 64 - page->pmc_width;
		raw = try_read_counter(page->index - 1);
		if (raw == TRAPPED)
			die("reading counter %u trapped", page->index - 1);
	} while (page->lock != lock);
	return offset + ((int64_t)(raw << unused_bits) >> unused_bits);
}

struct user_event user_event_start(struct perf_event_attr attr)
{
	struct user_event event;

	attr.config1 |= CONFIG1_RDPMC;
	event.fd = event_open(attr, -1);
	event.page = mmap(NULL, getpagesize(), PROT_READ, MAP_SHARED, event.fd, 0);
	if (event.page == MAP_FAILED)
		die("cannot map the event's page: %m");
	event_enable(event.fd);
	return event;
}
