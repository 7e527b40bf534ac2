// SPDX-License-Identifier: GPL-2.0-only
/* Usage: busy MILLISECONDS [THREADS [PAGES]]. Each thread touches PAGES, then burns CPU time. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <time.h>
#include <unistd.h>

#define STACK_SIZE ((size_t)256 * 1024)
#define NS_PER_MS  1000000LL

static long milliseconds, pages;
static pthread_barrier_t all_started;

static __attribute__((noinline)) void spin(void)
{
	for (int i = 0; i < 200000; i++)
		__asm__ volatile("");
}

static __attribute__((noinline)) void touch_pages(void)
{
	long page = sysconf(_SC_PAGESIZE);
	char *memory = mmap(NULL, (pages + 1) * page, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	madvise(memory, (pages + 1) * page, MADV_NOHUGEPAGE);
	for (long i = 0; i < pages; i++)
		memory[i * page] = 1;
}

static long long cpu_time(void)
{
	struct timespec used;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
	return used.tv_sec * 1000 * NS_PER_MS + used.tv_nsec;
}

static __attribute__((noinline)) void *work(void *unused)
{
	pthread_barrier_wait(&all_started);
	touch_pages();
	for (long long left = milliseconds * NS_PER_MS; left > 0;) {
		long long start = cpu_time(), took;

		spin();
		took = cpu_time() - start;
		/* A stalled virtual CPU can pass for CPU time, and takes no samples. */
		left -= MIN(took, NS_PER_MS);
	}
	return unused;
}

int main(int argc, char **argv)
{
	long threads = argc > 2 ? strtol(argv[2], NULL, 10) : 1;
	pthread_t *others = calloc(threads, sizeof(*others));
	pthread_attr_t small;

	milliseconds = strtol(argv[1], NULL, 10);
	pages = argc > 3 ? strtol(argv[3], NULL, 10) : 0;
	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, STACK_SIZE);
	pthread_barrier_init(&all_started, NULL, threads);
	for (long i = 1; i < threads; i++)
		pthread_create(&others[i], &small, work, NULL);
	/* A test that attaches to us sends a line once it has. */
	if (getenv("BUSY_WAITS")) {
		puts("ready");
		fflush(stdout);
		getchar();
	}
	work(NULL);
	for (long i = 1; i < threads; i++)
		pthread_join(others[i], NULL);
	free(others);
	if (getenv("BUSY_LINGERS"))
		getchar();
	return 0;
}
