/*
 * How a source becomes an encoded log.
 *
 * 1. Scan. Each process encodes its rows as RF-GraP does, in runs if its memory fills (spill.h).
 *    The keys of the order and the labels wait beside the cells, on tapes.
 *
 * 2. Number. The processes agree on the attributes (filter.h), and on the number of each event
 *    (event_spans.h). While they still have the values' texts, they judge each column's kind,
 *    sample its values and read its sort keys.
 *
 * 3. Count. RF-GraP's filter gives the profile, and an id for each value that all agree on.
 *
 * 4. Store. Each process copies its cells, with those ids, to where all can read them
 *    (log_store.h). That is memory, as far as the task will leave room.
 *
 * 5. Order. Unless the source is in order already, the keys are sorted (event_places.h).
 */
#include "postgres.h"

#include "correlate/log/column_keys.h"
#include "correlate/log/event_labels.h"
#include "correlate/log/event_places.h"
#include "correlate/log/log_reading.h"
#include "correlate/log/value_kinds.h"
#include "correlate/log/value_samples.h"
#include "correlate/rfgrap/spill.h"
#include "engine/columns/tuple_encoder.h"
#include "engine/exec/shard_reader.h"

/* The keys of the order, and the labels, may each keep this share of the memory. */
#define SHARE_OF_TAPE 8

/* One process's view. */
typedef struct LogReading
{
	const Driver *driver;
	const LogSpec *spec;
	EncodedLog *log;
	Budget *budget;
	Encoder *encoder;
	ColumnSet *set;
	Spill *spill;
	RunWatcher spills_watcher;

	int role_fields; /* how many of a row's fields it takes to reach the keys and the label */
	EventSpans spans;
	uint32 scan_run;
	uint32 span_start; /* among the set's events */
	EventKeys order_keys;
	KindTally kinds;
	ValueSamples samples;
	OwnRows sort_keys;
	int *number_of; /* by the columns as the set added them, their places in the log */
} LogReading;

static void
end_span(LogReading *reading)
{
	EventSpan span = {.scan_run = reading->scan_run,
					  .first_stripe =
						  spill_first_stripe(reading->spill) + reading->span_start / STRIPE_EVENTS,
					  .events = reading->set->events - reading->span_start};

	event_spans_add(&reading->spans, span, reading->budget);
	reading->span_start = reading->set->events;
}

static void
begin_scan_run(uint32 number, void *state)
{
	LogReading *reading = state;

	column_set_finish(reading->set);
	end_span(reading);
	reading->span_start = column_set_skip_events(reading->set, 0, 0, 0) * STRIPE_EVENTS;
	reading->scan_run = number;
}

static bool
read_row(TupleTableSlot *row, void *state)
{
	LogReading *reading = state;

	slot_getsomeattrs(row, reading->role_fields);
	if (reading->spec->keys != NIL)
		event_keys_add(&reading->order_keys, row);
	if (reading->spec->label_field != NO_LABEL_FIELD)
		event_labels_add(reading->log->labels, row);
	return encoder_add_row(row, reading->encoder);
}

static int
read_stored_rows(const StoredRows *rows, void *state)
{
	return tuple_encoder_add(((LogReading *) state)->encoder->tuples, rows);
}

/* Rows can go to the encoder in batches only if they have no key and no label to be read. */
static void
scan_source(LogReading *reading)
{
	ScanHandlers handlers = {.row = read_row, .begin_run = begin_scan_run, .state = reading};

	if (reading->role_fields == 0 && encoder_scan_handlers(reading->encoder).stored_rows)
		handlers.stored_rows = read_stored_rows;
	driver_scan(reading->driver, &handlers);
}

static bool
is_full(const ColumnSet *set, Size coming, void *state)
{
	const LogReading *reading = state;

	coming += event_labels_growth(reading->log->labels);
	if (reading->spec->keys != NIL)
		coming += own_rows_growth(&reading->order_keys.rows);
	if (reading->spec->wants_sort_keys && reading->sort_keys.tape.rows == 0)
		coming += COLUMN_KEYS_BUFFER_BYTES;
	if (reading->spec->wants_samples)
		coming += value_samples_growth(&reading->samples, set);
	return reading->spills_watcher.is_full(set, coming, reading->spills_watcher.state);
}

