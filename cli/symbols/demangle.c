// SPDX-License-Identifier: GPL-2.0-only
#include "symbols/demangle.h"

/* Keeps libiberty.h from redeclaring what glibc has. */
#define HAVE_DECL_BASENAME 1
#undef ARRAY_SIZE
#if __has_include(<libiberty/demangle.h>)
#include <libiberty/demangle.h>
#else
#include <demangle.h>
#endif

#include "symbols/match.h"

static const char *demangle(struct symbols *symbols, const char *name, int options)
{
	const char *suffix = strchrnul(name, '@'); /* a version, or "@plt" */
	char *mangled, *plain, *whole;

	/* C++ and old Rust names start with _Z, new Rust names with _R. */
	if (symbols->setup->keep_mangled || name[0] != '_' || (name[1] != 'Z' && name[1] != 'R'))
		return name;

	mangled = must_strndup(name, suffix - name);
	plain = cplus_demangle(mangled, options);
	free(mangled);
	if (!plain)
		return name;

	whole = must_format("%s%s", plain, suffix);
	name = table_intern_text(&symbols->strings, whole);
	free(whole);
	free(plain);
	return name;
}

const char *symbols_demangle(struct symbols *symbols, const char *name)
{
	return demangle(symbols, name, DMGL_NO_OPTS);
}

const char *symbols_demangle_signature(struct symbols *symbols, const char *name)
{
	const char *stem = table_intern(&symbols->strings, name, name_stem_length(name));

	return demangle(symbols, stem, DMGL_PARAMS | DMGL_RET_DROP);
}
