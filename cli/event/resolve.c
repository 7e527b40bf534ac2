// SPDX-License-Identifier: GPL-2.0-only
#include "event/resolve.h"

#include <errno.h>
#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

#include "base/log.h"
#include "event/encode.h"
#include "event/tracepoint.h"

#if defined(__aarch64__)
#define OWN_ARCH "arm64"
#elif defined(__mips__)
#define OWN_ARCH "mips"
#else
#define OWN_ARCH "none"
#endif

static int check_period(const struct event *event, struct pmu *pmu)
{
	const struct perf_event_attr *attr = &event->attr;
	const struct table_event *known;
	u64 code = attr->config;

	if (attr->freq || !attr->sample_period)
		return 0;
	if (generic_needs_pmu(attr->type))
		code = generic_code(pmu, attr->type, code);
	known = table_find_code(pmu_table(pmu), PERF_TYPE_RAW, code, NULL);
	if (!known || attr->sample_period >= known->minimum_period)
		return 0;
	log_error("'%s': the period must be at least %u on %s", event->name, known->minimum_period,
		  pmu->name);
	return -EINVAL;
}

/* Appends the event @name, if any, of @pmu with its @terms. Returns 1 if there is no such name. */
static int add_on_pmu(struct event_list *list, const struct event *base, struct pmu *pmu,
		      const char *name, const char *terms)
{
	struct event *event = event_list_add(list, base);
	int result;

	pmu_load(pmu);
	event->pmu = pmu;
	event->attr.type = pmu->type;
	/* Most other PMUs refuse every filter. */
	event->attr.exclude_guest = pmu->is_core;
	result = name ? event_encode_name(event, pmu, name, terms) : 0;
	result = result ?: event_encode_terms(event, pmu, terms) ?: check_period(event, pmu);
	if (result)
		event_list_truncate(list, list->count - 1);
	else if (pmu_is_displaced(pmu) && !event->lacking)
		event->lacking =
			must_format("%s names the same CPUs as %s, which has their counters\n"
				    "name the event without a PMU; see 'pmuctl doctor'",
				    pmu->name, pmu->overlapped_by);
	return result;
}

/*
 * Makes the events from @first on copies of one another. If only some of the @wanted PMUs can
 * count it, a sum would pass for the whole, so each stands alone under its PMU's name.
 */
static void join_copies(struct event_list *list, size_t first, size_t wanted, const char *name)
{
	size_t able = first;

	for (size_t i = first; i < list->count; i++) {
		struct event event = list->items[i];

		if (event.lacking)
			continue;
		list->items[i] = list->items[able];
		list->items[able++] = event;
	}
	event_list_truncate(list, MAX(able, first + 1));
	for (size_t i = first; i < list->count; i++) {
		struct event *event = &list->items[i];

		event->leader = i;
		event->first_copy = first;
		if (able == first || able - first == wanted)
			continue;
		event->first_copy = i;
		free(event->name);
		event->name = must_format("%s/%s/", event->pmu->name, name);
	}
}

/* An event that the kernel routes by its type: there is at most one PMU for it. */
static int add_by_type(struct event_list *list, const struct event *base, u32 type, u64 config,
		       const char *terms)
{
	struct pmu *pmu =
		type_needs_core(type) && list->pmus.core_count ? list->pmus.all.items : NULL;
	struct event *event = event_list_add(list, base);

	event->pmu = pmu;
	event->attr.type = type;
	event->attr.config = config;
	if (type == TABLE_TYPE_TOOL) {
		event->tool = config;
		event->attr.type = PERF_TYPE_SOFTWARE;
		event->attr.config = PERF_COUNT_SW_DUMMY;
	}
	if (event_encode_terms(event, type == PERF_TYPE_RAW ? pmu : NULL, terms))
		return -EINVAL;
	return pmu ? check_period(event, pmu) : 0;
}

static int add_generic(struct event_list *list, struct event base,
		       const struct table_event *generic, const char *terms)
{
	const char *unit = table_unit(generic->scale_unit, &base.scale);

	base.unit = *unit ? (char *)unit : NULL;
	return add_by_type(list, &base, generic->type, generic->code, terms);
}

static int add_on_each_pmu(struct event_list *list, const struct event *base, const char *name,
			   const char *terms)
{
	size_t first = list->count;

	vec_for_each(pmu, &list->pmus.all) {
		int result;

		/* A name that the cores know is theirs alone. */
		if (!pmu->is_core && list->count > first && list->items[first].pmu->is_core)
			break;
		if (!pmu->is_core && !pmu_find_event(pmu, name))
			continue;
		result = add_on_pmu(list, base, pmu, name, terms);
		if (result < 0)
			return result;
	}
	if (list->count == first)
		return 1;
	join_copies(list, first,
		    list->items[first].pmu->is_core ? list->pmus.core_count : list->count - first,
		    name);
	return 0;
}

