// SPDX-License-Identifier: GPL-2.0-only
#include "view/regions.h"

#include "base/text.h"

static void print_heading(FILE *out, const struct region *region)
{
	double calls = region->calls.value;

	fputs("\n Region '", out);
	text_write_plain(out, table_key(region));
	fprintf(out, "', %'.0f call%s", calls, calls == 1 ? "" : "s");
	if (region->calls.samples > 1)
		fprintf(out, " (%llu runs)", region->calls.samples);
	if (region->unended)
		fprintf(out, ", and %'llu that never ended", region->unended);
	if (region->lost_calls)
		fprintf(out, " with %'llu more inside", region->lost_calls);
	if (region->unmatched_ends)
		fprintf(out, ", and %'llu unmatched", region->unmatched_ends);
	fputs(":\n\n", out);
}

void regions_print(const struct stat_view *view, const struct regions *regions)
{
	vec_for_each(value, &regions->by_name.values) {
		const struct region *region = *value;

		if (stat_view_is_table(view))
			print_heading(view->out, region);
		stat_view_print_lines(view, &region->averages, table_key(region),
				      region->calls.value);
	}
	if (stat_view_is_table(view))
		fputc('\n', view->out);
}
