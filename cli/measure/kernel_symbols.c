// SPDX-License-Identifier: GPL-2.0-only
/*
 * The kernel takes far longer to print /proc/kallsyms than a short recording takes in all. So the
 * sorted table is kept in the user's runtime folder, for as long as the boot and the modules are
 * the same.
 */
#include "measure/kernel_symbols.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/kallsyms.h"

#define CACHE_NAME	 "pmuctl-kernel-symbols"
#define CACHE_VERSION	 1
#define SYMBOL_NAME_MAX	 512
#define RECENT_ADDRESSES 4096

struct symbol {
	u64 address;
	u32 name; /* offset from the end of the array; empty where code ends */
	u32 unused;
};

/* Followed by the names, and then by the key that says which kernel it describes. */
struct symbol_image {
	u64 count, text_end;
	struct symbol symbols[];
};

static int compare_addresses(const void *left, const void *right)
{
	u64 a = *(const u64 *)left, b = *(const u64 *)right;

	return (a > b) - (a < b);
}

/* Of several names for one address the last counts, as in perf. */
static int compare_symbols(const void *left, const void *right)
{
	const struct symbol *a = left, *b = right;

	return compare_addresses(a, b) ?: (a->name > b->name) - (a->name < b->name);
}

/* The kernel's own symbols, which are nearly all, come first and in order. The rest is merged in. */
static void sort_symbols(struct symbol *symbols, size_t count)
{
	size_t sorted = 1, rest_count;
	struct symbol *rest;

	while (sorted < count && compare_symbols(&symbols[sorted - 1], &symbols[sorted]) <= 0)
		sorted++;
	rest_count = count - sorted;
	rest = must_calloc(rest_count + 1, sizeof(*rest));
	memcpy(rest, symbols + sorted, rest_count * sizeof(*rest));
	qsort(rest, rest_count, sizeof(*rest), compare_symbols);
	while (rest_count) {
		if (sorted && compare_symbols(&symbols[sorted - 1], &rest[rest_count - 1]) > 0)
			symbols[--count] = symbols[--sorted];
		else
			symbols[--count] = rest[--rest_count];
	}
	free(rest);
}

static u64 module_instance(const char *name)
{
	char *path = must_format("/sys/module/%s/initstate", name);
	struct stat status;
	u64 inode = stat(path, &status) ? 0 : status.st_ino;

	free(path);
	return inode;
}

static void read_modules(struct kernel_symbols *symbols)
{
	char *text = file_read_text("/proc/modules"), *rest = text;

	while (rest) {
		struct kernel_module module = { 0 };
		char size[24], start[24];

		if (sscanf(strsep(&rest, "\n"), "%63s %23s %*s %*s %*s %23s", module.name, size,
			   start) != 3)
			continue;
		module.start = strtoull(start, NULL, 16);
		module.end = module.start + strtoull(size, NULL, 10);
		module.instance = module_instance(module.name);
		if (module.start)
			vec_push(&symbols->modules, module);
	}
	free(text);
	if (symbols->modules.count)
		qsort(symbols->modules.items, symbols->modules.count, sizeof(struct kernel_module),
		      compare_addresses);
	/* The size includes a module's data, which newer kernels put elsewhere. */
	for (size_t i = 1; i < symbols->modules.count; i++)
		symbols->modules.items[i - 1].end =
			MIN(symbols->modules.items[i - 1].end, symbols->modules.items[i].start);
}

/* Reads only the first lines, which also shows whether this user may see addresses right now. */
static void find_text_start(struct kernel_symbols *symbols, FILE *kallsyms)
{
	struct kallsyms_entry entry;
	char line[2 * SYMBOL_NAME_MAX];

	while (fgets(line, sizeof(line), kallsyms)) {
		const char *cursor = line;

		if (!kallsyms_next(&cursor, line + strlen(line), &entry))
			continue;
		if (symbols->text_symbol &&
		    (entry.address != symbols->text_start || !entry.address))
			return;
		if (kallsyms_is_named(&entry, "_text") || kallsyms_is_named(&entry, "_stext")) {
			symbols->text_start = entry.address;
			symbols->text_symbol = entry.name[1] == 't' ? "_text" : "_stext";
			if (entry.name[1] == 't')
				return;
		}
	}
}

static bool is_function(const struct kallsyms_entry *entry)
{
	return kallsyms_is_code(entry) && entry->name[0] != '$' && entry->name[0] != '.';
}

static bool in_module(const struct kernel_symbols *symbols, u64 address)
{
	vec_for_each(module, &symbols->modules)
		if (address >= module->start && address < module->end)
			return true;
	return false;
}

static void build_image(struct kernel_symbols *symbols, const char *text, const struct blob *key,
			struct blob *out)
{
	const char *end = text + strlen(text);
	struct symbol_image image = { 0 };
	VEC(struct symbol) table = { 0 };
	struct blob names = { 0 };
	struct kallsyms_entry entry;
	u64 last = 0;

