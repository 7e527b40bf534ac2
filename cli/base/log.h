/* SPDX-License-Identifier: GPL-2.0-only */
/* Messages for the user: standard error, one call each, safe for a terminal. */
#ifndef PMUCTL_BASE_LOG_H
#define PMUCTL_BASE_LOG_H

#include "base/base.h"

__printf(2, 3) void log_message(const char *level, const char *format, ...);

#define log_error(...)	 log_message("", __VA_ARGS__)
#define log_warning(...) log_message("warning: ", __VA_ARGS__)
#define log_note(...)	 log_message("note: ", __VA_ARGS__)

#endif
