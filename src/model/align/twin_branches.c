#include "postgres.h"

#include "lib/stringinfo.h"
#include "miscadmin.h"

#include "base/containers/name_set.h"
#include "model/align/twin_branches.h"

#define NO_PLACE PG_UINT32_MAX

/* It describes the net as it was before any place was added. */
typedef struct Branches
{
	Net *net;
	Buckets consumers;
	Buckets producers;
	bool *is_marked; /* at the start or at an end */
	uint32 *after;   /* by place, the one to which its step leads, or NO_PLACE if it has no step */
} Branches;

static uint32
find_place_after(const Branches *branches, uint32 place)
{
	uint32 next = NO_PLACE;

	for_each_in_bucket(t, branches->consumers, place)
	{
		const Transition *transition = &branches->net->transitions[*t];

		if (!bag_is_one_token(&transition->consumes) || !bag_is_one_token(&transition->produces) ||
			(next != NO_PLACE && next != transition->produces.items[0].place))
			return NO_PLACE;
		next = transition->produces.items[0].place;
	}
	if (next == NO_PLACE || branches->is_marked[place] || branches->is_marked[next] ||
		buckets_size(&branches->producers, next) != buckets_size(&branches->consumers, place))
		return NO_PLACE;
	return next;
}

/* Writes what twins have in common. Returns false if no branch begins at the place. */
static bool
describe_branch(const Branches *branches, uint32 place, StringInfo out)
{
	const Transition *transitions = branches->net->transitions;

	if (branches->after[place] == NO_PLACE || buckets_size(&branches->producers, place) != 1)
		return false;

	uint32 split = first_in_bucket(&branches->producers, place);

	if (transitions[split].produces.count == 1 ||
		bag_tokens_in(&transitions[split].produces, place) != 1)
		return false;
	resetStringInfo(out);
	for (; branches->after[place] != NO_PLACE; place = branches->after[place])
	{
		for_each_in_bucket(t, branches->consumers, place)
			if (transitions[*t].activity)
				appendStringInfo(out, "%zu:%s", strlen(transitions[*t].activity),
								 transitions[*t].activity);
			else
				appendStringInfoString(out, transitions[*t].is_silent ? "tau" : "null");
		appendStringInfoChar(out, ',');
	}
	if (buckets_size(&branches->consumers, place) != 1)
		return false;

	uint32 join = first_in_bucket(&branches->consumers, place);

	appendStringInfo(out, "from %u to %u", split, join);
	return bag_tokens_in(&transitions[join].consumes, place) == 1;
}

/* Takes the first places of two twins. The runs stay the same if it stops at any step. */
static void
put_in_order(const Branches *branches, uint32 earlier, uint32 later)
{
	Net *net = branches->net;

	while (branches->after[later] != NO_PLACE && net->place_count < MAX_NET_NODES &&
		   net->arc_count + 2 * buckets_size(&branches->consumers, later) <= MAX_NET_ARCS)
	{
		/* An error about the new place names the one whose tokens wait for it. */
		uint32 turn = net_add_place(net, net->places[later]);

		for_each_in_bucket(t, branches->consumers, earlier)
			net_add_tokens(net, &net->transitions[*t].produces, turn, 1);
		for_each_in_bucket(t, branches->consumers, later)
			net_add_tokens(net, &net->transitions[*t].consumes, turn, 1);
		earlier = branches->after[earlier];
		later = branches->after[later];
	}
}

void
twin_branches_order(Net *net)
{
	Budget *budget = budget_create_part(net->budget);
	uint32 places = net->place_count;
	Branches branches = {.net = net,
						 .consumers = net_transitions_by_place(net, true),
						 .producers = net_transitions_by_place(net, false),
						 .is_marked = budget_array0(budget, bool, places),
						 .after = budget_array(budget, uint32, places)};
	uint32 *twin_before = budget_array(budget, uint32, places); /* by a branch's first place */
	uint32 *last_of_kind = budget_array(budget, uint32, places);
	NameSet kinds;
	StringInfoData description;

	for_each_arc(tokens, net->initial)
		branches.is_marked[tokens->place] = true;
	for (uint32 i = 0; i < net->final_count; i++)
		for_each_arc(tokens, net->finals[i])
			branches.is_marked[tokens->place] = true;
	for (uint32 place = 0; place < places; place++)
		branches.after[place] = find_place_after(&branches, place);
	name_set_init(&kinds, budget);
	initStringInfo(&description);
	for (uint32 place = 0; place < places; place++)
	{
		CHECK_FOR_INTERRUPTS();
		twin_before[place] = NO_PLACE;
		if (!describe_branch(&branches, place, &description))
			continue;

		uint32 known = name_set_count(&kinds);
		uint32 kind = name_set_add(&kinds, value_of_string(description.data));

		if (kind < known)
			twin_before[place] = last_of_kind[kind];
		last_of_kind[kind] = place;
	}
	for (uint32 place = 0; place < places; place++)
		if (twin_before[place] != NO_PLACE)
			put_in_order(&branches, twin_before[place], place);
	pfree(description.data);
	buckets_free(net->budget, &branches.consumers);
	buckets_free(net->budget, &branches.producers);
	budget_destroy(budget);
}