static void
note_last_of_run(LogReading *reading)
{
	end_span(reading);
	if (reading->spec->wants_kinds)
		value_kinds_add_run(&reading->kinds, reading->set, spill_first_stripe(reading->spill));
	if (reading->spec->wants_samples)
		value_samples_add_run(&reading->samples, reading->set, spill_first_stripe(reading->spill));
}

/* No column's kind is known yet, so any may turn out to need its keys. */
static void
end_run(ColumnSet *set, void *state)
{
	LogReading *reading = state;

	note_last_of_run(reading);
	for (int column = 0; reading->spec->wants_sort_keys && column < set->column_count; column++)
		column_keys_add(&reading->sort_keys, set, column, spill_first_stripe(reading->spill));
	reading->spills_watcher.end_run(set, reading->spills_watcher.state);
	reading->span_start = 0;
}

static void
begin_reading(LogReading *reading)
{
	const Driver *driver = reading->driver;
	const LogSpec *spec = reading->spec;
	TupleDesc fields = driver->plan->fields;
	Budget *budget = reading->budget;
	ListCell *field;

	reading->encoder = encoder_create(&spec->encoding, fields, budget, driver->workers->progress);
	reading->set = reading->encoder->set;
	reading->spill = spill_watch(driver, reading->set, GOAL_ENCODED_LOG);
	reading->spills_watcher = reading->set->runs;
	reading->set->runs = (RunWatcher){is_full, end_run, reading};
	event_keys_init(&reading->order_keys,
					order_keys_begin(driver->source, spec->keys, spec->ts_place, fields,
									 spec->key_fields, budget),
					list_length(spec->keys), spec->ts_place, budget,
					driver->memory / SHARE_OF_TAPE);
	reading->log->labels = event_labels_create(driver, spec->label_field, &reading->spans,
											   driver->memory / SHARE_OF_TAPE);
	own_rows_init(&reading->sort_keys, budget, 0);
	reading->role_fields = spec->label_field + 1;
	foreach(field, spec->key_fields)
		reading->role_fields = Max(reading->role_fields, lfirst_int(field) + 1);
}

/* Collective. */
static uint32
count_further_events(const LogReading *reading)
{
	if (reading->encoder->queue == NULL)
		return 0;

	uint64 events = reading->encoder->queue->further_events;

	workers_sum(reading->log->workers, &events, 1);
	return (uint32) events;
}

/* The set keeps its own order, by which the spill knows its columns. */
static void
list_columns(LogReading *reading)
{
	EncodedLog *log = reading->log;
	const ColumnSet *set = reading->set;
	ColumnSet sorted = *set;

	log->column_count = set->column_count;
	log->columns = budget_array0(reading->budget, LogColumn, set->column_count);
	reading->number_of = budget_array(reading->budget, int, set->column_count);
	sorted.columns = budget_array(reading->budget, EncodedColumn *, set->column_count);
	for (int i = 0; i < set->column_count; i++)
		sorted.columns[i] = set->columns[i];
	column_set_sort(&sorted);
	for (int i = 0; i < set->column_count; i++)
	{
		reading->number_of[i] = column_set_find(&sorted, &set->columns[i]->attribute);
		log->columns[i].attribute = &sorted.columns[i]->attribute;
	}
	budget_free(reading->budget, sorted.columns);
}

/* Collective. */
static void
note_null_values(const LogReading *reading)
{
	const ColumnSet *set = reading->set;
	uint64 *processes = budget_array(reading->budget, uint64, set->column_count);

	for (int i = 0; i < set->column_count; i++)
		processes[reading->number_of[i]] = set->columns[i]->has_null_values;
	workers_sum(reading->log->workers, processes, set->column_count);
	for (int column = 0; column < set->column_count; column++)
		reading->log->columns[column].has_null_values = processes[column] > 0;
	budget_free(reading->budget, processes);
}

/* Collective. After a spill the sets have only their last cells, so any column may be filled. */
static void
add_last_sort_keys(LogReading *reading, bool is_spilled)
{
	const EncodedLog *log = reading->log;
	uint64 *cells = budget_array(reading->budget, uint64, log->column_count);

	for (int i = 0; i < log->column_count; i++)
		cells[reading->number_of[i]] = reading->set->columns[i]->cells.cells;
	workers_sum(log->workers, cells, log->column_count);
	if (!is_spilled)
		own_rows_init(&reading->sort_keys, reading->budget,
					  driver_memory_left(reading->driver) / 4);
	for (int i = 0; i < log->column_count; i++)
	{
		int column = reading->number_of[i];

		if (column_keys_are_wanted(&log->columns[column], is_spilled ? log->events : cells[column],
								   log->rows))
			column_keys_add(&reading->sort_keys, reading->set, i,
							spill_first_stripe(reading->spill));
	}
	budget_free(reading->budget, cells);
}

