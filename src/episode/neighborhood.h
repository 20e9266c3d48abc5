/*
 * All the events that the span of an occurrence with one first stage can hold, with their order as
 * bit sets. It is found by walking the edges, so its cost does not depend on the number of origins.
 *
 * Members are numbered with the first stage first, and each after all that is before it. A span is
 * then the union of what is up to the events of the last stage.
 */
#ifndef EVENTMINE_NEIGHBORHOOD_H
#define EVENTMINE_NEIGHBORHOOD_H

#include "episode/concurrency.h"
#include "episode/member_set.h"

typedef struct TimeRange
{
	Moment earliest;
	Moment latest;
} TimeRange;

typedef struct Member
{
	uint32 event;
	uint32 activity;
	uint32 size;          /* of the first stage and what is up to this member */
	uint32 same_activity; /* the previous such member, or NO_MEMBER */
} Member;

typedef struct Neighborhood
{
	const Poset *poset;
	Effort *effort;
	int first_width;
	uint32 count;
	int words;
	Member *members;
	TimeRange *times; /* by member, of the same events as its size; needs `within` */
	uint64 *sets;     /* by member: those up to it, with itself, and those after it */
	uint64 *later;    /* the members after all of the first stage */
	uint64 *rivals;   /* the others that have one of its activities */

	/* A mark holds `base` and a member's number. Smaller ones are of earlier neighborhoods. */
	uint64 base;
	uint64 *event_marks;
	uint64 *activity_marks;

	int word_capacity;
	struct Edge *edges; /* between members */
	Size edge_count;
	Size edge_capacity;
	struct Edge *joins; /* from an event that is not after the first stage, to a member */
	Size join_count;
	Size join_capacity;
} Neighborhood;

extern Neighborhood *neighborhood_create(const Poset *poset, Effort *effort);
extern void neighborhood_free(Neighborhood *near);

extern void neighborhood_find(Neighborhood *near, const uint32 *first_stage, int width);

/*
 * Takes that of one event, and spoils it. Finds at least the events that can share a first stage
 * with it in an occurrence of several stages, since some member is soon after both.
 */
extern void neighborhood_partners(Neighborhood *near, Partners *partners);

static inline uint64 *
neighborhood_up_to(const Neighborhood *near, uint32 member)
{
	return near->sets + (Size) member * 2 * near->words;
}

static inline uint64 *
neighborhood_after(const Neighborhood *near, uint32 member)
{
	return neighborhood_up_to(near, member) + near->words;
}

/* Says whether an earlier one of the choices has the same activity, and so serves as well. */
static inline bool
neighborhood_is_outdone(const Neighborhood *near, uint32 member, const uint64 *choices)
{
	for (uint32 other = near->members[member].same_activity; other != NO_MEMBER;
		 other = near->members[other].same_activity)
		if (set_has(choices, other) && set_has(neighborhood_up_to(near, member), other))
			return true;
	return false;
}

static inline TimeRange
time_range_union(TimeRange a, TimeRange b)
{
	return (TimeRange){moment_is_before(a.earliest, b.earliest) ? a.earliest : b.earliest,
					   moment_is_before(a.latest, b.latest) ? b.latest : a.latest};
}

#endif
