// SPDX-License-Identifier: GPL-2.0-only
#include "compare/comparison.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/log.h"
#include "compare/peak_memory.h"
#include "compare/words.h"

#define ROUNDS_MIN     10
#define ROUNDS_MAX     1000
#define COMMAND_NS     (2 * NS_PER_SECOND) /* to spend on each */
#define LAST_WORDS_MAX 2000

/* If one command needs a shell, all get one: its start must not pass for a change. */
static char ***find_arguments(struct comparison *comparison)
{
	char ***arguments = must_calloc(comparison->command_count, sizeof(*arguments));

	for (size_t i = 0; i < comparison->command_count; i++) {
		arguments[i] = words_split(comparison->commands[i]);
		comparison->uses_shell |= !arguments[i];
	}
	for (size_t i = 0; comparison->uses_shell && i < comparison->command_count; i++) {
		free(arguments[i]);
		arguments[i] = words_for_shell(comparison->commands[i]);
	}
	return arguments;
}

static off_t last_words_start(int errors)
{
	return MAX(lseek(errors, 0, SEEK_CUR) - LAST_WORDS_MAX, 0);
}

/* Standard error is a file in memory, which a long and talkative run would fill. */
static void drop_earlier_words(void *context)
{
	const struct workload *workload = context;
	off_t end = last_words_start(workload->errors);

	if (end)
		fallocate(workload->errors, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, end);
}

static int refuse_failure(const char *command, int status, int errors)
{
	char last_words[LAST_WORDS_MAX + 1] = "", *ending = workload_ending(status);
	ssize_t length = pread(errors, last_words, LAST_WORDS_MAX, last_words_start(errors));

	if (length > 0 && last_words[length - 1] == '\n')
		last_words[length - 1] = '\0';
	log_error("'%s' %s; only commands that succeed can be compared%s%s", command, ending,
		  *last_words ? "\n" : "", last_words);
	free(ending);
	return -ECANCELED;
}

static void add_event(struct series *series, const struct tally *tally, double scale)
{
	vec_push(&series->values, tally->value * scale);
	series->enabled += (double)tally->enabled;
	series->running += (double)tally->running;
	series->partial |= !tally->counted || tally->unseen;
}

static double figure_of_run(const struct meter *meter, enum quantity_kind kind)
{
	const struct rusage *usage = &meter->workload.usage;

	if (kind == QUANTITY_TIME)
		return (double)meter->elapsed_ns / NS_PER_SECOND;
	if (kind == QUANTITY_CPU_TIME)
		return (double)(meter->user_ns + meter->system_ns) / NS_PER_SECOND;
	if (kind == QUANTITY_FAULTS)
		return (double)(usage->ru_minflt + usage->ru_majflt);
	return 1024 * (double)usage->ru_maxrss;
}

static void keep_figures(struct comparison *comparison, size_t command, size_t pass)
{
	const struct meter *meter = &comparison->meter;
	const size_t *pass_of = comparison->passes.pass_of;
	struct tally *tallies = must_calloc(meter->events.count, sizeof(*tallies));

	meter_tally(meter, (struct place_filter){ 0 }, tallies);
	vec_for_each(quantity, &comparison->quantities) {
		struct series *series = &quantity->series[command];

		if (pass != (quantity->kind == QUANTITY_EVENT ? pass_of[quantity->event] : 0))
			continue;
		if (quantity->kind == QUANTITY_EVENT)
			add_event(series, &tallies[quantity->event],
				  meter->set.events.items[quantity->event].scale);
		else
			vec_push(&series->values, figure_of_run(meter, quantity->kind));
	}
	free(tallies);
}

static int run_command(struct comparison *comparison, size_t command, char **arguments)
{
	struct workload *workload = &comparison->meter.workload;
	int err = workload_run_hook(workload, "--pre", comparison->before);

	if (err || workload->interrupted)
		return err;
	/* Only the failed run's own messages are to be shown. */
	if (lseek(workload->errors, 0, SEEK_CUR) > 0 && !ftruncate(workload->errors, 0))
		lseek(workload->errors, 0, SEEK_SET);
	workload->argv = arguments;
	err = meter_run(&comparison->meter);
	if (workload->interrupted)
		return 0;
	if (!err && workload->status)
		return refuse_failure(comparison->commands[command], workload->status,
				      workload->errors);
	return err;
}

