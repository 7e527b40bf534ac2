// SPDX-License-Identifier: GPL-2.0-only
/* Prints the nanoseconds that a pair of readings takes: with region.h, or with PAPI if -DPAPI. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define PAIRS  2000
#define ROUNDS 8

#ifdef PAPI
#include <papi.h>

static int set = PAPI_NULL;
static long long values[2];

static void check(const char *step, int error)
{
	if (error >= 0)
		return;
	fprintf(stderr, "PAPI cannot %s: %s %s\n", step, PAPI_strerror(error),
		PAPI_num_components() ? PAPI_get_component_info(0)->disabled_reason : "");
	exit(1);
}

static void prepare(void)
{
	check("start up", PAPI_library_init(PAPI_VER_CURRENT));
	check("make a set", PAPI_create_eventset(&set));
	check("add cycles", PAPI_add_named_event(set, "perf::CYCLES:u=1:k=0"));
	check("add instructions", PAPI_add_named_event(set, "perf::INSTRUCTIONS:u=1:k=0"));
	check("start", PAPI_start(set));
}

static void pair(void)
{
	PAPI_read(set, values);
	PAPI_read(set, values);
}
#else
#include <pmu/region.h>

static void prepare(void)
{
}

static void pair(void)
{
	pmu_region_begin("pair");
	pmu_region_end("pair");
}
#endif

static double time_pairs(void)
{
	struct timespec start, end;

	clock_gettime(CLOCK_MONOTONIC, &start);
	for (int i = 0; i < PAIRS; i++)
		pair();
	clock_gettime(CLOCK_MONOTONIC, &end);
	return ((end.tv_sec - start.tv_sec) * 1e9 + end.tv_nsec - start.tv_nsec) / PAIRS;
}

/* The least of several rounds, as a tick falls into some. */
int main(void)
{
	double least = 1e9;

	prepare();
	pair();
	for (int round = 0; round < ROUNDS; round++) {
		double time = time_pairs();

		least = time < least ? time : least;
	}
	printf("%.0f\n", least);
	return 0;
}
