// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/log.h"
#include "base/shrunk_files.h"
#include "cmd/commands.h"
#include "cmd/options.h"
#include "event/nearest.h"

#define FULL_ONLY(command) (FULL_BUILD ? (command) : NULL)

static const struct command {
	const char *name;
	int (*run)(int argc, char **argv);
	const char *summary;
} commands[] = {
	{ "list", cmd_list, "show the events and metrics of this CPU or another" },
	{ "stat", cmd_stat, "count events" },
	{ "record", cmd_record, "sample events into perf.data" },
	{ "top", cmd_top, "show what is hot now" },
	{ "diff", FULL_ONLY(cmd_diff), "show which functions changed between two recordings" },
	{ "compare", cmd_compare, "run commands in turns, and show how their costs differ" },
	{ "doctor", cmd_doctor, "say why counting or sampling fails here, and how to fix it" },
	{ "report", cmd_report, "summarise a recording" },
	{ "script", FULL_ONLY(cmd_script), "print every sample of a recording" },
	{ "annotate", FULL_ONLY(cmd_annotate),
	  "show a function's samples by line and instruction" },
	{ "branches", cmd_branches, "find likely() and unlikely() hints that are wrong" },
};

static void print_usage(FILE *out)
{
	fputs("Usage: pmuctl COMMAND [OPTION]... [ARGUMENT]...\n\n"
	      "Count, sample and explain a CPU's performance events.\n\nCommands:\n",
	      out);
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		if (commands[i].run)
			fprintf(out, "  %-10s  %s\n", commands[i].name, commands[i].summary);
	fputs("\nOptions:\n"
	      "  -h, --help     show this help; after a command, that command's\n"
	      "      --version  show the version\n"
	      "\nExamples:\n"
	      "  pmuctl stat -e cycles,instructions -- make\n"
	      "  pmuctl record -g -- ./server && pmuctl report\n",
	      out);
}

static int run_command(int argc, char **argv)
{
	struct nearest nearest = { argv[0] };

	for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
		if (strcmp(argv[0], commands[i].name) != 0)
			continue;
		if (commands[i].run)
			return commands[i].run(argc, argv);
		log_error(
			"'%s' is not in the small build; run it with a full pmuctl on any machine",
			argv[0]);
		return EXIT_USAGE;
	}
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		nearest_offer(&nearest, commands[i].name);
	log_error("'%s' is not a command%s", argv[0],
		  *nearest.hint ? nearest.hint : "; see 'pmuctl --help'");
	return EXIT_USAGE;
}

static int run(int argc, char **argv)
{
	if (!argc) {
		print_usage(stderr);
		return EXIT_USAGE;
	}
	if (!strcmp(argv[0], "--version") || !strcmp(argv[0], "-v") ||
	    !strcmp(argv[0], "version")) {
		printf("pmuctl %s%s\n", PMUCTL_VERSION, FULL_BUILD ? "" : " (small build)");
		return EXIT_SUCCESS;
	}
	if (!strcmp(argv[0], "--help") || !strcmp(argv[0], "-h") || !strcmp(argv[0], "help")) {
		if (argc > 1)
			return run_command(2, (char *[]){ argv[1], "--help", NULL });
		print_usage(stdout);
		return EXIT_SUCCESS;
	}
	return run_command(argc, argv);
}

/* Else the next file that is opened, which may be a recording, would get the messages. */
static void fill_closed_streams(void)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0)
			open("/dev/null", O_RDONLY | O_CLOEXEC);
}

int main(int argc, char **argv)
{
	int status;

	fill_closed_streams();
	/* Messages are written piece by piece; let each line leave in one write. */
	setvbuf(stderr, NULL, _IOLBF, BUFSIZ);
	shrunk_files_tolerate();
	status = run(argc - 1, argv + 1);
	if (fflush(stdout) || ferror(stdout)) {
		log_error("cannot write to standard output: %s", strerror(errno));
		return status ? status : EXIT_FAILURE;
	}
	return status;
}
