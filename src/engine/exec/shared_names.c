#include "postgres.h"

#include "base/containers/number_order.h"
#include "engine/exec/shared_names.h"

static int
compare_names(const void *x, const void *y, void *set)
{
	Value a = name_set_name(set, *(const uint32 *) x);
	Value b = name_set_name(set, *(const uint32 *) y);

	return value_compare_null_last(a, b);
}

/* Sets the names, and returns the place of each by its number in the set. */
static uint32 *
sort_names(SharedNames *shared, const NameSet *set, Budget *budget)
{
	uint32 count = name_set_count(set);
	uint32 *sorted = numbers_in_order(count, compare_names, set, budget);
	uint32 *places = budget_array(budget, uint32, count);

	shared->count = count;
	shared->names = budget_array(budget, Value, count);
	for (uint32 place = 0; place < count; place++)
	{
		allow_cancel(place);
		shared->names[place] = name_set_name(set, sorted[place]);
		places[sorted[place]] = place;
	}
	budget_free(budget, sorted);
	return places;
}

/* The count comes first. The null name travels as the set's dictionary spells it. */
static Contribution *
gather_names(Workers *workers, const NameSet *own)
{
	uint32 count = name_set_count(own);
	Size bytes = sizeof(count);

	for (uint32 number = 0; number < count; number++)
		bytes += value_packed_size(dictionary_value(&own->dictionary, number));

	char *packed = memcpy(budget_alloc(workers->budget, bytes), &count, sizeof(count));
	char *next = packed + sizeof(count);

	for (uint32 number = 0; number < count; number++)
	{
		allow_cancel(number);
		next = value_pack(next, dictionary_value(&own->dictionary, number));
	}

	Contribution *gathered = workers_gather(workers, packed, bytes);

	budget_free(workers->budget, packed);
	return gathered;
}

SharedNames
shared_names_create(Workers *workers, const NameSet *own)
{
	Budget *budget = workers->budget;
	SharedNames shared = {.places = budget_array(budget, uint32 *, workers->processes)};

	if (workers->processes == 1)
	{
		shared.places[LEADER] = sort_names(&shared, own, budget);
		return shared;
	}

	Contribution *gathered = gather_names(workers, own);
	NameSet all;

	name_set_init(&all, budget);
	for (int process = 0; process < workers->processes; process++)
	{
		uint32 count = *(const uint32 *) gathered[process].data;
		const char *next = gathered[process].data + sizeof(count);
		Value name;

		shared.places[process] = budget_array(budget, uint32, count);
		for (uint32 number = 0; number < count; number++)
		{
			allow_cancel(number);
			next = value_unpack(next, &name);
			shared.places[process][number] = name_set_add(&all, name);
		}
	}

	uint32 *places = sort_names(&shared, &all, budget);

	for (int process = 0; process < workers->processes; process++)
		for (uint32 number = 0; number < *(const uint32 *) gathered[process].data; number++)
			shared.places[process][number] = places[shared.places[process][number]];
	budget_free(budget, places);
	workers_free_gathered(workers, gathered);
	return shared;
}
