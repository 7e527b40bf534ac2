// SPDX-License-Identifier: GPL-2.0-only
#include "profile/sieve.h"

#include "symbols/match.h"

#define NEAR_NAMES_LISTED 10

enum sieve_verdict {
	UNJUDGED,
	TAKEN,
	LEFT_OUT,
};

void sieve_free(struct sieve *sieve)
{
	vec_free(&sieve->verdicts);
	table_free(&sieve->found);
	table_free(&sieve->near);
}

static bool takes_binary(const struct filter *filter, const struct binary *binary)
{
	if (!binary)
		return filter_takes_name(&filter->dsos, UNKNOWN_NAME);
	return filter_takes_name(&filter->dsos, binary_name(binary)) ||
	       filter_takes_name(&filter->dsos, binary_path(binary));
}

static bool equal_but_for_spaces(const char *a, const char *b)
{
	for (;; a++, b++) {
		a += strspn(a, " ");
		b += strspn(b, " ");
		if (*a != *b || !*a)
			return *a == *b;
	}
}

/* A real function also answers to its linker's name, and to its name with parameters. */
static enum name_match match_code(struct named_code code, const char *wanted)
{
	if (code.symbol && name_match(code.symbol->linker_name, wanted) == MATCH_WHOLE)
		return MATCH_WHOLE;
	if (code.symbol && strchr(wanted, '(') &&
	    equal_but_for_spaces(symbol_signature(code.binary, code.symbol), wanted))
		return MATCH_WHOLE;
	if (code.symbol)
		return name_match(symbol_name(code.binary, code.symbol), wanted);
	return name_match(code.name ?: UNKNOWN_NAME, wanted);
}

bool sieve_takes_code(const struct sieve *sieve, struct named_code code)
{
	const struct filter *filter = sieve->filter;
	enum name_match least = sieve->takes_parts && code.name ? MATCH_PART : MATCH_WHOLE;

	if (filter->dsos.values.count && !takes_binary(filter, code.binary))
		return false;
	vec_for_each(wanted, &filter->symbols.values)
		if (match_code(code, table_key(*wanted)) >= least)
			return true;
	return !filter->symbols.values.count;
}

static bool judge_function(struct sieve *sieve, struct named_code code)
{
	if (!code.name || !takes_binary(sieve->filter, code.binary))
		return sieve_takes_code(sieve, code);
	vec_for_each(wanted, &sieve->filter->symbols.values) {
		enum name_match match = match_code(code, table_key(*wanted));

		if (match == MATCH_WHOLE)
			table_intern_text(&sieve->found, table_key(*wanted));
		else if (match == MATCH_PART)
			table_intern_text(&sieve->near, code.name);
	}
	return sieve_takes_code(sieve, code);
}

static bool judge(struct sieve *sieve, const struct location *location, bool inlined_too)
{
	const struct inlined_call *call = inlined_too ? location->inlined : NULL;
	struct symbol *symbol = location->symbol;
	const char *name = symbol ? symbol_name(location->binary, symbol) : NULL;
	bool taken;

	if (sieve->filter->only_named && (!symbol || symbol->nameless))
		return false;
	taken = judge_function(sieve, (struct named_code){ location->binary, symbol, name });
	for (; call; call = call->caller)
		taken |= judge_function(
			sieve, (struct named_code){ location->binary, NULL, call->function });
	return taken;
}

bool sieve_takes_any(struct sieve *sieve, const struct location *const *locations, size_t count,
		     bool inlined_too)
{
	const struct filter *filter = sieve->filter;
	bool taken = false;

	if (!filter->symbols.values.count && !filter->dsos.values.count && !filter->only_named)
		return true;
	for (size_t i = 0; i < count; i++) {
		u8 *verdict = location_slot(&sieve->verdicts, locations[i]);

		if (*verdict == UNJUDGED)
			*verdict = judge(sieve, locations[i], inlined_too) ? TAKEN : LEFT_OUT;
		taken |= *verdict == TAKEN;
	}
	return taken;
}

char *sieve_list_near(const struct sieve *sieve, const char *wanted)
{
	char *list = NULL, *shorter;
	size_t count = 0;

	vec_for_each(value, &sieve->near.values) {
		const char *name = table_key(*value);

		if (name_match(name, wanted) == MATCH_NONE || ++count > NEAR_NAMES_LISTED)
			continue;
		shorter = list;
		list = must_format("%s%s%s", list ?: "", list ? ", " : "", name);
		free(shorter);
	}
	if (count <= NEAR_NAMES_LISTED)
		return list;
	shorter = list;
	list = must_format("%s and %zu more", list, count - NEAR_NAMES_LISTED);
	free(shorter);
	return list;
}
