// SPDX-License-Identifier: GPL-2.0-only
/* A libFuzzer target: its input is the memory of stat --regions, as a command has left it. */
#include <sys/mman.h>
#include <unistd.h>

#include "harness.h"
#include "regions/harvest.h"

#define AREA_SIZE  (1ULL << 31)
#define WORD_COUNT 6 /* the number of readings, and one group of two counters */

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	static struct pmu_region_area head = { .word_count = WORD_COUNT };
	struct region_plan plan = { .head = &head };
	struct shared_area area = { .fd = memfd_create("area", 0) };
	struct table sums = { 0 };

	/* Under "ulimit -f" the area is small, and a region can lie at its very end. */
	head.head.size = size % 2 ? AREA_SIZE : MAX(size, sizeof(struct pmu_area) + sizeof(long));
	write_bytes(area.fd, (struct bytes){ data, size });
	if (ftruncate(area.fd, (off_t)head.head.size))
		abort();
	harvest_read(&area, &plan, &sums);
	harvest_free(&sums);
	close(area.fd);
	return 0;
}
