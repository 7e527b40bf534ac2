// SPDX-License-Identifier: GPL-2.0-only
#include "symbols/debug_info.h"

#include <dwarf.h>
#include <elfutils/libdwelf.h>
#include <fnmatch.h>
#include <libdeflate.h>

#include "base/search.h"

#define SCOPE_DEPTH_MAX	  1024
#define DEFLATE_RATIO_MAX 1032

/* libdeflate takes a third of the time that libelf's zlib does. What fails here is left to that. */
static void inflate_section(struct symbols *symbols, Elf *elf, Elf_Scn *section, GElf_Shdr *header)
{
	size_t skip = gelf_getclass(elf) == ELFCLASS32 ? sizeof(Elf32_Chdr) : sizeof(Elf64_Chdr);
	Elf_Data *raw = elf_rawdata(section, NULL), *cooked = elf_getdata(section, NULL);
	struct libdeflate_decompressor *inflater;
	GElf_Chdr packing;
	void *bytes;

	if (!raw || !cooked || !gelf_getchdr(section, &packing) ||
	    packing.ch_type != ELFCOMPRESS_ZLIB ||
	    packing.ch_size / DEFLATE_RATIO_MAX > raw->d_size)
		return;
	bytes = malloc(packing.ch_size);
	vec_push(&symbols->buffers, bytes);
	inflater = libdeflate_alloc_decompressor();
	if (bytes && inflater &&
	    libdeflate_zlib_decompress(inflater, (char *)raw->d_buf + skip, raw->d_size - skip,
				       bytes, packing.ch_size, NULL) == LIBDEFLATE_SUCCESS) {
		*raw = (Elf_Data){ bytes, ELF_T_BYTE, EV_CURRENT, packing.ch_size, .d_align = 1 };
		*cooked = *raw;
		header->sh_flags &= ~SHF_COMPRESSED;
	}
	libdeflate_free_decompressor(inflater);
}

/* libdw inflates every debug section that it sees, even those that we have no question for. */
static void prepare_sections(struct symbols *symbols, Elf *elf)
{
	Elf_Scn *section = NULL;
	GElf_Shdr header;

	while ((section = elf_nextscn(elf, section))) {
		const char *name = elf_section_name(elf, section, &header);

		if (!fnmatch(".debug_@(loc*|mac*|pub*|aranges)", name, FNM_EXTMATCH))
			header.sh_type = SHT_NOBITS;
		else if (!fnmatch(".debug_*", name, 0) && header.sh_flags & SHF_COMPRESSED)
			inflate_section(symbols, elf, section, &header);
		else
			continue;
		gelf_update_shdr(section, &header);
	}
}

/* dwz moves what packages share to one file. Left to itself, libdw would take any of that name. */
static bool attach_supplement(struct binary *binary, struct debug_info *info)
{
	struct build_id id = { 0 };
	const void *bytes;
	const char *path;
	ssize_t size = dwelf_dwarf_gnu_debugaltlink(info->dwarf, &path, &bytes);

	if (size <= 0)
		return true;
	id.size = MIN(size, BUILD_ID_MAX);
	memcpy(id.bytes, bytes, id.size);
	info->supplement_file = binary_supplementary_file(binary, path, &id);
	if (info->supplement_file)
		info->supplement = dwarf_begin_elf(info->supplement_file, DWARF_C_READ, NULL);
	dwarf_setalt(info->dwarf, info->supplement);
	return info->supplement;
}

/* A module is an object file, whose DWARF means nothing until it is relocated. */
static void open_module(struct binary *module, struct debug_info *info)
{
	static const Dwfl_Callbacks callbacks = {
		.find_debuginfo = dwfl_build_id_find_debuginfo,
		.section_address = dwfl_offline_section_address,
	};
	Dwfl_Module *relocated;
	GElf_Shdr text;
	Dwarf_Addr bias;

	info->relocator = dwfl_begin(&callbacks);
	relocated = dwfl_report_offline(info->relocator, module->name, module->debug_path, -1);
	dwfl_report_end(info->relocator, NULL, NULL);
	info->dwarf = dwfl_module_getdwarf(relocated, &bias);
	if (elf_find_section(dwarf_getelf(info->dwarf), ".text", &text))
		info->text_address = text.sh_addr;
}

struct debug_info *binary_debug_info(struct binary *binary)
{
	struct debug_info *info = binary->debug_info;
	Elf *elf;

