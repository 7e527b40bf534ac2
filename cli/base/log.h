/* SPDX-License-Identifier: GPL-2.0-only */
/* Messages for the user: standard error, one call each, safe for a terminal. */
#ifndef PMUCTL_BASE_LOG_H
#define PMUCTL_BASE_LOG_H

#include "base/base.h"

__printf(1, 2) void log_error(const char *format, ...);
__printf(1, 2) void log_warning(const char *format, ...);
__printf(1, 2) void log_note(const char *format, ...);

#endif
