// SPDX-License-Identifier: GPL-2.0-only
#include "symbols/elf_file.h"

#include <endian.h>
#include <stdlib.h>

#include "base/text.h"

GElf_Ehdr elf_header(Elf *elf)
{
	GElf_Ehdr header = { 0 };

	gelf_getehdr(elf, &header);
	return header;
}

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

struct cursor elf_cursor(Elf *elf, const void *bytes, size_t size)
{
	const char *identity = elf_getident(elf, NULL);

	if (!identity || !bytes)
		return (struct cursor){ 0 };
	return (struct cursor){
		.at = bytes,
		.end = (const u8 *)bytes + size,
		.swap = (identity[EI_DATA] == ELFDATA2MSB) != (BYTE_ORDER == BIG_ENDIAN),
	};
}

struct cursor elf_cursor_at(Elf *elf, u64 address)
{
	size_t size;
	const char *file = elf_rawfile(elf, &size);
	GElf_Phdr header;

	for (int i = 0; file && gelf_getphdr(elf, i, &header); i++) {
		u64 into = address - header.p_vaddr, offset = header.p_offset + into;

		if (header.p_type == PT_LOAD && into < header.p_filesz && offset < size)
			return elf_cursor(elf, file + offset,
					  MIN(header.p_filesz - into, size - offset));
	}
	return (struct cursor){ 0 };
}

bool elf_find_segment(Elf *elf, u32 type, GElf_Phdr *header)
{
	for (int i = 0; gelf_getphdr(elf, i, header); i++)
		if (header->p_type == type)
			return true;
	return false;
}

bool elf_open_symbol_table(Elf *elf, const char *name, struct symbol_table *table)
{
	GElf_Shdr header;
	Elf_Scn *section = elf_find_section(elf, name, &header);

	if (!section || (header.sh_type != SHT_SYMTAB && header.sh_type != SHT_DYNSYM))
		return false;
	*table = (struct symbol_table){ elf, elf_getdata(section, NULL), header.sh_link };
	return table->entries;
}

const char *symbol_table_get(const struct symbol_table *table, size_t index, GElf_Sym *symbol)
{
	if (!gelf_getsym(table->entries, (int)index, symbol))
		return NULL;
	return elf_strptr(table->elf, table->names, symbol->st_name) ?: "";
}

bool elf_find_symbol(Elf *elf, const char *name, GElf_Sym *symbol)
{
	struct symbol_table table;
	const char *found;

	if (!elf_open_symbol_table(elf, ".symtab", &table))
		return false;
	for (size_t i = 0; (found = symbol_table_get(&table, i, symbol)); i++)
		if (!strcmp(found, name))
			return true;
	return false;
}

static bool is_essential(const GElf_Ehdr *file, const GElf_Shdr *section, const char *name)
{
	static const char *const prefixes[] = { ".eh_frame", ".plt", ".iplt", ".gnu_debug",
						".ARM." };

	if (text_starts_with(name, ".debug_") || text_starts_with(name, ".zdebug_"))
		return strstr(name, "debug_frame");
	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++)
		if (text_starts_with(name, prefixes[i]))
			return true;
	/* These are unwound by reading their instructions. */
	if (section->sh_flags & SHF_EXECINSTR && section->sh_type == SHT_PROGBITS)
		return file->e_machine == EM_MIPS || file->e_machine == EM_ARM;
	return section->sh_type != SHT_PROGBITS && section->sh_type != SHT_NOBITS;
}

/* Returns how many of the bytes the file has. */
static u64 copy_range(u8 *image, struct bytes file, u64 offset, u64 size)
{
	if (offset >= file.size)
		return 0;
	size = MIN(size, file.size - offset);
	memcpy(image + offset, file.data + offset, size);
	return size;
}

void *elf_copy_essentials(Elf *elf, size_t *size)
{
	GElf_Ehdr header = elf_header(elf);
	Elf_Scn *section = NULL;
	struct bytes file;
	size_t count = 0;
	GElf_Shdr place;
	u64 copied = 0;
	u8 *image;

	file.data = (const u8 *)elf_rawfile(elf, &file.size);
	image = calloc(1, file.size);
	if (!image)
		return NULL;
	*size = file.size;

	elf_getshdrnum(elf, &count);
	copy_range(image, file, 0, count ? header.e_ehsize : file.size);
	copy_range(image, file, header.e_phoff, (u64)header.e_phnum * header.e_phentsize);
	copy_range(image, file, header.e_shoff, (u64)count * header.e_shentsize);
	while (copied <= file.size && (section = elf_nextscn(elf, section))) {
		const char *name = elf_section_name(elf, section, &place);

		if (name[0] && is_essential(&header, &place, name))
			copied += copy_range(image, file, place.sh_offset, place.sh_size);
	}
	/* Its sections overlap, and each of thousands more might be the whole file again. */
	if (copied > file.size)
		copy_range(image, file, 0, file.size);
	return image;
}
