// SPDX-License-Identifier: GPL-2.0-only
#include "symbols/source.h"

#include <dwarf.h>

#include "base/text.h"
#include "symbols/debug_info.h"

struct cached_frames {
	size_t count;
	struct source_frame frames[];
};

static const char *string_of(Dwarf_Die *die, unsigned int attribute)
{
	Dwarf_Attribute value;

	return dwarf_formstring(dwarf_attr_integrate(die, attribute, &value));
}

static struct source_line make_line(struct binary *binary, struct unit *unit, const char *file,
				    u32 number)
{
	const char *folder = string_of(&unit->die, DW_AT_comp_dir);

	/* Line 0 marks code that belongs to no line. */
	if (!file || !number)
		return (struct source_line){ 0 };
	if (file[0] != '/' && folder && !text_starts_with(file, folder))
		file = symbols_format(binary->symbols, "%s/%s", folder, file);
	else
		file = table_intern_text(&binary->symbols->strings, file);
	return (struct source_line){ file, number };
}

static struct source_line line_at(struct binary *binary, struct unit *unit, u64 address)
{
	Dwarf_Line *row = dwarf_getsrc_die(&unit->die, address);
	int number = 0;

	dwarf_lineno(row, &number);
	return make_line(binary, unit, dwarf_linesrc(row, NULL, NULL), number);
}

struct source_line binary_find_line(struct binary *binary, u64 position)
{
	struct debug_info *info = binary_debug_info(binary);
	struct source_line *line = table_find(&info->lines, &position, sizeof(position));
	struct unit *unit;
	u64 address;

	if (line)
		return *line;
	line = table_add(&info->lines, &position, sizeof(position), sizeof(*line));
	unit = binary_find_unit(binary, position, &address);
	if (unit)
		*line = line_at(binary, unit, address);
	else if (!info->units.count && (binary->kind == BINARY_FILE || binary->record.kernel))
		binary->misses[GAP_LINES]++;
	return *line;
}

static struct source_line call_site(struct binary *binary, struct unit *unit, Dwarf_Die *inlined)
{
	Dwarf_Word file, number;
	Dwarf_Attribute value;
	Dwarf_Files *files;

	if (dwarf_formudata(dwarf_attr(inlined, DW_AT_call_file, &value), &file) ||
	    dwarf_formudata(dwarf_attr(inlined, DW_AT_call_line, &value), &number) ||
	    dwarf_getsrcfiles(&unit->die, &files, NULL))
		return (struct source_line){ 0 };
	return make_line(binary, unit, dwarf_filesrc(files, file, NULL, NULL), number);
}

static const char *function_name(struct binary *binary, Dwarf_Die *die)
{
	const char *name = string_of(die, DW_AT_linkage_name)		   ?:
				   string_of(die, DW_AT_MIPS_linkage_name) ?:
				   string_of(die, DW_AT_name);

	return name ? symbols_demangle(binary->symbols, name) : NULL;
}

static struct cached_frames *add_frames(struct binary *binary, u64 position)
{
	u64 address = 0;
	struct unit *unit = binary_find_unit(binary, position, &address);
	size_t innermost = unit ? unit_find_scope(unit, address) : NO_SCOPE, count = 0;
	struct cached_frames *cached;
	struct source_line line;

	for (size_t at = innermost; at != NO_SCOPE; at = unit->scopes.items[at].caller)
		count++;
	cached = table_add(&binary->debug_info->frames, &position, sizeof(position),
			   sizeof(*cached) + (count + 1) * sizeof(cached->frames[0]));
	if (!unit)
		return cached;

	line = line_at(binary, unit, address);
	for (size_t at = innermost; at != NO_SCOPE; at = unit->scopes.items[at].caller) {
		Dwarf_Die *die = &unit->scopes.items[at].die;

		cached->frames[cached->count++] =
			(struct source_frame){ function_name(binary, die), line };
		line = call_site(binary, unit, die);
	}
	/* Assembly has lines, but often no functions. */
	if (!count && line.file)
		cached->frames[cached->count++].line = line;
	return cached;
}

size_t binary_find_frames(struct binary *binary, u64 position, const struct source_frame **frames)
{
	const struct cached_frames *cached =
		table_find(&binary_debug_info(binary)->frames, &position, sizeof(position)) ?:
			add_frames(binary, position);

	*frames = cached->frames;
	return cached->count;
}
