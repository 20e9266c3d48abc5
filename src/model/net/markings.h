/*
 * The markings of a net that have been reached, numbered from the initial one at 0. Each takes 8
 * bytes for each marked place, and about 60 more.
 *
 * Unless the net is known to be bounded, new markings are compared with those on the path to them.
 * A marking that covers an earlier one and has more tokens shows that the net is unbounded, which
 * is an error. By Dickson's lemma, no search can go on for ever without finding such a pair.
 */
#ifndef EVENTMINE_MARKINGS_H
#define EVENTMINE_MARKINGS_H

#include "base/containers/dictionary.h"
#include "model/net/net.h"

#define INITIAL_MARKING 0

typedef struct Markings
{
	const Net *net;
	Budget *budget;
	Dictionary dictionary;
	struct Lineage *lineages; /* NULL for a net that is known to be bounded */
	Size lineage_capacity;

	/* The loaded marking, as a bag and by place. */
	uint32 loaded;
	Bag bag;
	uint32 *tokens;

	Bag result; /* has room for every place */
} Markings;

/* They last as long as the budget. */
extern void markings_init(Markings *markings, const Net *net, bool is_bounded, Budget *budget);
extern void markings_load(Markings *markings, uint32 marking);

/*
 * Fires a transition that is enabled in the loaded marking. Returns the number of the marking that
 * follows, and leaves its tokens in `result`.
 */
extern uint32 markings_fire(Markings *markings, uint32 transition);

/* For a caller that fires by rules of its own, and so has begun with `is_bounded`. */
extern uint32 markings_add_result(Markings *markings);

/*
 * Refuses the net if `result` strictly covers the loaded marking. The loaded marking must lead to
 * it, so that the same firings could be repeated for ever.
 */
extern void markings_refuse_surplus(const Markings *markings);

/* It is valid until the next marking is added. */
static inline Bag
markings_stored(const Markings *markings, uint32 marking)
{
	Value bytes = dictionary_value(&markings->dictionary, marking);

	return (Bag){.items = (PlaceTokens *) bytes.data, .count = bytes.length / sizeof(PlaceTokens)};
}

/* Returns an arc whose place has too few tokens in the loaded marking, or NULL. */
static inline const PlaceTokens *
markings_lack(const Markings *markings, const Bag *arcs)
{
	for (uint32 i = 0; i < arcs->count; i++)
		if (markings->tokens[arcs->items[i].place] < arcs->items[i].count)
			return &arcs->items[i];
	return NULL;
}

#endif