	blob_extend(&names, 1);
	while (kallsyms_next(&text, end, &entry)) {
		/* BPF programs and trampolines come and go, and so cannot be kept. */
		if (entry.module_length && !in_module(symbols, entry.address))
			continue;
		if (kallsyms_is_named(&entry, "_etext"))
			image.text_end = entry.address;
		if (!is_function(&entry))
			continue;
		if (!entry.module_length)
			last = MAX(last, entry.address);
		vec_push(&table, { entry.address, names.count });
		memcpy(blob_extend(&names, entry.name_length + 1), entry.name, entry.name_length);
	}
	image.text_end = image.text_end ?: last;
	vec_push(&table, { last + 1 });
	vec_for_each(module, &symbols->modules)
		vec_push(&table, { module->end });
	sort_symbols(table.items, table.count);

	image.count = table.count;
	blob_add(out, &image, sizeof(image));
	blob_add(out, table.items, table.count * sizeof(*table.items));
	blob_add(out, names.items, names.count);
	blob_add(out, key->items, key->count);
	vec_free(&table);
	vec_free(&names);
}

static void map_cache(struct kernel_symbols *symbols, const char *path, const struct blob *key)
{
	int fd = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	char *image = MAP_FAILED;
	struct stat status;

	if (fd < 0)
		return;
	if (!fstat(fd, &status) && status.st_uid == geteuid() &&
	    (size_t)status.st_size > key->count)
		image = mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
	close(fd);
	if (image == MAP_FAILED)
		return;
	if (memcmp(image + status.st_size - key->count, key->items, key->count) != 0) {
		munmap(image, status.st_size);
		return;
	}
	symbols->image = (void *)image;
	symbols->mapped_size = status.st_size;
}

static void save_cache(const char *path, const struct blob *image)
{
	char *draft = must_format("%s.XXXXXX", path);
	int fd = mkostemp(draft, O_CLOEXEC);

	if (fd >= 0) {
		if (write(fd, image->items, image->count) != (ssize_t)image->count ||
		    rename(draft, path))
			unlink(draft);
		close(fd);
	}
	free(draft);
}

static char *cache_path(void)
{
	const char *folder = geteuid() ? getenv("XDG_RUNTIME_DIR") : "/run";

	if (!folder || access(folder, W_OK))
		folder = "/tmp";
	return must_format("%s/" CACHE_NAME "-%u", folder, geteuid());
}

static void load_image(struct kernel_symbols *symbols)
{
	char *boot = file_read_text("/proc/sys/kernel/random/boot_id"), *text = NULL;
	char *path = boot ? cache_path() : NULL;
	struct blob key = { 0 }, image = { 0 };

	blob_add(&key, symbols->modules.items,
		 symbols->modules.count * sizeof(struct kernel_module));
	blob_add_u64(&key, symbols->modules.count);
	blob_add_string(&key, boot ?: "");
	blob_add_u32(&key, CACHE_VERSION);
	if (path)
		map_cache(symbols, path, &key);
	if (!symbols->image)
		text = file_read_text("/proc/kallsyms");
	if (text) {
		build_image(symbols, text, &key, &image);
		symbols->image = (void *)image.items;
		if (path)
			save_cache(path, &image);
	}
	vec_free(&key);
	free(text);
	free(path);
	free(boot);
}

bool kernel_symbols_load(struct kernel_symbols *symbols)
{
	FILE *kallsyms = fopen("/proc/kallsyms", "re");

	if (!kallsyms)
		return false;
	find_text_start(symbols, kallsyms);
	fclose(kallsyms);
	if (!symbols->text_start)
		return false;
	read_modules(symbols);
	load_image(symbols);
	if (!symbols->image)
		return false;
	symbols->text_end = symbols->image->text_end;
	symbols->written = must_calloc(symbols->image->count, sizeof(*symbols->written));
	symbols->recent = must_calloc(RECENT_ADDRESSES, sizeof(*symbols->recent));
	return true;
}

void kernel_symbols_free(struct kernel_symbols *symbols)
{
	if (symbols->mapped_size)
		munmap((void *)symbols->image, symbols->mapped_size);
	else
		free((void *)symbols->image);
	vec_free(&symbols->modules);
	free(symbols->written);
	free(symbols->recent);
}

void kernel_symbols_note(struct kernel_symbols *symbols, struct writer *writer, u64 address)
{
	const struct symbol_image *image = symbols->image;
	u64 *recent = &symbols->recent[(address >> 2) % RECENT_ADDRESSES];
	char line[2 * SYMBOL_NAME_MAX];
	size_t low = 0, high = image->count - 1;
	const struct symbol *symbol;

	if (*recent == address)
		return;
	*recent = address;
	if (address < image->symbols[low].address || address >= image->symbols[high].address)
		return;
	while (high - low > 1) {
		size_t middle = (low + high) / 2;

		*(image->symbols[middle].address <= address ? &low : &high) = middle;
	}
	symbol = &image->symbols[low];
	if (!symbol->name || symbols->written[low])
		return;
	symbols->written[low] = true;
	snprintf(line, sizeof(line), "%llx %llx %.*s\n", symbol->address,
		 symbol[1].address - symbol->address, SYMBOL_NAME_MAX,
		 (const char *)&image->symbols[image->count] + symbol->name);
	writer_add_note(writer, NOTE_KERNEL_SYMBOLS, line, strlen(line));
}
