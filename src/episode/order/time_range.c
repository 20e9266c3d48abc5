#include "postgres.h"

#include "common/int.h"

#include "base/containers/number_order.h"
#include "episode/order/time_range.h"

static bool
has_fractions(const EventRows *rows)
{
	for (uint32 row = 0; row < rows->count; row++)
	{
		allow_cancel(row);
		Assert(row_has_time(&rows->rows[row]));
		if (rows->rows[row].time.fraction != 0)
			return true;
	}
	return false;
}

static int
compare_times(const void *a, const void *b, void *state)
{
	const EventRow *rows = state;

	return moment_compare(rows[*(const uint32 *) a].time, rows[*(const uint32 *) b].time);
}

static void
rank_times(const EventRows *rows, Moment within, TimeRange *ranges)
{
	uint32 *order = numbers_in_order(rows->count, compare_times, rows->rows, rows->budget);

	for (uint32 place = 0, rank = 0, end = 0; place < rows->count; place++)
	{
		Moment time = rows->rows[order[place]].time;
		Moment deadline = moment_add(time, within);

		allow_cancel(place);
		if (moment_is_before(rows->rows[order[rank]].time, time))
			rank = place;
		while (end < rows->count && moment_is_before(rows->rows[order[end]].time, deadline))
			end++;
		ranges[order[place]] = (TimeRange){rank, (int64) end - 1};
	}
	budget_free(rows->budget, order);
}

TimeRange *
time_ranges_of_rows(const EventRows *rows, Moment within)
{
	TimeRange *ranges = budget_array(rows->budget, TimeRange, rows->count);
	int64 longest = within.whole - (within.fraction == 0);

	if (has_fractions(rows))
	{
		rank_times(rows, within, ranges);
		return ranges;
	}
	for (uint32 row = 0; row < rows->count; row++)
	{
		allow_cancel(row);
		ranges[row].latest = rows->rows[row].time.whole;
		if (pg_add_s64_overflow(ranges[row].latest, longest, &ranges[row].limit))
			ranges[row].limit = PG_INT64_MAX;
	}
	return ranges;
}
