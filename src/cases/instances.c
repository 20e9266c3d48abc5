#include "postgres.h"

#include "cases/instances.h"
#include "core/attribute.h"
#include "core/buckets.h"
#include "core/union_find.h"

/* The two sides of an AND: for each event, an id for the tuple of its values, or NO_VALUE. */
typedef struct Sides
{
	uint32 *left;
	uint32 *right; /* NULL if it is the same as the left */
	uint32 id_count;
} Sides;

static bool
has_reference(const List *atoms)
{
	ListCell *cell;

	foreach(cell, atoms)
	{
		const AtomicRule *atom = lfirst(cell);

		if (attribute_compare(atom->left, atom->right) != 0)
			return true;
	}
	return false;
}

static void
extend_tuples(const EventLog *log, Dictionary *tuples, uint32 *side, const Attribute *attribute)
{
	uint32 *values = event_log_values(log, attribute);

	dictionary_add_pairs(tuples, side, values, log->events, side);
	budget_free(log->budget, values);
}

static Sides
encode_sides(const EventLog *log, const List *atoms)
{
	const AtomicRule *first = linitial(atoms);
	Sides sides = {.left = event_log_values(log, first->left),
				   .right = has_reference(atoms) ? event_log_values(log, first->right) : NULL,
				   .id_count = log->set->dictionary.count};
	ListCell *cell;

	for_each_from(cell, atoms, 1)
	{
		const AtomicRule *atom = lfirst(cell);
		Dictionary tuples;

		dictionary_init(&tuples, log->budget, dictionary_random_seed());
		extend_tuples(log, &tuples, sides.left, atom->left);
		if (sides.right)
			extend_tuples(log, &tuples, sides.right, atom->right);
		sides.id_count = tuples.count;
		dictionary_free(&tuples);
	}
	return sides;
}

/* Returns an event that holds each id, plus one, or 0. */
static uint32 *
find_holders(const EventLog *log, const uint32 *side, uint32 id_count)
{
	uint32 *holders = budget_array0(log->budget, uint32, id_count);

	for (uint32 event = log->events; event-- > 0;)
	{
		allow_cancel(event);
		if (side[event] != NO_VALUE)
			holders[side[event]] = event + 1;
	}
	return holders;
}

/* Joins each event of one side to an event that holds its id on the other. */
static void
join_side(const EventLog *log, const uint32 *side, const uint32 *other, uint32 id_count,
		  uint32 *forest, bool *correlated)
{
	uint32 *holders = find_holders(log, other, id_count);

	for (uint32 event = 0; event < log->events; event++)
	{
		allow_cancel(event);
		if (side[event] == NO_VALUE || holders[side[event]] == 0)
			continue;
		correlated[event] = true;
		(void) union_find_join(forest, event, holders[side[event]] - 1);
	}
	budget_free(log->budget, holders);
}

static Instances
number_instances(const EventLog *log, uint32 *forest, const bool *correlated)
{
	Instances instances = {.of_event = budget_array(log->budget, uint32, log->events)};

	memset(instances.of_event, 0xFF, log->events * sizeof(uint32));
	for (uint32 place = 0; place < log->events; place++)
	{
		uint32 event = event_log_nth(log, place);

		allow_cancel(place);
		if (!correlated[event])
			continue;

		uint32 *number = &instances.of_event[union_find_root(forest, event)];

		if (*number == NO_INSTANCE)
			*number = instances.count++;
		instances.of_event[event] = *number;
		instances.correlated_events++;
	}
	return instances;
}

Instances
instances_of_rule(const EventLog *log, const Rule *rule)
{
	uint32 *forest = budget_array0(log->budget, uint32, log->events);
	bool *correlated = budget_array0(log->budget, bool, log->events);
	ListCell *alternative;

	foreach(alternative, rule->alternatives)
	{
		Sides sides = encode_sides(log, lfirst(alternative));

		join_side(log, sides.left, sides.right ? sides.right : sides.left, sides.id_count, forest,
				  correlated);
		if (sides.right)
			join_side(log, sides.right, sides.left, sides.id_count, forest, correlated);
		budget_free(log->budget, sides.left);
		budget_free(log->budget, sides.right);
	}

	Instances instances = number_instances(log, forest, correlated);

	budget_free(log->budget, forest);
	budget_free(log->budget, correlated);
	return instances;
}

uint32
instances_non_null_events(const EventLog *log, const Rule *rule)
{
	Size stripes = log->events / STRIPE_EVENTS + 1;
	uint64 *any = budget_array0(log->budget, uint64, stripes * STRIPE_BLOCKS);
	uint64 present[STRIPE_BLOCKS];
	ListCell *attribute;

	foreach(attribute, rule_attributes(rule))
	{
		const Column *column = event_log_column(log, lfirst(attribute));

		CHECK_FOR_INTERRUPTS();
		for (Size s = 0; s < column->stripe_count; s++)
		{
			stripe_presence(column->stripes[s], present);
			for (int block = 0; block < STRIPE_BLOCKS; block++)
				any[(Size) column->stripes[s]->number * STRIPE_BLOCKS + block] |= present[block];
		}
	}

	uint64 count = pg_popcount((const char *) any, (int) (stripes * sizeof(present)));

	budget_free(log->budget, any);
	return (uint32) count;
}

uint32 *
instances_sizes(const EventLog *log, const Instances *instances)
{
	uint32 *sizes = budget_array0(log->budget, uint32, instances->count);

	for (uint32 event = 0; event < log->events; event++)
	{
		allow_cancel(event);
		if (instances->of_event[event] != NO_INSTANCE)
			sizes[instances->of_event[event]]++;
	}
	return sizes;
}

InstanceSizes
instances_size_summary(const EventLog *log, const Instances *instances)
{
	uint32 *sizes = instances_sizes(log, instances);
	uint32 last = instances->count - 1;
	uint32 greatest = 0;

	for (uint32 instance = 0; instance <= last; instance++)
		greatest = Max(greatest, sizes[instance]);

	Buckets by_size = buckets_fill(log->budget, sizes, NULL, instances->count, greatest + 1);
	const uint32 *sorted = by_size.items;
	uint32 lower_middle = sizes[sorted[last / 2]];
	uint32 upper_middle = sizes[sorted[(last + 1) / 2]];
	InstanceSizes summary = {sizes[sorted[0]], ((double) lower_middle + upper_middle) / 2,
							 greatest};

	buckets_free(log->budget, &by_size);
	budget_free(log->budget, sizes);
	return summary;
}
