/*
 * The rows that the episode functions return.
 */
#ifndef EVENTMINE_RESULTS_H
#define EVENTMINE_RESULTS_H

#include "engine/call/result.h"
#include "episode/mine/occurrences.h"
#include "episode/mine/request.h"

/* Returns the tree's frequent episodes, with the greatest support first. */
extern void return_episodes(ResultSet *result, const EpisodeTree *tree, const Value *activity_names,
							const EpisodeRequest *request);

/* One row of episode_occurrences(). */
typedef struct OccurrenceEvent
{
	uint64 occurrence;
	int stage;
	Value activity;
	Value case_id;
	Value origin;
	int64 seq;
	Moment time;
} OccurrenceEvent;

extern void return_occurrence_event(ResultSet *result, const OccurrenceEvent *event,
									TimeKind time_kind);
extern void return_occurrences(ResultSet *result, const EventRows *rows, const Episode *episode,
							   const Occurrences *occurrences);

/* Both go case by case, and chain by chain. */
extern void return_clocks(ResultSet *result, const EventRows *rows, const Poset *poset,
						  Effort *effort);
extern void return_concurrent(ResultSet *result, const EventRows *rows, const Poset *poset,
							  Effort *effort);

#endif
