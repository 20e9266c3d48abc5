/*
 * The transitions worth firing in a marking, given the next event, and where they lead. They are
 * worked out once and serve every variant.
 *
 * They form a stubborn set: the event's own transitions, what could enable those, and what competes
 * with any of them for a token. Every other transition can wait without changing the cost, so the
 * many orders of independent steps are never tried. Of those that cannot match the event and lead
 * to the same marking, only the cheapest is listed.
 */
#ifndef EVENTMINE_SUCCESSORS_H
#define EVENTMINE_SUCCESSORS_H

#include "base/containers/pair_table.h"
#include "model/align/estimate.h"
#include "model/net/markings.h"

/* In place of an activity, when no event is left. */
#define END_OF_TRACE (PG_UINT32_MAX - 1)

typedef struct Successor
{
	uint32 marking;
	uint32 activity; /* of the transition, or SILENT */
	uint32 transition;
} Successor;

typedef struct SuccessorList
{
	const Successor *items;
	uint32 count;
	bool is_final;   /* the trace is at its end, and so is the net */
	bool must_match; /* nothing is cheaper than matching the event with the one item */
} SuccessorList;

typedef struct Successors
{
	const CostedNet *net;
	Budget *budget; /* holds these, and the shortcuts and endings that are built on them */
	const Estimate *estimate;
	Markings markings;
	uint32 *states; /* for each marking, where each S-component's token is */
	Size state_capacity;
	pairs_hash *numbers; /* by marking and activity, into `known` */
	SuccessorList *known;
	Size known_capacity;
	Arena lists;

	uint32 *chosen; /* the stubborn set as it grows */
	uint32 chosen_count;
	bool *is_chosen;
	uint64 round;             /* counts the sets */
	uint64 *consumers_chosen; /* by place, the last round that chose all its consumers */
	uint64 *producers_chosen; /* and all its producers */
	Successor *found;
	uint32 *found_at; /* by marking, where `found` has the cheapest way to it, or any number */
	Size found_at_capacity;
} Successors;

extern Successors *successors_create(const CostedNet *net, const Estimate *estimate,
									 Budget *budget);

extern SuccessorList successors_of(Successors *successors, uint32 marking, uint32 next_activity);

/* For estimate_rest(). Valid until the next call of successors_of(). */
static inline const uint32 *
successors_states(const Successors *successors, uint32 marking)
{
	Assert(marking < successors->markings.dictionary.count);
	return successors->states + (Size) marking * successors->estimate->components->count;
}

#endif
