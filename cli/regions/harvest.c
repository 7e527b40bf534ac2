// SPDX-License-Identifier: GPL-2.0-only
#include "regions/harvest.h"

#include <errno.h>
#include <sys/mman.h>

#include "base/log.h"

struct mapped_area {
	const char *data;
	u64 size, word_count;
};

/* A stray write of the command's can have changed any offset. */
static const void *bytes_at(const struct mapped_area *area, u64 offset, u64 size)
{
	if (offset % PMU_CACHE_LINE || offset > area->size || area->size - offset < size)
		return NULL;
	return area->data + offset;
}

static const struct pmu_region *region_at(const struct mapped_area *area, u64 offset)
{
	const struct pmu_region *region = bytes_at(area, offset, sizeof(*region));

	if (!region || region->name_length > PMU_REGION_NAME_MAX)
		return NULL;
	return bytes_at(area, offset, PMU_REGION_SIZE(area->word_count, region->name_length));
}

/* A call pays for an empty region, for the begins and ends inside it, and for finding names. */
static void add_own_cost(struct region_sum *sum, const struct pmu_region *region,
			 const unsigned long *costs, size_t word_count)
{
	const unsigned long *empty = costs + PMU_COST_EMPTY * word_count;
	const unsigned long *nested = costs + PMU_COST_NESTED * word_count;
	const unsigned long *by_text = costs + PMU_COST_NESTED_BY_TEXT * word_count;
	double calls = (double)region->calls;
	double inner_pairs = ((double)region->words[PMU_WORD_READINGS] - calls) / 2;
	double text_pairs = (double)region->words[PMU_WORD_NAME_WORK] /
			    (double)MAX(by_text[PMU_WORD_NAME_WORK], 1);

	for (size_t i = 0; i < word_count; i++) {
		sum->own_cost[i] += calls * (double)empty[i];
		if (nested[i] > empty[i])
			sum->own_cost[i] += inner_pairs * (double)(nested[i] - empty[i]);
		if (by_text[i] > nested[i])
			sum->own_cost[i] += text_pairs * (double)(by_text[i] - nested[i]);
	}
}

static bool add_region(struct table *sums, const struct mapped_area *area,
		       const struct pmu_region *region, u64 offset)
{
	const unsigned long *costs =
		bytes_at(area, region->costs, PMU_COSTS * area->word_count * sizeof(*costs));
	char *name =
		must_strndup(PMU_REGION_NAME_OF(region, area->word_count), region->name_length);
	struct region_sum *sum = table_get(sums, name, strlen(name), sizeof(*sum));
	u64 lost_calls = region->lost_calls + PMU_REGION_PENDING(region);

	free(name);
	if (!sum->words) {
		sum->words = must_calloc(area->word_count, sizeof(*sum->words));
		sum->own_cost = must_calloc(area->word_count, sizeof(*sum->own_cost));
		sum->first_offset = offset;
	}
	sum->first_offset = MIN(sum->first_offset, offset);
	sum->calls += region->calls + region->inner_calls - lost_calls;
	sum->unended += region->unended + region->depth;
	sum->lost_calls += lost_calls;
	sum->unmatched_ends += region->unmatched_ends;
	for (size_t i = 0; i < area->word_count; i++)
		sum->words[i] += region->words[i];
	if (costs)
		add_own_cost(sum, region, costs, area->word_count);
	return costs;
}

/* Offsets can lead in a circle, and no figure in the area can be trusted to bound them. */
static bool is_first_visit(struct table *visited, u64 offset)
{
	if (table_find(visited, &offset, sizeof(offset)))
		return false;
	table_add(visited, &offset, sizeof(offset), 0);
	return true;
}

static bool add_regions(struct table *sums, const struct mapped_area *area)
{
	const struct pmu_region_area *head = (const void *)area->data;
	struct table visited = { 0 };
	u64 offset = head->newest;

	while (offset && is_first_visit(&visited, offset)) {
		const struct pmu_region *region = region_at(area, offset);

		if (!region || !add_region(sums, area, region, offset))
			break;
		offset = region->older;
	}
	table_free(&visited);
	return !offset && head->head.magic == (unsigned long)PMU_REGION_MAGIC;
}

static void explain_failure(unsigned long cause)
{
	switch (cause) {
	case PMU_REGION_NO_MEMORY:
		log_error("a program could not map memory for its regions; raise 'ulimit -v'");
		break;
	case PMU_REGION_AREA_FULL:
		log_error(
			"the regions have filled their memory; use fewer names, or raise 'ulimit -f'");
		break;
	case PMU_REGION_BAD_NAME:
		log_error("a region's name is empty, or longer than %d bytes; give it another",
			  PMU_REGION_NAME_MAX);
		break;
	case PMU_REGION_COUNTER_LOST:
		log_error(
			"a program closed the descriptors of its counters; close them only before a thread's first region, or after a fork");
		break;
	default:
		log_error("a thread could not open its counters: %s\n%s", strerror((int)cause),
			  cause == EMFILE ? "raise 'ulimit -Hn', or name fewer events" :
					    "it may have dropped privileges; try events with :u");
	}
}

int harvest_read(const struct shared_area *shared, const struct region_plan *plan,
		 struct table *sums)
{
	struct mapped_area area = { .size = plan->head->head.size,
				    .word_count = plan->head->word_count };
	const struct pmu_area *head = mmap(NULL, area.size, PROT_READ, MAP_SHARED, shared->fd, 0);
	int err = -EBADMSG;

	if (head == MAP_FAILED) {
		explain_failure(PMU_REGION_NO_MEMORY);
		return -ENOMEM;
	}
	area.data = (const char *)head;
	if (!add_regions(sums, &area))
		log_error("the command has overwritten its counts; look for a stray write in it");
	else if (head->failed)
		explain_failure(head->failed);
	else
		err = 0;
	munmap((void *)head, area.size);
	return err;
}

void harvest_free(struct table *sums)
{
	vec_for_each(value, &sums->values) {
		struct region_sum *sum = *value;

		free(sum->words);
		free(sum->own_cost);
	}
	table_free(sums);
}

void harvest_tally(struct region_plan *plan, const struct region_sum *sum, struct tally *tallies)
{
	vec_for_each(planned, &plan->counters) {
		s64 enabled = (s64)sum->words[planned->group_word + PMU_GROUP_ENABLED];
		s64 running = (s64)sum->words[planned->group_word + PMU_GROUP_RUNNING];

		planned->counter->last = (struct reading){ .value = sum->words[planned->value_word],
							   .enabled = MAX(enabled, 0),
							   .running = MAX(running, 0) };
	}
	tally_events(&plan->set, (struct place_filter){ 0 }, tallies);
	vec_for_each(planned, &plan->counters) {
		struct tally *tally;

		if (planned->is_clock)
			continue;
		tally = &tallies[plan->set.events.items[planned->counter->event].first_copy];
		tally->value = MAX(tally->value - sum->own_cost[planned->value_word], 0);
	}
}
