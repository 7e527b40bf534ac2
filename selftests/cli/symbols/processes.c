// SPDX-License-Identifier: GPL-2.0-only
/* With -shared, a library; otherwise a program that forks, swaps two of those, and execs. */
#include <dlfcn.h>
#include <stdio.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define SPINNER(name)                                               \
	__attribute__((__noipa__)) void name(void)                  \
	{                                                           \
		for (clock_t end = clock() + 40000; clock() < end;) \
			for (volatile int i = 0; i < 100000; i++)   \
				;                                   \
	}

#ifdef NAME
SPINNER(NAME)
#else
SPINNER(in_child)
SPINNER(after_exec)

static void call(const char *library, const char *name)
{
	void *handle = dlopen(library, RTLD_NOW);
	void (*function)(void) = dlsym(handle, name);

	printf("%p\n", function);
	function();
	dlclose(handle);
}

int main(int argc, char **argv)
{
	if (argc == 1) {
		after_exec();
		return 0;
	}
	if (!fork()) {
		in_child();
		return 0;
	}
	wait(NULL);
	call("./first.so", "in_first");
	call("./other.so", "in_other");
	fflush(stdout);
	return execl(argv[1], argv[1], NULL);
}
#endif
