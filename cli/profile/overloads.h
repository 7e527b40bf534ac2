/* SPDX-License-Identifier: GPL-2.0-only */
/* C++ functions that only their parameters tell apart. */
#ifndef PMUCTL_PROFILE_OVERLOADS_H
#define PMUCTL_PROFILE_OVERLOADS_H

#include "profile/calltree.h"

/*
 * Where one of the @trees has several functions of one name in one binary, all of them show that
 * name with its parameters. The trees can take no more samples afterwards.
 */
void overloads_tell_apart(struct calltree *trees, size_t count);

#endif
