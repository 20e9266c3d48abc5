#include "postgres.h"

#include "miscadmin.h"

#include "model/align/bounded_check.h"
#include "model/net/markings.h"

/*
 * Bounds the check for an unbounded net, in transitions tried and places copied. This much takes a
 * few hundredths of a second.
 */
#define MAX_CHECK_WORK 2000000

/* A run that is tried ends after this many steps for each transition of the net. */
#define WALK_ROUNDS 4

/* How often one transition has fired in all the trial runs, and where it last led. */
typedef struct Firings
{
	uint32 count;
	uint32 last_run;
	uint32 last_result;
} Firings;

typedef struct Walker
{
	Markings *markings;
	const Buckets *consumers;
	Firings *firings;
	uint32 *places; /* that got a token in this run, the latest last */
	Size place_count;
	Size place_capacity;
	uint64 work;
} Walker;

static void
walker_push(Walker *walker, const Bag *bag)
{
	budget_reserve(walker->markings->budget, walker->places, walker->place_capacity,
				   walker->place_count + bag->count);
	for (uint32 i = 0; i < bag->count; i++)
		walker->places[walker->place_count++] = bag->items[i].place;
}

/*
 * Returns the least used transition that can take the newest token, or NULL at the end of the run.
 * A token for which a join waits does not go round its loop again.
 */
static Firings *
walker_choose(Walker *walker, uint32 run)
{
	const Markings *markings = walker->markings;
	const Buckets *consumers = walker->consumers;

	for (; walker->place_count > 0 && walker->work < MAX_CHECK_WORK; walker->place_count--)
	{
		uint32 place = walker->places[walker->place_count - 1];
		Firings *least = NULL;
		bool is_awaited = false;

		for (uint32 i = consumers->starts[place]; i < consumers->starts[place + 1]; i++)
		{
			const Bag *arcs = &markings->net->transitions[consumers->items[i]].consumes;
			Firings *firings = &walker->firings[consumers->items[i]];

			walker->work += arcs->count;
			if (markings_lack(markings, arcs))
				is_awaited = true;
			else if (least == NULL || firings->count < least->count)
				least = firings;
		}
		if (least && !(is_awaited && least->last_run == run))
			return least;
	}
	return NULL;
}

/*
 * Makes one trial run, depth first. Only one parallel branch moves at a time, so two results of the
 * same transition differ only in what its loop has left behind.
 */
static void
walk(Walker *walker, uint32 run)
{
	Markings *markings = walker->markings;
	const Net *net = markings->net;
	Firings *firings;

	markings_load(markings, INITIAL_MARKING);
	walker->place_count = 0;
	walker->work += 1 + net->initial.count;
	walker_push(walker, &net->initial);
	for (uint32 steps = 0;
		 steps < WALK_ROUNDS * net->transition_count && (firings = walker_choose(walker, run));
		 steps++)
	{
		uint32 t = firings - walker->firings;
		uint32 marking = markings_fire(markings, t);

		CHECK_FOR_INTERRUPTS();
		if (firings->last_run == run)
		{
			markings_load(markings, firings->last_result);
			markings_refuse_surplus(markings);
		}
		*firings = (Firings){firings->count + 1, run, marking};
		markings_load(markings, marking);
		walker_push(walker, &net->transitions[t].produces);
		walker->work += markings->bag.count;
	}
}

/*
 * In a net with many parallel branches, a breadth-first search spends all its work near the initial
 * marking. Trial runs reach the later parts of the net.
 */
static void
try_runs(Markings *markings, const Buckets *consumers)
{
	const Net *net = markings->net;
	Walker walker = {.markings = markings,
					 .consumers = consumers,
					 .firings = budget_array0(markings->budget, Firings, net->transition_count)};

	for (uint32 run = 1; run <= net->transition_count && walker.work < MAX_CHECK_WORK; run++)
		walk(&walker, run);
}

void
bounded_check(const Net *net, const Buckets *consumers)
{
	Budget *budget = budget_create_part(net->budget);
	Markings markings;
	uint64 work = 0;

	markings_init(&markings, net, false, budget);
	for (uint32 marking = 0; marking < markings.dictionary.count && work < MAX_CHECK_WORK;
		 marking++)
	{
		markings_load(&markings, marking);
		for (uint32 t = 0; t < net->transition_count && work < MAX_CHECK_WORK; t++, work++)
			if (markings_lack(&markings, &net->transitions[t].consumes) == NULL)
			{
				CHECK_FOR_INTERRUPTS();
				markings_fire(&markings, t);
				work += markings.result.count;
			}
	}
	if (work >= MAX_CHECK_WORK)
		try_runs(&markings, consumers);
	budget_destroy(budget);
}