/* The first table from *@index on that has the event. */
static const struct cpu_table *next_table_with(const char *name, size_t *index)
{
	const struct cpu_table *table;
	bool listed;

	while ((table = table_at((*index)++)))
		if (table_find_event(table, name, &listed) && listed)
			break;
	return table;
}

/* With no PMU at all, a name of this architecture is no typo: leave it to the diagnosis. */
static int add_without_pmu(struct event_list *list, const struct event *base, const char *name)
{
	const struct cpu_table *table;
	size_t index = 0;

	while (!list->pmus.core_count && (table = next_table_with(name, &index))) {
		if (!strcmp(table_text(table->arch), OWN_ARCH)) {
			struct event *event = event_list_add(list, base);

			event->attr.type = PERF_TYPE_RAW;
			event->lacking = must_strdup("no driver offers this CPU's counters");
			return 0;
		}
	}
	return 1;
}

/* A driver picks the codes of cache events by its PMU's name. */
static bool kernel_maps_rightly(struct pmu_set *pmus, const struct table_event *generic)
{
	if (pmus->core_count != 1 || generic->type != PERF_TYPE_HW_CACHE)
		return pmus->core_count <= 1;
	pmu_table(pmus->all.items);
	return !pmus->all.items->misnamed;
}

int resolve_name(struct event_list *list, const struct event *base, const char *name,
		 const char *terms)
{
	const struct table_event *generic = generic_find(name);
	int result;
	u64 code;

	if (generic && !generic_needs_pmu(generic->type))
		return add_generic(list, *base, generic, terms);
	pmu_set_scan(&list->pmus);
	if (generic && kernel_maps_rightly(&list->pmus, generic))
		return add_generic(list, *base, generic, terms);
	if (list->pmus.core_count <= 1 && raw_code_parse(name, &code))
		return add_by_type(list, base, PERF_TYPE_RAW, code, terms);
	result = add_on_each_pmu(list, base, name, terms);
	return result > 0 ? add_without_pmu(list, base, name) : result;
}

/* As in perf, "imc" also stands for uncore_imc_0, uncore_imc_1 and so on. */
static bool pmu_name_matches(const char *pattern, const char *name)
{
	char *stem = must_strdup(name), *number = strrchr(stem, '_');
	bool matches = !fnmatch(pattern, name, FNM_CASEFOLD);

	if (number && number[1] && !number[1 + strspn(number + 1, "0123456789")])
		*number = '\0';
	matches |= !fnmatch(pattern, stem, FNM_CASEFOLD);
	free(stem);
	return matches || (!strncmp(name, "uncore_", 7) && pmu_name_matches(pattern, name + 7));
}

int resolve_pmu(struct event_list *list, const struct event *base, const char *pattern,
		const char *terms)
{
	size_t first = list->count;

	pmu_set_scan(&list->pmus);
	vec_for_each(pmu, &list->pmus.all) {
		bool matches = pmu_name_matches(pattern, pmu->name) ||
			       (pmu->is_core && !strcasecmp(pattern, "cpu"));
		int error = matches ? add_on_pmu(list, base, pmu, NULL, terms) : 0;

		if (error)
			return error;
	}
	if (list->count == first)
		return 1;
	join_copies(list, first, list->count - first, terms);
	return 0;
}

static bool is_metric(const char *name)
{
	const struct table_metric *metric;
	const struct cpu_table *table;

	for (size_t i = 0; (table = table_at(i)); i++)
		for (size_t j = 0; (metric = table_metric_at(table, j)); j++)
			if (words_have(table_text(metric->name), name))
				return true;
	return false;
}

static void offer_tracepoint(struct nearest *nearest)
{
	struct name_list names = { 0 };

	tracepoint_list(&names, "*", nearest->typed);
	if (names.count)
		snprintf(nearest->hint, sizeof(nearest->hint), "; did you mean '%s'?",
			 names.items[0]);
	name_list_free(&names);
}

void resolve_log_unknown(struct event_list *list, const char *name, bool may_be_pmu)
{
	size_t index = 0;
	const struct cpu_table *table = next_table_with(name, &index);
	const char *advice = "'pmuctl list' shows the events of this machine";
	struct nearest nearest = { name };

	if (!list->pmus.core_count)
		advice = "this machine offers no hardware events: see 'pmuctl list' and "
			 "'pmuctl doctor'";
	if (table) {
		log_error("this CPU has no event '%s': it belongs to %s%s\n%s", name,
			  table_text(table->name),
			  next_table_with(name, &index) ? " and others" : "", advice);
		return;
	}
	if (is_metric(name)) {
		log_error("'%s' is a metric and no event; 'pmuctl stat -M %s' computes it", name,
			  name);
		return;
	}
	nearest_offer_events(&nearest, NULL);
	vec_for_each(pmu, &list->pmus.all) {
		nearest_offer_events(&nearest, pmu);
		if (may_be_pmu)
			nearest_offer(&nearest, pmu->name);
	}
	offer_tracepoint(&nearest);
	log_error("unknown %s '%s'%s\n%s", may_be_pmu ? "PMU or event" : "event", name,
		  nearest.hint, advice);
}
