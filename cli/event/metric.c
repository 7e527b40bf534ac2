// SPDX-License-Identifier: GPL-2.0-only
#include "event/metric.h"

#include <errno.h>
#include <math.h>
#include <string.h>

#include "base/file.h"
#include "base/log.h"
#include "event/encode.h"
#include "event/parse.h"

static double read_slots(const struct pmu *pmu)
{
	return pmu && pmu->path ? (double)file_read_number(0, "%s/caps/slots", pmu->path) : 0;
}

static bool can_count(struct pmu *pmu, const char *name)
{
	const struct table_event *known = generic_find(name);
	bool listed;

	if (known && !generic_needs_pmu(known->type))
		return true;
	if (!pmu)
		return false;
	if (known)
		return !pmu_table(pmu)->generics.count ||
		       generic_code(pmu, known->type, known->code) >= 0;
	known = table_find_event(pmu_table(pmu), name, &listed);
	return !known || pmu_has_event(pmu, known, listed);
}

char *metric_obstacle(const struct table_metric *metric, struct pmu *pmu)
{
	char *words = must_strdup(table_text(metric->program)), *rest = words, *obstacle = NULL;

	while (rest && !obstacle) {
		const char *word = strsep(&rest, " ");

		if (*word == '$' && !can_count(pmu, word + 1))
			obstacle = must_format("it needs %s, which %s cannot count", word + 1,
					       pmu ? pmu->name : "a machine with no hardware PMU");
		else if (*word == '#' && !read_slots(pmu))
			obstacle = must_strdup(
				"the number of slots in a cycle is not known for this CPU");
	}
	free(words);
	return obstacle;
}

/* Finds or appends the event @name, on @only_on or else on every cluster. */
static int need_event(struct event_list *events, const char *name, const struct pmu *only_on,
		      size_t *index)
{
	const struct table_event *generic = generic_find(name);
	char *text = only_on && (!generic || generic_needs_pmu(generic->type)) ?
			     must_format("%s/%s/", only_on->name, name) :
			     must_strdup(name);
	size_t added = events->count;
	int error = event_list_parse(events, text);

	free(text);
	for (*index = 0; !error && *index < added; ++*index) {
		const struct event *old = &events->items[*index], *new = &events->items[added];

		if (old->first_copy == *index && !strcasecmp(old->name, new->name) &&
		    events_share_cgroup(old, new) &&
		    !memcmp(&old->attr, &new->attr, sizeof(old->attr))) {
			event_list_truncate(events, added);
			break;
		}
	}
	return error;
}

static int add_step(struct metric *metric, struct event_list *events, const char *word,
		    struct pmu *pmu, bool alone)
{
	struct metric_step step = { '#' };
	int error = 0;

	if (*word == '$') {
		error = need_event(events, word + 1, alone ? pmu : NULL, &step.event);
		step.operation = '$';
		/* As in perf, formulas take the tool's times in seconds. */
		step.value = !error && events->items[step.event].tool ? 1e-9 : 1;
		if (metric->shown_with == SIZE_MAX)
			metric->shown_with = step.event;
	} else if (*word == '#') {
		step.value = read_slots(pmu);
	} else if (*word == '@') {
		step.value = pmu && midr_matches(strtoul(word + 1, NULL, 0), pmu->midr);
	} else if (*word >= '0' && *word <= '9') {
		step.value = strtod(word, NULL);
	} else {
		step.operation = *word;
	}
	vec_push(&metric->steps, step);
	return error;
}

/* Appends @known for @pmu @alone, or for the sum over all clusters. */
static int add_metric(struct metric_list *metrics, struct event_list *events,
		      const struct table_metric *known, struct pmu *pmu, bool alone)
{
	char *name = alone ? must_format("%s [%s]", table_text(known->name), pmu->name) :
			     must_strdup(table_text(known->name));
	struct metric *metric;
	char *words, *rest;
	int error = 0;

	vec_for_each(old, metrics) {
		if (!strcmp(old->name, name)) {
			free(name);
			return 0;
		}
	}
	metric = vec_push(metrics, (struct metric){ name, .shown_with = SIZE_MAX });
	metric->unit = table_unit(known->scale_unit, &metric->scale);
	words = must_strdup(table_text(known->program));
	for (rest = words; rest && !error;)
		error = add_step(metric, events, strsep(&rest, " "), pmu, alone);
	free(words);
	return error;
}

static bool can_give(const struct table_metric *known, struct pmu *pmu)
{
	char *obstacle = metric_obstacle(known, pmu);

	free(obstacle);
	return !obstacle;
}

