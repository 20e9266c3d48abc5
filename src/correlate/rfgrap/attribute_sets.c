#include "postgres.h"

#include "base/containers/buckets.h"
#include "base/memory/progress.h"
#include "correlate/rfgrap/attribute_sets.h"

#define CLIMBERS 64
#define MOVERS 8

void
attribute_sets_init(AttributeSets *sets, Budget *budget, uint32 value_count)
{
	*sets = (AttributeSets){.budget = budget,
							.of_value = budget_array0(budget, uint32, value_count),
							.value_count = value_count,
							.node_count = 1,
							.first_new = 1};
	budget_reserve(budget, sets->nodes, sets->node_capacity, 1);
	sets->nodes[EMPTY_SET] = (SetNode){0};
}

void
attribute_sets_free(AttributeSets *sets)
{
	budget_free(sets->budget, sets->of_value);
	budget_free(sets->budget, sets->nodes);
}

static pg_noinline uint32
extend_set(AttributeSets *sets, uint32 parent, int attribute)
{
	uint32 extended = sets->node_count++;

	if (extended == PG_INT32_MAX)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("source's values occur in more than %d combinations of attributes",
					   PG_INT32_MAX),
				errhint("Read fewer events or attributes."));
	budget_reserve(sets->budget, sets->nodes, sets->node_capacity, sets->node_count);
	sets->nodes[extended] = (SetNode){.parent = parent,
									  .successor = extended,
									  .last = (AttributeNumber) attribute,
									  .size = sets->nodes[parent].size + 1};
	return sets->nodes[parent].successor = extended;
}

/*
 * Moves values to the successors of their sets, until it meets a set that has none yet, and returns
 * how many it has moved. It reads several values' sets before it writes any, or else a repeated
 * value would stall on its own store.
 */
static inline Size
move_to_known_sets(uint32 *of_value, const SetNode *nodes, uint32 first_new, const uint32 *values,
				   Size count)
{
	Size done = 0;

	for (; done + MOVERS <= count; done += MOVERS)
	{
		uint32 successors[MOVERS];

#pragma GCC unroll 8
		for (int i = 0; i < MOVERS; i++)
			if (unlikely((successors[i] = nodes[of_value[values[done + i]]].successor) < first_new))
				return done;
#pragma GCC unroll 8
		for (int i = 0; i < MOVERS; i++)
			of_value[values[done + i]] = successors[i];
	}
	return done;
}

void
attribute_sets_add(AttributeSets *sets, int attribute, const uint32 *values, Size count)
{
	uint32 *of_value = sets->of_value;
	const SetNode *nodes = sets->nodes;

	if (nodes[sets->node_count - 1].last != attribute)
		sets->first_new = sets->node_count;

	uint32 first_new = sets->first_new;

	for (Size i = 0; i < count; i++)
	{
		i += move_to_known_sets(of_value, nodes, first_new, values + i, count - i);
		if (i == count)
			break;

		uint32 *set = &of_value[values[i]];
		uint32 successor = nodes[*set].successor;

		if (unlikely(successor < first_new))
		{
			successor = extend_set(sets, *set, attribute);
			nodes = sets->nodes;
		}
		*set = successor;
	}
	CHECK_FOR_INTERRUPTS();
}

void
mentions_reserve(Mentions *mentions, Budget *budget, Size capacity)
{
	mentions->values = budget_resize(budget, mentions->values, capacity * sizeof(uint32));
	mentions->attributes = budget_resize(budget, mentions->attributes, capacity * sizeof(uint32));
	mentions->capacity = capacity;
}

void
attribute_sets_of_mentions(AttributeSets *sets, Budget *budget, uint32 value_count,
						   Mentions *mentions, int attribute_count)
{
	Buckets values =
		buckets_fill(budget, mentions->attributes, NULL, mentions->count, attribute_count);

	for (uint32 at = 0; at < mentions->count; at++)
	{
		allow_cancel(at);
		values.items[at] = mentions->values[values.items[at]];
	}
	budget_free(budget, mentions->values);
	budget_free(budget, mentions->attributes);

	attribute_sets_init(sets, budget, value_count);
	for (int attribute = 0; attribute < attribute_count; attribute++)
		attribute_sets_add(sets, attribute, values.items + values.starts[attribute],
						   buckets_size(&values, attribute));
	buckets_free(budget, &values);
}

