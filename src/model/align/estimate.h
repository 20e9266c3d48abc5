/*
 * The heuristic of the A* search: a lower bound on what the rest of an alignment costs. It is
 * consistent, which means that it never drops by more than a move costs.
 *
 * Each S-component is aligned by itself with the events of the activities that it owns, and pays
 * only for those. No move is paid for twice, so their costs add up to a bound. The bound is exact
 * for a net with no parallel branches, and for branches that share nothing.
 */
#ifndef EVENTMINE_ESTIMATE_H
#define EVENTMINE_ESTIMATE_H

#include "model/align/s_components.h"

typedef struct Estimate
{
	const CostedNet *net;
	const SComponents *components;
	struct ComponentAutomaton *automata; /* one for each S-component */
	Buckets memberships;                 /* by place, into the next two */
	uint32 *member_components;
	uint32 *member_states;
	uint32 *waiting; /* the queue of relax() */
	bool *is_waiting;

	/* For the current trace. */
	Budget *budget;
	uint32 width;  /* the number of S-components, or 0 if the tables would be too large */
	double *costs; /* rows with a cost for each place of an S-component */
	uint32 *rows;  /* for each position and S-component, where its row starts */
	Size cost_capacity;
	Size row_capacity;
} Estimate;

extern Estimate *estimate_create(const CostedNet *net, const SComponents *components);

/* Writes where each S-component's token is. */
extern void estimate_locate(const Estimate *estimate, const Bag *marking, uint32 *states);

/* Forgets the current trace's tables, and takes later ones from this budget. */
extern void estimate_use_budget(Estimate *estimate, Budget *budget);

/* For an open trace, the way to the end is free once the last event is past. */
extern void estimate_prepare(Estimate *estimate, const uint32 *trace, uint32 length, bool is_open);

/* The bound on the cost of ending from these states, with no event. It needs nothing prepared. */
extern double estimate_to_end(const Estimate *estimate, const uint32 *states);

/* The bound for these states at this position. It is infinite if the net cannot end from there. */
static inline double
estimate_rest(const Estimate *estimate, const uint32 *states, uint32 position)
{
	const uint32 *rows = estimate->rows + (Size) position * estimate->width;
	double rest = 0;

	for (uint32 component = 0; component < estimate->width; component++)
		rest += estimate->costs[rows[component] + states[component]];
	return rest;
}

#endif
