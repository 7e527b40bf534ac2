// SPDX-License-Identifier: GPL-2.0-only
/* Telling the user which files would complete the profile. */
#include "base/log.h"
#include "base/search.h"
#include "symbols/binary.h"

#define WARNINGS_MAX 5

struct shortfall {
	const struct binary *binary;
	const char *what, *why;
	u64 misses;
};

static struct shortfall find_shortfall(const struct binary *binary)
{
	static const char *const what[GAP_COUNT] = {
		[GAP_SYMBOLS] = "function names are missing for",
		[GAP_LINES] = "no source lines for",
		[GAP_UNWIND] = "call stacks end in",
	};
	const char *why = binary->problem;

	for (enum gap gap = 0; gap < GAP_COUNT; gap++) {
		if (gap != GAP_SYMBOLS && (binary->code || binary->debug))
			why = "it has no debug information. Build it with -g, or install its debug package.";
		if (binary->misses[gap] && why && !(gap == GAP_UNWIND && binary->has_cfi))
			return (struct shortfall){ binary, what[gap], why, binary->misses[gap] };
	}
	if (binary->unchecked)
		return (struct shortfall){
			binary, "names may be from another build of",
			"the recording has no build id to check the given file by. Link with --build-id."
		};
	return (struct shortfall){ 0 };
}

static int compare_shortfalls(const void *left, const void *right)
{
	const struct shortfall *a = left, *b = right;

	return ORDER(b->misses, a->misses) ?: strcmp(a->binary->name, b->binary->name);
}

void symbols_warn_missing(struct symbols *symbols)
{
	VEC(struct shortfall) all = { 0 };

	if (symbols->met_other_machine)
		log_warning(
			"some DWARF stacks were left out: only x86-64, arm64 and MIPS are unwound\n"
			"for other programs, record with --call-graph fp");

	vec_for_each(value, &symbols->binaries.values) {
		struct shortfall shortfall = find_shortfall(*value);

		if (shortfall.binary)
			vec_push(&all, shortfall);
	}
	vec_sort(&all, compare_shortfalls);
	for (size_t i = 0; i < MIN(all.count, WARNINGS_MAX); i++)
		log_warning("%s %s:\n%s", all.items[i].what, binary_path(all.items[i].binary),
			    all.items[i].why);
	if (all.count > WARNINGS_MAX)
		log_warning("likewise for %zu more, with fewer samples", all.count - WARNINGS_MAX);
	vec_free(&all);
}
