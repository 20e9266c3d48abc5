/*
 * One episode, as episode_occurrences() is given it, and what a listing of it works with.
 */
#ifndef EVENTMINE_EPISODE_H
#define EVENTMINE_EPISODE_H

#include "episode/order/poset.h"

/* Its events, stage after stage. */
typedef struct Episode
{
	uint32 size;
	uint32 *activities;
	bool *starts_stage;
} Episode;

/* An episode by the names of its activities, which are in order within each stage. */
typedef struct NamedEpisode
{
	Episode episode;
	Value *names;
} NamedEpisode;

/* Compares two Values bytewise, for qsort() and bsearch(). */
extern int episode_compare_names(const void *a, const void *b);

/* Fills in the episode's activities. Returns false, with a NOTICE, if no event has one of them. */
extern bool episode_find_activities(NamedEpisode *named, const Value *activity_names,
									uint32 activity_count);

typedef struct Listing
{
	const Poset *poset;
	Effort *effort;
	Episode episode; /* with each stage's activities in order */
	int first_width;
	bool is_serial;

	/* Gets an event for each of the episode's. Within the first stage, they come in any order. */
	void (*give)(const uint32 *events, void *state);
	void *state;
} Listing;

static inline bool
episode_ends_stage(const Episode *episode, uint32 place)
{
	return place + 1 == episode->size || episode->starts_stage[place + 1];
}

#endif
