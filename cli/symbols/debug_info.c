// SPDX-License-Identifier: GPL-2.0-only
#include "symbols/debug_info.h"

#include <elfutils/libdwelf.h>

#include "base/text.h"
#include "symbols/dwarf_index.h"
#include "symbols/elf_file.h"
#include "symbols/locate.h"
#include "symbols/unpack.h"

/* libdw inflates every debug section that it sees, even those that we have no question for. */
static void hide_unused_sections(Elf *elf)
{
	static const char *const unused[] = { ".debug_loc", ".debug_mac", ".debug_pub",
					      ".debug_aranges" };
	Elf_Scn *section = NULL;
	GElf_Shdr header;

	while ((section = elf_nextscn(elf, section))) {
		const char *name = elf_section_name(elf, section, &header);

		header.sh_type = SHT_NOBITS;
		for (size_t i = 0; i < ARRAY_SIZE(unused); i++)
			if (text_starts_with(name, unused[i]))
				gelf_update_shdr(section, &header);
	}
}

static Dwarf *open_dwarf(struct binary *binary, Elf *elf)
{
	hide_unused_sections(elf);
	return dwarf_begin_elf(unpack_debug_sections(binary->symbols, elf, ".debug_"), DWARF_C_READ,
			       NULL);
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
		info->supplement = open_dwarf(binary, info->supplement_file);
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
	elf = binary->symbols->setup->for_recorder ? NULL : binary_debug_file(binary);
	if (!elf)
		return info;
	if (binary->kind == BINARY_MODULE)
		open_module(binary, info);
	else
		info->dwarf = open_dwarf(binary, elf);
	info->usable = info->dwarf && attach_supplement(binary, info);
	return info;
}

void debug_info_free(struct debug_info *info)
{
	if (!info)
		return;
	vec_for_each(ranges, &info->owned)
		vec_free(&(*ranges)->all);
	vec_free(&info->owned);
	vec_free(&info->units.all);
	arena_free(&info->arena);
	table_free(&info->names);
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
