#include "postgres.h"

#include "miscadmin.h"

#include "model/align/shortcuts.h"

/*
 * Bounds the work for one list, to some thousands of transitions in a narrow net. Markings with
 * many tokens are large and seldom come again, so they count for much more.
 */
#define MAX_SHORTCUT_WORK 4e6

Shortcuts
shortcuts_begin(Successors *successors)
{
	Budget *budget = successors->budget;
	Shortcuts shortcuts = {.successors = successors,
						   .numbers = pair_table_create(budget),
						   .seen = pair_table_create(budget)};

	arena_init(&shortcuts.lists, budget);
	return shortcuts;
}

static bool
is_first_sight(Shortcuts *shortcuts, uint32 marking, bool is_matched)
{
	bool is_seen;

	pairs_insert(shortcuts->seen, pair_key(marking, is_matched), &is_seen);
	return !is_seen;
}

/* Goes breadth first through the silent transitions of the stubborn sets. */
static ShortcutList
find_shortcuts(Shortcuts *shortcuts, uint32 marking, uint32 activity)
{
	Successors *successors = shortcuts->successors;
	Budget *budget = successors->budget;
	uint32 passed_count = 0;
	uint32 count = 0;
	double work = 0;

	pairs_reset(shortcuts->seen);
	(void) is_first_sight(shortcuts, marking, false);
	budget_reserve(budget, shortcuts->passed, shortcuts->passed_capacity, 1);
	shortcuts->passed[passed_count++] = marking;
	for (uint32 done = 0; done < passed_count; done++)
	{
		CHECK_FOR_INTERRUPTS();

		SuccessorList next = successors_of(successors, shortcuts->passed[done], activity);
		double weight = 8 + markings_stored(&successors->markings, shortcuts->passed[done]).count;

		work += next.count * weight * weight * weight;
		if (work > MAX_SHORTCUT_WORK)
			return (ShortcutList){0};
		budget_reserve(budget, shortcuts->passed, shortcuts->passed_capacity,
					   passed_count + next.count);
		budget_reserve(budget, shortcuts->matched, shortcuts->matched_capacity, count + next.count);
		if (next.is_final)
			return (ShortcutList){.is_complete = true, .reaches_end = true};
		for (uint32 i = 0; i < next.count; i++)
		{
			Successor fired = next.items[i];

			if (fired.activity == activity && is_first_sight(shortcuts, fired.marking, true))
				shortcuts->matched[count++] = fired;
			else if (fired.activity == SILENT && is_first_sight(shortcuts, fired.marking, false))
				shortcuts->passed[passed_count++] = fired.marking;
		}
	}

	ShortcutList list = {.count = count, .is_complete = true};

	if (count > 0)
		list.matches = memcpy(arena_alloc(&shortcuts->lists, count * sizeof(Successor)),
							  shortcuts->matched, count * sizeof(Successor));
	return list;
}

ShortcutList
shortcuts_of(Shortcuts *shortcuts, uint32 marking, uint32 activity)
{
	bool is_known;
	PairEntry *entry = pairs_insert(shortcuts->numbers, pair_key(marking, activity), &is_known);

	if (!is_known)
	{
		entry->value = shortcuts->numbers->members - 1;
		budget_reserve(shortcuts->successors->budget, shortcuts->known, shortcuts->known_capacity,
					   shortcuts->numbers->members);
		shortcuts->known[entry->value] = find_shortcuts(shortcuts, marking, activity);
	}
	return shortcuts->known[entry->value];
}