/* Whether one formula, with no constant of the core's in it, serves every cluster. */
static bool is_shared(const struct table_metric *known, struct pmu_set *pmus)
{
	if (pmus->core_count < 2)
		return true;
	pmu_set_for_each_core(pmu, pmus) {
		const struct table_metric *other;
		size_t i = 0;

		while ((other = table_metric_at(pmu_table(pmu), i)) &&
		       (other->name != known->name || other->program != known->program))
			i++;
		if (!other || !can_give(known, pmu))
			return false;
	}
	return !strpbrk(table_text(known->program), "#@");
}

/* One word of -M, while the clusters are searched for it. */
struct search {
	struct nearest nearest;
	char *obstacle; /* of the first match that the CPU cannot give */
	bool found;
};

static int add_matches(struct metric_list *metrics, struct event_list *events, struct pmu *pmu,
		       struct search *search)
{
	const char *word = search->nearest.typed;
	const struct table_metric *known;
	int error = 0;

	for (size_t i = 0; !error && (known = table_metric_at(pmu_table(pmu), i)); i++) {
		if (!words_have(table_text(known->name), word) &&
		    !words_have(table_text(known->group_words), word)) {
			nearest_offer(&search->nearest, table_text(known->name));
			nearest_offer(&search->nearest, table_text(known->group_words));
		} else if (can_give(known, pmu)) {
			search->found = true;
			error = add_metric(metrics, events, known, pmu,
					   !is_shared(known, &events->pmus));
		} else if (!search->obstacle) {
			search->obstacle = metric_obstacle(known, pmu);
		}
	}
	return error;
}

static int parse_word(struct metric_list *metrics, struct event_list *events, const char *word)
{
	struct search search = { { word } };
	int error = 0;

	pmu_set_scan(&events->pmus);
	if (!events->pmus.core_count)
		error = add_matches(metrics, events, NULL, &search);
	pmu_set_for_each_core(pmu, &events->pmus)
		error = error ?: add_matches(metrics, events, pmu, &search);
	if (!search.found && search.obstacle)
		log_error("cannot measure '%s': %s%s", word, search.obstacle,
			  events->pmus.core_count ? "" :
						    "\n'pmuctl doctor' says why there is none");
	else if (!search.found)
		log_error("this CPU has no metric or metric group '%s'%s\n"
			  "'pmuctl list metric' shows those that it has",
			  word, search.nearest.hint);
	free(search.obstacle);
	return search.found ? error : -ENOENT;
}

int metric_list_parse(struct metric_list *metrics, struct event_list *events, const char *text)
{
	char *copy = must_strdup(text), *rest, *word = strtok_r(copy, ", \t\r\n", &rest);
	int error = parse_word(metrics, events, word ?: "");

	while (!error && (word = strtok_r(NULL, ", \t\r\n", &rest)))
		error = parse_word(metrics, events, word);
	free(copy);
	return error;
}

void metric_list_repeat(struct metric_list *metrics, size_t times, size_t event_count)
{
	size_t length = metrics->count;

	for (size_t i = length; i < length * times; i++) {
		struct metric before = metrics->items[i - length];
		struct metric *copy =
			vec_push(metrics, { .name = must_strdup(before.name),
					    .unit = before.unit,
					    .shown_with = before.shown_with + event_count,
					    .scale = before.scale });

		vec_for_each(step, &before.steps)
			vec_push(&copy->steps, *step)->event += event_count;
	}
}

void metric_list_free(struct metric_list *metrics)
{
	vec_for_each(metric, metrics) {
		free(metric->name);
		vec_free(&metric->steps);
	}
	vec_free(metrics);
}

static double operate(char operation, double a, double b)
{
	if (isnan(a) || isnan(b))
		return NAN;
	switch (operation) {
	case '+':
		return a + b;
	case '-':
		return a - b;
	case '*':
		return a * b;
	case '/':
		return b ? a / b : NAN;
	case 'd':
		return b ? a / b : 0;
	case '%':
		return (s64)b ? (double)((s64)a % (s64)b) : NAN;
	case '<':
		return a < b;
	case '>':
		return a > b;
	case '&':
		return a && b;
	case '|':
		return a || b;
	case '^':
		return !a != !b;
	case 'm':
		return MIN(a, b);
	default:
		return MAX(a, b);
	}
}

double metric_evaluate(const struct metric *metric, const double *counts)
{
	double *stack = must_calloc(metric->steps.count, sizeof(double)), *top = stack, result;

	vec_for_each(step, &metric->steps) {
		if (step->operation == '#' || step->operation == '$') {
			*top++ = step->value * (step->operation == '$' ? counts[step->event] : 1);
		} else if (step->operation == '?') {
			top -= 2;
			top[-1] = isnan(top[0]) ? NAN : top[0] ? top[-1] : top[1];
		} else {
			top--;
			top[-1] = operate(step->operation, top[-1], top[0]);
		}
	}
	result = stack[0] * metric->scale;
	free(stack);
	return result;
}
