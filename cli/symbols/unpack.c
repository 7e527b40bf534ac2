// SPDX-License-Identifier: GPL-2.0-only
#include "symbols/unpack.h"

#include <zstd.h>

#include "base/elf_open.h"
#include "base/text.h"
#include "symbols/elf_file.h"
#include "symbols/inflate.h"

#define COMPRESSED_BY_ZSTD 2 /* ELFCOMPRESS_ZSTD, which glibc has from 2.37 */
#define IMAGE_SIZE_MAX	   MIN(16ULL << 30, SIZE_MAX / 2)
#define SECTION_ALIGNMENT  8

/* What a section of the file becomes in the image. */
struct section_plan {
	GElf_Shdr header; /* with its place and size there */
	struct bytes stored;
	u32 packing; /* ELFCOMPRESS_*, or 0 if it is only copied */
};

struct image_plan {
	VEC(struct section_plan) sections;
	u64 size;
	bool unpacks;
};

static bool can_unpack(u32 packing)
{
	return packing == COMPRESSED_BY_ZSTD || (FULL_BUILD && packing == ELFCOMPRESS_ZLIB);
}

static bool is_table_of_names(Elf *elf, Elf_Scn *section)
{
	size_t names;

	return !elf_getshdrstrndx(elf, &names) && elf_ndxscn(section) == names;
}

static struct section_plan plan_section(Elf *elf, Elf_Scn *section, const char *prefix)
{
	size_t skip = gelf_fsize(elf, ELF_T_CHDR, 1, EV_CURRENT), file_size;
	const u8 *file = (const u8 *)elf_rawfile(elf, &file_size);
	struct section_plan plan = { 0 };
	GElf_Shdr *header = &plan.header;
	const char *name = elf_section_name(elf, section, header);
	bool wanted = text_starts_with(name, prefix) || !strcmp(name, ".gnu_debugaltlink") ||
		      is_table_of_names(elf, section);
	GElf_Chdr packed;

	if (!wanted || header->sh_type == SHT_NOBITS || header->sh_offset > file_size ||
	    header->sh_size > file_size - header->sh_offset) {
		header->sh_type = SHT_NOBITS;
		return plan;
	}
	plan.stored = (struct bytes){ file + header->sh_offset, header->sh_size };
	if (header->sh_size > skip && gelf_getchdr(section, &packed) &&
	    can_unpack(packed.ch_type)) {
		plan.stored = (struct bytes){ plan.stored.data + skip, plan.stored.size - skip };
		plan.packing = packed.ch_type;
		header->sh_flags &= ~(u64)SHF_COMPRESSED;
		header->sh_size = MIN(packed.ch_size, IMAGE_SIZE_MAX);
	}
	return plan;
}

/* The file's header and its table of sections keep their places, and the contents follow. */
static struct image_plan plan_image(Elf *elf, const char *prefix)
{
	struct image_plan plan = { .size = MIN(elf_header(elf).e_shoff, IMAGE_SIZE_MAX) };
	size_t count = 0;

	elf_getshdrnum(elf, &count);
	plan.size += (count + 1) * sizeof(GElf_Shdr);
	for (size_t i = 0; i < count && plan.size < IMAGE_SIZE_MAX; i++) {
		struct section_plan section = plan_section(elf, elf_getscn(elf, i), prefix);

		if (section.stored.size) {
			section.header.sh_offset = ALIGN_UP(plan.size, SECTION_ALIGNMENT);
			plan.size = section.header.sh_offset + section.header.sh_size;
		}
		plan.unpacks |= section.packing != 0;
		vec_push(&plan.sections, section);
	}
	return plan;
}

/* Returns how many bytes it gave: none if the section is damaged. */
static size_t fill_section(u8 *to, const struct section_plan *section)
{
	size_t size = section->header.sh_size;

	if (FULL_BUILD && section->packing == ELFCOMPRESS_ZLIB)
		return inflate_whole(to, size, section->stored);
	if (section->packing) {
		size = ZSTD_decompress(to, size, section->stored.data, section->stored.size);
		return ZSTD_isError(size) ? 0 : size;
	}
	memcpy(to, section->stored.data, size);
	return size;
}

/* In the file's own width and byte order. */
static void store_header(Elf *elf, u8 *table, size_t index, GElf_Shdr wide)
{
	Elf32_Shdr narrow = { wide.sh_name,	 wide.sh_type,	 wide.sh_flags, wide.sh_addr,
			      wide.sh_offset,	 wide.sh_size,	 wide.sh_link,	wide.sh_info,
			      wide.sh_addralign, wide.sh_entsize };
	bool is_wide = gelf_getclass(elf) == ELFCLASS64;
	Elf_Data from = { .d_buf = is_wide ? (void *)&wide : &narrow,
			  .d_size = is_wide ? sizeof(wide) : sizeof(narrow),
			  .d_type = ELF_T_SHDR,
			  .d_version = EV_CURRENT };

	gelf_xlatetof(elf, &from, &from, elf_getident(elf, NULL)[EI_DATA]);
	memcpy(table + index * from.d_size, from.d_buf, from.d_size);
}

Elf *unpack_debug_sections(struct symbols *symbols, Elf *elf, const char *prefix)
{
	struct image_plan plan = plan_image(elf, prefix);
	u8 *image = plan.unpacks && plan.size < IMAGE_SIZE_MAX ? calloc(1, plan.size) : NULL;
	Elf *unpacked = NULL;

	if (image) {
		memcpy(image, elf_rawfile(elf, NULL), gelf_fsize(elf, ELF_T_EHDR, 1, EV_CURRENT));
		vec_for_each(section, &plan.sections) {
			if (section->stored.size)
				section->header.sh_size =
					fill_section(image + section->header.sh_offset, section);
			store_header(elf, image + elf_header(elf).e_shoff,
				     section - plan.sections.items, section->header);
		}
		unpacked = elf_open_image(symbols_keep(symbols, image), plan.size);
		vec_push(&symbols->inner_files, unpacked);
	}
	vec_free(&plan.sections);
	return unpacked ?: elf;
}
