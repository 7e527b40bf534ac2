// SPDX-License-Identifier: GPL-2.0-only
#include "symbols/missing.h"

#include "base/search.h"
#include "symbols/binary.h"

#define BINARIES_LISTED_MAX  3
#define PERCENT_THAT_MATTERS 1

struct lack {
	const struct binary *binary;
	const char *what;
	const char *why; /* the cause, a newline and the cure */
	u64 misses;
};

void binary_count_sample(struct binary *binary, const struct symbol *function)
{
	binary->symbols->samples++;
	binary->unnamed_samples += !function || function->nameless;
}

/* Most of a system's libraries are stripped, and nearly every stack passes through some. */
static bool lacks_few_names(const struct binary *binary)
{
	return binary->code &&
	       100 * binary->unnamed_samples < PERCENT_THAT_MATTERS * binary->symbols->samples;
}

static const char *explain(const struct binary *binary, enum gap gap)
{
	if (gap == GAP_SYMBOLS && lacks_few_names(binary))
		return NULL;
	if (gap == GAP_SYMBOLS || (!binary->code && !binary->debug))
		return binary->problem;
	/* With the file at hand, a stack ends only in a scrap of code that nothing describes. */
	if (gap == GAP_UNWIND)
		return NULL;
	return "it has no debug information.\nBuild it with -g, or install its debug package.";
}

static struct lack find_lack(const struct binary *binary)
{
	static const char *const what[GAP_COUNT] = {
		[GAP_SYMBOLS] = "function names are missing for",
		[GAP_LINES] = "no source lines for",
		[GAP_UNWIND] = "call stacks end in",
		[GAP_INLINED] = "inlined frames are missing for",
	};

	for (enum gap gap = 0; gap < GAP_COUNT; gap++) {
		const char *why = explain(binary, gap);

		if (binary->misses[gap] && why)
			return (struct lack){ binary, what[gap], why, binary->misses[gap] };
	}
	if (binary->unchecked)
		return (struct lack){
			binary, "names may be from another build of",
			"the recording has no build id to check the given file by.\nLink with --build-id."
		};
	return (struct lack){ 0 };
}

static int compare_lacks(const void *left, const void *right)
{
	const struct lack *a = left, *b = right;

	if (a->binary->unnamed_samples != b->binary->unnamed_samples)
		return ORDER(b->binary->unnamed_samples, a->binary->unnamed_samples);
	return ORDER(b->misses, a->misses) ?: strcmp(a->binary->name, b->binary->name);
}

/* Paths are kept out of the fact, which a page that is handed around may show. */
static void visit_lack(const struct lack *lack, missing_visitor *visit, void *context)
{
	const struct binary *binary = lack->binary;
	const char *advice = lack->why;

	if (binary->record.path[0] == '/')
		advice = symbols_format(binary->symbols, "%s: %s", binary->record.path, advice);
	visit(context, symbols_format(binary->symbols, "%s %s", lack->what, binary->name), advice);
}

void symbols_list_missing(struct symbols *symbols, missing_visitor *visit, void *context)
{
	VEC(struct lack) all = { 0 };

	if (symbols->met_other_machine)
		visit(context, "some stacks were left out: only x86, Arm and MIPS are unwound",
		      "For other programs, record with --call-graph fp.");

	vec_for_each(value, &symbols->binaries.values) {
		struct lack lack = find_lack(*value);

		if (lack.binary)
			vec_push(&all, lack);
	}
	vec_sort(&all, compare_lacks);
	for (size_t i = 0; i < MIN(all.count, BINARIES_LISTED_MAX); i++)
		visit_lack(&all.items[i], visit, context);
	if (all.count > BINARIES_LISTED_MAX)
		visit(context,
		      symbols_format(symbols, "likewise for %zu more, with fewer samples",
				     all.count - BINARIES_LISTED_MAX),
		      NULL);
	vec_free(&all);
}
