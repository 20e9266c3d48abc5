#include "postgres.h"

#include "engine/cases/trace_column.h"
#include "engine/source/attribute.h"
#include "engine/trace/trace_form.h"

#define DEFAULT_ACTIVITY "activity"

Attribute *
trace_column_find(const Source *source, const char *activity)
{
	if (activity && attribute_names_column(source, activity))
	{
		Attribute *named = attribute_find(source, activity, "activity");

		return source->columns[named->column].is_trace ? named : NULL;
	}

	/* Any other name that is missing is a mistake, and will be reported as one. */
	if (activity && strcmp(activity, DEFAULT_ACTIVITY) != 0)
		return NULL;
	if (attribute_names_column(source, DEFAULT_ACTIVITY))
		return NULL;

	Attribute *found = NULL;
	ListCell *cell;

	foreach(cell, attributes_every_column(source))
	{
		Attribute *column = lfirst(cell);

		if (!source->columns[column->column].is_trace)
			continue;
		if (found)
			ereport(ERROR, errcode(ERRCODE_AMBIGUOUS_COLUMN),
					errmsg("the source has traces in both \"%s\" and \"%s\"",
						   source->columns[found->column].name,
						   source->columns[column->column].name),
					errhint("Name one of them as activity, or select only one in a source query."));
		found = column;
	}
	return found;
}

/* The body ends with the trace, and then with its length. */
static uint64 *
length_of_trace(const KeyedRow *row)
{
	return (uint64 *) ((char *) keyed_row_body(row) + keyed_row_body_bytes(row)) - 1;
}

Value
trace_column_value(const KeyedRow *row)
{
	const uint64 *length = length_of_trace(row);

	return (Value){.data = (const char *) length - ROW_ALIGN(*length), .length = (uint32) *length};
}

static void
note_trace(TraceScan *scan, Value stored)
{
	TraceView trace = trace_open(stored);

	scan->trace_events += trace.length;
	column_set_check_events(scan->trace_events);
	for (uint32 i = 0; i < trace.name_count; i++)
	{
		allow_cancel(i + 1);
		(void) fold_name(scan->fold, varint_get_name(&trace.names));
	}
}

/* With no case_id, any key that spreads the rows will do. A null case_id has an empty key. */
static Value
read_key(TraceScan *scan, TupleTableSlot *slot)
{
	Value key = {.data = (const char *) &scan->fold->run_rows, .length = sizeof(uint64)};

	if (scan->case_key->part_count > 0 &&
		!case_key_read(scan->case_key, slot, &scan->scratch, &key))
		return value_of_string("");
	return key;
}

bool
trace_column_add_row(TupleTableSlot *slot, void *state)
{
	TraceScan *scan = state;

	slot_getsomeattrs(slot, scan->field_count);
	if (slot->tts_isnull[scan->trace_field])
		return true;
	scratch_reset(&scan->scratch);

	MemoryContext caller = MemoryContextSwitchTo(scan->scratch.context);
	Value stored = value_of_text(PG_DETOAST_DATUM_PACKED(slot->tts_values[scan->trace_field]));

	MemoryContextSwitchTo(caller);
	note_trace(scan, stored);

	Size key_bytes = scan->body_bytes + row_keys_read(scan->keys, slot);
	KeyedRow *row = fold_add(scan->fold, read_key(scan, slot),
							 key_bytes + ROW_ALIGN(stored.length) + sizeof(uint64));
	char *body = memset(keyed_row_body(row), 0, scan->body_bytes);

	row_keys_write(scan->keys, slot, row, scan->body_bytes);
	length_of_trace(row)[-1] = 0;
	*length_of_trace(row) = stored.length;
	memcpy(body + key_bytes, stored.data, stored.length);
	return true;
}

const KeyedRow *
trace_column_head(const KeyedRow *row, RowBlock *room, Budget *budget)
{
	Size key_bytes = trace_column_value(row).data - (const char *) keyed_row_body(row);
	Size size = keyed_row_size(key_bytes, keyed_row_key(row));

	row_block_clear(room);

	KeyedRow *head = keyed_row_begin(row_block_append(room, budget, size), size, keyed_row_key(row),
									 row->number);

	memcpy(keyed_row_body(head), keyed_row_body(row), key_bytes);
	return head;
}
