// SPDX-License-Identifier: GPL-2.0-only
/* The call graph under a row of the report. */
#include <math.h>

#include "view/report.h"

#define GRAPH_MARGIN "    "

struct graph {
	const struct rows *rows;
	struct terminal *out;
	u64 whole, min_period;
	bool fractal;
	VEC(char) indent;
	char *spare; /* here, and not in the frames that recurse */
};

static void print_branch(struct graph *graph, const struct branch *branch, const char *joint,
			 u64 base)
{
	struct terminal *out = graph->out;

	vec_push(&graph->indent, '\0');
	graph->indent.count--;
	terminal_text(out, GRAPH_MARGIN);
	terminal_text(out, graph->indent.items);
	terminal_text(out, joint);
	terminal_percent(out, 0, report_percent(branch->weight.period, base));
	terminal_text(out, " ");
	terminal_text(out, frame_name(branch->frame, graph->spare));
	if (!branch->frame->name)
		terminal_format(out, " (%s)", branch->frame->dso);
	if (branch->frame->file) {
		terminal_text(out, " ");
		terminal_text(out, frame_line(branch->frame, graph->spare));
	}
	if (branch->frame->inlined)
		terminal_text(out, " (inlined)");
	terminal_end_line(out);
}

/* Where there is only one way on, it goes straight down, so that deep stacks stay narrow. */
static void print_fork(struct graph *graph, struct fork fork, u64 above, bool straight)
{
	size_t margin = graph->indent.count;

	straight &= fork.branches.count == 1;
	vec_for_each(branch, &fork.branches) {
		bool last = branch + 1 == fork.branches.items + fork.branches.count;

		print_branch(graph, branch,
			     straight ? "" :
			     last     ? "`- " :
					"|- ",
			     graph->fractal ? above : graph->whole);
		for (const char *rail = last ? "   " : "|  "; !straight && *rail; rail++)
			vec_push(&graph->indent, *rail);
		print_fork(graph, fork_of_branch(graph->rows, &fork, branch, graph->min_period),
			   branch->weight.period, true);
		graph->indent.count = margin;
	}
	fork_free(&fork);
}

void report_print_graph(const struct rows *rows, const struct report_layout *layout,
			struct terminal *out, const struct row *row)
{
	u64 whole = report_whole(rows, layout, row_key(row)->origin.event);
	u64 min_period = (u64)ceil(layout->graph_limit / 100 * (double)whole);
	struct fork fork = fork_of_row(rows, row, layout->graph_to_callers, min_period);
	char spare[FRAME_TEXT_SIZE];
	struct graph graph = {
		rows, out, whole, min_period, layout->graph == GRAPH_FRACTAL, .spare = spare
	};

	/* The row itself need not be said again. */
	if (fork.branches.count == 1 && fork.branches.items->weight.period == row->total.period &&
	    (layout->graph_to_callers || rows->children) &&
	    rows->tree->options.keys & SORT_BIT(SORT_SYMBOL) &&
	    fork.branches.items->frame->name == row_key(row)->frame.name) {
		struct fork own = fork;

		fork = fork_of_branch(rows, &own, own.branches.items, min_period);
		fork_free(&own);
	}
	print_fork(&graph, fork, row->total.period, false);
	if (fork.branches.count)
		terminal_end_line(out);
	vec_free(&graph.indent);
}
