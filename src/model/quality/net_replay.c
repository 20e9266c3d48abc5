/*
 * The subset construction, kept small by putting off silent steps.
 *
 * To fire an activity, only a stubborn set of transitions is tried: the activity's own, the silent
 * ones that could enable those, and the silent ones that compete with any of them for a token. Any
 * other silent step can as well come after the activity. So the orders of independent steps are
 * never tried, and a branch that may be skipped stays open until a join needs it.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "base/containers/name_set.h"
#include "base/containers/number_order.h"
#include "base/containers/pair_table.h"
#include "model/quality/net_replay.h"
#include "model/quality/silent_reach.h"

/* In place of an activity, to ask for those that are enabled. */
#define ANY_ACTIVITY PG_UINT32_MAX

/* In one state, and on the silent ways from one marking to one activity. */
#define MAX_REPLAY_MARKINGS 100000

/* Distinct numbers in the order in which they were added. It is emptied in constant time. */
typedef struct Gathering
{
	uint32 *items;
	uint32 count;
	uint32 *places; /* by number, where `items` has it, or any value */
	Size item_capacity;
	Size place_capacity;
} Gathering;

struct NetReplay
{
	const CostedNet *net;
	Budget *budget;
	Markings markings;
	SilentReach reach;

	NameSet sets;           /* of markings or of activities, as sorted numbers */
	pairs_hash *by_marking; /* with an activity, to a set */
	pairs_hash *by_state;   /* with an activity, to a set */

	Gathering stubborn;
	Gathering passed;
	Gathering matched;
	Gathering activities;
	Gathering united;
	Gathering downstream;

	uint32 *ranks; /* by place, from rank_places() */
	uint32 ranked_activity;
};

static inline bool
is_gathered(const Gathering *gathering, uint32 number)
{
	return number < gathering->place_capacity && gathering->places[number] < gathering->count &&
		   gathering->items[gathering->places[number]] == number;
}

static inline void
gather(NetReplay *replay, Gathering *gathering, uint32 number)
{
	Size known = gathering->place_capacity;

	if (is_gathered(gathering, number))
		return;
	budget_reserve(replay->budget, gathering->items, gathering->item_capacity,
				   gathering->count + 1);
	if (number >= known)
	{
		budget_reserve(replay->budget, gathering->places, gathering->place_capacity, number + 1);
		memset(gathering->places + known, 0, (gathering->place_capacity - known) * sizeof(uint32));
	}
	gathering->places[number] = gathering->count;
	gathering->items[gathering->count++] = number;
}

static void
check_marking_count(const Gathering *markings)
{
	if (markings->count > MAX_REPLAY_MARKINGS)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("the model has too many markings for its precision to be measured"),
				errdetail("One step of a case can lead through more than %d markings.",
						  MAX_REPLAY_MARKINGS),
				errhint("Look for parallel branches that share activities. align gives the "
						"fitness alone, and discover_tree measures nothing if noise is a number."));
}

/* Empties the gathering, and returns the number of its set. */
static uint32
take_set(NetReplay *replay, Gathering *gathering)
{
	uint32 count = gathering->count;

	gathering->count = 0;
	if (count == 0)
		return REPLAY_NOWHERE;
	numbers_sort(gathering->items, count);
	return name_set_add(&replay->sets, (Value){.data = (const char *) gathering->items,
											   .length = count * sizeof(uint32)});
}

static inline uint32
set_size(const NetReplay *replay, uint32 set)
{
	return dictionary_value(&replay->sets.dictionary, set).length / sizeof(uint32);
}

static inline uint32
set_member(const NetReplay *replay, uint32 set, uint32 place)
{
	uint32 member;

	memcpy(&member, dictionary_value(&replay->sets.dictionary, set).data + place * sizeof(uint32),
		   sizeof(uint32));
	return member;
}

NetReplay *
net_replay_create(const CostedNet *net)
{
	Budget *budget = budget_create_part(net->budget);
	NetReplay *replay = budget_alloc(budget, sizeof(NetReplay));

	*replay = (NetReplay){.net = net,
						  .budget = budget,
						  .reach = silent_reach_begin(net, &replay->markings, budget),
						  .ranks = budget_array(budget, uint32, net->net->place_count),
						  .ranked_activity = ANY_ACTIVITY,
						  .by_marking = pair_table_create(budget),
						  .by_state = pair_table_create(budget)};
	markings_init(&replay->markings, net->net, false, budget);
	name_set_init(&replay->sets, budget);

	/* The first two sets are REPLAY_NOWHERE and REPLAY_START. */
	(void) name_set_add(&replay->sets, value_of_string(""));
	gather(replay, &replay->united, INITIAL_MARKING);
	(void) take_set(replay, &replay->united);
	return replay;
}

void
net_replay_free(NetReplay *replay)
{
	budget_destroy(replay->budget);
}

static void
choose_silent(NetReplay *replay, const Buckets *transitions, uint32 place)
{
	for_each_in_bucket(transition, *transitions, place)
		if (replay->net->activity_of[*transition] == SILENT)
			gather(replay, &replay->stubborn, *transition);
}

