#include "postgres.h"

#include "miscadmin.h"

#include "model/align/successors.h"

static void
locate(Successors *successors, uint32 marking, const Bag *tokens)
{
	Size width = successors->estimate->components->count;

	budget_reserve(successors->budget, successors->states, successors->state_capacity,
				   (marking + 1) * width + 1);
	estimate_locate(successors->estimate, tokens, successors->states + marking * width);
	budget_reserve(successors->budget, successors->found_at, successors->found_at_capacity,
				   marking + 1);
	successors->found_at[marking] = 0;
}

Successors *
successors_create(const CostedNet *net, const Estimate *estimate, Budget *budget)
{
	uint32 transitions = net->net->transition_count;
	uint32 places = net->net->place_count;
	Successors *successors = budget_alloc(budget, sizeof(Successors));

	*successors = (Successors){.net = net,
							   .budget = budget,
							   .estimate = estimate,
							   .numbers = pair_table_create(budget),
							   .chosen = budget_array(budget, uint32, transitions),
							   .is_chosen = budget_array0(budget, bool, transitions),
							   .consumers_chosen = budget_array0(budget, uint64, places),
							   .producers_chosen = budget_array0(budget, uint64, places),
							   .found = budget_array(budget, Successor, transitions)};
	arena_init(&successors->lists, budget);
	markings_init(&successors->markings, net->net, estimate->components->cover_the_net, budget);
	locate(successors, INITIAL_MARKING, &net->net->initial);
	return successors;
}

static inline void
choose(Successors *successors, uint32 transition)
{
	if (!successors->is_chosen[transition])
		successors->chosen[successors->chosen_count++] = transition;
	successors->is_chosen[transition] = true;
}

static void
choose_bucket(Successors *successors, const Buckets *transitions, uint32 bucket)
{
	for_each_in_bucket(transition, *transitions, bucket)
		choose(successors, *transition);
}

static void
choose_consumers(Successors *successors, uint32 place)
{
	if (successors->consumers_chosen[place] != successors->round)
		choose_bucket(successors, &successors->net->consumers, place);
	successors->consumers_chosen[place] = successors->round;
}

static void
choose_producers(Successors *successors, uint32 place)
{
	if (successors->producers_chosen[place] != successors->round)
		choose_bucket(successors, &successors->net->producers, place);
	successors->producers_chosen[place] = successors->round;
}

/*
 * To reach a final marking, something must take from a place that has too many tokens or give to
 * one that has too few. Returns true if the loaded marking is final already.
 */
static bool
choose_toward_end(Successors *successors)
{
	const Net *net = successors->net->net;
	const Bag *marking = &successors->markings.bag;

	for (const Bag *final = net->finals; final < net->finals + net->final_count; final++)
	{
		const PlaceTokens *place = marking->items;

		CHECK_FOR_INTERRUPTS();
		while (place < marking->items + marking->count &&
			   place->count <= bag_tokens_in(final, place->place))
			place++;
		if (place < marking->items + marking->count)
			choose_consumers(successors, place->place);
		else if ((place = markings_lack(&successors->markings, final)))
			choose_producers(successors, place->place);
		else
			return true;
	}
	return false;
}

/*
 * Says whether another transition competes for the place's tokens. A silent one with the same arcs,
 * as in X( tau, 'a' ), does not count: it can do nothing that this one could not.
 */
static bool
has_rival(const CostedNet *net, const Transition *transition, uint32 place)
{
	for_each_in_bucket(consumer, net->consumers, place)
	{
		const Transition *other = &net->net->transitions[*consumer];

		if (other != transition && !(other->is_silent && have_same_arcs(other, transition)))
			return true;
	}
	return false;
}

static bool
must_lose_tokens(const Markings *markings, uint32 place)
{
	for (uint32 i = 0; i < markings->net->final_count; i++)
		if (bag_tokens_in(&markings->net->finals[i], place) >= markings->tokens[place])
			return false;
	return true;
}

/*
 * If the activity's only transition is enabled, has no rival, and has to fire some time, then any
 * alignment can be rearranged to match it now, at no more cost.
 */
