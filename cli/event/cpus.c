// SPDX-License-Identifier: GPL-2.0-only
#include "event/cpus.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/search.h"
#include "event/folder.h"

/* Twice the largest NR_CPUS of any architecture. */
#define CPU_LIMIT 16384

/* Where @cpu is, or would go. */
static size_t place_of(const struct cpu_list *cpus, int cpu)
{
	return vec_count_leading(other, cpus, *other < cpu);
}

bool cpu_list_has(const struct cpu_list *cpus, int cpu)
{
	size_t at = place_of(cpus, cpu);

	return at < cpus->count && cpus->items[at] == cpu;
}

static void cpu_list_add(struct cpu_list *cpus, int cpu)
{
	if (!cpu_list_has(cpus, cpu))
		vec_insert(cpus, place_of(cpus, cpu), cpu);
}

static int take_cpu(const char **text)
{
	unsigned long cpu;
	char *end;

	*text += strspn(*text, " ");
	if (!isdigit((unsigned char)**text))
		return -EINVAL;
	cpu = strtoul(*text, &end, 10);
	*text = end + strspn(end, " ");
	return cpu < CPU_LIMIT ? (int)cpu : -EINVAL;
}

int cpu_list_parse(struct cpu_list *cpus, const char *text)
{
	int named = 0;

	do {
		int first = take_cpu(&text), last = first;

		if (*text == '-') {
			text++;
			last = take_cpu(&text);
		}
		named += last - first + 1;
		if (first < 0 || last < first || named > CPU_LIMIT || (*text && *text != ','))
			return -EINVAL;
		while (first <= last)
			cpu_list_add(cpus, first++);
	} while (*text++);
	return 0;
}

void cpu_list_add_online(struct cpu_list *cpus)
{
	char *text = file_read_text("%s/devices/system/cpu/online", sysfs_root());

	if (!text || cpu_list_parse(cpus, text))
		for (long cpu = 0, count = sysconf(_SC_NPROCESSORS_ONLN); cpu < count; cpu++)
			cpu_list_add(cpus, (int)cpu);
	free(text);
}