	if (info)
		return info;
	info = must_calloc(1, sizeof(*info));
	binary->debug_info = info;
	elf = binary_debug_file(binary) ?: binary->code;
	if (binary->kind == BINARY_MODULE) {
		if (binary->debug)
			open_module(binary, info);
	} else if (elf) {
		prepare_sections(binary->symbols, elf);
		info->dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL);
	}
	return info;
}

void debug_info_free(struct debug_info *info)
{
	if (!info)
		return;
	vec_for_each(unit, &info->units) {
		vec_free(&unit->scopes);
		vec_free(&unit->scope_ranges.all);
	}
	vec_free(&info->units);
	vec_free(&info->unit_ranges.all);
	table_free(&info->lines);
	table_free(&info->frames);
	if (info->relocator)
		dwfl_end(info->relocator);
	else
		dwarf_end(info->dwarf);
	dwarf_end(info->supplement);
	elf_end(info->supplement_file);
	free(info);
}

/* False if @die has no code. The linker leaves what it discarded at address 0. */
static bool add_ranges(struct code_ranges *ranges, Dwarf_Die *die, size_t owner)
{
	size_t before = ranges->all.count;
	Dwarf_Addr base, start, end;

	for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;)
		if (start && start < end)
			vec_push(&ranges->all, { start, end, owner });
	return ranges->all.count > before;
}

/* A scope is numbered after those around it, so at one start the innermost comes last. */
static int compare_ranges(const void *left, const void *right)
{
	const struct code_range *a = left, *b = right;

	return ORDER(a->start, b->start) ?: ORDER(a->owner, b->owner);
}

static const struct code_range *last_starting_by(const struct code_ranges *ranges, u64 address)
{
	size_t after = vec_count_leading(range, &ranges->all, range->start <= address);

	return after ? &ranges->all.items[after - 1] : NULL;
}

/* From the units themselves, since clang writes no .debug_aranges. */
static void read_units(struct debug_info *info)
{
	Dwarf_Off offset = 0, next;
	struct unit unit = { 0 };
	size_t header_size;

	for (; !dwarf_nextcu(info->dwarf, offset, &next, &header_size, NULL, NULL, NULL);
	     offset = next)
		if (dwarf_offdie(info->dwarf, offset + header_size, &unit.die) &&
		    add_ranges(&info->unit_ranges, &unit.die, info->units.count))
			vec_push(&info->units, unit);
	vec_sort(&info->unit_ranges.all, compare_ranges);
}

struct unit *binary_find_unit(struct binary *binary, u64 position, u64 *address)
{
	struct debug_info *info = binary_debug_info(binary);
	const struct code_range *range;

	if (!info->dwarf || !binary_to_address(binary, position, address))
		return NULL;
	if (!info->units_read && attach_supplement(binary, info))
		read_units(info);
	info->units_read = true;

	*address += info->text_address;
	range = last_starting_by(&info->unit_ranges, *address);
	return range && *address < range->end ? &info->units.items[range->owner] : NULL;
}

static void read_scopes(struct unit *unit, Dwarf_Die *parent, size_t outer, int depth)
{
	Dwarf_Die die;

	if (depth > SCOPE_DEPTH_MAX || dwarf_child(parent, &die))
		return;
	do {
		int tag = dwarf_tag(&die);
		size_t inner = outer;

		if ((tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine) &&
		    add_ranges(&unit->scope_ranges, &die, unit->scopes.count)) {
			inner = unit->scopes.count;
			vec_push(&unit->scopes,
				 { die, tag == DW_TAG_subprogram ? NO_SCOPE : outer });
		}
		read_scopes(unit, &die, inner, depth + 1);
	} while (!dwarf_siblingof(&die, &die));
}

size_t unit_find_scope(struct unit *unit, u64 address)
{
	const struct code_range *range;
	size_t scope;

	if (!unit->scopes_read) {
		read_scopes(unit, &unit->die, NO_SCOPE, 0);
		vec_sort(&unit->scope_ranges.all, compare_ranges);
		unit->scopes_read = true;
	}

	range = last_starting_by(&unit->scope_ranges, address);
	if (!range)
		return NO_SCOPE;
	scope = range->owner;
	while (address >= range->end && scope != NO_SCOPE &&
	       dwarf_haspc(&unit->scopes.items[scope].die, address) <= 0)
		scope = unit->scopes.items[scope].caller;
	return scope;
}