/* Returns, for each node, the number of values whose sets begin with it. */
static uint32 *
count_values_below(const AttributeSets *sets)
{
	uint32 *values = budget_array0(sets->budget, uint32, sets->node_count);

	for (uint32 value = 0; value < sets->value_count; value++)
	{
		allow_cancel(value);
		values[sets->of_value[value]]++;
	}
	for (uint32 node = sets->node_count - 1; node != EMPTY_SET; node--)
	{
		allow_cancel(node);
		values[sets->nodes[node].parent] += values[node];
	}
	return values;
}

/* Climbs from many nodes a step at a time, so that their cache misses overlap. */
static void
add_to_ancestors(const SetNode *nodes, const uint32 *values, uint32 first, int count,
				 uint32 *shared)
{
	uint32 at[CLIMBERS];
	uint32 weights[CLIMBERS];

	for (int i = 0; i < count; i++)
	{
		at[i] = nodes[first + i].parent;
		weights[i] = values[first + i];
	}
	while (count > 0)
		for (int i = count - 1; i >= 0; i--)
		{
			if (at[i] == EMPTY_SET || weights[i] == 0)
			{
				at[i] = at[--count];
				weights[i] = weights[count];
				continue;
			}
			shared[nodes[at[i]].last] += weights[i];
			at[i] = nodes[at[i]].parent;
			__builtin_prefetch(&nodes[at[i]]);
		}
}

void
attribute_sets_tally(const AttributeSets *sets, int attribute_count, Tally *tally)
{
	const SetNode *nodes = sets->nodes;
	uint32 *values = count_values_below(sets);
	uint32 *shared = budget_array0(sets->budget, uint32, attribute_count);

	/* The nodes that end in one attribute are adjacent, and give its overlaps with earlier ones. */
	for (uint32 node = 1; node < sets->node_count;)
	{
		AttributeNumber b = nodes[node].last;

		while (node < sets->node_count && nodes[node].last == b)
		{
			uint32 first = node;

			for (; node < sets->node_count && nodes[node].last == b && node - first < CLIMBERS;
				 node++)
				shared[b] += values[node];
			if (tally->has_pairs)
				add_to_ancestors(nodes, values, first, (int) (node - first), shared);
			CHECK_FOR_INTERRUPTS();
		}
		budget_reserve(sets->budget, tally->overlaps, tally->capacity, tally->count + b + 1);
		for (int a = 0; a <= b; a++)
		{
			if (shared[a] > 0)
				tally->overlaps[tally->count++] = (Overlap){(AttributeNumber) a, b, shared[a]};
			shared[a] = 0;
		}
	}
	budget_free(sets->budget, values);
	budget_free(sets->budget, shared);
}

void
tally_add(Tally *tally, const Overlap *overlaps, Size count, Budget *budget)
{
	budget_reserve(budget, tally->overlaps, tally->capacity, tally->count + count);
	for (Size i = 0; i < count; i++)
	{
		allow_cancel(i);
		tally->overlaps[tally->count++] = overlaps[i];
	}
}

static inline int
compare_overlaps(const Overlap *x, const Overlap *y)
{
	return x->a != y->a ? x->a - y->a : x->b - y->b;
}

#define ST_SORT sort_overlaps
#define ST_ELEMENT_TYPE Overlap
#define ST_COMPARE(x, y) compare_overlaps(x, y)
#define ST_CHECK_FOR_INTERRUPTS
#define ST_SCOPE static
#define ST_DEFINE
#include "lib/sort_template.h"

void
tally_consolidate(Tally *tally)
{
	Overlap *overlaps = tally->overlaps;
	Size kept = 0;

	if (tally->count == 0)
		return;
	sort_overlaps(overlaps, tally->count);
	for (Size i = 1; i < tally->count; i++)
	{
		if (compare_overlaps(&overlaps[kept], &overlaps[i]) == 0)
			overlaps[kept].values += overlaps[i].values;
		else
			overlaps[++kept] = overlaps[i];
	}
	tally->count = kept + 1;
}
