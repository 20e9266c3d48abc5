#include "postgres.h"

#include "miscadmin.h"

#include "pattern/alert/kept_lookback.h"
#include "pattern/run/lookback.h"

struct KeptLookback
{
	Lookback *lookback;
	KeptRows *kept;
	PartitionNamer *namer;

	/* The rows that were read for the group: those of each partition in turn. */
	KeptRow *stored;
	Size stored_count;
	Size stored_capacity;
	Size *stored_ends; /* by partition */
	Size end_capacity;
	RecentRows *reading;
};

KeptLookback *
kept_lookback_create(const InputRows *rows, KeptRows *kept, PartitionNamer *namer, Budget *budget)
{
	Lookback *lookback = lookback_create(rows, budget);

	if (lookback == NULL)
		return NULL;

	KeptLookback *carried = budget_alloc(budget, sizeof(KeptLookback));

	*carried = (KeptLookback){.lookback = lookback, .kept = kept, .namer = namer};
	return carried;
}

static void
add_stored_row(void *state, const KeptRow *stored, const KeyedRow *row)
{
	KeptLookback *carried = state;

	budget_reserve(carried->lookback->budget, carried->stored, carried->stored_capacity,
				   carried->stored_count + 1);
	carried->stored[carried->stored_count++] = *stored;
	lookback_remember(carried->lookback, carried->reading, row);
}

const KeyedRow *
kept_lookback_fill(KeptLookback *carried, const KeyedRow *row)
{
	if (carried == NULL)
		return row;

	Lookback *lookback = carried->lookback;
	RecentRows *recent = lookback_partition(lookback, row);

	if (recent && recent->count == 0)
	{
		carried->reading = recent;
		kept_rows_read_recent(carried->kept, partition_digest(carried->namer, row), add_stored_row,
							  carried);
		budget_reserve(lookback->budget, carried->stored_ends, carried->end_capacity,
					   lookback->partition_count);
		carried->stored_ends[lookback->partition_count - 1] = carried->stored_count;
	}
	return lookback_fill_from(lookback, recent, row);
}

/* The partition's rows begin with those from `first` to `end` among the stored ones. */
static void
store(KeptLookback *carried, const RecentRows *recent, Size first, Size end)
{
	const Lookback *lookback = carried->lookback;
	const bytea *key =
		partition_digest(carried->namer, lookback_row(lookback, recent, recent->count - 1));
	uint64 oldest = recent->count - Min(recent->count, lookback->depth);
	KeptRow added = {.place = first < end ? carried->stored[end - 1].place + 1 : FIRST_RECENT_PLACE,
					 .purpose = IS_RECENT,
					 .due = DT_NOEND};

	for (Size i = first; i < Min(end, first + oldest); i++)
	{
		CHECK_FOR_INTERRUPTS();
		kept_rows_remove(carried->kept, &carried->stored[i]);
	}
	for (uint64 number = Max(oldest, end - first); number < recent->count; number++, added.place++)
	{
		CHECK_FOR_INTERRUPTS();
		kept_rows_add(carried->kept, key, &added, lookback_row(lookback, recent, number));
	}
}

void
kept_lookback_end_group(KeptLookback *carried)
{
	if (carried == NULL)
		return;
	for (Size number = 0; number < carried->lookback->partition_count; number++)
		store(carried, &carried->lookback->partitions[number],
			  number == 0 ? 0 : carried->stored_ends[number - 1], carried->stored_ends[number]);
	carried->stored_count = 0;
	lookback_end_group(carried->lookback);
}
