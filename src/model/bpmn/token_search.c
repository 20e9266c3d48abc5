#include "postgres.h"

#include "model/bpmn/token_search.h"
#include "model/net/markings.h"

/* The work of looking up a marking, and more for each of its places. */
#define MARKING_WORK 400
#define PLACE_WORK 30

#define NO_MARKING PG_UINT32_MAX

typedef struct Origin
{
	uint32 parent; /* the marking from which it was first reached */
	uint32 total;  /* of its tokens */
} Origin;

/* The inputs of a step, and all places that lead to them. */
typedef struct Upstream
{
	uint64 *places;
	uint32 size;
} Upstream;

typedef struct TokenSearch
{
	Scope *scope;
	Budget *budget;
	bool seeks_end;
	uint64 *matters; /* the places whose tokens are worth moving */
	Markings markings;
	Origin *origins;
	Size origin_capacity;
	uint32 *waiting;
	uint32 waiting_count;
	Size waiting_capacity;
	bool has_ended;

	/* Only in the search for bounds. */
	uint64 *can_leave;  /* the places whose token can choose not to circle for ever */
	Upstream *upstream; /* by step, found when it is first needed */
} TokenSearch;

static void
add_waiting(TokenSearch *search, uint32 marking, Origin origin)
{
	budget_reserve(search->budget, search->origins, search->origin_capacity, marking + 1);
	search->origins[marking] = origin;
	budget_reserve(search->budget, search->waiting, search->waiting_capacity,
				   search->waiting_count + 1);
	search->waiting[search->waiting_count++] = marking;
}

static TokenSearch
search_begin(Scope *scope, bool seeks_end)
{
	Budget *budget = budget_create_part(scope->budget);
	TokenSearch search = {.scope = scope,
						  .budget = budget,
						  .seeks_end = seeks_end,
						  .matters = budget_array0(budget, uint64, scope->words)};

	markings_init(&search.markings, scope->outline, true, budget);
	add_waiting(&search, INITIAL_MARKING, (Origin){NO_MARKING, 1});
	return search;
}

/* If a run keeps all the tokens of an earlier marking and gains more, it can do so for ever. */
static void
check_growth(const TokenSearch *search, uint32 total)
{
	for (uint32 earlier = search->markings.loaded; earlier != NO_MARKING;
		 earlier = search->origins[earlier].parent)
	{
		Bag before = markings_stored(&search->markings, earlier);
		uint32 covered = 0;

		while (search->origins[earlier].total < total && covered < before.count &&
			   bag_tokens_in(&search->markings.result, before.items[covered].place) >=
				   before.items[covered].count)
			covered++;
		*search->scope->work += (uint64) (covered + 1) * PLACE_WORK / 2;
		if (covered < before.count)
			continue;
		for_each_arc(arc, search->markings.result)
			if (arc->count > bag_tokens_in(&before, arc->place))
				bpmn_refuse(ERRCODE_INVALID_XML_DOCUMENT, "tokens can pile up without limit at ",
							search->scope->spots[arc->place].node, "",
							"A cycle starts a branch on each round, and does not wait for it. Join "
							"the branch before the cycle goes round again.");
	}
}

static void
visit_result(TokenSearch *search)
{
	uint32 known = search->markings.dictionary.count;
	uint32 total = 0;

	if (search->markings.result.count == 0)
	{
		search->has_ended = search->seeks_end;
		return;
	}
	if (markings_add_result(&search->markings) < known)
		return;
	for_each_arc(arc, search->markings.result)
	{
		Spot *spot = &search->scope->spots[arc->place];

		total += arc->count;
		spot->bound = Max(spot->bound, arc->count);
	}
	if (!search->seeks_end)
		check_growth(search, total);
	add_waiting(search, known, (Origin){search->markings.loaded, total});
}

/* Merges the marking, less the step's inputs, with the step's outputs. */
static void
fire(TokenSearch *search, uint32 step)
{
	const Transition *transition = &search->scope->outline->transitions[step];
	const Bag *outputs = &transition->produces;
	const Bag *bag = &search->markings.bag;
	Bag *result = &search->markings.result;
	uint32 kept = 0;
	uint32 given = 0;

	scope_spend(search->scope, MARKING_WORK + (uint64) PLACE_WORK * (bag->count + outputs->count),
				search->scope->steps[step].node);
	result->count = 0;
	while (kept < bag->count || given < outputs->count)
	{
		uint32 place = Min(kept < bag->count ? bag->items[kept].place : NOWHERE,
						   given < outputs->count ? outputs->items[given].place : NOWHERE);
		uint32 count = 0;

		if (search->markings.tokens[place] > 0)
			count = bag->items[kept++].count - bag_tokens_in(&transition->consumes, place);
		if (given < outputs->count && outputs->items[given].place == place)
			count += outputs->items[given++].count;
		if (count > 0 && (search->seeks_end || bit_set_has(search->matters, place)))
			result->items[result->count++] = (PlaceTokens){place, count};
	}
	if (search->seeks_end && search->scope->steps[step].kind == STEP_TERMINATE)
		result->count = 0;
	visit_result(search);
}

