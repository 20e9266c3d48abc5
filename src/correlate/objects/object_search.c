#include "postgres.h"

#include "correlate/objects/object_search.h"

static uint32 *
find_rows(const EncodedLog *log)
{
	if (log->rows == log->events)
		return NULL;

	uint32 *rows = budget_array(log->workers->budget, uint32, log->events);

	encoded_log_all_ids(log, encoded_log_column(log, &(Attribute){.column = FURTHER_COLUMN}), rows);
	for (uint32 event = 0; event < log->events; event++)
	{
		allow_cancel(event);
		rows[event] = rows[event] == NO_VALUE ? event : rows[event - 1];
	}
	return rows;
}

/* How many of a column's cells repeat a value, which is how often it can agree with itself. */
static uint32
repeats(const ObjectSearch *search, int column)
{
	const EncodedLog *log = search->log;

	if (search->looks[column].contents == HOLDS_TIMES || log->profile.distinct[column] < 2)
		return 0;
	return log->profile.cells[column] - log->profile.distinct[column];
}

/* Possible ids come first, since only a witness can be found to describe another column. */
static int
compare_witnesses(const void *x, const void *y, void *state)
{
	const ObjectSearch *search = state;
	int a = *(const int *) x;
	int b = *(const int *) y;

	if ((search->looks[a].likeness == UNLIKE_IDS) != (search->looks[b].likeness == UNLIKE_IDS))
		return search->looks[a].likeness == UNLIKE_IDS ? 1 : -1;
	if (repeats(search, a) != repeats(search, b))
		return repeats(search, a) > repeats(search, b) ? -1 : 1;
	return a - b;
}

static void
pick_witnesses(ObjectSearch *search)
{
	int *columns = budget_array(search->budget, int, search->log->column_count);
	int count = 0;

	for (int column = 0; column < search->log->column_count; column++)
		if (repeats(search, column) > 0)
			columns[count++] = column;
	qsort_interruptible(columns, count, sizeof(int), compare_witnesses, search);
	search->witness_count = Min(count, MAX_WITNESSES);
	memcpy(search->witnesses, columns, search->witness_count * sizeof(int));
	budget_free(search->budget, columns);
}

ObjectSearch
object_search_begin(const EncodedLog *log, const Source *source)
{
	Budget *budget = log->workers->budget;
	ObjectSearch search = {.log = log,
						   .budget = budget,
						   .looks = budget_array0(budget, ColumnLooks, log->column_count),
						   .row_of_event = find_rows(log),
						   .labeller = labeller_create(log)};

	if (source)
		search.time = column_looks_judge(log, search.row_of_event, source, search.looks);
	workers_broadcast(log->workers, &search.time, sizeof(search.time));
	workers_broadcast(log->workers, search.looks, log->column_count * sizeof(ColumnLooks));
	pick_witnesses(&search);
	return search;
}

Labelling
object_search_cells(ObjectSearch *search, const int *columns, int count)
{
	const uint32 *cells = search->log->profile.cells;
	Labelling all = {0};

	for (int i = 0; i < count; i++)
		all.capacity += cells[columns[i]];
	all.events = budget_array(search->budget, uint32, 2 * all.capacity);
	all.labels = all.events + all.capacity;
	for (int i = 0; i < count; all.count += cells[columns[i++]])
		encoded_log_cells(search->log, columns[i], all.events + all.count, all.labels + all.count);
	all.instances = labeller_renumber(&search->labeller, all.labels, all.count);
	for (uint32 i = 0; search->row_of_event && i < all.count; i++)
	{
		allow_cancel(i);
		all.events[i] = search->row_of_event[all.events[i]];
	}
	return all;
}