static int take_turn(struct comparison *comparison, size_t command, char **arguments, bool timed)
{
	for (size_t pass = 0; pass < comparison->passes.count; pass++) {
		int err;

		passes_choose(&comparison->passes, &comparison->meter, pass);
		err = run_command(comparison, command, arguments);
		if (err || comparison->meter.workload.interrupted)
			return err ?: -EINTR;
		if (timed)
			keep_figures(comparison, command, pass);
	}
	comparison->runs++;
	if (comparison->show_progress)
		comparison->show_progress(comparison);
	return 0;
}

/* In a fixed order, the kernel's periodic work could fall on one command again and again. */
static int run_round(struct comparison *comparison, char ***arguments, bool timed)
{
	size_t *order = must_calloc(comparison->command_count, sizeof(*order));
	int err = 0;

	for (size_t i = 0; i < comparison->command_count; i++) {
		size_t place = timed ? lrand48() % (i + 1) : i;

		order[i] = order[place];
		order[place] = i;
	}
	for (size_t i = 0; !err && i < comparison->command_count; i++)
		err = take_turn(comparison, order[i], arguments[order[i]], timed);
	comparison->rounds += timed && !err;
	free(order);
	return err;
}

/* Their number is settled first. To stop when the figures look good would make intervals lie. */
static int run_rounds(struct comparison *comparison, char ***arguments)
{
	s64 round_ns = COMMAND_NS, budget_ns = COMMAND_NS * (s64)comparison->command_count;
	int err = 0;

	comparison->started_ns = clock_now_ns();
	for (u64 i = 0; !err && i < comparison->warm_ups; i++) {
		s64 start = clock_now_ns();

		err = run_round(comparison, arguments, false);
		round_ns = MAX(clock_now_ns() - start, 1);
	}
	if (!comparison->wanted_rounds)
		comparison->wanted_rounds = MIN(MAX(budget_ns / round_ns, ROUNDS_MIN), ROUNDS_MAX);
	peak_memory_lower_own();
	while (!err && comparison->rounds < comparison->wanted_rounds)
		err = run_round(comparison, arguments, true);
	return err == -EINTR ? 0 : err;
}

/* Only opening the events has told their final names, and which of them this machine has. */
static void describe_event(struct quantity *quantity, const struct event_list *events)
{
	quantity->name = events->items[quantity->event].name;
	quantity->unit = events->items[quantity->event].unit ?: "";
	quantity->unsupported = !event_is_supported(events, quantity->event);
}

static void mark_small_peaks(struct quantity *quantity, size_t command_count)
{
	double own = peak_memory_own();

	for (struct series *series = quantity->series; command_count--; series++)
		vec_for_each(peak, &series->values)
			series->too_small |= *peak <= own;
}

int comparison_run(struct comparison *comparison)
{
	struct meter *meter = &comparison->meter;
	struct workload *workload = &meter->workload;
	char ***arguments = find_arguments(comparison);
	int err;

	vec_for_each(quantity, &comparison->quantities)
		quantity->series = must_calloc(comparison->command_count, sizeof(struct series));
	meter->same_input = true;
	meter->tidy = drop_earlier_words;
	meter->context = workload;
	srand48(clock_now_ns());
	err = meter_init(meter) ?: passes_plan(&comparison->passes, meter, true);
	workload->output = open("/dev/null", O_WRONLY | O_CLOEXEC);
	workload->errors = memfd_create("errors", MFD_CLOEXEC);
	if (!err && (workload->output < 0 || workload->errors < 0)) {
		log_error("cannot open a place for the commands' output: %s", strerror(errno));
		err = -EIO;
	}
	err = err ?: run_rounds(comparison, arguments);

	vec_for_each(quantity, &comparison->quantities) {
		if (quantity->kind == QUANTITY_EVENT)
			describe_event(quantity, &meter->set.events);
		if (quantity->kind == QUANTITY_MEMORY)
			mark_small_peaks(quantity, comparison->command_count);
	}
	close(workload->output);
	close(workload->errors);
	for (size_t i = 0; i < comparison->command_count; i++)
		free(arguments[i]);
	free(arguments);
	return err;
}

void comparison_free(struct comparison *comparison)
{
	vec_for_each(quantity, &comparison->quantities) {
		for (size_t i = 0; quantity->series && i < comparison->command_count; i++)
			vec_free(&quantity->series[i].values);
		free(quantity->series);
	}
	vec_free(&comparison->quantities);
	passes_free(&comparison->passes, &comparison->meter);
	meter_free(&comparison->meter);
	event_list_free(&comparison->meter.events);
	target_free(&comparison->meter.target);
}
