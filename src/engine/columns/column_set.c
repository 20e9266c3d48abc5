#include "postgres.h"

#include "engine/columns/column_set.h"
#include "engine/source/attribute.h"

#define SCRATCH_BYTES ((Size) 128 * 1024)

static void
begin_values(ColumnSet *set, uint64 seed)
{
	ListCell *listed;

	dictionary_init(&set->dictionary, set->budget, seed);
	foreach(listed, set->null_values)
	{
		Value value = scratch_copy(&set->scratch, lfirst(listed), strlen(lfirst(listed)));
		uint32 id;

		CHECK_FOR_INTERRUPTS();
		dictionary_add(&set->dictionary, &value, 1, &id);
		scratch_reset(&set->scratch);
	}
	set->null_ids = set->dictionary.count;
}

ColumnSet *
column_set_create(Budget *budget, Progress *progress, uint64 seed, const List *null_values)
{
	ColumnSet *set = budget_alloc0(budget, sizeof(ColumnSet));

	set->budget = budget;
	set->progress = progress;
	set->null_values = null_values;
	scratch_init(&set->scratch, budget, SCRATCH_BYTES);
	arena_init(&set->stripes, budget);
	begin_values(set, seed);
	return set;
}

void
column_set_restart(ColumnSet *set)
{
	dictionary_free(&set->dictionary);
	arena_free(&set->stripes);
	for (int i = 0; i < set->column_count; i++)
		set->columns[i]->cells.stripe_count = set->columns[i]->cells.cells = 0;
	set->events = set->encoded_events = 0;
	set->restarts++;
	begin_values(set, set->dictionary.seed);
}

EncodedColumn *
column_set_add_column(ColumnSet *set, int source_column, List *path)
{
	EncodedColumn *column = budget_alloc0(set->budget, sizeof(EncodedColumn));

	column->attribute = (Attribute){.column = source_column, .path = path};
	column->drops_blanks = set->drops_blanks;
	budget_reserve(set->budget, set->columns, set->column_capacity, set->column_count + 1);
	set->columns[set->column_count++] = column;
	return column;
}

/* Returns how many ids are left. */
static int
drop_null_values(uint32 *ids, uint64 *events, uint32 null_ids)
{
	const uint32 *next = ids;
	int count = 0;

	for (uint64 rest = *events; rest != 0; rest &= rest - 1)
	{
		uint32 id = *next++;
		bool is_null = id < null_ids;

		ids[count] = id;
		count += !is_null;
		*events ^= (uint64) is_null << pg_rightmost_one_pos64(rest);
	}
	return count;
}

uint32 *
column_set_room_for_ids(ColumnSet *set, EncodedColumn *column, int count)
{
	budget_reserve(set->budget, column->ids, column->id_capacity, column->id_count + count);
	return column->ids + column->id_count;
}

void
column_set_keep_ids(const ColumnSet *set, EncodedColumn *column, uint64 events, int count)
{
	uint64 *present = &column->present[set->encoded_events / BLOCK_EVENTS % STRIPE_BLOCKS];
	int before = (int) (set->encoded_events % BLOCK_EVENTS);
	int kept = set->null_ids > 0
				   ? drop_null_values(column->ids + column->id_count, &events, set->null_ids)
				   : count;

	column->has_null_values |= kept < count;
	column->id_count += kept;
	present[0] |= events << before;
	if (before > 0 && events >> (BLOCK_EVENTS - before) != 0)
		present[1] = events >> (BLOCK_EVENTS - before);
}

static void
encode_waiting(ColumnSet *set, EncodedColumn *column)
{
	dictionary_add_prepared(&set->dictionary, column->waiting, column->waiting_count,
							column_set_room_for_ids(set, column, column->waiting_count));
	column_set_keep_ids(set, column, column->waiting_events >> set->encoded_events % BLOCK_EVENTS,
						column->waiting_count);
	column->waiting_events = 0;
	column->waiting_count = 0;
}

static void
close_stripes(ColumnSet *set)
{
	for (int i = 0; i < set->column_count; i++)
	{
		EncodedColumn *column = set->columns[i];

		if (column->id_count == 0)
			continue;
		column_append(&column->cells, set->budget,
					  stripe_create(&set->stripes, (set->events - 1) / STRIPE_EVENTS,
									column->present, column->ids, column->id_count));
		memset(column->present, 0, sizeof(column->present));
		column->id_count = 0;
	}
}

void
column_set_check_events(uint64 events)
{
	if (events > MAX_EVENTS)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("source has more than %d events", MAX_EVENTS),
				errhint("Read a part of it, with a query as the source."));
}

static void
end_run_if_full(ColumnSet *set, uint64 values, Size bytes)
{
	if (set->runs.is_full == NULL || set->events == 0 ||
		!set->runs.is_full(set, dictionary_growth(&set->dictionary, values) + bytes,
						   set->runs.state))
		return;
	close_stripes(set);
	set->runs.end_run(set, set->runs.state);
	column_set_restart(set);
}

uint32
column_set_skip_events(ColumnSet *set, uint32 events, uint32 values, Size bytes)
{
	end_run_if_full(set, values, bytes);

	uint64 first = TYPEALIGN64(STRIPE_EVENTS, set->events);

	column_set_check_events(first + events);
	set->events = set->encoded_events = (uint32) (first + events);
	return (uint32) (first / (uint64) STRIPE_EVENTS);
}

/* The next block may double each open stripe's room, and then close it. */
static Size
next_block_bytes(const ColumnSet *set)
{
	Size cells = 0;

	for (int i = 0; i < set->column_count; i++)
		cells += set->columns[i]->id_count + BLOCK_EVENTS;
	return cells * 2 * sizeof(uint32) + SCRATCH_BYTES;
}

void
column_set_flush(ColumnSet *set)
{
	EncodedColumn **columns = set->columns;

	column_set_check_events(set->events);
	for (int i = 0; i < set->column_count; i++)
		if (columns[i]->waiting_count > 0)
			encode_waiting(set, columns[i]);
	scratch_reset(&set->scratch);
	progress_advance(set->progress, set->events - set->encoded_events);
	set->encoded_events = set->events;
	if (set->events % STRIPE_EVENTS == 0)
		close_stripes(set);
	if (set->runs.is_full)
		end_run_if_full(set, (uint64) set->column_count * BLOCK_EVENTS, next_block_bytes(set));
}

void
column_set_finish(ColumnSet *set)
{
	column_set_flush(set);
	close_stripes(set);
	for (int i = 0; i < set->column_count; i++)
	{
		budget_free(set->budget, set->columns[i]->ids);
		set->columns[i]->ids = NULL;
		set->columns[i]->id_capacity = 0;
	}
}

static int
compare_columns(const void *a, const void *b, void *unused)
{
	return attribute_compare(&(*(EncodedColumn *const *) a)->attribute,
							 &(*(EncodedColumn *const *) b)->attribute);
}

void
column_set_sort(ColumnSet *set)
{
	if (set->column_count > 1)
		qsort_interruptible(set->columns, set->column_count, sizeof(EncodedColumn *),
							compare_columns, NULL);
}

int
column_set_find(const ColumnSet *set, const Attribute *attribute)
{
	int low = 0;
	int high = set->column_count - 1;

	while (low < high)
	{
		int middle = (low + high) / 2;

		if (attribute_compare(&set->columns[middle]->attribute, attribute) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	Assert(attribute_compare(&set->columns[low]->attribute, attribute) == 0);
	return low;
}
