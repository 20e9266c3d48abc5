/*
 * The row of each stream in eventmine._episode_stream. It is also the stream's lock.
 */
#ifndef EVENTMINE_STREAM_CATALOG_H
#define EVENTMINE_STREAM_CATALOG_H

#include "episode/mine/request.h"

typedef struct StreamCounts
{
	int64 accepted;
	int64 waiting;
	int64 unmatched;
	int64 late;
} StreamCounts;

typedef struct Stream
{
	const char *name;
	EpisodeRequest request;
	int64 max_wait;
	RowShape shape;    /* once it has accepted a row */
	int decimals;      /* of the finest ts so far, which set the unit of the stored stamps */
	bool renumbers;    /* seq has been seen to start again in each case */
	bool has_presumed; /* before that, it discarded a row whose clock only another case had met */

	/* Its rows have the places from the first up to the next. */
	int64 first_place;
	int64 next_place;

	StreamCounts totals;
	int64 window_events;
	double latest_drift;  /* or NaN */
	TransactionId writer; /* of this state */
} Stream;

extern void stream_create(const Stream *stream);
extern void stream_drop(const char *name);

/*
 * A role that may append may also change the tables directly. So whatever the code relies on is
 * checked, and this is the error.
 */
extern void stream_refuse_damaged(const Stream *stream, const char *problem)
	__attribute__((noreturn));

/* Reads it under the active snapshot. */
extern Stream stream_find(const char *name);

/* Waits for other appends, and pushes a snapshot that shows their rows. stream_save() pops it. */
extern Stream stream_lock(const char *name);
extern void stream_save(const Stream *stream);

/* A window that has left nothing out needs no ts, which a stored stream of cases may lack. */
static inline EpisodeRequest
stream_read_request(const Stream *stream)
{
	EpisodeRequest request = stream->request;

	if (stream->window_events + stream->totals.waiting == stream->totals.accepted)
		request.window = (WindowRule){0};
	return request;
}

#endif