/* Ranks the places by how soon a token can come to them after the activity. */
static void
rank_places(NetReplay *replay, uint32 activity)
{
	const CostedNet *net = replay->net;
	Gathering *reached = &replay->downstream;

	replay->ranked_activity = activity;
	memset(replay->ranks, 0xFF, net->net->place_count * sizeof(uint32));
	reached->count = 0;
	for_each_in_bucket(transition, net->by_activity, activity)
		gather(replay, reached, *transition);
	for (uint32 i = 0; i < reached->count; i++)
		for_each_arc(arc, net->net->transitions[reached->items[i]].produces)
			if (replay->ranks[arc->place] > i)
			{
				replay->ranks[arc->place] = i;
				for_each_in_bucket(consumer, net->consumers, arc->place)
					gather(replay, reached, *consumer);
			}
}

/*
 * Returns an arc whose place has too few tokens, or NULL. Any such arc would be right. But for a
 * join around the activity, the one from the activity's own branch leaves the other branches as
 * they are until that has ended. Any other would multiply their markings with its own.
 */
static const PlaceTokens *
choose_lack(NetReplay *replay, const Bag *arcs, uint32 activity)
{
	const PlaceTokens *chosen = NULL;

	for_each_arc(arc, *arcs)
	{
		if (replay->markings.tokens[arc->place] >= arc->count)
			continue;
		if (chosen && replay->ranked_activity != activity)
			rank_places(replay, activity);
		if (chosen == NULL || replay->ranks[arc->place] < replay->ranks[chosen->place])
			chosen = arc;
	}
	return chosen;
}

/* Fires the stubborn set of the loaded marking, into `passed` and `matched`. */
static void
fire_toward(NetReplay *replay, uint32 activity)
{
	const CostedNet *net = replay->net;

	replay->stubborn.count = 0;
	for_each_in_bucket(transition, net->by_activity, activity)
		gather(replay, &replay->stubborn, *transition);
	for (uint32 i = 0; i < replay->stubborn.count; i++)
	{
		uint32 t = replay->stubborn.items[i];
		const Bag *arcs = &net->net->transitions[t].consumes;
		const PlaceTokens *lack = choose_lack(replay, arcs, activity);

		CHECK_FOR_INTERRUPTS();
		if (lack)
		{
			choose_silent(replay, &net->producers, lack->place);
			continue;
		}
		for_each_arc(arc, *arcs)
			if (bag_tokens_in(&net->net->transitions[t].produces, arc->place) < arc->count)
				choose_silent(replay, &net->consumers, arc->place);
		gather(replay, net->activity_of[t] == SILENT ? &replay->passed : &replay->matched,
			   markings_fire(&replay->markings, t));
	}
}

/* Returns the set of markings after silent steps and then the activity. */
static uint32
find_successors(NetReplay *replay, uint32 marking, uint32 activity)
{
	replay->passed.count = 0;
	gather(replay, &replay->passed, marking);
	for (uint32 done = 0; done < replay->passed.count; done++)
	{
		markings_load(&replay->markings, replay->passed.items[done]);
		fire_toward(replay, activity);
		check_marking_count(&replay->passed);
		check_marking_count(&replay->matched);
	}
	return take_set(replay, &replay->matched);
}

/* Returns the set of activities that can fire after silent steps. */
static uint32
find_enabled(NetReplay *replay, uint32 marking)
{
	SilentReach *reach = &replay->reach;

	markings_load(&replay->markings, marking);
	silent_reach_spread(reach);
	for (uint32 i = 0; i < reach->visible_count; i++)
	{
		uint32 activity = replay->net->activity_of[reach->visible[i]];

		if (!is_gathered(&replay->activities, activity) &&
			(silent_reach_is_certain(reach, reach->visible[i]) ||
			 find_successors(replay, marking, activity) != REPLAY_NOWHERE))
			gather(replay, &replay->activities, activity);
	}
	return take_set(replay, &replay->activities);
}

static uint32
answer_for_marking(NetReplay *replay, uint32 marking, uint32 activity)
{
	bool is_known;
	PairEntry *entry = pairs_insert(replay->by_marking, pair_key(marking, activity), &is_known);

	if (!is_known)
		entry->value = activity == ANY_ACTIVITY ? find_enabled(replay, marking)
												: find_successors(replay, marking, activity);
	return entry->value;
}

/* Unites the answers for the state's markings. */
static uint32
answer_for_state(NetReplay *replay, uint32 state, uint32 activity)
{
	uint32 markings = set_size(replay, state);
	bool is_known;

	if (markings == 1)
		return answer_for_marking(replay, set_member(replay, state, 0), activity);

	PairEntry *entry = pairs_insert(replay->by_state, pair_key(state, activity), &is_known);

	if (is_known)
		return entry->value;
	for (uint32 i = 0; i < markings; i++)
	{
		uint32 set = answer_for_marking(replay, set_member(replay, state, i), activity);

		CHECK_FOR_INTERRUPTS();
		for (uint32 place = 0; place < set_size(replay, set); place++)
			gather(replay, &replay->united, set_member(replay, set, place));
		check_marking_count(&replay->united);
	}
	entry->value = take_set(replay, &replay->united);
	return entry->value;
}

uint32
net_replay_step(NetReplay *replay, uint32 state, uint32 activity)
{
	return activity < replay->net->net_activities ? answer_for_state(replay, state, activity)
												  : REPLAY_NOWHERE;
}

uint32
net_replay_enabled(NetReplay *replay, uint32 state)
{
	return set_size(replay, answer_for_state(replay, state, ANY_ACTIVITY));
}
