#include "postgres.h"

#include "engine/cases/case_rows.h"

/* It ends the body, since what comes before it varies in length. */
typedef struct CaseRowEnd
{
	TimeSpan span;
	uint64 key_length;
} CaseRowEnd;

static CaseRowEnd *
end_of(const KeyedRow *row)
{
	return (CaseRowEnd *) ((char *) keyed_row_body(row) + keyed_row_body_bytes(row)) - 1;
}

Size
case_row_body_bytes(const TraceCase *one)
{
	return one->first_event->size - sizeof(KeyedRow) + sizeof(CaseRowEnd);
}

void
case_row_write(KeyedRow *row, const TraceCase *one)
{
	const KeyedRow *event = one->first_event;

	Assert(keyed_row_body_bytes(row) == case_row_body_bytes(one) && row->number == event->number);
	memcpy(keyed_row_body(row), keyed_row_body(event), event->size - sizeof(KeyedRow));
	*end_of(row) = (CaseRowEnd){one->span, event->key_length};
}

TimeSpan
case_row_span(const KeyedRow *row)
{
	return end_of(row)->span;
}

Value
case_row_key(const KeyedRow *row)
{
	const CaseRowEnd *end = end_of(row);

	return (Value){.data = (const char *) end - ROW_ALIGN(end->key_length),
				   .length = (uint32) end->key_length};
}

static void
add_trace(const TraceCase *one, void *sorted)
{
	case_row_write(
		row_sort_add(sorted, one->trace, case_row_body_bytes(one), one->first_event->number), one);
}

static void
add_variant(const TraceCase *one, void *sorted)
{
	case_row_write(row_sort_add(sorted, variant_as_key(&one->variant), case_row_body_bytes(one),
								one->first_event->number),
				   one);
}

RowSort *
case_rows_sort(Traces *traces)
{
	RowSort *sorted = row_sort_create(traces->workers, traces->case_order, traces->memory / 4);

	traces_fold(traces, &(TraceSink){.add_case = traces->scan->request->wants_traces ? add_trace
																					 : add_variant,
									 .state = sorted});
	(void) row_sort_finish(sorted);
	return sorted;
}

text *
case_row_id(const Traces *traces, const KeyedRow *row, uint32 place)
{
	Value key = case_row_key(row);

	if (traces->scan->request->trace && key.length == 0)
		return NULL;
	return case_key_text(traces->case_key, key, place);
}
