/*
 * Users' text in messages.
 */
#ifndef EVENTMINE_EXCERPT_H
#define EVENTMINE_EXCERPT_H

#include "core/clip.h"

/* A terminated copy of at most `limit` bytes, with three dots after them if there were more. */
static inline char *
excerpt(const char *start, Size length, int limit)
{
	int shown = clip_bytes(start, length, limit);

	return psprintf("%.*s%s", shown, start, (Size) shown < length ? "..." : "");
}

#endif
