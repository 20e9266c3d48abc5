#include "postgres.h"

#include "process/activities.h"

static int
compare_counts(const void *x, const void *y, void *unused)
{
	const ActivityCounts *a = x;
	const ActivityCounts *b = y;

	if (a->events != b->events)
		return a->events > b->events ? -1 : 1;
	return (a->activity > b->activity) - (a->activity < b->activity);
}

ActivityCounts *
activities_count(const Traces *traces)
{
	ActivityCounts *counts = budget_array0(traces->budget, ActivityCounts, traces->activity_count);
	uint32 *last_case = budget_array0(traces->budget, uint32, traces->activity_count); /* from 1 */

	progress_phase(traces->progress, "counting the activities", "cases");
	for (uint32 number = 0; number < traces->count; number++)
	{
		uint32 end = traces->starts[number + 1];

		for (uint32 at = traces->starts[number]; at < end; at++)
		{
			uint32 activity = traces->activities[at];

			allow_cancel(at);
			counts[activity].events++;
			if (last_case[activity] == number + 1)
				continue;
			last_case[activity] = number + 1;
			counts[activity].activity = activity;
			counts[activity].cases++;
			counts[activity].earliness += 1.0 / (at - traces->starts[number] + 1);
		}
		counts[traces->activities[traces->starts[number]]].starts++;
		counts[traces->activities[end - 1]].ends++;
		progress_step(traces->progress, number);
	}
	budget_free(traces->budget, last_case);
	qsort_interruptible(counts, traces->activity_count, sizeof(ActivityCounts), compare_counts,
						NULL);
	return counts;
}
