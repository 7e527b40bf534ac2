/* SPDX-License-Identifier: GPL-2.0-only */
/* zlib's format, three times as fast as zlib reads it. Full build only. */
#ifndef PMUCTL_SYMBOLS_INFLATE_H
#define PMUCTL_SYMBOLS_INFLATE_H

#include "base/base.h"

/* Returns the size of the result, or 0 if @packed is damaged or gives more than @room bytes. */
size_t inflate_whole(void *to, size_t room, struct bytes packed);

#endif
