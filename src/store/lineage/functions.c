/*
 * The SQL functions of lineage.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "utils/builtins.h"
#include "utils/snapmgr.h"
#include "utils/timestamp.h"

#include "base/datum/instant.h"
#include "base/datum/json_scalar.h"
#include "engine/call/arguments.h"
#include "engine/call/result.h"
#include "engine/source/attribute.h"
#include "engine/source/reader.h"
#include "store/lineage/dbt.h"
#include "store/lineage/flow_map.h"
#include "store/lineage/import.h"
#include "store/lineage/openlineage.h"
#include "store/log/log_catalog.h"

/* Refuses a caller who may not write the log before anything is read. */
static const char *
argument_log_to_write(FunctionCallInfo fcinfo)
{
	const char *log = argument_text(fcinfo, 0, "log");

	log_check_writable(&xes_logs, log);
	return log;
}

SQL_FUNCTION(eventmine_import_openlineage);
Datum
eventmine_import_openlineage(PG_FUNCTION_ARGS)
{
	const char *log = argument_log_to_write(fcinfo);
	Source *source = argument_source(fcinfo, 1);
	Attribute *event = attribute_find(source, argument_text(fcinfo, 2, "event"), "event");
	Budget *budget = budget_create();
	MemoryContext caller = MemoryContextSwitchTo(budget->context);
	LineageBatch *batch = batch_create(budget);

	reader_push_own_writes();
	openlineage_read(batch, source, event);
	PopActiveSnapshot();

	NewCounts counts = import_batch(log, batch);

	MemoryContextSwitchTo(caller);
	budget_destroy(budget);
	return result_counts(fcinfo, 2, (uint64[]){counts.events, counts.runs});
}

SQL_FUNCTION(eventmine_import_dbt);
Datum
eventmine_import_dbt(PG_FUNCTION_ARGS)
{
	const char *log = argument_log_to_write(fcinfo);
	Budget *budget = budget_create();
	MemoryContext caller = MemoryContextSwitchTo(budget->context);
	LineageBatch *batch = batch_create(budget);

	dbt_read(batch, DatumGetJsonbP(argument_required(fcinfo, 1, "manifest")),
			 PG_ARGISNULL(2) ? NULL : PG_GETARG_JSONB_P(2));

	NewCounts counts = import_batch(log, batch);

	MemoryContextSwitchTo(caller);
	budget_destroy(budget);
	return result_counts(fcinfo, 2, (uint64[]){counts.steps, counts.runs});
}

static Flow *
argument_flow(FunctionCallInfo fcinfo)
{
	const char *log = argument_text(fcinfo, 0, "log");

	log_require(&xes_logs, log);
	return flow_load(log, PG_ARGISNULL(1) ? NEVER : PG_GETARG_TIMESTAMPTZ(1), budget_create());
}

/* Steps that share a name are next to each other, and are listed once. */
static List *
writers_of(const Flow *flow, uint32 source)
{
	List *names = NIL;

	for_each_in_bucket(use, flow->uses_of_source, source)
	{
		const char *name = flow->steps[flow->uses[*use].step].name;

		if (flow->uses[*use].last_written != NEVER &&
			(names == NIL || strcmp(llast(names), name) != 0))
			names = lappend(names, unconstify(char *, name));
	}
	return names;
}

static void
result_known_time(ResultSet *result, TimestampTz time)
{
	result_instant(result, instant_is_finite(time) ? time : NO_INSTANT);
}

SQL_FUNCTION(eventmine_dark_data);
Datum
eventmine_dark_data(PG_FUNCTION_ARGS)
{
	ResultSet *result = result_begin(fcinfo);
	const Flow *flow = argument_flow(fcinfo);

	for (uint32 number = 0; number < flow->source_count; number++)
	{
		const FlowSource *source = &flow->sources[number];
		const char *reason = flow_dark_reason(flow, source);

		if (reason == NULL)
			continue;
		result_begin_row(result);
		result_text(result, source->name);
		result_text(result, reason);
		if (source->volume)
			result_datum(result, NUMERICOID, numeric_of_text(source->volume));
		else
			result_null(result);
		result_text_array(result, writers_of(flow, number));
		result_known_time(result, source->last_written);
		result_known_time(result, source->last_read);
		result_end_row(result);
	}
	budget_destroy(flow->budget);
	return (Datum) 0;
}

SQL_FUNCTION(eventmine_lineage_map);
Datum
eventmine_lineage_map(PG_FUNCTION_ARGS)
{
	bool is_mermaid = argument_is_second(fcinfo, 2, "format", "dot", "mermaid");
	const Flow *flow = argument_flow(fcinfo);
	MemoryContext caller = MemoryContextSwitchTo(flow->budget->context);
	StringInfoData map;

	initStringInfo(&map);
	flow_map_append(&map, flow, is_mermaid);
	MemoryContextSwitchTo(caller);
	return result_pointer(cstring_to_text_with_len(map.data, map.len), flow->budget);
}
