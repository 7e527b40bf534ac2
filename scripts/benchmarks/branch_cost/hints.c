// SPDX-License-Identifier: GPL-2.0-only
/*
 * Usage: hints loop|leaf THREADS. Prints nanoseconds of a thread's CPU time for each hint.
 * Built bare, with branch.h's counting, or with -DCOUNT_BY_CALL and update.c.
 */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#ifdef COUNT_BY_CALL
#include "update.h"
#endif
#include <pmu/branch.h>

#define TEXT_SIZE      4096
#define HINTS_PER_BYTE 4
#define PASSES	       100
#define ROUNDS	       60
#define THREADS_MAX    2

static unsigned char text[TEXT_SIZE];
static unsigned long (*scan)(void);
static pthread_barrier_t round_start;
static unsigned long sink;

static inline __attribute__((always_inline)) unsigned long step(unsigned long sum, unsigned long c)
{
	if (unlikely(c == '\n'))
		sum = (sum >> 3) + strlen((char *)text + TEXT_SIZE - 8);
	if (unlikely(c == '\\'))
		sum *= sum;
	if (unlikely(c >= 0x80))
		sum /= c;
	if (likely(c != ' '))
		sum += c;
	else
		sum %= c + 1;
	return sum;
}

/* The hints are in the hot loop itself. */
static __attribute__((noinline)) unsigned long scan_loop(void)
{
	unsigned long sum = 0;

	for (size_t i = 0; i < TEXT_SIZE; i++)
		sum = step(sum, text[i]);
	return sum;
}

static __attribute__((noinline)) unsigned long leaf(unsigned long sum, unsigned long c)
{
	return step(sum, c);
}

/* The hints are in a short function, so nothing can be moved out of the loop. */
static __attribute__((noinline)) unsigned long scan_leaf(void)
{
	unsigned long sum = 0;

	for (size_t i = 0; i < TEXT_SIZE; i++)
		sum = leaf(sum, text[i]);
	return sum;
}

static double cpu_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return 1e9 * (double)now.tv_sec + (double)now.tv_nsec;
}

static int compare(const void *a, const void *b)
{
	return (*(const double *)a > *(const double *)b) -
	       (*(const double *)a < *(const double *)b);
}

/* The median: the fastest round could be one in which the other thread was not running. */
static void *measure(void *median)
{
	double rounds[ROUNDS];

	for (int round = 0; round < ROUNDS; round++) {
		pthread_barrier_wait(&round_start);
		rounds[round] = -cpu_ns();
		for (int pass = 0; pass < PASSES; pass++)
			__atomic_store_n(&sink, scan(), __ATOMIC_RELAXED);
		rounds[round] += cpu_ns();
	}
	qsort(rounds, ROUNDS, sizeof(*rounds), compare);
	*(double *)median = rounds[ROUNDS / 2] / PASSES / TEXT_SIZE / HINTS_PER_BYTE;
	return NULL;
}

int main(int argc, char **argv)
{
	long count = argc == 3 ? strtol(argv[2], NULL, 10) : 0;
	double medians[THREADS_MAX], sum = 0;
	pthread_t threads[THREADS_MAX];

	if (count < 1 || count > THREADS_MAX)
		return 2;
	scan = strcmp(argv[1], "loop") ? scan_leaf : scan_loop;
	for (size_t i = 0; i + 1 < TEXT_SIZE; i++)
		text[i] = i % 512 ? 'a' + i % 26 : '\n';
	pthread_barrier_init(&round_start, NULL, count);
	for (long i = 0; i < count; i++)
		pthread_create(&threads[i], NULL, measure, &medians[i]);
	for (long i = 0; i < count; i++) {
		pthread_join(threads[i], NULL);
		sum += medians[i];
	}
	printf("%f\n", sum / (double)count);
	return 0;
}
