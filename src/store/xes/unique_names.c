#include "postgres.h"

#include "miscadmin.h"

#include "store/xes/unique_names.h"

void
unique_names_init(UniqueNames *names, char separator, NameShortener shorten, Budget *budget)
{
	*names = (UniqueNames){.separator = separator, .shorten = shorten};
	name_set_init(&names->taken, budget);
}

void
unique_names_free(UniqueNames *names)
{
	budget_free(names->taken.budget, names->last_suffixes);
	name_set_free(&names->taken);
}

static uint32
add(UniqueNames *names, const char *name)
{
	return name_set_add(&names->taken,
						value_of_string(names->shorten ? names->shorten(name) : name));
}

uint32
unique_names_take(UniqueNames *names, const char *wanted)
{
	uint32 fresh = name_set_count(&names->taken);
	uint32 first = add(names, wanted);

	while (name_set_count(&names->taken) == fresh)
	{
		char *numbered =
			psprintf("%s%c%u", wanted, names->separator, ++names->last_suffixes[first]);

		CHECK_FOR_INTERRUPTS();
		(void) add(names, numbered);
		pfree(numbered);
	}
	budget_reserve(names->taken.budget, names->last_suffixes, names->capacity, fresh + 1);
	names->last_suffixes[fresh] = 1;
	return fresh;
}
