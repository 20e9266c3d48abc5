/*
 * Turns each match into its values, in the process that found it, and hands the matches of all the
 * processes to the leader in the order of their last rows.
 *
 * Matches with the same last row are of one group, and keep the order in which they were added.
 */
#ifndef EVENTMINE_MATCH_OUTPUT_H
#define EVENTMINE_MATCH_OUTPUT_H

#include "pattern/run/input.h"
#include "pattern/run/selection.h"

/* A match, for GOAL_EVENTS. Its events follow. */
typedef struct ListedMatch
{
	TimestampTz decided_at;
	uint32 event_count;
	bool has_time;
	bool is_complete;
} ListedMatch;

/* If it has an id, that follows as a text. */
typedef struct ListedEvent
{
	int16 variable;
	int16 has_id;
} ListedEvent;

static inline const ListedEvent *
listed_first_event(const ListedMatch *match)
{
	return (const ListedEvent *) (match + 1);
}

static inline const text *
listed_event_id(const ListedEvent *event)
{
	Assert(event->has_id);
	return (const text *) (event + 1);
}

static inline const ListedEvent *
listed_next_event(const ListedEvent *event)
{
	Size id_bytes = event->has_id ? INTALIGN(VARSIZE(listed_event_id(event))) : 0;

	return (const ListedEvent *) ((const char *) (event + 1) + id_bytes);
}

/* Takes the matches, in the leader. */
typedef struct MatchReceiver
{
	/* Gets a ListedMatch, or for GOAL_RETURNED a record (record.h) of the returned columns. */
	void (*give)(void *state, const void *match);

	/* Forgets all that it has been given. */
	void (*start_again)(void *state);
	void *state;
} MatchReceiver;

typedef struct MatchOutput MatchOutput;

/* It takes about `memory` bytes, and past that a temporary file. */
extern MatchOutput *match_output_create(const Search *search, const InputRows *rows,
										MatchReceiver receiver, Workers *workers, Size memory);

/* Comes before each pass over the rows, and forgets the matches of any earlier one. */
extern void match_output_begin(MatchOutput *output);

/* A `give` for a selection, whose state is the output. */
extern void match_output_add(void *state, const Match *match);

/* Collective. The leader's receiver has had every match when it returns. */
extern void match_output_finish(MatchOutput *output);

#endif
