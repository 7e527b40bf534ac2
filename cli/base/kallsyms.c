// SPDX-License-Identifier: GPL-2.0-only
#include "base/kallsyms.h"

#include "base/text.h"

static const char *skip_blanks(const char *at, const char *end)
{
	while (at < end && (u8)*at <= ' ')
		at++;
	return at;
}

static const char *skip_word(const char *at, const char *end)
{
	while (at < end && (u8)*at > ' ')
		at++;
	return at;
}

/* strtoull() needs a terminator, and would double the time for a kernel's 200,000 lines. */
static const char *read_address(const char *at, const char *end, u64 *address)
{
	u64 value = 0;

	for (; at < end; at++) {
		unsigned int digit = (u8)*at - '0', letter = ((u8)*at | 0x20) - 'a';

		if (digit > 9 && letter > 5)
			break;
		value = value << 4 | (digit > 9 ? letter + 10 : digit);
	}
	*address = value;
	return at;
}

static bool parse_line(const char *at, const char *end, struct kallsyms_entry *entry)
{
	const char *after, *type;

	if (end - at > 3 && !memcmp(at, BYTE_ORDER_MARK, 3))
		at += 3;
	after = read_address(skip_blanks(at, end), end, &entry->address);
	type = skip_blanks(after, end);
	if (type == after || skip_word(type, end) != type + 1)
		return false;

	entry->type = *type;
	entry->name = skip_blanks(type + 1, end);
	after = skip_word(entry->name, end);
	entry->name_length = after - entry->name;

	at = skip_blanks(after, end);
	after = skip_word(at, end);
	entry->module = at + (at < end);
	entry->module_length = after - at > 2 && *at == '[' ? after - at - 2 : 0;
	return entry->name_length;
}

bool kallsyms_next(const char **cursor, const char *end, struct kallsyms_entry *entry)
{
	while (*cursor < end) {
		const char *line = *cursor, *line_end = memchr(line, '\n', end - line) ?: end;

		*cursor = line_end + (line_end < end);
		if (parse_line(line, line_end, entry))
			return true;
	}
	return false;
}

bool kallsyms_is_code(const struct kallsyms_entry *entry)
{
	return (entry->type | 0x20) == 't' || (entry->type | 0x20) == 'w';
}

bool kallsyms_is_named(const struct kallsyms_entry *entry, const char *name)
{
	return entry->name_length == strlen(name) && !memcmp(entry->name, name, entry->name_length);
}
