// SPDX-License-Identifier: GPL-2.0-only
#include "symbols/source.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

#include "base/text.h"
#include "symbols/debug_info.h"
#include "symbols/dwarf_names.h"
#include "symbols/scopes.h"

struct cached_frames {
	size_t count;
	struct source_frame frames[];
};

static const struct inlined_call *call_of(struct binary *binary, struct scope *scope)
{
	if (!scope || !scope->parent)
		return NULL;
	if (!scope->call.function) {
		scope->call.function = dwarf_function_name(binary, &scope->die);
		scope->call.caller = call_of(binary, scope->parent);
	}
	return &scope->call;
}

const struct inlined_call *binary_find_inlined(struct binary *binary, u64 position)
{
	u64 address;
	struct unit *unit = binary_find_unit(binary, position, &address);

	if (!unit && binary->rebuilt && !binary->debug)
		binary->misses[GAP_INLINED]++;
	return unit ? call_of(binary, unit_find_scope(binary->debug_info, unit, address)) : NULL;
}

bool binary_has_dwarf(struct binary *binary)
{
	return binary_debug_info(binary)->usable;
}

static struct source_line make_line(struct binary *binary, struct unit *unit, const char *file,
				    u32 number)
{
	Dwarf_Attribute value;
	const char *folder = dwarf_formstring(dwarf_attr(&unit->die, DW_AT_comp_dir, &value));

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
	else if (!info->units.all.count && (binary->kind == BINARY_FILE || binary->record.kernel))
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

static struct cached_frames *add_frames(struct binary *binary, u64 position)
{
	u64 address = 0;
	struct unit *unit = binary_find_unit(binary, position, &address);
	struct scope *innermost = unit ? unit_find_scope(binary->debug_info, unit, address) : NULL;
	struct cached_frames *cached;
	struct source_line line;
	size_t count = 0;

	for (struct scope *scope = innermost; scope; scope = scope->parent)
		count++;
	cached = table_add(&binary->debug_info->frames, &position, sizeof(position),
			   sizeof(*cached) + (count + 1) * sizeof(cached->frames[0]));
	if (!unit)
		return cached;

	line = line_at(binary, unit, address);
	for (struct scope *scope = innermost; scope; scope = scope->parent) {
		cached->frames[cached->count++] =
			(struct source_frame){ dwarf_function_name(binary, &scope->die), line };
		line = call_site(binary, unit, &scope->die);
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
