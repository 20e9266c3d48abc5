#include "postgres.h"

#include "miscadmin.h"

#include "model/net/net.h"

Net *
net_create(Budget *budget)
{
	Net *net = budget_alloc0(budget, sizeof(Net));

	net->budget = budget;
	return net;
}

void
net_check_limit(uint32 count, int limit, const char *whole, const char *things)
{
	CHECK_FOR_INTERRUPTS();
	if (count > (uint32) limit)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("the %s has more than %d %s", whole, limit, things),
				errhint("Check one part of the process at a time."));
}

uint32
net_add_place(Net *net, const char *id)
{
	net_check_limit(net->place_count + 1, MAX_NET_NODES, "model", "places");
	budget_reserve(net->budget, net->places, net->place_capacity, net->place_count + 1);
	net->places[net->place_count] = id ? id : psprintf("p%u", net->place_count - NET_SINK);
	return net->place_count++;
}

Transition *
net_add_transition(Net *net, const char *id, const char *activity)
{
	net_check_limit(net->transition_count + 1, MAX_NET_NODES, "model", "transitions");
	budget_reserve(net->budget, net->transitions, net->transition_capacity,
				   net->transition_count + 1);

	Transition *transition = &net->transitions[net->transition_count++];

	*transition =
		(Transition){.id = id ? id : psprintf("t%u", net->transition_count), .activity = activity};
	return transition;
}

Transition *
net_add_silent(Net *net)
{
	Transition *transition = net_add_transition(net, NULL, NULL);

	transition->is_silent = true;
	return transition;
}

Bag *
net_add_final(Net *net)
{
	net_check_limit(net->final_count + 1, MAX_NET_NODES, "model", "final markings");
	budget_reserve(net->budget, net->finals, net->final_capacity, net->final_count + 1);
	net->finals[net->final_count] = (Bag){0};
	return &net->finals[net->final_count++];
}

void
net_add_tokens(Net *net, Bag *bag, uint32 place, uint32 count)
{
	Assert(place < net->place_count);
	if (count == 0)
		return;
	net_check_limit(++net->arc_count, MAX_NET_ARCS, "model", "arcs");
	budget_reserve(net->budget, bag->items, bag->capacity, bag->count + 1);
	bag->items[bag->count++] = (PlaceTokens){place, count};
}

void
net_connect(Net *net, Transition *transition, uint32 from, uint32 to)
{
	net_add_tokens(net, &transition->consumes, from, 1);
	net_add_tokens(net, &transition->produces, to, 1);
}

Net *
net_create_workflow(Budget *budget)
{
	Net *net = net_create(budget);

	net_add_tokens(net, &net->initial, net_add_place(net, "source"), 1);
	net_add_tokens(net, net_add_final(net), net_add_place(net, "sink"), 1);
	return net;
}

static int
compare_places(const void *a, const void *b)
{
	return (int) ((const PlaceTokens *) a)->place - (int) ((const PlaceTokens *) b)->place;
}

static void
finish_bag(const Net *net, Bag *bag)
{
	uint32 last = 0;

	CHECK_FOR_INTERRUPTS();
	if (bag->count == 0)
		return;
	qsort(bag->items, bag->count, sizeof(PlaceTokens), compare_places);
	for (uint32 i = 1; i < bag->count; i++)
	{
		if (bag->items[i].place != bag->items[last].place)
			bag->items[++last] = bag->items[i];
		else if ((bag->items[last].count += bag->items[i].count) > MAX_TOKENS)
			ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
					errmsg("the tokens given for place \"%s\" add up to more than %d",
						   net->places[bag->items[i].place], MAX_TOKENS));
	}
	bag->count = last + 1;
}

Net *
net_finish(Net *net)
{
	finish_bag(net, &net->initial);
	for (uint32 i = 0; i < net->final_count; i++)
		finish_bag(net, &net->finals[i]);
	for (uint32 i = 0; i < net->transition_count; i++)
	{
		finish_bag(net, &net->transitions[i].consumes);
		finish_bag(net, &net->transitions[i].produces);
	}
	return net;
}

uint32
bag_tokens_in(const Bag *bag, uint32 place)
{
	PlaceTokens key = {.place = place};
	const PlaceTokens *found =
		bag->count > 0 ? bsearch(&key, bag->items, bag->count, sizeof(PlaceTokens), compare_places)
					   : NULL;

	return found ? found->count : 0;
}

Buckets
net_transitions_by_place(const Net *net, bool as_consumers)
{
	uint32 *places = budget_array(net->budget, uint32, net->arc_count);
	uint32 *transitions = budget_array(net->budget, uint32, net->arc_count);
	uint32 count = 0;

	for (uint32 t = 0; t < net->transition_count; t++)
	{
		const Bag *arcs =
			as_consumers ? &net->transitions[t].consumes : &net->transitions[t].produces;

		for (uint32 i = 0; i < arcs->count; i++, count++)
		{
			Assert(i == 0 || arcs->items[i - 1].place < arcs->items[i].place);
			places[count] = arcs->items[i].place;
			transitions[count] = t;
		}
	}

	Buckets buckets = buckets_fill(net->budget, places, NULL, count, net->place_count);

	for (uint32 i = 0; i < count; i++)
		buckets.items[i] = transitions[buckets.items[i]];
	budget_free(net->budget, places);
	budget_free(net->budget, transitions);
	return buckets;
}
