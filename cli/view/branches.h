/* SPDX-License-Identifier: GPL-2.0-only */
/* Ranked sites, on standard output. @event names their shares of samples; NULL if they have none. */
#ifndef PMUCTL_VIEW_BRANCHES_H
#define PMUCTL_VIEW_BRANCHES_H

#include "branches/sites.h"

/* A table of hints and one of plain "if"s, with at most @limit sites each. */
void branches_print_text(const struct sites *sites, const char *event, u64 limit);

void branches_print_json(const struct sites *sites, const char *event);

#endif
