/*
 * Durations in microseconds, and their statistics.
 *
 * Sums are exact. Means and percentiles divide with PostgreSQL's own interval arithmetic, so that
 * they equal what avg() and percentile_cont() give for the same waits.
 */
#ifndef EVENTMINE_DURATIONS_H
#define EVENTMINE_DURATIONS_H

#include "common/int.h"

#include "base/datum/instant.h"

/*
 * The durations' whole days, and apart from those the rest, as sum() adds intervals. The rest is
 * in two units so that it cannot overflow, and so the sum does not depend on the order of adding.
 */
typedef struct DurationSum
{
	int64 days;
	int64 seconds;
	int64 microseconds;
} DurationSum;

/* The duration with some rank, and the one with the next rank if there is one. */
typedef struct DurationPair
{
	int64 at_rank;
	int64 next;
} DurationPair;

typedef struct DurationPercentiles
{
	int64 median;
	int64 p95;
} DurationPercentiles;

extern void duration_refuse_overflow(void);

/* Returns false if either time is null or infinite. */
static inline bool
duration_between(TimestampTz from, TimestampTz to, int64 *duration)
{
	if (!instant_is_finite(from) || !instant_is_finite(to))
		return false;
	if (unlikely(pg_sub_s64_overflow(to, from, duration)))
		duration_refuse_overflow();
	return true;
}

/* Has from 0 to a second of microseconds, which gives each total one form. */
extern DurationSum duration_sum_normalized(DurationSum sum);
extern void duration_sums_add(DurationSum *sum, DurationSum more);

static inline void
duration_sum_add(DurationSum *sum, int64 duration)
{
	sum->days += duration / USECS_PER_DAY;
	sum->microseconds += duration % USECS_PER_DAY;
	if (unlikely(llabs(sum->microseconds) > PG_INT64_MAX / 4))
		*sum = duration_sum_normalized(*sum);
}

/* There must be at least one duration, here and below. */
extern int64 durations_mean(DurationSum total, uint64 count);

/* These take linear time, and reorder the durations. Ranks count from 0. */
extern DurationPair durations_select(int64 *durations, uint32 count, uint32 rank);
extern DurationPercentiles durations_percentiles(int64 *durations, uint32 count);

/* For durations that are not all in memory. It asks for two ranks, of which the lower first. */
extern DurationPercentiles durations_percentiles_by(DurationPair (*find)(uint32 rank, void *state),
													void *state, uint32 count);

/* In days of 24 hours and a time, as the difference of two timestamps is. */
extern Datum duration_interval(int64 duration);
extern Datum duration_sum_interval(DurationSum total);

#endif
