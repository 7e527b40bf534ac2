// SPDX-License-Identifier: GPL-2.0-only
#include "symbols/identity.h"

#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "base/elf_open.h"
#include "base/search.h"

/* The kernel hands a freed inode number to the next new file, but in a new generation. */
static bool generation_differs(const char *path, u64 recorded)
{
	int fd = recorded ? open_regular_file(path) : -1;
	long generation = 0;
	bool differs;

	if (fd < 0)
		return false;
	differs = !ioctl(fd, FS_IOC_GETVERSION, &generation) && (u32)generation != (u32)recorded &&
		  (u32)((u64)generation >> 32) != (u32)recorded;
	close(fd);
	return differs;
}

static const char *check_inode(const struct binary *binary, const char *path)
{
	const struct timespec *until = &binary->symbols->recording->modified;
	const struct mapping_record *record = &binary->record;
	struct stat status;

	if (!symbols_recorded_here(binary->symbols) ||
	    (!binary->symbols->recording->hostname && !record->inode))
		return "is this machine's, and the recording has no build id to check it by";
	if (stat(path, &status) || (record->inode && record->inode != status.st_ino) ||
	    generation_differs(path, record->inode_generation))
		return "has been replaced since the recording";
	if (until->tv_sec && (ORDER(status.st_mtim.tv_sec, until->tv_sec) ?:
				      ORDER(status.st_mtim.tv_nsec, until->tv_nsec)) > 0)
		return "has changed since the recording";
	return NULL;
}

/* With nothing else to go by, a program must at least fit the mapping that was made of it. */
static const char *check_size(struct binary *binary, Elf *elf)
{
	if (binary->kind != BINARY_FILE || elf_fits_mapping(elf, &binary->record))
		return NULL;
	return "is another build: its code has another size";
}

static const char *check_release(struct binary *binary, Elf *elf)
{
	const char *release = binary->symbols->recording->kernel_release, *mark, *bytes;
	size_t size;

	if (!binary->record.kernel || !release)
		return NULL;
	mark = symbols_format(
		binary->symbols, "%s%s ",
		binary->kind == BINARY_KERNEL ? "Linux version " : "vermagic=", release);
	bytes = elf_rawfile(elf, &size);
	if (bytes && memmem(bytes, size, mark, strlen(mark)))
		return NULL;
	return symbols_format(binary->symbols, "is not from the recorded release, %s", release);
}

const char *binary_check_file(struct binary *binary, const struct build_id *sought,
			      const u32 *checksum, Elf *elf, const char *path, enum place place)
{
	struct build_id id = build_id_of_elf(elf);
	char text[BUILD_ID_TEXT_MAX];
	size_t size;

	if (sought->size && build_id_equal(&id, sought))
		return NULL;
	if (sought->size)
		return symbols_format(binary->symbols, "is another build (%s)",
				      id.size ? build_id_format(&id, text) : "without a build id");
	if (checksum) {
		const u8 *bytes = (const u8 *)elf_rawfile(elf, &size);

		return bytes && crc32_z(0, bytes, size) == *checksum ? NULL : "is another build";
	}
	if (place == PLACE_GIVEN)
		return check_release(binary, elf) ?: check_size(binary, elf);
	return place == PLACE_RECORDED ? check_inode(binary, path) : "cannot be checked";
}