/* All the steps that take from a place have the same inputs. There must be at least one. */
static uint32
first_step(const Scope *scope, uint32 place)
{
	return first_in_bucket(&scope->consumers, place);
}

/* The place must have a token. */
static bool
can_move(const TokenSearch *search, uint32 place)
{
	const Scope *scope = search->scope;

	if (buckets_size(&scope->consumers, place) == 0 || !bit_set_has(search->matters, place))
		return false;

	uint32 step = first_step(scope, place);
	const Bag *inputs = &scope->outline->transitions[step].consumes;

	if (scope->steps[step].kind == STEP_JOIN_ANY)
	{
		*scope->work += search->markings.bag.count;
		for_each_arc(arc, search->markings.bag)
			if (bit_set_has(scope->steps[step].zone, arc->place))
				return false;
		return true;
	}

	/* The first input stands for the whole join, which is then tried once and not for each. */
	if (place != inputs->items[0].place)
		return false;
	for_each_arc(arc, *inputs)
		if (search->markings.tokens[arc->place] == 0)
		{
			*scope->work += arc - inputs->items;
			return false;
		}
	return true;
}

/* The first choice is fired last, so that a search in depth follows it first. */
static void
move(TokenSearch *search, uint32 place)
{
	const Buckets *consumers = &search->scope->consumers;

	for (uint32 i = consumers->starts[place + 1];
		 i > consumers->starts[place] && !search->has_ended; i--)
		fire(search, consumers->items[i - 1]);
}

/* Says whether moving the token could hide how full some place can get. */
static bool
drains_crowd(const Scope *scope, uint32 place)
{
	for_each_arc(arc, scope->outline->transitions[first_step(scope, place)].consumes)
		if (scope_are_concurrent(scope, arc->place, arc->place))
			return true;
	return false;
}

static const Upstream *
upstream_of(const TokenSearch *search, uint32 step)
{
	const Scope *scope = search->scope;
	Upstream *upstream = &search->upstream[step];

	if (upstream->places == NULL)
	{
		upstream->places = budget_array0(search->budget, uint64, scope->words);
		for_each_arc(arc, scope->outline->transitions[step].consumes)
			bit_set_add(upstream->places, arc->place);
		scope_add_upstream(scope, upstream->places, NOWHERE, NOWHERE);
		upstream->size = bit_set_size(upstream->places, scope->words);
	}
	return upstream;
}

/*
 * Only the hindmost token moves, and those in a cycle with it. A place then has all the tokens that
 * can come to it before the first leaves. A token that must circle for ever would never let the
 * others go on, so it does not count as the hindmost.
 */
static void
move_hindmost(TokenSearch *search)
{
	const Upstream *least = NULL;

	for_each_arc(arc, search->markings.bag)
		if (bit_set_has(search->can_leave, arc->place) && can_move(search, arc->place))
		{
			const Upstream *upstream = upstream_of(search, first_step(search->scope, arc->place));

			if (least == NULL || upstream->size < least->size)
				least = upstream;
		}
	for_each_arc(arc, search->markings.bag)
		if ((least == NULL || bit_set_has(least->places, arc->place)) &&
			can_move(search, arc->place))
			move(search, arc->place);
}

/* Returns false if no token can go first. */
static bool
expand(TokenSearch *search)
{
	const Scope *scope = search->scope;
	uint32 first = NOWHERE;

	for_each_arc(arc, search->markings.bag)
		if ((first == NOWHERE || scope->spots[arc->place].rank < scope->spots[first].rank) &&
			can_move(search, arc->place) && (search->seeks_end || !drains_crowd(scope, arc->place)))
			first = arc->place;
	if (first != NOWHERE)
		move(search, first);
	else if (!search->seeks_end)
		move_hindmost(search);
	return first != NOWHERE;
}

