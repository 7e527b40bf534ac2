// SPDX-License-Identifier: GPL-2.0-only
/*
 * A libFuzzer target: its input is an ELF file, whose code is named and unwound. The padding of its
 * header says how it is met, and its last bytes are the file offsets of the samples.
 */
#include <sys/stat.h>
#include <unistd.h>

#include "harness.h"
#include "symbols/abi.h"
#include "symbols/carry.h"
#include "symbols/elf_file.h"
#include "symbols/source.h"
#include "symbols/unwind.h"

#define PLACES	    32 /* each of two bytes, the low one first */
#define STACK_WORDS 64
#define FRAMES_MAX  16
#define STACK	    0x7f000000
#define BASE_32	    0x10000000ULL
#define BASE_64	    0x7f0000000000ULL
#define CODE_SIZE   0x10000

enum role {
	FOR_REPORT,
	FOR_RECORDER,
	AS_VDSO,   /* read from the heap, where the sanitizer sees every overrun */
	AS_MODULE, /* as is any input that is no ELF file, since it may be a packed one */
	ROLES
};

struct scene {
	enum role role;
	bool wide, big_endian;
	u64 base, places[PLACES];
	struct recording recording;
	struct symbols *symbols;
	struct mapping mapping;
};

static const struct mapping *find_mapping(void *process, u64 address)
{
	const struct scene *scene = process;

	return address - scene->base < CODE_SIZE ? &scene->mapping : NULL;
}

/* Return addresses, and among them pointers to further up. */
static void fill_stack(const struct scene *scene, u8 *stack, size_t word_size)
{
	for (size_t i = 0; i < STACK_WORDS; i++) {
		u64 word = i % 4 == 2 ? STACK + (i + 4) * word_size : scene->places[i % PLACES];

		for (size_t at = 0; at < word_size; at++)
			*stack++ = word >> 8 * (scene->big_endian ? word_size - 1 - at : at);
	}
}

static void unwind_from_each_place(struct scene *scene)
{
	size_t word_size = scene->wide ? sizeof(u64) : sizeof(u32);
	const struct abi *abi = abi_find(0, scene->recording.arch, word_size);
	u64 registers[REGISTER_COUNT], addresses[FRAMES_MAX];
	u8 *stack = must_calloc(STACK_WORDS, word_size);
	struct unwind_sample sample = {
		.register_mask = (1ULL << REGISTER_COUNT) - 1,
		.registers = registers,
		.abi_32 = !scene->wide,
		.stack = stack,
		.stack_size = STACK_WORDS * word_size,
		.chain = scene->places,
		.chain_length = 4,
		.find_mapping = find_mapping,
		.process = scene,
	};

	fill_stack(scene, stack, word_size);
	for (size_t i = 0; i < PLACES; i++) {
		for (size_t number = 0; number < REGISTER_COUNT; number++)
			registers[number] = STACK;
		if (abi->link != NO_REGISTER)
			registers[abi->link] = scene->places[(i + 1) % PLACES];
		registers[abi->sampled_pc] = scene->places[i];
		if (unwind_sample(scene->symbols, &sample, addresses, FRAMES_MAX).count >
		    FRAMES_MAX)
			abort();
	}
	free(stack);
}

static void name_place(const struct scene *scene, u64 address)
{
	struct binary *binary = scene->mapping.binary;
	u64 position = address - scene->mapping.bias;
	const struct source_frame *frames;
	struct symbol *function;

	if (scene->role == FOR_RECORDER) {
		binary_carry_name(binary, position);
		while (symbols_take_names(scene->symbols))
			;
		return;
	}
	function = binary_find_function(binary, position, 0);
	if (function)
		symbol_name(binary, function);
	binary_find_frames(binary, position, &frames);
}

/* The file is known by its inode, so that no change to its bytes makes it another build. */
static void map_file(struct scene *scene, struct bytes file)
{
	struct mapping_record record = {
		.path = "/proc/self/cwd/binary",
		.start = scene->base,
		.size = CODE_SIZE,
		.pid = getpid(),
		.kernel = scene->role == AS_MODULE,
	};
	struct stat status;

	if (scene->role == AS_VDSO) {
		record.path = "[vdso]";
		scene->recording.notes.vdso_image = file;
	} else {
		write_file(record.path, file);
		stat(record.path, &status);
		record.inode = status.st_ino;
	}
	scene->mapping = symbols_map(scene->symbols, &record);
}

static void read_scene(struct scene *scene, const u8 *data, size_t size)
{
	static const char *const arches[] = { "x86_64", "aarch64", "mips64" };
	const u8 *offsets = data + size - 2 * PLACES;

	scene->role = memcmp(data, ELFMAG, SELFMAG) ? AS_MODULE : data[EI_PAD] % ROLES;
	scene->recording.arch = arches[data[EI_PAD + 1] % ARRAY_SIZE(arches)];
	scene->wide = data[EI_CLASS] != ELFCLASS32;
	scene->big_endian = data[EI_DATA] == ELFDATA2MSB;
	scene->recording.foreign_byte_order = scene->big_endian != (BYTE_ORDER == BIG_ENDIAN);
	scene->base = scene->wide ? BASE_64 : BASE_32;
	for (size_t i = 0; i < PLACES; i++)
		scene->places[i] = scene->base + (offsets[2 * i] | offsets[2 * i + 1] << 8);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct symbols_setup setup = { 0 };
	struct scene scene = { 0 };

	if (size < EI_NIDENT + 2 * PLACES)
		return 0;
	read_scene(&scene, data, size);
	setup.for_recorder = scene.role == FOR_RECORDER;
	scene.symbols = symbols_new(&setup, &scene.recording);
	map_file(&scene, (struct bytes){ data, size - 2 * PLACES });
	unwind_from_each_place(&scene);
	for (size_t i = 0; i < PLACES; i++)
		name_place(&scene, scene.places[i]);
	symbols_free(scene.symbols);
	return 0;
}
