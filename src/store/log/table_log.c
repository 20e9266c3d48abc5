/*
 * Stores any source as a log, for store_log(). table_log_store() runs these phases:
 *
 * 1. column_origins() finds the source's columns that come from the views of stored logs. Such a
 *    column has lost its XES type on the way through JSON, and gets it back in phase 5.
 * 2. The source is read once (ordered_rows.h), while see_row() notes what XES type each numeric
 *    column needs.
 * 3. The engine sorts the rows by case, and within a case by the order of events. A row with no
 *    case is an error.
 * 4. With `replace`, the old log is deleted only at this point, so it may be the source of the new
 *    one. table_columns_describe() then decides what each column becomes.
 * 5. store_trace() makes nodes of a case's first row for the trace, and of each row for an event
 *    (row_attributes.h). It hands them to the log writer that import_xes() uses too, which inserts
 *    the rows and fills the pipeline model.
 *
 * One snapshot stays active from phase 2 to the end, so that the stored rows behind the source are
 * looked up as the source saw them, even after they have been deleted.
 *
 * The rows go on in temporary files past eventmine.max_memory. Nodes exist for one trace and one
 * event at a time.
 */
#include "postgres.h"

#include "utils/builtins.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"

#include "base/dates/date_text.h"
#include "base/table/query.h"
#include "store/log/log_catalog.h"
#include "store/log/ordered_rows.h"
#include "store/log/row_attributes.h"
#include "store/log/table_log.h"

#define SCRATCH_BYTES 8192

/* The memory of one event's or one trace's attributes. */
typedef struct Element
{
	NodeMaker maker;
	MemoryContext context;
} Element;

typedef struct TableLog
{
	Budget *budget;
	TableColumns columns;
	OrderedRows *rows;
	uint64 stored_events;
	AttributeReader reader;
	LogWriter *writer;
	Element event;
	Element trace;
} TableLog;

static void
begin_rows(TupleDesc fields, void *state)
{
	TableLog *table = state;

	for (int i = 0; i < table->columns.count; i++)
		table->columns.columns[i].type = datum_type(TupleDescAttr(fields, i)->atttypid);
}

static void
see_row(const TupleTableSlot *row, void *state)
{
	TableLog *table = state;
	MemoryContext caller = MemoryContextSwitchTo(table->event.context);

	for (int i = 0; i < table->columns.count; i++)
		if (!row->tts_isnull[i])
			datum_type_observe(table->columns.columns[i].type, row->tts_values[i]);
	MemoryContextSwitchTo(caller);
	MemoryContextReset(table->event.context);
}

static void
init_element(Element *element, Budget *budget)
{
	arena_init(&element->maker.arena, budget);
	scratch_init(&element->maker.scratch, budget, SCRATCH_BYTES);
	element->context =
		AllocSetContextCreate(budget->context, "eventmine nodes", ALLOCSET_DEFAULT_SIZES);
}

/* Gives the nodes of an event or a trace to the writer, and frees them afterwards. */
static void
hand_over(TableLog *table, void (*store)(LogWriter *, const XesNode *, const XesList *),
		  RowAttributes attributes, Element *element)
{
	NodeMaker *maker = &element->maker;
	Size bytes = (maker->arena.total - maker->arena.left) * XES_STORING_FACTOR;

	budget_charge(table->budget, bytes);
	store(table->writer, attributes.nodes.first,
		  attributes.has_spelling ? &attributes.spelling : NULL);
	budget_refund(table->budget, bytes);
	arena_reset(&maker->arena);
	scratch_reset(&maker->scratch);
	MemoryContextReset(element->context);
}

static void
store_event(TableLog *table)
{
	const OrderedRows *rows = table->rows;
	MemoryContext caller = MemoryContextSwitchTo(table->event.context);

	table->reader.row_number = rows->row_number;

	RowAttributes attributes =
		row_attributes_of_event(&table->reader, &table->event.maker, rows->row, rows->time);

	MemoryContextSwitchTo(caller);
	hand_over(table, log_writer_add_event, attributes, &table->event);
	progress_step(rows->progress, table->stored_events++);
}

/* It begins at the first row of a case, and says whether it has ended at that of another. */
static bool
store_trace(TableLog *table)
{
	OrderedRows *rows = table->rows;
	MemoryContext caller = MemoryContextSwitchTo(table->trace.context);
	bool has_row;

	table->reader.row_number = rows->row_number;

	RowAttributes attributes =
		row_attributes_of_trace(&table->reader, &table->trace.maker, rows->row,
								text_to_cstring(ordered_rows_case_id(rows)));

	MemoryContextSwitchTo(caller);
	log_writer_handlers.begin_trace(table->writer);
	do
		store_event(table);
	while ((has_row = ordered_rows_next(rows)) && !rows->begins_case);
	hand_over(table, log_writer_end_trace, attributes, &table->trace);
	return has_row;
}

/* A mistake in a filter must not empty a log. */
static void
check_replacing_by_nothing(const char *log)
{
	if (query_texts("SELECT log FROM eventmine.stored_logs WHERE log = $1 AND events > 0", log) !=
		NIL)
		ereport(ERROR, errcode(ERRCODE_NO_DATA_FOUND),
				errmsg("source has no rows to replace log \"%s\" with", log),
				errhint("To empty the log, call drop_log first."));
}

LogCounts
table_log_store(const char *log, TraceRequest request, bool replace)
{
	Budget *budget = budget_create();
	int column_count = request.source->column_count;
	const ColumnOrigin *origins = column_origins(request.source);
	TableLog table = {.budget = budget,
					  .columns = {.request = &request,
								  .count = column_count,
								  .columns = palloc0(column_count * sizeof(TableColumn))}};

	if (replace)
		log_check_writable(&xes_logs, log);
	else
		log_claim(log, false);

	/* Stored rows are looked up as the source saw them, before the old log is deleted. */
	reader_push_own_writes();
	init_element(&table.event, budget);
	init_element(&table.trace, budget);
	table.rows = ordered_rows_read(&request, (RowObserver){begin_rows, see_row, &table}, budget);
	if (replace)
		log_claim(log, true);
	if (replace && table.rows->is_empty)
		check_replacing_by_nothing(log);

	table.columns.has_time = table.rows->has_times;
	table_columns_describe(&table.columns, origins, budget);
	table.reader =
		(AttributeReader){.table = &table.columns,
						  .origin = log_origin_open(origins, table.rows->fields, column_count,
													replace ? log : NULL, budget)};
	table.writer = log_writer_create(log, date_text_utc(), budget);
	progress_phase(table.rows->progress, "storing the log", "events");
	for (bool has_row = ordered_rows_next(table.rows); has_row;)
		has_row = store_trace(&table);
	log_writer_end_without_file(table.writer);
	PopActiveSnapshot();
	ordered_rows_end(table.rows);
	budget_destroy(budget);
	return log_writer_counts(table.writer);
}
