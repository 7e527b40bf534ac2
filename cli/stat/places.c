// SPDX-License-Identifier: GPL-2.0-only
#include "stat/places.h"

#include "base/file.h"
#include "base/search.h"
#include "base/text.h"
#include "event/folder.h"

static int read_id(int cpu, const char *file, int unknown)
{
	s64 id = file_read_number(-1, "%s/devices/system/cpu/cpu%d/topology/%s", sysfs_root(), cpu,
				  file);

	return id < 0 ? unknown : (int)id;
}

/* A CPU's folder has a link that is named after its node, unless the kernel knows no nodes. */
static int find_node(int cpu)
{
	char *folder = must_format("devices/system/cpu/cpu%d", cpu);
	struct name_list names = { 0 };
	int node = 0;

	name_list_add_folder(&names, sysfs_root(), folder);
	vec_for_each(name, &names)
		if (text_starts_with(*name, "node"))
			node = (int)strtol(*name + strlen("node"), NULL, 10);
	name_list_free(&names);
	free(folder);
	return node;
}

static struct place place_of(int cpu, enum place_kind kind)
{
	struct place place = { 0 };

	if (kind == PLACE_CPU)
		return (struct place){ .cpu = cpu };
	if (kind == PLACE_NODE)
		return (struct place){ .node = find_node(cpu) };
	if (kind >= PLACE_SOCKET)
		place.socket = read_id(cpu, "physical_package_id", 0);
	if (kind >= PLACE_DIE)
		place.die = read_id(cpu, "die_id", 0);
	/* A core needs it too, as a device tree numbers each cluster's cores from 0. */
	if (kind >= PLACE_CLUSTER)
		place.cluster = read_id(cpu, "cluster_id", 0);
	if (kind == PLACE_CORE)
		place.core = read_id(cpu, "core_id", cpu);
	return place;
}

static int compare_places(const struct place *a, const struct place *b)
{
	int order = ORDER(a->node, b->node) ?: ORDER(a->socket, b->socket) ?: ORDER(a->die, b->die);

	order = order ?: ORDER(a->cluster, b->cluster) ?: ORDER(a->core, b->core);
	return order ?: ORDER(a->cpu, b->cpu);
}

void place_list_find(struct place_list *places, const struct target *target)
{
	if (places->kind == PLACE_THREAD) {
		vec_for_each(task, &target->tasks) {
			char *name = file_read_text("/proc/%d/comm", task->tid);

			vec_push(places,
				 { .tid = task->tid, .thread_name = name ?: must_strdup("") });
		}
		return;
	}
	vec_for_each(cpu, &target->cpus) {
		struct place place = place_of(*cpu, places->kind);
		size_t at = vec_count_leading(other, places, compare_places(other, &place) < 0);

		if (at == places->count || compare_places(&places->items[at], &place))
			vec_insert(places, at, place);
		vec_push(&places->items[at].cpus, *cpu);
	}
}

struct place_filter place_filter(const struct place_list *places, const struct place *place)
{
	if (places->kind == PLACE_MACHINE || places->kind == PLACE_THREAD)
		return (struct place_filter){ .tid = place->tid };
	return (struct place_filter){ .cpus = &place->cpus };
}

void place_list_free(struct place_list *places)
{
	vec_for_each(place, places) {
		vec_free(&place->cpus);
		free(place->thread_name);
	}
	vec_free(places);
}
