/*
 * Finds the rows of a batch that a stream has had, so that a retry changes nothing.
 */
#ifndef EVENTMINE_STREAM_REPEATS_H
#define EVENTMINE_STREAM_REPEATS_H

#include "episode/stream_rows.h"

typedef struct OriginProgress
{
	int64 last_seq; /* that has come, or PG_INT64_MIN */

	/* Its discarded row with the greatest seq, or NO_ROW. Not for use after the call. */
	uint32 farthest;
} OriginProgress;

/*
 * Removes them from the rows and their states, and notes whether the stream renumbers. Returns each
 * origin's progress, by its name.
 */
extern OriginProgress *stream_skip_repeats(Stream *stream, EventRows *rows, StreamRow *states);

#endif
