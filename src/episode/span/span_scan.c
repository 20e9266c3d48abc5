#include "postgres.h"

#include "utils/builtins.h"

#include "base/text/blank.h"
#include "base/text/excerpt.h"
#include "engine/source/attribute.h"
#include "engine/source/time_reader.h"
#include "engine/source/value_reader.h"
#include "episode/span/span_scan.h"

#define SCRATCH_BYTES 4096

typedef enum SpanColumn
{
	TRACE_ID,
	SPAN_ID,
	PARENT_ID,
	SERVICE,
	NAME,
	STARTED,
	ENDED,
	FIRST_OPTIONAL,
	HOST = FIRST_OPTIONAL,
	KIND,
	FAILED,
	SPAN_COLUMNS
} SpanColumn;

static const char *const column_names[SPAN_COLUMNS] = {
	"trace_id", "span_id", "parent_id", "service", "name",
	"started",  "ended",   "host",      "kind",    "failed"};

/* The values that are packed into a row, in their order there. */
#define PACKED_VALUES(span)                                                                        \
	{                                                                                              \
		&(span).id, &(span).parent_id, &(span).service, &(span).host, &(span).name, &(span).kind   \
	}

typedef struct SpanBody
{
	TimestampTz started;
	TimestampTz ended;
	bool failed;
	char values[FLEXIBLE_ARRAY_MEMBER];
} SpanBody;

struct SpanScan
{
	Fold *fold;
	int field_count;
	Scratch scratch;
	ValueReader values[SPAN_COLUMNS]; /* with no attribute, for a column that the source lacks */
	TimeReader times[2];
};

List *
span_scan_columns(const Source *source)
{
	List *columns = NIL;

	for (int column = 0; column < SPAN_COLUMNS; column++)
	{
		const char *name = column_names[column];
		bool is_there = attribute_names_column(source, name);

		if (!is_there && column < FIRST_OPTIONAL)
			ereport(ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
					errmsg("the source of span_events has no column \"%s\"", name),
					errdetail("It needs trace_id, span_id, parent_id, service, name, started and "
							  "ended, and may have host, kind and failed."),
					errhint("Name the columns with AS in a source query, or read JSON with "
							"eventmine.spans()."));
		columns = lappend(columns, is_there ? attribute_find(source, name, "source") : NULL);
	}
	return columns;
}

static List *
fields_of(const List *columns)
{
	List *given = NIL;
	ListCell *column;

	foreach(column, columns)
		if (lfirst(column))
			given = lappend(given, lfirst(column));
	return fields_for(given, NIL);
}

SourcePlan *
span_scan_plan(const Source *source, const List *columns)
{
	return source_plan(source, fields_of(columns), NULL);
}

SpanScan *
span_scan_begin(Fold *fold, const List *columns)
{
	SpanScan *scan = budget_alloc0(fold->budget, sizeof(SpanScan));
	List *fields = fields_of(columns);

	scan->fold = fold;
	scan->field_count = list_length(fields);
	scratch_init(&scan->scratch, fold->budget, SCRATCH_BYTES);
	for (int column = 0; column < SPAN_COLUMNS; column++)
		if (list_nth(columns, column))
			value_reader_init(&scan->values[column], list_nth(columns, column), fields,
							  fold->plan->fields, fold->budget);
	for (int column = STARTED; column <= ENDED; column++)
		time_reader_init(&scan->times[column - STARTED], fold->source, list_nth(columns, column),
						 scan->values[column].type.base_type, fold->budget);
	return scan;
}

static pg_attribute_always_inline Value
read_value(SpanScan *scan, const TupleTableSlot *slot, SpanColumn column)
{
	ValueReader *reader = &scan->values[column];
	Value value;

	return reader->attribute && value_reader_read(reader, slot, &scan->scratch, &value) &&
				   value.length > 0
			   ? value
			   : (Value){0};
}

/* Another process may have an earlier fault, so the leader is left to find the first by itself. */
static void
leave_fault_to_leader(const SpanScan *scan)
{
	if (scan->fold->workers->processes > 1)
		workers_give_up("a span is not valid");
}

