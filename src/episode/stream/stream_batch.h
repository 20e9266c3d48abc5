/*
 * Decides which rows of a stream wait, are kept and are discarded, once a batch has come.
 */
#ifndef EVENTMINE_STREAM_BATCH_H
#define EVENTMINE_STREAM_BATCH_H

#include "episode/stream/nearby_rows.h"

/*
 * Stores the rows that have changed. `nearby` is NULL if all the stored rows were loaded. If the
 * nearby rows are not enough, it returns false, and has changed nothing but the loaded rows.
 */
extern bool stream_batch_take(Stream *stream, LoadedRows *stored, const Nearby *nearby,
							  StreamCounts *counts);

#endif
