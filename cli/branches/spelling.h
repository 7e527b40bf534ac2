/* SPDX-License-Identifier: GPL-2.0-only */
/* From what compilers write to one spelling, so that copies of a site are equal. All in place. */
#ifndef PMUCTL_BRANCHES_SPELLING_H
#define PMUCTL_BRANCHES_SPELLING_H

#include "branches/sites.h"

/* Removes "." and "folder/..". */
char *spell_path(char *path);

/* "ns::list::add", from branch.h's or a demangler's name with parameters and template arguments. */
char *spell_function(char *name);

/* The condition in the arguments of __builtin_expect, and the @hint that they give. */
char *spell_hint(char *arguments, enum hint *hint);

#endif