/*
 * Collective. With workers, the store and the places of the events are each in memory twice for a
 * moment, while they are copied to a shared segment.
 */
static Size
memory_for_store(const LogReading *reading)
{
	const EncodedLog *log = reading->log;
	Workers *workers = log->workers;
	Size copies = workers->processes > 1 ? 2 : 1;
	Size kept = log_task_memory(log, reading->spec) *
					(reading->spec->task_is_shared ? workers->processes : 1) +
				log->events * sizeof(uint32) * copies;

	workers_sync(workers);

	Size remaining = budget_remaining(reading->budget);

	workers_sync(workers);
	return (remaining - Min(remaining, kept)) / workers->processes / copies;
}

static void
store_spilled_stripe(int column, Stripe *stripe, void *state)
{
	const LogReading *reading = state;

	log_store_add_ids(reading->log->store, column,
					  event_spans_first_of_stripe(&reading->spans, stripe->number), stripe, NULL);
}

static void
store_cells(LogReading *reading, const Share *share)
{
	ColumnSet *set = reading->set;

	if (share->is_spilled)
	{
		spill_hand_over(reading->spill, store_spilled_stripe, reading);
		return;
	}
	for (int column = 0; column < set->column_count; column++)
	{
		const Column *cells = &set->columns[column]->cells;

		for (Size s = 0; s < cells->stripe_count; s++)
			log_store_add_ids(
				reading->log->store, column,
				event_spans_first_of_stripe(&reading->spans, cells->stripes[s]->number),
				cells->stripes[s], share->global_ids);
	}
	budget_free(reading->budget, share->global_ids);
}

static void
count_and_store(LogReading *reading, Share *share)
{
	EncodedLog *log = reading->log;

	if (reading->spec->wants_sort_keys)
		add_last_sort_keys(reading, share->is_spilled);
	log->profile = spill_profile(reading->spill, share);
	log->id_count = share->is_spilled ? spill_id_count(reading->spill) : share->id_count;
	log->store = log_store_create(reading->budget, memory_for_store(reading));
	store_cells(reading, share);
	column_set_restart(reading->set);
	scratch_free(&reading->set->scratch);
	if (reading->spec->wants_sort_keys)
		column_keys_store(&reading->sort_keys, &reading->spans, reading->number_of, log);
	own_rows_free(&reading->sort_keys);
}

Encoder *
log_read(const Driver *driver, const LogSpec *spec, EncodedLog *log)
{
	Workers *workers = driver->workers;
	LogReading *reading = budget_alloc(workers->budget, sizeof(LogReading));

	*log = (EncodedLog){.workers = workers};
	*reading = (LogReading){.driver = driver, .spec = spec, .log = log, .budget = workers->budget};
	begin_reading(reading);
	if (spec->shards == NIL || !shards_read(spec->shards, driver->source, &spec->encoding,
											driver->plan->fields, true, reading->encoder))
		scan_source(reading);

	Share share = filter_take_census(workers, reading->encoder, spill_has_begun(reading->spill));
	PlacesRequest places = {.order = event_keys_settle(&reading->order_keys, workers),
							.spans = &reading->spans,
							.wants_ranks = spec->wants_ranks};

	note_last_of_run(reading);
	places.events = log->events = event_spans_number(&reading->spans, workers);
	log->rows = log->events - count_further_events(reading);
	list_columns(reading);
	if (spec->encoding.null_values != NIL)
		note_null_values(reading);
	if (spec->wants_samples)
		value_samples_merge(&reading->samples, &reading->spans, reading->number_of, log->columns,
							workers);
	if (spec->wants_kinds)
		value_kinds_decide(&reading->kinds, &reading->spans, reading->number_of, log->columns,
						   workers);
	count_and_store(reading, &share);
	workers->budget->hint = "Even with temporary files, each event takes up to 40 bytes and each "
							"distinct value 4. Raise eventmine.max_memory, or read fewer events or "
							"attributes.";
	places.memory = driver_memory_left(driver);
	log->order = budget_alloc(workers->budget, sizeof(EventPlaces));
	*log->order = event_places_find(&reading->order_keys, &places, workers);
	log->timed_events = log->order->count;
	return reading->encoder;
}
