// SPDX-License-Identifier: GPL-2.0-only
/* Usage: outcomes SCENE. Every scene calls work(), whose one hint is right once in ten times. */
#define _GNU_SOURCE
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <pmu/branch.h>

#ifndef MANY
#define MANY 1000000
#endif

static volatile int ten = 10;
static volatile sig_atomic_t alarms;
static pthread_barrier_t together;

void never_linked(void);

static __attribute__((noinline)) long work(long rounds)
{
	long rare = 0;

	for (long i = 0; i < rounds; i++)
		rare += unlikely(i % ten);
	return rare;
}

static inline __attribute__((always_inline)) int inlined(int value)
{
	return likely(value < ten);
}

static int verdicts(void)
{
	volatile int i;
	int calls = 0, sum = 0;
	char *text = getenv("PATH");

	for (i = 0; i < 1000; i++) {
		sum += likely(i % 2);
		sum += likely(i != 7) + unlikely(i == 8);
		sum += likely(sizeof(long) > 1);
		sum += inlined(i) + inlined(i + 1);
		sum += likely(++calls > 0 * ten);
		if (i == 500)
			sum++;
		else if (i % 4 == 0)
			sum += 2;
		if (unlikely(i < 0))
			sum += likely(i < -5);
	}
	if (0)
		never_linked();
	sum += likely(text) + likely(0.1 * ten / 2) + likely((1L << 50) / ten & ~0xffffffffL);
	printf("%d %d %ld\n", calls, sum, __builtin_expect(ten, 10));
	return 0;
}

static void *worker(void *rounds)
{
	pthread_barrier_wait(&together);
	work((long)rounds);
	return NULL;
}

static void run_threads(int count, long rounds)
{
	pthread_t *threads = calloc(count, sizeof(*threads));
	pthread_attr_t small;

	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, 1 << 17);
	pthread_barrier_init(&together, NULL, count);
	for (int i = 0; i < count; i++)
		if (pthread_create(&threads[i], &small, worker, (void *)rounds))
			abort();
	for (int i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
	free(threads);
}

/* The bare system call runs no pthread_atfork() handlers. */
static void run_children(int count, long rounds)
{
	work(10);
	for (int i = 0; i < count; i++) {
		/* Few at once: a container may allow only some hundred processes. */
		if (i >= 16)
			wait(NULL);
		if (i % 2 ? fork() : syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0))
			continue;
		work(rounds);
		_exit(0);
	}
	work(rounds);
	while (wait(NULL) > 0)
		;
}

static void on_alarm(int number)
{
	work(10 + 0 * number);
	/* Not left to main(), which a slow machine's signals could starve. */
	if (++alarms == 300)
		signal(SIGALRM, SIG_IGN);
}

static void run_signals(void)
{
	struct itimerval often = { { 0, 200 }, { 0, 200 } };
	long rounds = 0;

	signal(SIGALRM, on_alarm);
	setitimer(ITIMER_REAL, &often, NULL);
	for (; alarms < 300; rounds += 1000)
		work(1000);
	printf("%ld\n", rounds + 10L * alarms);
}

/* A priority under 101 is reserved, so this stands in for a library's earlier constructor. */
static __attribute__((constructor(101))) void early(void)
{
	errno = EDOM;
	if (getenv("WORK_EARLY") && (work(1000), errno != EDOM))
		abort();
}

static __attribute__((destructor(101))) void late(void)
{
	if (getenv("WORK_EARLY"))
		work(1000);
}

static void end(const char *how)
{
	work(1000);
	if (!strcmp(how, "_exit"))
		_exit(3);
	if (!strcmp(how, "crash"))
		abort();
	if (!strcmp(how, "kill"))
		raise(SIGKILL);
}

int main(int argc, char **argv)
{
	const char *scene = argc > 1 ? argv[1] : "verdicts";

	if (!strcmp(scene, "verdicts"))
		return verdicts();
	if (!strcmp(scene, "threads"))
		run_threads(8, MANY);
	else if (!strcmp(scene, "crowd"))
		run_threads(1500, 1000);
	else if (!strcmp(scene, "fork"))
		run_children(4, MANY);
	else if (!strcmp(scene, "fork-crowd"))
		run_children(4200, 100);
	else if (!strcmp(scene, "signals"))
		run_signals();
	else
		end(scene);
	return 0;
}
