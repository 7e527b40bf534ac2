/* SPDX-License-Identifier: GPL-2.0-only */
/* C++ and Rust names as their authors wrote them. Full build only. */
#ifndef PMUCTL_SYMBOLS_DEMANGLE_H
#define PMUCTL_SYMBOLS_DEMANGLE_H

#include "symbols/binary.h"

/* Without parameters. */
const char *symbols_demangle(struct symbols *symbols, const char *name);

/* With them, and without what marks a compiler's copy of the function. */
const char *symbols_demangle_signature(struct symbols *symbols, const char *name);

#endif
