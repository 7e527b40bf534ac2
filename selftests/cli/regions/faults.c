// SPDX-License-Identifier: GPL-2.0-only
/* Regions with a known number of page faults, which any machine can count. argv[1] picks a case. */
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <pmu/region.h>

#define THREADS 300

static void __attribute__((noinline)) fault(size_t pages)
{
	size_t size = pages * getpagesize();
	volatile char *memory = (char *)mmap(NULL, size, PROT_READ | PROT_WRITE,
					     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	madvise((void *)memory, size, MADV_NOHUGEPAGE);
	for (size_t at = 0; at < size; at += getpagesize())
		memory[at] = 1;
	munmap((void *)memory, size);
}

static void *work(void *unused)
{
	fault(1); /* the first use of a stack or of code faults too */
	pmu_region_begin("work");
	fault(10);
	pmu_region_end("work");
	return unused;
}

static void *leave_open(void *unused)
{
	pmu_region_begin("work");
	return unused;
}

static void nested(void)
{
	pmu_region_begin("outer");
	fault(100);
	for (int i = 0; i < 5; i++) {
		pmu_region_begin("inner");
		fault(20);
		pmu_region_end("inner");
	}
	pmu_region_end("outer");
}

static void recurse(int depth)
{
	pmu_region_begin("recursive");
	fault(7);
	if (depth)
		recurse(depth - 1);
	pmu_region_end("recursive");
}

static void run_threads(void *(*body)(void *), int count)
{
	pthread_t threads[THREADS];

	for (int i = 0; i < count; i++)
		pthread_create(&threads[i], NULL, body, NULL);
	for (int i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
}

static void forks(void)
{
	work(NULL);
	for (int i = 0; i < 3; i++)
		if (!fork()) {
			work(NULL);
			_exit(0);
		}
	while (wait(NULL) > 0)
		;
}

/* One buffer holds each name in turn. */
static void names(int count, char **given)
{
	char name[2048];

	pmu_region_begin("all");
	for (int i = 0; i < count; i++) {
		strcpy(name, given[i]);
		pmu_region_begin(name);
		fault(i + 1);
		pmu_region_end(name);
	}
	pmu_region_end("all");
}

static void call_library(const char *path)
{
	void *library = dlopen(path, RTLD_NOW);

	((void (*)(void))dlsym(library, "run"))();
	dlclose(library);
}

int main(int argc, char **argv)
{
	const char *test = argv[1];
	volatile char stack[1 << 16];

	memset((char *)stack, 1, sizeof(stack));
	fault(strlen(strcpy((char *)stack, test)));
	errno = 0;
	if (!strcmp(test, "nested"))
		nested();
	if (!strcmp(test, "recursive"))
		recurse(2);
	if (!strcmp(test, "names"))
		names(argc - 2, argv + 2);
	if (errno)
		return 1;
	if (!strcmp(test, "threads"))
		run_threads(work, THREADS);
	for (int i = 0; !strcmp(test, "short-threads") && i < 400; i++)
		run_threads(i ? work : leave_open, 1);
	if (!strcmp(test, "forks"))
		forks();
	for (int i = 2; !strcmp(test, "libraries") && i < argc; i++)
		call_library(argv[i]);
	if (!strcmp(test, "unmatched")) {
		work(NULL);
		pmu_region_end("work");
		pmu_region_end("wrok");
	}
	if (!strcmp(test, "early-return")) {
		work(NULL);
		pmu_region_begin("work");
		work(NULL);
		work(NULL);
	}
	if (!strcmp(test, "crash")) {
		work(NULL);
		pmu_region_begin("doomed");
		raise(SIGKILL);
	}
	if (!strcmp(test, "close")) {
		work(NULL);
		for (int fd = 3; fd < 2048; fd++)
			close(fd);
		work(NULL);
	}
	return 0;
}
