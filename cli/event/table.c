// SPDX-License-Identifier: GPL-2.0-only
#include "event/table.h"

#include <stdlib.h>
#include <string.h>

#define MIDR_REVISION_BITS 0x00f0000f

struct table_member {
	u16 index : 15, listed : 1;
};

#include "event_tables.h"

const char *table_text(u32 offset)
{
	return &strings[offset];
}

bool words_have(const char *words, const char *word)
{
	size_t wanted = strlen(word);

	for (const char *at = words; *at; at += *at == ' ') {
		size_t length = strcspn(at, " ");

		if (length == wanted && !strncasecmp(at, word, length))
			return true;
		at += length;
	}
	return false;
}

const char *table_unit(u32 scale_unit, double *scale)
{
	char *unit = "";

	*scale = scale_unit ? strtod(table_text(scale_unit), &unit) : 1;
	return unit;
}

const struct cpu_table *table_at(size_t index)
{
	return index < ARRAY_SIZE(tables) ? &tables[index] : NULL;
}

const struct cpu_table *table_generic(void)
{
	return &tables[0];
}

const struct cpu_table *table_by_name(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(tables); i++)
		if (words_have(table_text(tables[i].name_words), name) ||
		    words_have(table_text(tables[i].id_words), name))
			return &tables[i];
	return NULL;
}

bool midr_matches(u32 id, u32 midr)
{
	return !((id ^ midr) & ~MIDR_REVISION_BITS) && midr >= id;
}

const struct cpu_table *table_by_midr(u32 midr)
{
	const struct cpu_table *best = table_by_name("armv8");
	u32 best_id = 0, id;

	for (size_t i = 0; i < ARRAY_SIZE(tables); i++) {
		char *ids = (char *)table_text(tables[i].id_words);

		while ((id = strtoul(ids, &ids, 0))) {
			if (midr_matches(id, midr) && id > best_id) {
				best = &tables[i];
				best_id = id;
			}
		}
	}
	return best;
}

static int member_at(struct table_span span, size_t index, bool *listed)
{
	if (index >= span.count)
		return -1;
	if (listed)
		*listed = members[span.first + index].listed;
	return members[span.first + index].index;
}

const struct table_event *table_event_at(const struct cpu_table *table, size_t index, bool *listed)
{
	int member = member_at(table->events, index, listed);

	return member < 0 ? NULL : &events[member];
}

const struct table_metric *table_metric_at(const struct cpu_table *table, size_t index)
{
	int member = member_at(table->metrics, index, NULL);

	return member < 0 ? NULL : &metrics[member];
}

const struct table_generic *table_generic_at(const struct cpu_table *table, size_t index)
{
	return index < table->generics.count ? &generics[table->generics.first + index] : NULL;
}

const struct table_event *table_find_event(const struct cpu_table *table, const char *name,
					   bool *listed)
{
	const struct table_event *event;

	for (size_t i = 0; (event = table_event_at(table, i, listed)); i++)
		if (!strcasecmp(table_text(event->name), name) ||
		    words_have(table_text(event->alias_words), name))
			break;
	return event;
}

const struct table_event *table_find_code(const struct cpu_table *table, u32 type, u64 code,
					  bool *listed)
{
	const struct table_event *event;

	for (size_t i = 0; (event = table_event_at(table, i, listed)); i++)
		if (event->type == type && event->code == code)
			break;
	return event;
}
