/*
 * An event's cone is the events after it, or those before it, that fit in one span with it. That
 * event is the apex. A cone is found only if each set of its members fits in one word.
 *
 * The apex is member 0, and each other member has a greater number than those between it and the
 * apex. The numbers may have gaps.
 */
#ifndef EVENTMINE_CONE_H
#define EVENTMINE_CONE_H

#include "episode/mine/neighborhood.h"

typedef struct MemberPair
{
	uint8 lesser;
	uint8 greater;
} MemberPair;

typedef struct Cone
{
	uint64 members;      /* those that have an activity, without the apex */
	uint64 open;         /* those of them whose spans have room for another event */
	uint64 *with;        /* by activity: those of them that have it */
	bool is_by_distance; /* each member's number is the distance of its event from the apex */

	/* By member. */
	uint32 event[WORD_MEMBERS];
	uint32 activity[WORD_MEMBERS];
	uint64 span[WORD_MEMBERS];     /* from the apex to it, with both */
	TimeRange times[WORD_MEMBERS]; /* of that span; needs `within` */

	/* The concurrent members whose two spans fit together. */
	uint32 pair_count;
	MemberPair pairs[WORD_MEMBERS * (WORD_MEMBERS - 1) / 2];
} Cone;

typedef struct ConeFinder ConeFinder;

/* It searches with the neighborhood. A cone has pairs only if it `finds_pairs`. */
extern ConeFinder *cone_finder_create(Neighborhood *near, bool finds_pairs);
extern void cone_finder_free(ConeFinder *finder);

/* The anchors to come are from `first` up to `end`, in this case. */
extern void cone_finder_begin_stretch(ConeFinder *finder, const PosetCase *one, uint32 first,
									  uint32 end);

/*
 * Returns NULL if the cone is too large. It lasts until the next in the same direction. The apex
 * must have an activity. It must be one of those anchors, or for BACKWARD an event after one.
 */
extern const Cone *cone_find(ConeFinder *finder, uint32 apex, OrderDirection direction);

static inline uint64
cone_bit(uint32 member)
{
	return UINT64CONST(1) << member;
}

/* Removes the least member from a set that is not empty, and returns it. */
static inline uint32
cone_take(uint64 *set)
{
	uint32 member = (uint32) pg_rightmost_one_pos64(*set);

	*set &= *set - 1;
	return member;
}

#endif
