/* SPDX-License-Identifier: GPL-2.0-only */
/* Bounded reading of unaligned numbers in either byte order. Past the end, all reads as zero. */
#ifndef PMUCTL_PERFDATA_CURSOR_H
#define PMUCTL_PERFDATA_CURSOR_H

#include <byteswap.h>
#include <string.h>

#include "base/base.h"

struct cursor {
	const u8 *at, *end;
	bool swap, overrun;
};

static inline size_t cursor_left(const struct cursor *in)
{
	return in->end - in->at;
}

/* The next @size bytes, or NULL. */
static inline const u8 *cursor_take(struct cursor *in, u64 size)
{
	const u8 *start = in->at;

	if (size > cursor_left(in)) {
		in->overrun = true;
		in->at = in->end;
		return NULL;
	}
	/* An empty cursor may be NULL, to which C lets nothing be added. */
	if (size)
		in->at += size;
	return start;
}

static inline const u8 *cursor_take_array(struct cursor *in, u64 count, u32 size)
{
	return cursor_take(in, count > UINT32_MAX ? UINT64_MAX : count * size);
}

/* A cursor over the next @size bytes. */
static inline struct cursor cursor_part(struct cursor *in, u64 size)
{
	const u8 *start = in->at;

	cursor_take(in, size);
	return (struct cursor){ in->overrun ? in->at : start, in->at, in->swap, in->overrun };
}

static inline void cursor_copy(struct cursor *in, void *to, size_t size)
{
	const u8 *from = cursor_take(in, size);

	if (from)
		memcpy(to, from, size);
}

static inline u64 cursor_u64(struct cursor *in)
{
	u64 value = 0;

	cursor_copy(in, &value, sizeof(value));
	return in->swap ? bswap_64(value) : value;
}

static inline u32 cursor_u32(struct cursor *in)
{
	u32 value = 0;

	cursor_copy(in, &value, sizeof(value));
	return in->swap ? bswap_32(value) : value;
}

static inline u16 cursor_u16(struct cursor *in)
{
	u16 value = 0;

	cursor_copy(in, &value, sizeof(value));
	return in->swap ? bswap_16(value) : value;
}

static inline u8 cursor_u8(struct cursor *in)
{
	u8 value = 0;

	cursor_copy(in, &value, sizeof(value));
	return value;
}

/* Text up to a NUL. */
static inline const char *cursor_text(struct cursor *in)
{
	size_t length = strnlen((const char *)in->at, cursor_left(in));

	return (const char *)cursor_take(in, length + 1) ?: "";
}

#endif
