#include "postgres.h"

#include "episode/order/row_loader.h"
#include "episode/order/row_reader.h"

/* So many bytes of keyed rows stay in the processor's cache while they are loaded. */
#define PIECE_BYTES ((Size) 64 * 1024)

typedef struct LogLoader
{
	RowLoader loader;
	const KeyedRow **events; /* of the piece that is being loaded */
	Size event_capacity;
	Dictionary case_keys; /* numbers the cases by their first events, as every function does */
	uint32 *case_names;
	Size case_capacity;
} LogLoader;

/* Takes the events that were last added. */
static void
name_cases(LogLoader *log, uint32 event_count)
{
	const EventRows *rows = log->loader.rows;
	EventRow *added = rows->rows + (rows->count - event_count);
	Dictionary *keys = &log->case_keys;

	for (uint32 first = 0; first < event_count; first += DICTIONARY_BATCH)
	{
		int count = (int) Min(event_count - first, DICTIONARY_BATCH);
		Value values[DICTIONARY_BATCH];
		uint32 numbers[DICTIONARY_BATCH];
		uint32 named = keys->count;

		CHECK_FOR_INTERRUPTS();
		for (int i = 0; i < count; i++)
			values[i] = keyed_row_key(log->events[first + i]);
		dictionary_add(keys, values, count, numbers);
		budget_reserve(rows->budget, log->case_names, log->case_capacity, keys->count);
		for (; named < keys->count; named++)
			log->case_names[named] =
				row_loader_name_case(&log->loader, dictionary_value(keys, named), named);
		for (int i = 0; i < count; i++)
			added[first + i].case_id = log->case_names[numbers[i]];
	}
}

static void
take_piece(LogLoader *log, const RowBlock *piece)
{
	uint32 count = 0;

	budget_reserve(log->loader.rows->budget, log->events, log->event_capacity, piece->count);
	for_each_row(event, piece)
	{
		allow_cancel(count);
		log->events[count++] = event;
	}
}

static void
load_events(LogLoader *log, uint32 count)
{
	row_loader_add(&log->loader, log->events, count, log->loader.null_name);
	if (log->loader.rows->shape.has_cases)
		name_cases(log, count);
}

/* Loads the batch piece by piece. Returns false at the first piece that is out of order. */
static bool
load_if_in_order(LogLoader *log)
{
	const EventFold *events = log->loader.events;
	Budget *budget = events->fold->budget;
	bool is_in_order = true;
	RowBlock kept = {0};

	for (const RowBlock *piece;
		 is_in_order && (piece = batch_queue_read(events->fold->queue, PIECE_BYTES));)
	{
		const KeyedRow *before = (const KeyedRow *) kept.data;

		take_piece(log, piece);
		for (uint32 i = 0; events->scan->keys->count > 0 && is_in_order && i < piece->count;
			 before = log->events[i++])
			is_in_order =
				before == NULL || rows_compare(&events->order, before, log->events[i]) < 0;
		if (is_in_order)
			load_events(log, piece->count);

		const KeyedRow *last = log->events[piece->count - 1];

		row_block_clear(&kept);
		(void) row_block_add_copy(&kept, budget, last);
	}
	row_block_free(&kept, budget);
	return is_in_order;
}

/* Starts again. The names that were numbered so far stay, since they will come again. */
static void
load_sorted(LogLoader *log)
{
	RowLoader *loader = &log->loader;
	const Fold *fold = loader->events->fold;

	*loader =
		(RowLoader){.events = loader->events, .rows = loader->rows, .null_name = loader->null_name};
	loader->rows->count = loader->rows->entry_count = 0;
	dictionary_clear(&log->case_keys);
	batch_queue_reread(fold->queue);

	const RowBlock *whole = batch_queue_read(fold->queue, WHOLE_BATCH);

	take_piece(log, whole);
	rows_sort(&loader->events->order, log->events, whole->count, fold->budget);
	load_events(log, whole->count);
}

/* The fold has one batch, in source order. */
static EventRows *
load_log(const EventFold *events)
{
	const Fold *fold = events->fold;
	bool may_have_ties = !events->shape.has_seq && !events->scan->has_order;
	LogLoader log = {.loader = {.events = events}};
	ClaimedBatch batch = {0};
	bool has_rows = batch_queue_claim(fold->queue, WHOLE_BATCH, 0, &batch);
	EventRows *rows = row_loader_begin(&log.loader, fold->budget, batch.rows);

	dictionary_init(&log.case_keys, fold->budget, dictionary_random_seed());
	if (has_rows && (may_have_ties || !load_if_in_order(&log)))
		load_sorted(&log);
	Assert(rows->count == batch.rows);
	row_loader_refuse_unplaced(&log.loader);
	if (may_have_ties)
		(void) row_loader_check_ties(&log.loader, log.events, rows->count);
	event_fold_warn(events, log.loader.loaded, log.loader.nameless);
	dictionary_free(&log.case_keys);
	budget_free(fold->budget, log.case_names);
	budget_free(fold->budget, log.events);
	return rows;
}

static void
load_in_leader(const EventFold *events, void *result)
{
	Assert(events->fold->has_one_batch);
	if (events->fold->workers->own == LEADER)
		*(EventRows **) result = load_log(events);
	batch_queue_close(events->fold->queue);
}

WORKER_MAIN(eventmine_episode_rows_worker)
{
	event_fold_serve(toc, load_in_leader);
}

EventRows *
rows_read(const Roles *roles, bool may_use_workers, Budget *budget)
{
	EventRows *rows = NULL;

	event_fold_run(
		roles,
		&(EventJob){.task = load_in_leader,
					.state = &rows,
					.worker_main = may_use_workers ? "eventmine_episode_rows_worker" : NULL,
					.folds_alone = true},
		budget);
	return rows;
}
