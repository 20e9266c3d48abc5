/*
 * The SQL functions of stored logs.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "utils/builtins.h"
#include "utils/snapmgr.h"

#include "base/dates/date_text.h"
#include "base/table/key_lookup.h"
#include "engine/call/arguments.h"
#include "engine/call/result.h"
#include "engine/call/trace_arguments.h"
#include "store/log/log_catalog.h"
#include "store/log/log_export.h"
#include "store/log/log_view.h"
#include "store/log/log_writer.h"
#include "store/log/table_log.h"
#include "store/xes/shown_attributes.h"

/* Every public function here begins with this argument. */
static const char *
argument_log(FunctionCallInfo fcinfo)
{
	return argument_text(fcinfo, 0, "log");
}

static Datum
counts_row(FunctionCallInfo fcinfo, LogCounts counts)
{
	return result_counts(fcinfo, 2, (uint64[]){counts.traces, counts.events});
}

static Datum
import_xes(PG_FUNCTION_ARGS)
{
	const char *log = argument_log(fcinfo);
	Value data = argument_file(fcinfo, 1, "data");
	pg_tz *zone = date_text_zone(argument_text(fcinfo, 2, "time_zone"));
	Budget *budget = budget_create();

	log_claim(log, DatumGetBool(argument_required(fcinfo, 3, "replace")));

	MemoryContext caller = MemoryContextSwitchTo(budget->context);
	LogWriter *writer = log_writer_create(log, zone, budget);

	xes_read(budget, data.data, data.length, zone, &log_writer_handlers, writer);

	LogCounts counts = log_writer_counts(writer);

	MemoryContextSwitchTo(caller);
	budget_destroy(budget);
	return counts_row(fcinfo, counts);
}

SQL_FUNCTION(eventmine_import_xes);
Datum
eventmine_import_xes(PG_FUNCTION_ARGS)
{
	return argument_call_with_file(import_xes, fcinfo, 1, "data");
}

SQL_FUNCTION(eventmine_store_log);
Datum
eventmine_store_log(PG_FUNCTION_ARGS)
{
	const char *log = argument_log(fcinfo);
	bool replace = DatumGetBool(argument_required(fcinfo, 6, "replace"));

	TraceRequest request = trace_arguments_of_events(fcinfo, argument_source(fcinfo, 1), 2);

	return counts_row(fcinfo, table_log_store(log, request, replace));
}

SQL_FUNCTION(eventmine_create_log);
Datum
eventmine_create_log(PG_FUNCTION_ARGS)
{
	const char *log = argument_log(fcinfo);

	log_claim_with_rows(log);
	log_writer_end_without_file(log_writer_create(log, date_text_utc(), budget_create()));
	PG_RETURN_VOID();
}

SQL_FUNCTION(eventmine_drop_log);
Datum
eventmine_drop_log(PG_FUNCTION_ARGS)
{
	log_drop(argument_log(fcinfo));
	PG_RETURN_VOID();
}

SQL_FUNCTION(eventmine_create_log_view);
Datum
eventmine_create_log_view(PG_FUNCTION_ARGS)
{
	const char *log = argument_log(fcinfo);
	const char *view_name = argument_text(fcinfo, 1, "view_name");

	/* As any volatile function does, it sees what the statement has done so far. */
	PushActiveSnapshot(GetTransactionSnapshot());
	log_view_create(log, view_name);
	PopActiveSnapshot();
	PG_RETURN_VOID();
}

SQL_FUNCTION(eventmine_export_xes);
Datum
eventmine_export_xes(PG_FUNCTION_ARGS)
{
	ResultSet *result = result_begin(fcinfo);
	Budget *budget = budget_create();

	log_export(argument_log(fcinfo), budget, result_line, result);
	budget_destroy(budget);
	return (Datum) 0;
}

SQL_FUNCTION(eventmine_shown_attributes);
Datum
eventmine_shown_attributes(PG_FUNCTION_ARGS)
{
	PG_RETURN_JSONB_P(
		shown_attributes(PG_ARGISNULL(0) ? NULL : PG_GETARG_JSONB_P(0), &fcinfo->args[1]));
}

SQL_FUNCTION(eventmine_row);
Datum
eventmine_row(PG_FUNCTION_ARGS)
{
	FmgrInfo *call = fcinfo->flinfo;

	if (PG_ARGISNULL(1) || PG_ARGISNULL(2))
		PG_RETURN_NULL();
	if (call->fn_extra == NULL)
	{
		MemoryContext outer = MemoryContextSwitchTo(call->fn_mcxt);

		call->fn_extra =
			key_lookup_create(get_fn_expr_argtype(call, 0), get_fn_expr_argtype(call, 2));
		MemoryContextSwitchTo(outer);
	}

	NullableDatum row = key_lookup_find(call->fn_extra, PG_GETARG_DATUM(1), PG_GETARG_DATUM(2));

	fcinfo->isnull = row.isnull;
	return row.value;
}
