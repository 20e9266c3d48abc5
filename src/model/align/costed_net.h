/*
 * A net made ready for searching: its activities numbered, their costs, and its arcs by place.
 */
#ifndef EVENTMINE_COSTED_NET_H
#define EVENTMINE_COSTED_NET_H

#include "utils/jsonb.h"

#include "base/containers/buckets.h"
#include "base/containers/name_set.h"
#include "model/net/net.h"

#define SILENT PG_UINT32_MAX
#define NO_TRANSITION PG_UINT32_MAX
#define MAX_COST 1e15

typedef struct MoveCosts
{
	double unexpected;
	double missing;
} MoveCosts;

typedef struct CostedNet
{
	const Net *net;
	Budget *budget;
	NameSet activities; /* first the net's, then those that only have costs, then any others */
	uint32 net_activities;
	uint32 costed_activities;
	uint32 *activity_of; /* each transition, or SILENT */

	/* Costs are multiplied by this power of ten, so that they are whole and add up exactly. */
	double scale;
	MoveCosts *costs;
	double least_cost;       /* of a deviation in any of the net's activities */
	bool *is_named_in_costs; /* each of the net's activities */

	/* Each bucket lists transitions, in the order of their numbers. */
	Buckets by_activity;
	Buckets consumers; /* by place */
	Buckets producers;
} CostedNet;

/* It may add places to the net (twin_branches.h). `costs` may be NULL. */
extern CostedNet *costed_net_create(Net *net, Jsonb *costs);

/* Returns the number of each of a source's activities, and adds those that the net lacks. */
extern uint32 *costed_net_number(CostedNet *net, const Value *names, uint32 count);

extern bool have_same_arcs(const Transition *a, const Transition *b);

static inline double
unexpected_cost(const CostedNet *net, uint32 activity)
{
	return activity < net->costed_activities ? net->costs[activity].unexpected : net->scale;
}

static inline double
missing_cost(const CostedNet *net, uint32 activity)
{
	Assert(activity == SILENT || activity < net->costed_activities);
	return activity == SILENT ? 0 : net->costs[activity].missing;
}

#endif
