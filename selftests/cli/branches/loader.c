// SPDX-License-Identifier: GPL-2.0-only
/* Usage: loader LIBRARY TIMES. Loads, runs and unloads it; prints how many mappings are left. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
	int mappings = 0, letter;
	FILE *maps;

	for (long left = argc == 3 ? strtol(argv[2], NULL, 10) : 0; left; left--) {
		void *library = dlopen(argv[1], RTLD_NOW);

		if (!library)
			return 1;
		((int (*)(int))dlsym(library, "plugin"))((int)(left % 10));
		dlclose(library);
	}
	maps = fopen("/proc/self/maps", "r");
	while (maps && (letter = fgetc(maps)) != EOF)
		mappings += letter == '\n';
	printf("%d\n", mappings);
	return 0;
}
