/*
 * The SQL functions of object-centric logs.
 */
#include "postgres.h"

#include "base/dates/date_text.h"
#include "engine/call/arguments.h"
#include "engine/call/result.h"
#include "store/ocel/link_log.h"
#include "store/ocel/ocel_catalog.h"
#include "store/ocel/ocel_export.h"
#include "store/ocel/ocel_import.h"

static Datum
counts_row(FunctionCallInfo fcinfo, OcelCounts counts)
{
	return result_counts(fcinfo, 3, (uint64[]){counts.events, counts.objects, counts.links});
}

static Datum
import_ocel(PG_FUNCTION_ARGS)
{
	const char *log = argument_text(fcinfo, 0, "log");
	Value data = argument_file(fcinfo, 1, "data");
	pg_tz *zone = date_text_zone(argument_text(fcinfo, 2, "time_zone"));
	bool replace = DatumGetBool(argument_required(fcinfo, 3, "replace"));

	return counts_row(fcinfo, ocel_import(log, data, zone, replace));
}

SQL_FUNCTION(eventmine_import_ocel);
Datum
eventmine_import_ocel(PG_FUNCTION_ARGS)
{
	return argument_call_with_file(import_ocel, fcinfo, 1, "data");
}

static Attribute *
required_role(FunctionCallInfo fcinfo, int number, const char *name, const Source *source)
{
	(void) argument_required(fcinfo, number, name);
	return argument_role(fcinfo, number, name, source);
}

SQL_FUNCTION(eventmine_store_ocel);
Datum
eventmine_store_ocel(PG_FUNCTION_ARGS)
{
	const char *log = argument_text(fcinfo, 0, "log");
	bool replace = DatumGetBool(argument_required(fcinfo, 8, "replace"));
	LinkRoles roles = {.source = argument_source(fcinfo, 1)};

	roles.event_id = argument_role(fcinfo, 2, "event_id", roles.source);
	roles.object_id = required_role(fcinfo, 3, "object_id", roles.source);
	roles.object_type = required_role(fcinfo, 4, "object_type", roles.source);
	roles.activity = required_role(fcinfo, 5, "activity", roles.source);
	roles.ts = required_role(fcinfo, 6, "ts", roles.source);
	roles.order_by = argument_order(fcinfo, 6, 7, roles.source);
	return counts_row(fcinfo, link_log_store(log, &roles, replace));
}

SQL_FUNCTION(eventmine_export_ocel);
Datum
eventmine_export_ocel(PG_FUNCTION_ARGS)
{
	const char *log = argument_text(fcinfo, 0, "log");
	bool is_xml = argument_is_second(fcinfo, 1, "format", "json", "xml");

	ocel_export(log, is_xml, result_line, result_begin(fcinfo));
	return (Datum) 0;
}

SQL_FUNCTION(eventmine_drop_ocel);
Datum
eventmine_drop_ocel(PG_FUNCTION_ARGS)
{
	ocel_drop(argument_text(fcinfo, 0, "log"));
	PG_RETURN_VOID();
}
