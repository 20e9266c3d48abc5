#include "postgres.h"

#include "miscadmin.h"

#include "model/net/markings.h"

#define MAX_TOKENS_IN_PLACE 1000000000

#define SPARE_ITEMS (VALUE_READABLE_BYTES / sizeof(PlaceTokens))

typedef struct Lineage
{
	uint32 parent;
	uint32 records; /* how many markings on its path had more tokens than all before them */
	uint64 most_tokens;
} Lineage;

uint32
markings_add_result(Markings *markings)
{
	Value bytes = {.data = (char *) markings->result.items,
				   .length = markings->result.count * sizeof(PlaceTokens)};
	uint32 marking;

	dictionary_add(&markings->dictionary, &bytes, 1, &marking);
	return marking;
}

static uint64
count_tokens(const Bag *bag)
{
	uint64 tokens = 0;

	for (uint32 i = 0; i < bag->count; i++)
		tokens += bag->items[i].count;
	return tokens;
}

void
markings_init(Markings *markings, const Net *net, bool is_bounded, Budget *budget)
{
	Size room = net->place_count + SPARE_ITEMS;

	*markings = (Markings){.net = net,
						   .budget = budget,
						   .bag.items = budget_array(budget, PlaceTokens, room),
						   .tokens = budget_array0(budget, uint32, net->place_count),
						   .result.items = budget_array0(budget, PlaceTokens, room)};
	dictionary_init(&markings->dictionary, budget, dictionary_random_seed());
	for_each_arc(tokens, net->initial)
		markings->result.items[markings->result.count++] = *tokens;
	markings_load(markings, markings_add_result(markings));
	if (is_bounded)
		return;
	budget_reserve(budget, markings->lineages, markings->lineage_capacity, 1);
	markings->lineages[INITIAL_MARKING] = (Lineage){.most_tokens = count_tokens(&net->initial)};
}

void
markings_load(Markings *markings, uint32 marking)
{
	Bag *bag = &markings->bag;
	Bag stored = markings_stored(markings, marking);

	for (uint32 i = 0; i < bag->count; i++)
		markings->tokens[bag->items[i].place] = 0;
	memcpy(bag->items, stored.items, stored.count * sizeof(PlaceTokens));
	bag->count = stored.count;
	for (uint32 i = 0; i < bag->count; i++)
		markings->tokens[bag->items[i].place] = bag->items[i].count;
	markings->loaded = marking;
}

/*
 * If `bag` strictly covers the loaded marking, returns a place in which it has more tokens.
 * Otherwise returns NULL.
 */
static const PlaceTokens *
find_surplus(const Markings *markings, const Bag *bag)
{
	const PlaceTokens *surplus = NULL;
	uint32 covered = 0;

	for_each_arc(item, *bag)
	{
		uint32 earlier = markings->tokens[item->place];

		covered += earlier > 0 && item->count >= earlier;
		if (surplus == NULL && item->count > earlier)
			surplus = item;
	}
	return covered == markings->bag.count ? surplus : NULL;
}

void
markings_refuse_surplus(const Markings *markings)
{
	const PlaceTokens *surplus = find_surplus(markings, &markings->result);

	if (surplus)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("the model is unbounded: tokens can pile up without end in place \"%s\"",
					   markings->net->places[surplus->place]),
				errhint("Look for a loop that leaves a token behind, or a transition that "
						"consumes nothing. model_map draws the net."));
}

static void
compare_with_ancestors(Markings *markings, uint32 marking)
{
	uint32 parent = markings->loaded;

	while (marking != INITIAL_MARKING)
	{
		CHECK_FOR_INTERRUPTS();
		marking = markings->lineages[marking].parent;
		markings_load(markings, marking);
		markings_refuse_surplus(markings);
	}
	markings_load(markings, parent);
}

/*
 * By Dickson's lemma, every infinite firing sequence of distinct markings reaches one that covers
 * an earlier one. That holds for any infinite subsequence too, so it is enough to compare a marking
 * with its ancestors at the 1st, 2nd, 4th, 8th and so on new record of tokens on its path.
 */
static void
trace_lineage(Markings *markings, uint32 marking)
{
	uint64 tokens = count_tokens(&markings->result);

	budget_reserve(markings->budget, markings->lineages, markings->lineage_capacity, marking + 1);

	Lineage *lineage = &markings->lineages[marking];

	*lineage = markings->lineages[markings->loaded];
	lineage->parent = markings->loaded;
	if (tokens <= lineage->most_tokens)
		return;
	lineage->most_tokens = tokens;
	lineage->records++;
	if ((lineage->records & (lineage->records - 1)) == 0)
		compare_with_ancestors(markings, marking);
}

uint32
markings_fire(Markings *markings, uint32 transition)
{
	const Bag *bags[] = {&markings->bag, &markings->net->transitions[transition].produces,
						 &markings->net->transitions[transition].consumes};
	uint32 next[lengthof(bags)] = {0};
	Bag *result = &markings->result;
	uint32 known = markings->dictionary.count;

	Assert(markings_lack(markings, &markings->net->transitions[transition].consumes) == NULL);
	for (result->count = 0; next[0] < bags[0]->count || next[1] < bags[1]->count;)
	{
		PlaceTokens sum = {.place = PG_UINT32_MAX};

		for (int i = 0; i < 2; i++)
			if (next[i] < bags[i]->count)
				sum.place = Min(sum.place, bags[i]->items[next[i]].place);
		for (int i = 0; i < 3; i++)
			if (next[i] < bags[i]->count && bags[i]->items[next[i]].place == sum.place)
				sum.count += (i < 2 ? 1 : -1) * bags[i]->items[next[i]++].count;
		if (sum.count > MAX_TOKENS_IN_PLACE)
			ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
					errmsg("place \"%s\" of the model can hold more than %d tokens",
						   markings->net->places[sum.place], MAX_TOKENS_IN_PLACE),
					errhint("Check the weights of its arcs."));
		result->items[result->count] = sum;
		result->count += sum.count > 0;
	}

	uint32 marking = markings_add_result(markings);

	if (marking == known && markings->lineages)
		trace_lineage(markings, marking);
	return marking;
}
