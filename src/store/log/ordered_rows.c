/*
 * A fold brings each case's events together, with the source's whole row at the end of each body.
 * Each event then becomes the key of a row that has the order keys and the number of its case's
 * first event. One sort of those rows puts the cases in order, and the events within them.
 */
#include "postgres.h"

#include "base/text/excerpt.h"
#include "engine/cases/trace_faults.h"
#include "engine/exec/row_groups.h"
#include "store/log/ordered_rows.h"

/* An event's body ends with its record, and then that record's size. */
static uint64 *
record_size_of(const KeyedRow *event)
{
	return (uint64 *) ((char *) keyed_row_body(event) + keyed_row_body_bytes(event)) - 1;
}

static char *
record_of(const KeyedRow *event)
{
	return (char *) record_size_of(event) - *record_size_of(event);
}

static void *
begin(Fold *fold, void *state)
{
	OrderedRows *rows = state;

	rows->fields = fold->plan->fields;
	rows->scan = trace_scan_begin(fold, &rows->request);
	rows->layout = record_layout(rows->fields, fold->source->column_count);
	rows->row = MakeSingleTupleTableSlot(rows->fields, &TTSOpsVirtual);
	rows->observer.begin(rows->fields, rows->observer.state);
	return rows;
}

static bool
add_row(TupleTableSlot *slot, void *state)
{
	OrderedRows *rows = state;
	Datum *values = rows->row->tts_values;

	slot_getallattrs(slot);
	rows->observer.see(slot, rows->observer.state);
	memcpy(values, slot->tts_values, rows->layout.count * sizeof(Datum));

	Size bytes = record_size(&rows->layout, values, slot->tts_isnull);
	KeyedRow *event = trace_scan_add(rows->scan, slot, bytes + sizeof(uint64));

	if (event)
	{
		*record_size_of(event) = bytes;
		record_write(&rows->layout, values, slot->tts_isnull, record_of(event));
	}
	else
		rows->first_caseless = Min(rows->first_caseless, rows->scan->fold->run_rows);

	/* record_size() has made a flat copy of each expanded value. */
	for (int field = 0; field < rows->layout.count; field++)
		if (values[field] != slot->tts_values[field])
			pfree(DatumGetPointer(values[field]));
	return true;
}

static void
regroup(Fold *fold, void *state)
{
	OrderedRows *rows = state;

	rows->first_caseless = case_key_regroup(rows->scan->case_key, fold);
}

static const KeyedRow *
event_in(const KeyedRow *sorted)
{
	return (const KeyedRow *) keyed_row_key(sorted).data;
}

static int
compare_by_case_and_event(const KeyedRow *a, const KeyedRow *b, void *event_order)
{
	return a->number != b->number ? rows_compare(event_order, a, b)
								  : rows_compare(event_order, event_in(a), event_in(b));
}

/* Copies only the part before the record, which has the order keys. */
static void
keep_keys(RowBlock *kept, const KeyedRow *event, Budget *budget)
{
	Size size = record_of(event) - (const char *) event;

	row_block_clear(kept);
	memcpy(row_block_append(kept, budget, size), event, size);
}

static void
sort_case(OrderedRows *rows, RowGroups *cases, RowBlock *room, TraceFaults *faults, Budget *budget)
{
	const KeyedRow *event;

	keep_keys(room, row_groups_next_row(cases), budget);
	while ((event = row_groups_next_row(cases)))
		if (rows_compare(&rows->event_order, event, (const KeyedRow *) room->data) < 0)
			keep_keys(room, event, budget);

	const KeyedRow *first = (const KeyedRow *) room->data;
	Size key_bytes = room->bytes - sizeof(KeyedRow);

	for (row_groups_reread(cases); (event = row_groups_next_row(cases));)
	{
		Value whole = {.data = (const char *) event, .length = event->size};

		(void) trace_faults_check(faults, rows->scan, &rows->event_order, &event, 1);
		memcpy(keyed_row_body(row_sort_add(rows->sort, whole, key_bytes, first->number)),
			   keyed_row_body(first), key_bytes);
	}
}

static void
refuse_caseless(uint64 caseless, uint64 source_rows, uint64 first)
{
	ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
			errmsg_plural("%u of %u rows has no case", "%u of %u rows have no case", caseless,
						  (uint32) caseless, (uint32) source_rows),
			errdetail("The first is row %u of the source. Other tools read no event outside a "
					  "trace.",
					  (uint32) first + 1),
			errhint("Leave such rows out with a WHERE, or give them a case with coalesce()."));
}