static bool
must_match(const Successors *successors, uint32 activity)
{
	const CostedNet *net = successors->net;
	const Transition *transition =
		&net->net->transitions[first_in_bucket(&net->by_activity, activity)];
	bool has_to_fire = false;

	if (buckets_size(&net->by_activity, activity) > 1 ||
		markings_lack(&successors->markings, &transition->consumes))
		return false;
	for (uint32 arc = 0; arc < transition->consumes.count; arc++)
	{
		uint32 place = transition->consumes.items[arc].place;

		if (has_rival(net, transition, place))
			return false;
		has_to_fire = has_to_fire || must_lose_tokens(&successors->markings, place);
	}
	return has_to_fire;
}

/*
 * Adds a successor to `found`, and returns their new count. Of those that cannot match the event
 * and lead to the same marking, only the cheapest is kept.
 */
static uint32
add_found(Successors *successors, uint32 count, Successor next, uint32 next_activity)
{
	uint32 *at = &successors->found_at[next.marking];
	Successor *other = *at < count ? &successors->found[*at] : NULL;

	if (other && other->marking == next.marking && other->activity != next_activity &&
		next.activity != next_activity)
	{
		if (missing_cost(successors->net, next.activity) <
			missing_cost(successors->net, other->activity))
			*other = next;
		return count;
	}
	if (next.activity != next_activity)
		*at = count;
	successors->found[count] = next;
	return count + 1;
}

/*
 * Closes the stubborn set: a disabled transition brings in the producers of a place that it lacks,
 * and an enabled one brings in its rivals. Fires the enabled ones, and returns how many successors
 * they give.
 */
static uint32
fire_chosen(Successors *successors, uint32 next_activity, bool only_first)
{
	const CostedNet *net = successors->net;
	Markings *markings = &successors->markings;
	uint32 count = 0;

	for (uint32 i = 0; i < (only_first ? 1 : successors->chosen_count); i++)
	{
		uint32 t = successors->chosen[i];
		const Transition *transition = &net->net->transitions[t];
		const PlaceTokens *lack = markings_lack(markings, &transition->consumes);

		CHECK_FOR_INTERRUPTS();
		if (lack)
		{
			choose_producers(successors, lack->place);
			continue;
		}
		for (uint32 arc = 0; arc < transition->consumes.count; arc++)
		{
			PlaceTokens taken = transition->consumes.items[arc];

			if (bag_tokens_in(&transition->produces, taken.place) < taken.count)
				choose_consumers(successors, taken.place);
		}

		uint32 known = markings->dictionary.count;
		uint32 next = markings_fire(markings, t);

		if (next == known)
			locate(successors, next, &markings->result);
		count =
			add_found(successors, count, (Successor){next, net->activity_of[t], t}, next_activity);
	}
	return count;
}

static void
work_out(Successors *successors, uint32 marking, uint32 next_activity, SuccessorList *known)
{
	markings_load(&successors->markings, marking);
	successors->round++;
	if (next_activity != END_OF_TRACE)
		choose_bucket(successors, &successors->net->by_activity, next_activity);
	known->is_final = next_activity == END_OF_TRACE && choose_toward_end(successors);
	known->must_match = next_activity != END_OF_TRACE && must_match(successors, next_activity);
	known->count = known->is_final ? 0 : fire_chosen(successors, next_activity, known->must_match);
	Assert(!known->must_match || known->count == 1);
	known->items = NULL;
	if (known->count > 0)
		known->items = memcpy(arena_alloc(&successors->lists, known->count * sizeof(Successor)),
							  successors->found, known->count * sizeof(Successor));
	while (successors->chosen_count > 0)
		successors->is_chosen[successors->chosen[--successors->chosen_count]] = false;
}

SuccessorList
successors_of(Successors *successors, uint32 marking, uint32 next_activity)
{
	bool is_known;
	PairEntry *entry =
		pairs_insert(successors->numbers, pair_key(marking, next_activity), &is_known);

	Assert(marking < successors->markings.dictionary.count);
	Assert(next_activity == END_OF_TRACE || next_activity < successors->net->net_activities);
	if (!is_known)
	{
		entry->value = successors->numbers->members - 1;
		budget_reserve(successors->budget, successors->known, successors->known_capacity,
					   successors->numbers->members);
		work_out(successors, marking, next_activity, &successors->known[entry->value]);
	}
	return successors->known[entry->value];
}