static bool
has_way_out(const TokenSearch *search, uint32 place)
{
	const Scope *scope = search->scope;

	for_each_in_bucket(step, scope->consumers, place)
	{
		const Bag *outputs = &scope->outline->transitions[*step].produces;
		uint32 leaving = 0;

		scope_spend(scope, (uint64) PLACE_WORK * outputs->count, scope->spots[place].node);
		for_each_arc(arc, *outputs)
			leaving += bit_set_has(search->can_leave, arc->place);
		if (leaving == outputs->count)
			return true;
	}
	return buckets_size(&scope->consumers, place) == 0;
}

static void
find_ways_out(TokenSearch *search)
{
	const Scope *scope = search->scope;

	search->can_leave = budget_array0(search->budget, uint64, scope->words);
	for (bool has_grown = true; has_grown;)
	{
		has_grown = false;
		scope_spend(scope, scope->order_count, scope->element);
		for (uint32 rank = scope->order_count; rank-- > 0;)
			if (!bit_set_has(search->can_leave, scope->order[rank]) &&
				has_way_out(search, scope->order[rank]))
			{
				bit_set_add(search->can_leave, scope->order[rank]);
				has_grown = true;
			}
	}
}

/*
 * A search in breadth. It forgets the tokens that lead neither to an inclusive join nor to a place
 * that may have several.
 */
void
token_search_bounds(Scope *scope)
{
	TokenSearch search = search_begin(scope, false);

	for (uint32 place = 0; place < scope->outline->place_count; place++)
		if (scope_are_concurrent(scope, place, place))
			bit_set_add(search.matters, place);
	if (bit_set_size(search.matters, scope->words) > 0)
	{
		for (uint32 i = 0; i < scope->join_count; i++)
			for_each_arc(arc, scope->outline->transitions[scope->joins[i]].consumes)
				bit_set_add(search.matters, arc->place);
		scope_add_upstream(scope, search.matters, NOWHERE, NOWHERE);
		search.upstream = budget_array0(search.budget, Upstream, scope->outline->transition_count);
		find_ways_out(&search);
		for (uint32 marking = 0; marking < search.markings.dictionary.count; marking++)
		{
			markings_load(&search.markings, marking);
			(void) expand(&search);
		}
	}
	budget_destroy(search.budget);
}

static void
add_inputs_of_endings(const TokenSearch *search, bool of_skips)
{
	const Net *net = search->scope->outline;

	for (uint32 step = 0; step < net->transition_count; step++)
		if (net->transitions[step].produces.count == 0 &&
			(search->scope->steps[step].kind == STEP_SKIP) == of_skips)
			for_each_arc(arc, net->transitions[step].consumes)
				bit_set_add(search->matters, arc->place);
}

/* Follows a token that cannot end, to a subprocess that cannot end or else into a cycle. */
static const BpmnElement *
find_trap(const Scope *scope, uint32 place)
{
	for (uint32 moves = 0; moves < scope->outline->place_count; moves++)
	{
		uint32 next = place;

		if (scope->spots[place].inner && scope->spots[place].inner->stuck)
			return scope->spots[place].inner->stuck;
		for_each_in_bucket(step, scope->consumers, place)
			if (scope->outline->transitions[*step].produces.count > 0)
				next = scope->outline->transitions[*step].produces.items[0].place;
		if (next == place)
			break;
		place = next;
	}
	return scope->spots[place].node;
}

/* A join that waits is to blame only if no token is trapped. */
static const BpmnElement *
find_culprit(const TokenSearch *search)
{
	for_each_arc(arc, search->markings.bag)
		if (!bit_set_has(search->matters, arc->place))
			return find_trap(search->scope, arc->place);

	uint32 first = search->markings.bag.items[0].place;

	for_each_arc(arc, search->markings.bag)
		if (search->scope->spots[arc->place].rank < search->scope->spots[first].rank)
			first = arc->place;

	const BpmnElement *node = search->scope->spots[first].node;

	return node->scope && node->scope->stuck ? node->scope->stuck : node;
}

/*
 * A search in depth. A token with no way to an end is left where it is, or it could circle for ever
 * while another is never moved to a terminate event.
 */
void
token_search_end(Scope *scope)
{
	TokenSearch search = search_begin(scope, true);
	const BpmnElement *culprit = NULL;

	add_inputs_of_endings(&search, false);
	scope_add_upstream(scope, search.matters, NOWHERE, NOWHERE);
	add_inputs_of_endings(&search, true);
	while (search.waiting_count > 0 && !search.has_ended)
	{
		markings_load(&search.markings, search.waiting[--search.waiting_count]);
		if (!expand(&search) && culprit == NULL)
			culprit = find_culprit(&search);
	}
	if (!search.has_ended)
		scope->stuck = culprit ? culprit : scope->element;
	budget_destroy(search.budget);
}