static void
finish(Fold *fold, void *state)
{
	OrderedRows *rows = state;
	RowGroups *cases = row_groups_open(fold->queue, fold->budget, fold->memory / 8, true);
	TraceFaults faults = {0};
	RowBlock first_event = {0};
	uint64 folded = 0;

	rows->has_times = trace_scan_settle(rows->scan, fold, true, &rows->event_order);
	rows->activity_names = fold->names;
	rows->sort = row_sort_create(
		fold->workers,
		(RowComparison){rows->event_order.has_lead, compare_by_case_and_event, &rows->event_order},
		fold->memory / 4);
	progress_phase(rows->progress, "ordering the cases", "cases");
	for (RowGroup group; row_groups_next(cases, &group);)
	{
		sort_case(rows, cases, &first_event, &faults, fold->budget);
		progress_step(rows->progress, folded++);
	}
	row_block_free(&first_event, fold->budget);
	row_groups_close(cases);
	trace_faults_raise(&faults, rows->scan, fold);

	uint64 events = row_sort_finish(rows->sort);

	if (events < fold->source_rows)
		refuse_caseless(fold->source_rows - events, fold->source_rows, rows->first_caseless);
	rows->is_empty = events == 0;
}

OrderedRows *
ordered_rows_read(const TraceRequest *request, RowObserver observer, Budget *budget)
{
	static const FoldSteps steps = {
		.begin = begin, .add_row = add_row, .after_reading_alone = regroup, .finish = finish};
	OrderedRows *rows = budget_alloc(budget, sizeof(OrderedRows));

	*rows = (OrderedRows){.progress = progress_create(),
						  .request = *request,
						  .observer = observer,
						  .first_caseless = PG_UINT64_MAX,
						  .case_number = PG_UINT64_MAX};
	rows->request.wants_times = true;
	rows->request.wants_every_column = true;

	/* The sort is read while the log is written, which parallel mode would forbid. */
	fold_run(&(FoldRequest){.source = request->source,
							.plan = trace_scan_plan(&rows->request, rows->progress),
							.steps = &steps,
							.call = rows,
							.reads_alone = case_key_needs_all_rows(request->case_rule)},
			 budget, rows->progress);
	return rows;
}

text *
ordered_rows_case_id(const OrderedRows *rows)
{
	return case_key_text(rows->scan->case_key, keyed_row_key(rows->event), rows->cases - 1);
}

static const char *
quoted_activity(const OrderedRows *rows, const KeyedRow *event)
{
	return excerpt_quoted(rows->activity_names[trace_scan_activity(rows->scan, event)]);
}

/* Every attribute is stored, so the order of two rows matters unless they are the same. */
static void
refuse_tie(const OrderedRows *rows, const KeyedRow *before)
{
	if (rows_compare_keys(&rows->event_order, before, rows->event) != 0)
		return;

	Datum *room = palloc(rows->layout.count * sizeof(Datum));

	if (!order_rows_are_same(rows->fields, rows->layout.count,
							 record_values(&rows->layout, record_of(before), room),
							 record_nulls(&rows->layout, record_of(before)), rows->row->tts_values,
							 rows->row->tts_isnull))
		order_refuse_tie(
			quoted_activity(rows, before), quoted_activity(rows, rows->event),
			psprintf(" of case %s", excerpt_quoted(value_of_text(ordered_rows_case_id(rows)))),
			CURE_TIE_BY_ORDER_BY);
	pfree(room);
}

static void
fill_row(OrderedRows *rows)
{
	const char *record = record_of(rows->event);
	TupleTableSlot *row = ExecClearTuple(rows->row);

	memmove(row->tts_values, record_values(&rows->layout, record, row->tts_values),
			rows->layout.count * sizeof(Datum));
	memset(row->tts_isnull, true, rows->fields->natts * sizeof(bool));
	memcpy(row->tts_isnull, record_nulls(&rows->layout, record), rows->layout.count * sizeof(bool));
	(void) ExecStoreVirtualTuple(row);
}

bool
ordered_rows_next(OrderedRows *rows)
{
	const KeyedRow *sorted = row_sort_next(rows->sort);

	if (sorted == NULL)
		return false;
	rows->event = event_in(sorted);
	rows->row_number = (uint32) rows->event->number + 1;
	rows->time = rows->has_times ? trace_scan_time(rows->scan, rows->event) : NO_INSTANT;
	rows->begins_case = sorted->number != rows->case_number;
	rows->case_number = sorted->number;
	rows->cases += rows->begins_case;
	fill_row(rows);
	if (rows->scan->has_order || rows->allows_ties)
		return true;
	if (!rows->begins_case)
		refuse_tie(rows, (const KeyedRow *) rows->previous.data);
	row_block_clear(&rows->previous);
	(void) row_block_add_copy(&rows->previous, rows->scan->scratch.budget, rows->event);
	return true;
}

void
ordered_rows_end(OrderedRows *rows)
{
	row_sort_free(rows->sort);
}
