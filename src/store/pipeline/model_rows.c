#include "postgres.h"

#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"

#include "base/datum/json_scalar.h"
#include "base/table/query.h"
#include "store/pipeline/model_rows.h"

void
model_rows_init(ModelRows *rows, const char *log, const char *table, const RowColumn *columns,
				int column_count, ModelDigest *digest, Budget *budget)
{
	MemoryContext context =
		AllocSetContextCreate(budget->context, "eventmine model table", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(context);

	Assert(column_count < MAX_MODEL_COLUMNS);
	*rows = (ModelRows){
		.table = table,
		.digest = digest,
		.context = context,
		.per_row = AllocSetContextCreate(context, "eventmine model row", ALLOCSET_DEFAULT_SIZES),
		.column_count = 1 + column_count,
		.filled = 1,
		.columns = {{"log", TEXTOID}},
		.values = {CStringGetTextDatum(log)}};
	memcpy(rows->columns + 1, columns, column_count * sizeof(RowColumn));
	MemoryContextSwitchTo(caller);
}

bool
model_has_run_details(void)
{
	return OidIsValid(own_relation_id("step_phase_data_source"));
}

void
model_rows_init_traces(ModelRows *rows, const char *log, ModelDigest *digest, Budget *budget)
{
	static const RowColumn columns[] = {{"id", TEXTOID}, {"case_id", INT8OID}};

	model_rows_init(rows, log, "execution_trace", columns, lengthof(columns), digest, budget);
}

void
model_rows_init_phases(ModelRows *rows, const char *log, ModelDigest *digest, Budget *budget)
{
	static const RowColumn columns[] = {{"execution_trace_id", TEXTOID},
										{"id", TEXTOID},
										{"name", TEXTOID},
										{"step_id", TEXTOID},
										{"outcome", BOOLOID},
										{"ts", TIMESTAMPTZOID},
										{"event_id", INT8OID},
										{"seq", INT4OID},
										{"run_id", TEXTOID},
										{"continuum_layer", TEXTOID}};

	model_rows_init(rows, log, "step_phase", columns,
					lengthof(columns) - (model_has_run_details() ? 0 : 2), digest, budget);
}

void
model_rows_init_uses(ModelRows *rows, const char *log, ModelDigest *digest, Budget *budget)
{
	static const RowColumn columns[] = {{"execution_trace_id", TEXTOID},
										{"step_phase_id", TEXTOID},
										{"data_source_id", TEXTOID},
										{"type", TEXTOID},
										{"volume", NUMERICOID}};

	model_rows_init(rows, log, "step_phase_data_source", columns, lengthof(columns), digest,
					budget);
}

void
model_rows_datum(ModelRows *rows, Datum value, bool is_null)
{
	Assert(rows->filled < rows->column_count);
	rows->values[rows->filled] = value;
	rows->nulls[rows->filled++] = is_null;
}

void
model_rows_bytes(ModelRows *rows, const char *data, Size length)
{
	MemoryContext caller = MemoryContextSwitchTo(rows->per_row);

	model_rows_datum(rows, PointerGetDatum(cstring_to_text_with_len(data, (int) length)), false);
	MemoryContextSwitchTo(caller);
}

void
model_rows_text(ModelRows *rows, const char *value)
{
	Oid type = rows->columns[rows->filled].type;

	if (value == NULL)
		model_rows_datum(rows, (Datum) 0, true);
	else if (type == TEXTOID)
		model_rows_bytes(rows, value, strlen(value));
	else if (type == INT4OID)
		model_rows_datum(rows, Int32GetDatum(pg_strtoint32(value)), false);
	else
	{
		MemoryContext caller = MemoryContextSwitchTo(rows->per_row);

		model_rows_datum(rows, numeric_of_text(value), false);
		MemoryContextSwitchTo(caller);
	}
}

void
model_rows_end_row(ModelRows *rows)
{
	MemoryContext caller = MemoryContextSwitchTo(rows->context);

	CHECK_FOR_INTERRUPTS();
	Assert(rows->filled == rows->column_count);
	if (rows->writer == NULL && rows->digest == NULL)
		rows->writer = row_writer_open(rows->table, rows->columns, rows->column_count);
	MemoryContextSwitchTo(rows->per_row);
	if (rows->digest)
	{
		ModelRow row = {.table = rows->table, .count = rows->column_count - 1};

		for (int i = 0; i < row.count; i++)
			row.cells[i] =
				(QueryArgument){rows->values[i + 1], rows->columns[i + 1].type, rows->nulls[i + 1]};
		digest_add(rows->digest, &row, rows->standing);
	}
	else
		row_writer_add(rows->writer, rows->values, rows->nulls);
	MemoryContextSwitchTo(caller);
	MemoryContextReset(rows->per_row);
	rows->filled = 1;
}

void
model_rows_close(ModelRows *rows)
{
	Assert(rows->filled == 1);
	if (rows->writer)
		row_writer_close(rows->writer);
	MemoryContextDelete(rows->context);
}
