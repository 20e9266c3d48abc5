/*
 * Carries the runs of one group of rows from poll to poll. replay.c describes how.
 */
#ifndef EVENTMINE_REPLAY_H
#define EVENTMINE_REPLAY_H

#include "pattern/alert/kept_rows.h"
#include "pattern/run/matcher.h"

typedef struct Replay Replay;

/* The request's `since` is the last watermark, and its horizon the new one. */
extern Replay *replay_create(const MatchRequest *request, KeptRows *kept, Budget *budget);

/* Rebuilds the group's open runs. */
extern void replay_begin_group(Replay *replay, const bytea *key);

/* Takes the group's rows between the two watermarks, in order. */
extern void replay_add_row(Replay *replay, const KeyedRow *row);

/* Gives out the last matches, and stores what the next poll needs. */
extern void replay_end_group(Replay *replay);

#endif
