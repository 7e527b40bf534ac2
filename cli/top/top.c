// SPDX-License-Identifier: GPL-2.0-only
#include "top/top.h"

#include <malloc.h>

#include "base/file.h"
#include "profile/caveats.h"
#include "symbols/carry.h"

/* A profile forgets no binary and no location. Past these numbers it is replaced. */
#define SPARE_BINARIES 256
#define SPARE_MEMORY   (32 << 20)
#define LOCATIONS_MAX  100000

#define LARGE_BLOCK (128 << 10)

static int take_record(void *context, const struct record *record)
{
	struct top *top = context;

	if (record->kind == RECORD_KERNEL_SYMBOLS) {
		size_t length = strlen(record->kernel_symbols);

		vec_reserve(&top->kernel_names, length + 1);
		memcpy(top->kernel_names.items + top->kernel_names.count, record->kernel_symbols,
		       length + 1);
		top->kernel_names.count += length;
	}
	return profile_take(top->profile, record);
}

static int start_profile(struct top *top)
{
	struct profile *profile = must_calloc(1, sizeof(*profile));
	int err = profile_start(profile, &top->input, &top->live.recording);

	if (err) {
		free(profile);
		return err;
	}
	profile->machine.forgets_exited = true;
	top->profile = profile;
	return 0;
}

static void connect_tree(struct top *top, struct calltree_options options)
{
	calltree_free(&top->tree);
	calltree_init(&top->tree, top->profile, options);
	profile_connect(top->profile, calltree_consumer(&top->tree));
}

static void allow_more_binaries(struct top *top)
{
	top->binaries_max = 2 * symbols_binary_count(top->profile->symbols) + SPARE_BINARIES;
}

int top_open(struct top *top)
{
	struct live *live = &top->live;
	int err;

#ifdef __GLIBC__
	/* Once a large block has been freed, glibc would put the next ones where it keeps them. */
	mallopt(M_MMAP_THRESHOLD, LARGE_BLOCK);
#endif
	top->input.symbols.for_recorder = true;
	top->input.no_inline = true;
	live->visit = take_record;
	live->context = top;
	err = control_open(&live->control, &live->sampling.target) ?: live_open(live);
	return err ?: start_profile(top);
}

int top_start(struct top *top, struct calltree_options options)
{
	int err;

	connect_tree(top, options);
	live_describe(&top->live);
	allow_more_binaries(top);
	err = live_start(&top->live);
	top->started = !err;
	return err;
}

void top_collect(struct top *top, s64 timeout_ns)
{
	struct symbols *symbols = top->profile->symbols;
	struct live *live = &top->live;

	live_wait(live, timeout_ns);
	symbols_watch_generated(symbols);
	while (symbols_take_names(symbols))
		; /* They are for a file. */
	live_deliver(live);
	if (live->ended) {
		live_stop(live);
		live_deliver(live);
	}
}

/* The new profile learns only of what still runs. */
static void replace_profile(struct top *top)
{
	struct profile *old = top->profile;

	if (start_profile(top))
		return;
	connect_tree(top, top->tree.options);
	machine_copy_running(&top->profile->machine, &old->machine);
	if (top->kernel_names.count)
		symbols_add_kernel_text(top->profile->symbols, top->kernel_names.items);
	top->profile->samples = old->samples;
	allow_more_binaries(top);
	profile_close(old);
	free(old);
	/* It is a cache here, since no file's header is written from it. */
	binaries_free(&top->live.binaries);
	top->memory_max = 0;
#ifdef __GLIBC__
	malloc_trim(0);
#endif
}

void top_begin_interval(struct top *top)
{
	struct profile *profile = top->profile;
	u64 memory = file_read_own_memory("RssAnon:");

	calltree_free(&top->tree);
	calltree_init(&top->tree, profile, top->tree.options);
	profile_clear_sums(profile);
	if (!top->memory_max)
		top->memory_max = 2 * memory + SPARE_MEMORY;
	if (memory > top->memory_max ||
	    symbols_binary_count(profile->symbols) > top->binaries_max ||
	    profile->locator.locations.values.count > LOCATIONS_MAX)
		replace_profile(top);
}

void top_close(struct top *top)
{
	calltree_free(&top->tree);
	if (top->profile) {
		top->profile->complete = top->started;
		profile_finish(top->profile);
	}
	free(top->profile);
	vec_free(&top->kernel_names);
	live_close(&top->live);
}
