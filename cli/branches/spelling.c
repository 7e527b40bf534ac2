// SPDX-License-Identifier: GPL-2.0-only
#include "branches/spelling.h"

#include <ctype.h>

#include "base/text.h"

char *spell_path(char *path)
{
	char *start = path + (*path == '/'), *floor = start, *out = start, *rest = start, *part;

	while ((part = strsep(&rest, "/"))) {
		size_t length = strlen(part);
		bool parent = !strcmp(part, "..");

		if (!length || !strcmp(part, "."))
			continue;
		if (parent && out > floor) {
			out = memrchr(floor, '/', out - floor) ?: floor;
			continue;
		}
		if (out > start)
			*out++ = '/';
		out = (char *)memmove(out, part, length) + length;
		if (parent)
			floor = out;
	}
	*out = '\0';
	return path;
}

static bool skip(char **text, const char *prefix)
{
	bool found = text_starts_with(*text, prefix);

	*text += found ? strlen(prefix) : 0;
	return found;
}

/* An operator's name has brackets of its own. */
static size_t operator_length(const char *text)
{
	size_t length = strlen("operator");

	if (!text_starts_with(text, "operator"))
		return 0;
	if (text_starts_with(text + length, "()"))
		return length + 2;
	return length + strspn(text + length, "<>=-");
}

char *spell_function(char *name)
{
	char *in = name, *out = name;
	int depth = 0;

	skip(&in, "static ");
	skip(&in, "constexpr ");
	if (skip(&in, "pmu_branch_site"))
		skip(&in, " ");
	while (*in) {
		size_t length = operator_length(in);

		if (skip(&in, "{anonymous}::") || skip(&in, "(anonymous namespace)::"))
			continue;
		/* A lambda outside any function: the initializer of a global or of a member. */
		if (!depth && (*in == '(' || text_starts_with(in, "<lambda")))
			break;
		if (length && !depth) {
			out = (char *)memmove(out, in, length) + length;
			in += length;
			continue;
		}
		depth += *in == '<';
		if (!depth)
			*out++ = *in;
		depth -= *in++ == '>' && depth;
	}
	while (out > name && out[-1] == ':')
		out--;
	*out = '\0';
	return name;
}

static bool is_parenthesized(const char *text, size_t length)
{
	size_t at = 0;
	int depth = 0;

	do {
		depth += (text[at] == '(') - (text[at] == ')');
	} while (++at < length && depth > 0);
	return length > 2 && at == length && !depth && *text == '(';
}

/* Takes off what likely() macros put around their argument. */
static char *unwrap(char *text)
{
	for (;;) {
		size_t length = strlen(text);

		if (length > 1 && text[length - 1] == ' ') {
			text[length - 1] = '\0';
		} else if (length > 1 && *text == ' ') {
			text++;
		} else if (is_parenthesized(text, length)) {
			text[length - 1] = '\0';
			text++;
		} else if (text_starts_with(text, "!!") && is_parenthesized(text + 2, length - 2)) {
			text += 2;
		} else {
			return text;
		}
	}
}

char *spell_hint(char *arguments, enum hint *hint)
{
	char *comma = strrchr(arguments, ','), *expected, *end;
	bool zero = false;

	if (comma && comma > arguments) {
		*comma = '\0';
		expected = unwrap(comma + 1);
		zero = !strcmp(expected, "false") ||
		       (isdigit((u8)*expected) && !strtoull(expected, &end, 0) &&
			!end[strspn(end, "uUlL")]);
	}
	*hint = zero ? HINT_UNLIKELY : HINT_LIKELY;
	return unwrap(arguments);
}
