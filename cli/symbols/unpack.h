/* SPDX-License-Identifier: GPL-2.0-only */
/* Compressed debug sections. libelf is slow at zlib's, and reads zstd's only from version 0.189. */
#ifndef PMUCTL_SYMBOLS_UNPACK_H
#define PMUCTL_SYMBOLS_UNPACK_H

#include "symbols/binary.h"

/*
 * @elf itself or, if any of the sections whose names start with @prefix is compressed, a file with
 * those sections alone, unpacked. That one lives until symbols_free().
 */
Elf *unpack_debug_sections(struct symbols *symbols, Elf *elf, const char *prefix);

#endif