static void
refuse_value(SpanScan *scan, const TupleTableSlot *slot, const Span *span, SpanColumn column)
{
	bool is_time = column != FAILED;

	leave_fault_to_leader(scan);
	ereport(ERROR,
			errcode(is_time ? ERRCODE_INVALID_DATETIME_FORMAT : ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("%s of %s must be %s, not %s", column_names[column], span_describe(span),
				   is_time ? "a timestamp" : "a boolean",
				   excerpt_quoted(read_value(scan, slot, column))),
			is_time ? errhint("Convert it in a source query. For nanoseconds since 1970, write "
							  "timestamptz 'epoch' + %s / 1000 * interval '1 microsecond'.",
							  column_names[column])
					: errhint("In a source query, write a condition such as status = 'ERROR' AS "
							  "failed."));
}

static inline TimestampTz
read_time(SpanScan *scan, const TupleTableSlot *slot, const Span *span, SpanColumn column)
{
	TimeReader *reader = &scan->times[column - STARTED];
	int field = scan->values[column].field;
	Moment time;

	if (slot->tts_isnull[field] || !time_read(reader, slot->tts_values[field], &time))
		return NO_INSTANT;
	if (reader->kind != TIME_INSTANT)
		refuse_value(scan, slot, span, column);
	return time.whole;
}

static inline bool
read_failed(SpanScan *scan, const TupleTableSlot *slot, const Span *span)
{
	const ValueReader *reader = &scan->values[FAILED];

	if (reader->type.base_type == BOOLOID)
		return !slot->tts_isnull[reader->field] && DatumGetBool(slot->tts_values[reader->field]);

	Value written = read_value(scan, slot, FAILED);
	bool failed = false;

	if (written.data && !parse_bool(pnstrdup(written.data, written.length), &failed))
		refuse_value(scan, slot, span, FAILED);
	return failed;
}

static void
refuse_missing_id(const SpanScan *scan, const Span *span)
{
	leave_fault_to_leader(scan);
	ereport(
		ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
		errmsg("%s has no span_id", span_describe(span)),
		errdetail("It is row %llu of the source.", (unsigned long long) scan->fold->run_rows + 1),
		errhint("Give it an id, or leave it out with a WHERE in a source query."));
}

static void
add_span(Fold *fold, Span span)
{
	const Value *values[] = PACKED_VALUES(span);
	Size bytes = offsetof(SpanBody, values);

	for (Size i = 0; i < lengthof(values); i++)
		bytes += value_packed_size(*values[i]);
	bytes = ROW_ALIGN(bytes);

	SpanBody *body = keyed_row_body(fold_add(fold, span.trace_id, bytes));
	char *next = body->values;

	memset((char *) body + bytes - sizeof(uint64), 0, sizeof(uint64));
	body->started = span.started;
	body->ended = span.ended;
	body->failed = span.failed;
	for (Size i = 0; i < lengthof(values); i++)
		next = value_pack(next, values[i]->data ? *values[i] : value_of_string(""));
}

bool
span_scan_add_row(TupleTableSlot *slot, void *state)
{
	SpanScan *scan = state;

	slot_getsomeattrs(slot, scan->field_count);
	scratch_reset(&scan->scratch);

	Span span = {.trace_id = read_value(scan, slot, TRACE_ID),
				 .id = read_value(scan, slot, SPAN_ID),
				 .parent_id = read_value(scan, slot, PARENT_ID),
				 .service = read_value(scan, slot, SERVICE),
				 .host = read_value(scan, slot, HOST),
				 .name = read_value(scan, slot, NAME)};

	if (value_is_blank(span.trace_id))
		return true;
	if (span.id.data == NULL)
		refuse_missing_id(scan, &span);

	MemoryContext caller = MemoryContextSwitchTo(scan->scratch.context);

	span.kind = span_kind(read_value(scan, slot, KIND));
	span.failed = read_failed(scan, slot, &span);
	MemoryContextSwitchTo(caller);
	span.started = read_time(scan, slot, &span, STARTED);
	span.ended = read_time(scan, slot, &span, ENDED);
	add_span(scan->fold, span);
	return true;
}

Span
span_scan_unpack(const KeyedRow *row, Value trace_id)
{
	const SpanBody *body = keyed_row_body(row);
	Span span = {.trace_id = trace_id,
				 .started = body->started,
				 .ended = body->ended,
				 .failed = body->failed};
	Value *values[] = PACKED_VALUES(span);
	const char *next = body->values;

	for (Size i = 0; i < lengthof(values); i++)
	{
		next = value_unpack(next, values[i]);
		if (values[i]->length == 0)
			values[i]->data = NULL;
	}
	return span;
}
