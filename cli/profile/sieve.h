/* SPDX-License-Identifier: GPL-2.0-only */
/* A filter's choice of code at work: it judges each location once, and notes the names it meets. */
#ifndef PMUCTL_PROFILE_SIEVE_H
#define PMUCTL_PROFILE_SIEVE_H

#include "profile/filter.h"
#include "profile/locator.h"

/* All zeroes but for the filter is a new one. */
struct sieve {
	const struct filter *filter;
	bool takes_parts;   /* of names, as well as whole ones */
	VEC(u8) verdicts;   /* by location */
	struct table found; /* the filter's function names that have matched whole */
	struct table near;  /* the functions met whose names hold one of the filter's */
};

void sieve_free(struct sieve *sieve);

struct named_code {
	const struct binary *binary;
	struct symbol *symbol; /* NULL for an inlined function */
	const char *name;      /* NULL for code without one */
};

bool sieve_takes_code(const struct sieve *sieve, struct named_code code);

/* With @inlined_too, the calls inlined at a location count, and not just their holder. */
bool sieve_takes_any(struct sieve *sieve, const struct location *const *locations, size_t count,
		     bool inlined_too);

/* "a, b and 3 more" of the functions that hold @wanted, for the caller to free; or NULL. */
char *sieve_list_near(const struct sieve *sieve, const char *wanted);

#endif
