#include "postgres.h"

#include "correlate/log/event_places.h"
#include "engine/exec/row_sort.h"

#define LEAST_SORT_MEMORY ((Size) 128 * 1024)

void
event_keys_init(EventKeys *read, OrderKey *keys, int count, int ts_place, Budget *budget,
				Size memory)
{
	*read = (EventKeys){.keys = row_keys_create(keys, count, budget), .ts_place = ts_place};
	own_rows_init(&read->rows, budget, memory);
}

RowComparison
event_keys_settle(EventKeys *read, Workers *workers)
{
	workers_sum(workers, &read->untimed, 1);
	return row_keys_settle(read->keys, workers);
}

/* If the rows are in order, `ends` gets the first and the last row of each span. */
static bool
own_rows_are_in_order(OwnRows *rows, const PlacesRequest *request, RowBlock *ends, Budget *budget)
{
	RowBlock last_of_block = {0};
	const KeyedRow *before = NULL;
	const KeyedRow *row;

	own_rows_rewind(rows, request->spans);
	while ((row = own_rows_next(rows)) &&
		   (before == NULL || rows_compare_keys(&request->order, before, row) <= 0))
	{
		if (rows->read_of_span == 1 || rows->read_of_span == rows->span->events)
			(void) row_block_add_copy(ends, budget, row);
		row_block_clear(&last_of_block);
		before =
			rows->next < rows->block.bytes ? row : row_block_add_copy(&last_of_block, budget, row);
	}
	row_block_free(&last_of_block, budget);
	return row == NULL;
}

static bool
ends_are_in_order(const RowComparison *order, RowBlock *own, Workers *workers)
{
	Contribution *all = workers_gather(workers, own->data, own->bytes);
	const KeyedRow **ends = NULL;
	Size capacity = 0;
	uint32 count = 0;
	uint32 in_order = 1;

	for (int process = 0; process < workers->processes; process++)
	{
		RowBlock block = {.data = all[process].data, .bytes = all[process].bytes};

		for_each_row(row, &block)
		{
			budget_reserve(workers->budget, ends, capacity, count + 1);
			ends[count++] = row;
		}
	}
	rows_sort(order, ends, count, workers->budget);
	while (in_order < count && ends[in_order - 1]->number < ends[in_order]->number)
		in_order++;
	budget_free(workers->budget, ends);
	workers_free_gathered(workers, all);
	return in_order >= count;
}

static bool
source_is_in_order(EventKeys *read, const PlacesRequest *request, Workers *workers)
{
	RowBlock ends = {0};
	bool is_in_order = own_rows_are_in_order(&read->rows, request, &ends, workers->budget);

	is_in_order = workers_max(workers, !is_in_order) == 0 &&
				  ends_are_in_order(&request->order, &ends, workers);
	row_block_free(&ends, workers->budget);
	return is_in_order;
}

static void
note_places(RowSort *sort, const PlacesRequest *request, EventPlaces *places, Workers *workers)
{
	Budget *budget = workers->budget;
	RowBlock first_of_rank = {0};
	uint32 place = 0;
	uint32 rank = 0;

	StaticAssertStmt(UNTIMED == 0xFFFFFFFF, "memset() must give UNTIMED");
	places->of_event = memset(budget_array(budget, uint32, request->events), 0xFF,
							  request->events * sizeof(uint32));
	if (request->wants_ranks)
		places->ranks = budget_array0(budget, uint32, request->events);
	for (const KeyedRow *row; (row = row_sort_next(sort)); place++)
	{
		progress_step(workers->progress, place);
		places->of_event[row->number] = place;
		if (!request->wants_ranks)
			continue;
		if (place == 0 ||
			rows_compare_keys(&request->order, (const KeyedRow *) first_of_rank.data, row) != 0)
		{
			rank = place;
			row_block_clear(&first_of_rank);
			(void) row_block_add_copy(&first_of_rank, budget, row);
		}
		places->ranks[row->number] = rank;
	}
	Assert(place == places->count);
	row_block_free(&first_of_rank, budget);
}

static void
sort_events(EventKeys *read, const PlacesRequest *request, EventPlaces *places, Workers *workers)
{
	Size arrays = request->events * sizeof(uint32) * (1 + request->wants_ranks);
	Size memory = request->memory - Min(request->memory, arrays / workers->processes);
	RowSort *sort =
		row_sort_create(workers, request->order, Max(memory / 4 * 3, LEAST_SORT_MEMORY));

	workers_phase(workers, "ordering the events", "events");
	own_rows_rewind(&read->rows, request->spans);
	for (const KeyedRow *row; (row = own_rows_next(&read->rows));)
		if (read->untimed == 0 || !row_keys_is_null(read->keys, row, read->ts_place))
			memcpy(keyed_row_body(
					   row_sort_add(sort, (Value){0}, keyed_row_body_bytes(row), row->number)),
				   keyed_row_body(row), keyed_row_body_bytes(row));
	(void) row_sort_finish(sort);
	if (workers->own == LEADER)
		note_places(sort, request, places, workers);
	row_sort_free(sort);
}

EventPlaces
event_places_find(EventKeys *read, const PlacesRequest *request, Workers *workers)
{
	EventPlaces places = {.count = request->events - (uint32) read->untimed,
						  .all_tie = request->wants_ranks && read->keys->count == 0};
	bool untimed_are_last = read->untimed == 0 || read->ts_place == 0;

	if (read->keys->count > 0 &&
		(request->wants_ranks || !untimed_are_last || !source_is_in_order(read, request, workers)))
		sort_events(read, request, &places, workers);
	own_rows_free(&read->rows);
	return places;
}
