// SPDX-License-Identifier: GPL-2.0-only
#include "cmd/options.h"

#include <errno.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/log.h"
#include "event/encode.h"

#define OPTIONS_MAX 96
#define HELP_COLUMN 29

struct getopt_tables {
	struct option longs[OPTIONS_MAX + 2];
	char shorts[3 * OPTIONS_MAX + 4];
};

static int argument_kind(const struct option_spec *option)
{
	if (!option->value)
		return no_argument;
	return option->value[0] == '[' ? optional_argument : required_argument;
}

static void build_tables(const struct command_spec *command, struct getopt_tables *tables)
{
	char *shorts = stpcpy(tables->shorts, command->runs_workload ? "+:h" : ":h");
	struct option *longs = tables->longs;

	*longs++ = (struct option){ "help", no_argument, NULL, 'h' };
	for (const struct option_spec *option = command->options; option->key; option++) {
		int kind = argument_kind(option);

		if (option->name)
			*longs++ = (struct option){ option->name, kind, NULL, option->key };
		if (option->key < OPTION_LONG_ONLY)
			shorts += sprintf(shorts, "%c%.*s", option->key, kind, "::");
	}
}

static void print_option(const struct option_spec *option)
{
	int width = printf("  ");

	if (option->key < OPTION_LONG_ONLY)
		width += printf("-%c%s", option->key, option->name ? ", " : "");
	else
		width += printf("    ");
	if (option->name)
		width += printf("--%s", option->name);
	if (argument_kind(option) == optional_argument)
		width += printf("[%s%s", option->name ? "=" : "", option->value + 1);
	else if (option->value)
		width += printf(" %s", option->value);
	printf("%*s  %s\n", width < HELP_COLUMN ? HELP_COLUMN - width : 0, "", option->help);
}

static void print_help(const struct command_spec *command)
{
	printf("Usage: pmuctl %s [OPTION]...%s%s\n\n%s\n\nOptions:\n", command->name,
	       command->arguments ? " " : "", command->arguments ? command->arguments : "",
	       command->summary);
	for (const struct option_spec *option = command->options; option->key; option++)
		if (option->help)
			print_option(option);
	print_option(&(struct option_spec){ 'h', "help", NULL, "show this help" });
	printf("\nExamples:\n%s", command->examples);
}

static void refuse_option(const struct command_spec *command, int key, const char *word)
{
	char letter[] = { '-', (char)optopt, '\0' };
	bool is_long = !strncmp(word, "--", 2) && (key == ':' || !optopt || strchr(word, '='));

	log_error("%s: option '%s' %s; see 'pmuctl %s --help'", command->name,
		  is_long ? word : letter, key == ':' ? "needs a value" : "is not supported",
		  command->name);
}

int options_parse(const struct command_spec *command, void *settings, int argc, char **argv)
{
	struct getopt_tables tables = { 0 };
	int key;

	build_tables(command, &tables);
	optind = 0;
	while ((key = getopt_long(argc, argv, tables.shorts, tables.longs, NULL)) != -1) {
		if (key == 'h') {
			print_help(command);
			exit(EXIT_SUCCESS);
		}
		if (key == '?' || key == ':') {
			refuse_option(command, key, argv[optind - 1]);
			exit(EXIT_USAGE);
		}
		if (command->take(settings, key, optarg) < 0)
			exit(EXIT_USAGE);
	}
	return optind;
}

int options_number(const char *option, const char *text, u64 min, u64 max, u64 *number)
{
	if (number_parse(text, number) && *number >= min && *number <= max)
		return 0;
	log_error("%s takes a whole number from %llu to %llu, not '%s'", option, min, max, text);
	return -EINVAL;
}
