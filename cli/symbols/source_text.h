/* SPDX-License-Identifier: GPL-2.0-only */
/* The text of source files, each read once. */
#ifndef PMUCTL_SYMBOLS_SOURCE_TEXT_H
#define PMUCTL_SYMBOLS_SOURCE_TEXT_H

#include "base/table.h"
#include "symbols/source.h"

struct source_texts {
	struct table files;
	struct table found; /* one of those or NULL, by the recorded path */
	const char *first_missing;
};

/* The line without the blanks around it; NULL if its file cannot be had. */
const char *source_texts_find(struct source_texts *texts, const struct binary *binary,
			      struct source_line line);
void source_texts_free(struct source_texts *texts);

#endif
