#include "postgres.h"

#include "miscadmin.h"

#include "process/markings.h"

#define MAX_TOKENS_IN_PLACE 1000000000

/* In transitions tried and places copied: a few hundredths of a second. */
#define MAX_CHECK_WORK 2000000

#define SPARE_ITEMS (VALUE_READABLE_BYTES / sizeof(Tokens))

typedef struct Lineage
{
	uint32 parent;
	uint32 records; /* how often the number of tokens has reached a new high on the way */
	uint64 most_tokens;
} Lineage;

static Bag
roomy_bag(const Net *net)
{
	return (Bag){.items = budget_array0(net->budget, Tokens, net->place_count + SPARE_ITEMS)};
}

static uint32
add_result(Markings *markings)
{
	Value bytes = {.data = (char *) markings->result.items,
				   .length = markings->result.count * sizeof(Tokens)};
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
markings_init(Markings *markings, const Net *net, bool is_bounded)
{
	*markings = (Markings){.net = net,
						   .bag = roomy_bag(net),
						   .tokens = budget_array0(net->budget, uint32, net->place_count),
						   .result = roomy_bag(net)};
	dictionary_init(&markings->dictionary, net->budget, dictionary_random_seed());
	for (uint32 i = 0; i < net->initial.count; i++)
		markings->result.items[markings->result.count++] = net->initial.items[i];
	markings_load(markings, add_result(markings));
	if (is_bounded)
		return;
	budget_reserve(net->budget, markings->lineages, markings->lineage_capacity, 1);
	markings->lineages[INITIAL_MARKING] = (Lineage){.most_tokens = count_tokens(&net->initial)};
}

void
markings_free(Markings *markings)
{
	Budget *budget = markings->net->budget;

	dictionary_free(&markings->dictionary);
	budget_free(budget, markings->lineages);
	budget_free(budget, markings->bag.items);
	budget_free(budget, markings->tokens);
	budget_free(budget, markings->result.items);
}

void
markings_load(Markings *markings, uint32 marking)
{
	Bag *bag = &markings->bag;
	Value bytes = dictionary_value(&markings->dictionary, marking);

	for (uint32 i = 0; i < bag->count; i++)
		markings->tokens[bag->items[i].place] = 0;
	memcpy(bag->items, bytes.data, bytes.length);
	bag->count = bytes.length / sizeof(Tokens);
	for (uint32 i = 0; i < bag->count; i++)
		markings->tokens[bag->items[i].place] = bag->items[i].count;
	markings->loaded = marking;
}

/* Returns a place in which `bag` has more than the loaded marking, if it has less in none. */
static const Tokens *
find_surplus(const Markings *markings, const Bag *bag)
{
	const Tokens *surplus = NULL;
	uint32 covered = 0;

	for (const Tokens *item = bag->items; item < bag->items + bag->count; item++)
	{
		uint32 earlier = markings->tokens[item->place];

		covered += earlier > 0 && item->count >= earlier;
		if (surplus == NULL && item->count > earlier)
			surplus = item;
	}
	return covered == markings->bag.count ? surplus : NULL;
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

		const Tokens *surplus = find_surplus(markings, &markings->result);

		if (surplus)
			ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
					errmsg("the model is unbounded: tokens can pile up without end in place \"%s\"",
						   markings->net->places[surplus->place]),
					errhint("Look for a loop that leaves a token behind, or a transition that "
							"consumes nothing. model_map draws the net."));
	}
	markings_load(markings, parent);
}

/* An endless way has endless highs, and among any endless series one marking covers an earlier. */
static void
trace_lineage(Markings *markings, uint32 marking)
{
	uint64 tokens = count_tokens(&markings->result);

	budget_reserve(markings->net->budget, markings->lineages, markings->lineage_capacity,
				   marking + 1);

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

	for (result->count = 0; next[0] < bags[0]->count || next[1] < bags[1]->count;)
	{
		Tokens sum = {.place = PG_UINT32_MAX};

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

	uint32 marking = add_result(markings);

	if (marking == known && markings->lineages)
		trace_lineage(markings, marking);
	return marking;
}

void
markings_check_bounded(const Net *net)
{
	Markings markings;
	uint64 work = 0;

	markings_init(&markings, net, false);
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
	markings_free(&markings);
}
