// SPDX-License-Identifier: GPL-2.0-only
#include "measure/places.h"

#include "base/file.h"
#include "base/search.h"
#include "event/folder.h"

static int read_id(int cpu, const char *file, int unknown)
{
	s64 id = file_read_number(-1, "%s/devices/system/cpu/cpu%d/topology/%s", sysfs_root(), cpu,
				  file);

	return id < 0 ? unknown : (int)id;
}

static struct place place_of(int cpu, enum place_kind kind)
{
	struct place place = { 0 };

	if (kind == PLACE_CPU)
		return (struct place){ .cpu = cpu };
	if (kind >= PLACE_SOCKET)
		place.socket = read_id(cpu, "physical_package_id", 0);
	if (kind >= PLACE_DIE)
		place.die = read_id(cpu, "die_id", 0);
	if (kind == PLACE_CORE) {
		/* A device tree numbers each cluster's cores from 0. */
		place.cluster = read_id(cpu, "cluster_id", 0);
		place.core = read_id(cpu, "core_id", cpu);
	}
	return place;
}

static int compare_places(const void *left, const void *right)
{
	const struct place *a = left, *b = right;

	return ORDER(a->socket, b->socket)	     ?:
		       ORDER(a->die, b->die)	     ?:
		       ORDER(a->cluster, b->cluster) ?:
		       ORDER(a->core, b->core)	     ?:
						       ORDER(a->cpu, b->cpu);
}

static struct place *find_or_add(struct place_list *places, struct place place)
{
	vec_for_each(known, places)
		if (!compare_places(known, &place))
			return known;
	return vec_push(places, place);
}

void place_list_find(struct place_list *places, const struct cpu_list *cpus)
{
	vec_for_each(cpu, cpus)
		vec_push(&find_or_add(places, place_of(*cpu, places->kind))->cpus, *cpu);
	vec_sort(places, compare_places);
}

void place_list_free(struct place_list *places)
{
	vec_for_each(place, places)
		vec_free(&place->cpus);
	vec_free(places);
}
