/*
 * Finds the rows of a batch that a stream has had, so that a retry changes nothing.
 */
#ifndef EVENTMINE_STREAM_REPEATS_H
#define EVENTMINE_STREAM_REPEATS_H

#include "episode/stream_rows.h"

typedef struct OriginProgress
{
	int64 last_seq; /* that has come, or PG_INT64_MIN */
	bool renumbers; /* it has had one seq in two cases */
	uint32
		farthest; /* its discarded row with the greatest seq, or NO_ROW; not for after the call */
} OriginProgress;

/* Removes them from the rows and their states. Returns each origin's progress, by its name. */
extern OriginProgress *stream_skip_repeats(EventRows *rows, StreamRow *states);

#endif
