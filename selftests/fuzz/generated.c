// SPDX-License-Identifier: GPL-2.0-only
/*
 * A libFuzzer target: its input is a perf map or a jitdump, which grows part by part while a
 * recorder watches. A reader then gets the names that the recorder stored, and the file.
 */
#include <fcntl.h>
#include <unistd.h>

#include "harness.h"
#include "symbols/carry.h"
#include "symbols/symbols.h"

#define CODE_START 0x1000
#define CODE_END   0x1100
#define CODE_STEP  0x10

static struct binary *map_code(struct symbols *symbols, const char *path)
{
	struct mapping_record record = { .path = path, .pid = getpid() };

	return symbols_map(symbols, &record).binary;
}

static void record(struct recording *recording, const char *mapped, int fd, struct bytes input)
{
	struct symbols_setup setup = { .symfs = ".", .for_recorder = true };
	struct symbols *symbols = symbols_new(&setup, recording);
	struct binary *binary = map_code(symbols, mapped);
	const char *text;

	for (u64 address = CODE_START; input.size; address += CODE_STEP) {
		write_bytes(fd, take_part(&input));
		symbols_watch_generated(symbols);
		binary_carry_name(binary, address);
	}
	while ((text = symbols_take_names(symbols)))
		notes_take(&recording->notes, NOTE_NAMES,
			   (struct bytes){ (const u8 *)text, strlen(text) });
	symbols_free(symbols);
}

static void report(const struct recording *recording, const char *mapped)
{
	struct symbols_setup setup = { .symfs = "." };
	struct symbols *symbols = symbols_new(&setup, recording);
	struct binary *binary = map_code(symbols, mapped);

	for (u64 address = CODE_START; address < CODE_END; address += CODE_STEP) {
		for (u64 time = 0; time < 4; time++) {
			struct symbol *function = binary_find_function(binary, address, time);

			if (function)
				symbol_name(binary, function);
		}
	}
	symbols_free(symbols);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct perf_event_attr attr = { .use_clockid = 1, .clockid = CLOCK_MONOTONIC };
	bool is_dump = size && (data[0] == 'J' || data[0] == 'D'); /* "JiTD", in either order */
	char *path = must_format(is_dump ? "jit-1.dump" : "perf-%d.map", getpid());
	const char *mapped = is_dump ? "/jit-1.dump" : "//anon";
	int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0600);
	struct recording recording = { .hostname = "elsewhere" };

	recording_add_event(&recording, &attr);
	record(&recording, mapped, fd, (struct bytes){ data, size });
	report(&recording, mapped);
	recording_free_facts(&recording);
	unlink(path);
	close(fd);
	free(path);
	return 0;
}
