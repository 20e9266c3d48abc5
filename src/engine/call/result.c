#include "postgres.h"

#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/memutils.h"
#include "utils/tuplestore.h"

#include "base/memory/settings.h"
#include "engine/call/result.h"

ResultSet *
result_begin(FunctionCallInfo fcinfo)
{
	ResultSet *result = palloc0(sizeof(ResultSet));
	bool is_scalar = get_call_result_type(fcinfo, NULL, NULL) == TYPEFUNC_SCALAR;

	InitMaterializedSRF(fcinfo, is_scalar ? MAT_SRF_USE_EXPECTED_DESC : MAT_SRF_BLESS);
	result->set = (ReturnSetInfo *) fcinfo->resultinfo;
	result->values = palloc0(result->set->setDesc->natts * sizeof(Datum));
	result->nulls = palloc(result->set->setDesc->natts * sizeof(bool));
	result->per_row =
		AllocSetContextCreate(CurrentMemoryContext, "eventmine row", ALLOCSET_DEFAULT_SIZES);
	return result;
}

void
result_clear(ResultSet *result)
{
	tuplestore_clear(result->set->setResult);
	result->rows = 0;
}

void
result_expect(uint64 rows)
{
	if (rows > (uint64) setting_max_result_rows)
		ereport(ERROR, errcode(ERRCODE_CONFIGURATION_LIMIT_EXCEEDED),
				errmsg("the result has more rows than eventmine.max_result_rows (%d)",
					   setting_max_result_rows),
				errhint("Raise eventmine.max_result_rows, or read fewer events or attributes."));
}

void
result_begin_listing(ResultSet *result, Progress *progress, uint64 rows, const char *unit)
{
	result_clear(result);
	result_expect(rows);
	progress_phase(progress, psprintf("listing the %s", unit), unit);
}

void
result_begin_row(ResultSet *result)
{
	CHECK_FOR_INTERRUPTS();
	result_expect(++result->rows);
	memset(result->nulls, true, result->set->setDesc->natts * sizeof(bool));
	result->next_column = 0;
	result->caller = MemoryContextSwitchTo(result->per_row);
}

void
result_end_row(ResultSet *result)
{
	tuplestore_putvalues(result->set->setResult, result->set->setDesc, result->values,
						 result->nulls);
	MemoryContextSwitchTo(result->caller);
	MemoryContextReset(result->per_row);
}

void
result_datum(ResultSet *result, Oid type, Datum value)
{
	int column = result->next_column++;

	if (column >= result->set->setDesc->natts)
		return;
	if (TupleDescAttr(result->set->setDesc, column)->atttypid != type)
		ereport(
			ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
			errmsg("column %d of the result must be of type %s", column + 1, format_type_be(type)),
			errhint("The extension's types have been altered. Create the extension again."));
	result->values[column] = value;
	result->nulls[column] = false;
}

void
result_null(ResultSet *result)
{
	result->next_column++;
}

void
result_integer(ResultSet *result, uint32 value)
{
	result_datum(result, INT4OID, Int32GetDatum((int32) value));
}

void
result_instant(ResultSet *result, TimestampTz instant)
{
	if (instant == NO_INSTANT)
		result_null(result);
	else
		result_datum(result, TIMESTAMPTZOID, TimestampTzGetDatum(instant));
}

void
result_duration(ResultSet *result, int64 microseconds)
{
	result_datum(result, INTERVALOID, duration_interval(microseconds));
}

void
result_duration_sum(ResultSet *result, DurationSum total)
{
	result_datum(result, INTERVALOID, duration_sum_interval(total));
}

void
result_bigint(ResultSet *result, uint64 value)
{
	result_datum(result, INT8OID, Int64GetDatum((int64) value));
}

void
result_float(ResultSet *result, double value)
{
	result_datum(result, FLOAT8OID, Float8GetDatum(value));
}

void
result_text(ResultSet *result, const char *value)
{
	if (value)
		result_datum(result, TEXTOID, CStringGetTextDatum(value));
	else
		result_null(result);
}

void
result_bytes(ResultSet *result, Oid type, Value contents)
{
	result_datum(result, type,
				 PointerGetDatum(cstring_to_text_with_len(contents.data, (int) contents.length)));
}

void
result_value(ResultSet *result, Value value)
{
	if (value.data)
		result_bytes(result, TEXTOID, value);
	else
		result_null(result);
}

void
result_text_array(ResultSet *result, const List *values)
{
	Datum *texts = palloc(list_length(values) * sizeof(Datum));
	ListCell *value;

	foreach(value, values)
	{
		CHECK_FOR_INTERRUPTS();
		texts[foreach_current_index(value)] = CStringGetTextDatum(lfirst(value));
	}
	result_datum(result, TEXTARRAYOID,
				 PointerGetDatum(construct_array(texts, list_length(values), TEXTOID, -1, false,
												 TYPALIGN_INT)));
}

void
result_line(void *result, const char *line, int length)
{
	result_begin_row(result);
	result_value(result, (Value){.data = line, .length = length});
	result_end_row(result);
}

Datum
result_counts(FunctionCallInfo fcinfo, int columns, const uint64 *counts)
{
	ResultSet *result = result_begin(fcinfo);

	result_begin_row(result);
	for (int i = 0; i < columns; i++)
		result_bigint(result, counts[i]);
	result_end_row(result);
	return (Datum) 0;
}

void
result_ratio(ResultSet *result, double numerator, double denominator)
{
	if (denominator == 0)
		result_null(result);
	else
		result_float(result, numerator / denominator);
}

Datum
result_pointer(void *value, Budget *budget)
{
	budget_destroy(budget);
	PG_RETURN_POINTER(value);
}
