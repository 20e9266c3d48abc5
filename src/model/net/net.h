/*
 * A Petri net with its initial and final markings. It lives in its budget, but its text may lie in
 * the context that was current when it was made.
 */
#ifndef EVENTMINE_NET_H
#define EVENTMINE_NET_H

#include "base/containers/buckets.h"
#include "base/memory/budget.h"

#define MAX_NET_NODES 100000 /* places, and transitions */
#define MAX_NET_ARCS 1000000 /* counting a marked place as one */
#define MAX_FILE_ITEMS (MAX_NET_ARCS + 2 * MAX_NET_NODES)
#define MAX_TOKENS 1000000 /* in an arc, or in a place of a given marking */

typedef struct PlaceTokens
{
	uint32 place;
	uint32 count;
} PlaceTokens;

/* A marking, or a transition's arcs. After net_finish() each place is in it once, and in order. */
typedef struct Bag
{
	PlaceTokens *items;
	Size capacity;
	uint32 count;
} Bag;

#define for_each_arc(arc, bag)                                                                     \
	for (const PlaceTokens *(arc) = (bag).items; (arc) && (arc) < (bag).items + (bag).count;       \
		 (arc)++)

typedef struct Transition
{
	const char *id;
	const char *activity; /* NULL if it is silent, and for the null activity */
	bool is_silent;
	Bag consumes;
	Bag produces;
} Transition;

typedef struct Net
{
	Budget *budget;
	const char **places; /* their ids */
	Transition *transitions;
	Bag initial;
	Bag *finals; /* a run may end in any of them */
	uint32 place_count;
	uint32 transition_count;
	uint32 final_count;
	uint32 arc_count;
	Size place_capacity;
	Size transition_capacity;
	Size final_capacity;
} Net;

/* Refuses a count above its limit, as in "the pipeline has more than 100000 steps". */
extern void net_check_limit(uint32 count, int limit, const char *whole, const char *things);

extern Net *net_create(Budget *budget);

/* An id of NULL makes one up. A pointer that these return is valid until the next of its kind. */
extern uint32 net_add_place(Net *net, const char *id);
extern Transition *net_add_transition(Net *net, const char *id, const char *activity);
extern Transition *net_add_silent(Net *net);
extern Bag *net_add_final(Net *net);

/* The bag must be one of the net's. Adding no tokens does nothing. */
extern void net_add_tokens(Net *net, Bag *bag, uint32 place, uint32 count);

/* Gives a transition an arc from one place and an arc to another. */
extern void net_connect(Net *net, Transition *transition, uint32 from, uint32 to);

/* Makes the places "source" and "sink" of a new net, with a token at the start and at the end. */
#define NET_SOURCE 0
#define NET_SINK 1
extern Net *net_create_workflow(Budget *budget);

extern Net *net_finish(Net *net);

/* For a finished bag. */
extern uint32 bag_tokens_in(const Bag *bag, uint32 place);

static inline bool
bag_is_one_token(const Bag *bag)
{
	return bag->count == 1 && bag->items[0].count == 1;
}

/* For each place, the transitions that consume from it, or else those that produce in it. */
extern Buckets net_transitions_by_place(const Net *net, bool as_consumers);

static inline uint32
first_in_bucket(const Buckets *transitions, uint32 bucket)
{
	Assert(buckets_size(transitions, bucket) > 0);
	return transitions->items[transitions->starts[bucket]];
}

#endif
