// SPDX-License-Identifier: GPL-2.0-only
/* With -shared, a library; otherwise a program that forks, swaps two of those, and execs. */
#include <dlfcn.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

/* Far enough into the array to have a page of its own, so the first call always faults. */
#define FAULTER(name)                                \
	__attribute__((__noipa__)) void name(void)   \
	{                                            \
		static volatile char fresh[1 << 18]; \
		fresh[1 << 17] = 1;                  \
	}

#ifdef NAME
FAULTER(NAME)
#else
FAULTER(in_child)
FAULTER(after_exec)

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
