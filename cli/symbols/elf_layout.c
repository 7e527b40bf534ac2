// SPDX-License-Identifier: GPL-2.0-only
/* Between positions, which a recording gives, and the addresses that an ELF file speaks in. */
#include "symbols/binary.h"

#define LARGEST_PAGE 65536

const char *elf_section_name(Elf *elf, Elf_Scn *section, GElf_Shdr *header)
{
	size_t names;

	if (elf_getshdrstrndx(elf, &names) || !gelf_getshdr(section, header))
		return "";
	return elf_strptr(elf, names, header->sh_name) ?: "";
}

Elf_Scn *elf_find_section(Elf *elf, const char *name, GElf_Shdr *header)
{
	Elf_Scn *section = NULL;

	while ((section = elf_nextscn(elf, section)))
		if (!strcmp(elf_section_name(elf, section, header), name))
			return section;
	return NULL;
}

u64 elf_read_number(Elf *elf, const void *bytes, size_t size)
{
	bool big_endian = elf_getident(elf, NULL)[EI_DATA] == ELFDATA2MSB;
	u64 number = 0;

	for (size_t i = 0; i < size; i++)
		number = number << 8 | ((const u8 *)bytes)[big_endian ? i : size - 1 - i];
	return number;
}

Elf *binary_any_file(struct binary *binary)
{
	return binary_code_file(binary) ?: binary_debug_file(binary);
}

/*
 * A debug file has lost the file offsets. But the recorded mapping is the segment rounded out to
 * pages, so its size tells the page size, and with that the address at which it starts.
 */
static bool infer_position(const struct mapping_record *record, struct segment *segment)
{
	/* Code at the file's start, as on arm64 and MIPS, is first mapped with all that follows. */
	if (!record->offset && !(segment->address % LARGEST_PAGE) &&
	    record->size >= segment->size) {
		segment->position = 0;
		return true;
	}
	for (u64 page = SMALLEST_PAGE; page <= LARGEST_PAGE; page *= 2) {
		u64 lead = segment->address % page;

		if (ALIGN_UP(lead + segment->size, page) == record->size) {
			segment->position = record->offset + lead;
			return true;
		}
	}
	return false;
}

/* A loader maps a segment in whole pages, or at first the span of all from the first one on. */
bool elf_fits_mapping(Elf *elf, const struct mapping_record *record)
{
	for (u64 page = SMALLEST_PAGE; page <= LARGEST_PAGE; page *= 2) {
		u64 start = UINT64_MAX, end = 0;
		GElf_Phdr header;

		for (int i = 0; gelf_getphdr(elf, i, &header); i++) {
			u64 lead = header.p_offset % page;

			if (header.p_type != PT_LOAD)
				continue;
			end = header.p_vaddr + header.p_memsz;
			if (header.p_offset - lead != record->offset)
				continue;
			if (ALIGN_UP(lead + header.p_filesz, page) == record->size)
				return true;
			start = MIN(start, header.p_vaddr - lead);
		}
		if (start < end && ALIGN_UP(end - start, page) == record->size)
			return true;
	}
	return false;
}

/* The kernel's mapping gives the address at which one of its symbols ended up. */
static bool relocate_kernel(struct binary *kernel, struct segment *segment)
{
	const char *anchor = kernel_anchor(kernel);
	GElf_Sym symbol;

	segment->position = segment->address;
	if (!anchor)
		return kernel->symbols->setup->vmlinux;
	if (!elf_find_symbol(kernel->code, anchor, &symbol) &&
	    !elf_find_symbol(binary_debug_file(kernel), anchor, &symbol))
		return false;
	segment->position += kernel->record.offset - symbol.st_value;
	return true;
}

/* The loader lays out a module's code sections in their order. Only the first place is certain. */
static void read_module_layout(struct binary *module, Elf *elf)
{
	GElf_Shdr text, header;
	Elf_Scn *section = NULL, *text_section = elf_find_section(elf, ".text", &text);

	if (!text_section)
		return;
	while ((section = elf_nextscn(elf, section)) != text_section)
		if (!gelf_getshdr(section, &header) ||
		    (header.sh_flags & SHF_EXECINSTR && header.sh_size))
			return;
	vec_push(&module->segments, { module->record.start, 0, text.sh_offset, text.sh_size });
}

static void read_layout(struct binary *binary)
{
	Elf *elf = binary_any_file(binary);
	GElf_Phdr header;

	if (binary->layout_read)
		return;
	binary->layout_read = true;
	if (binary->kind == BINARY_MODULE) {
		read_module_layout(binary, elf);
		return;
	}

	for (int i = 0; elf && gelf_getphdr(elf, i, &header); i++) {
		struct segment segment = { header.p_offset, header.p_vaddr, header.p_offset,
					   binary->code ? header.p_filesz : header.p_memsz };

		if (header.p_type != PT_LOAD || !(header.p_flags & PF_X))
			continue;
		if (binary->kind == BINARY_KERNEL ?
			    relocate_kernel(binary, &segment) :
			    binary->code || infer_position(&binary->record, &segment))
			vec_push(&binary->segments, segment);
	}
	/* The one mapping cannot tell two segments of a size apart. */
	if (!binary->code && binary->kind != BINARY_KERNEL && binary->segments.count > 1)
		binary->segments.count = 0;
}

static const struct segment *find_segment(struct binary *binary, u64 position)
{
	read_layout(binary);
	vec_for_each(segment, &binary->segments)
		if (position - segment->position < segment->size)
			return segment;
	return NULL;
}

bool binary_to_address(struct binary *binary, u64 position, u64 *address)
{
	const struct segment *segment = find_segment(binary, position);

	if (segment)
		*address = position - segment->position + segment->address;
	return segment;
}

bool binary_to_position(struct binary *binary, u64 address, u64 *position)
{
	read_layout(binary);
	vec_for_each(segment, &binary->segments) {
		if (address - segment->address < segment->size) {
			*position = address - segment->address + segment->position;
			return true;
		}
	}
	return false;
}

const u8 *binary_code_at(struct binary *binary, u64 position, u64 size)
{
	const struct segment *segment = find_segment(binary, position);
	size_t file_size;
	const char *file = elf_rawfile(binary->code, &file_size);
	u64 offset;

	if (!segment || !file)
		return NULL;
	offset = position - segment->position + segment->file_offset;
	return offset < file_size && size <= file_size - offset ? (const u8 *)file + offset : NULL;
}
