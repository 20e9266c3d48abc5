#include "postgres.h"

#include "base/table/column_names.h"
#include "store/log/table_columns.h"
#include "store/xes/xes_flat.h"

static bool
is_column(const Attribute *attribute, int column)
{
	return attribute && attribute->column == column && attribute->path == NIL;
}

static void
describe_cases(TableColumns *table, const List *keys, const ColumnOrigin *origins)
{
	ListCell *cell;

	table->keeps_stored_names = true;
	foreach(cell, keys)
	{
		ColumnOrigin origin = origins[((const Attribute *) lfirst(cell))->column];
		bool is_trace = origin == FROM_CASE_ID || origin == FROM_CASE_NAME;

		table->follows_stored_traces |= is_trace;
		table->keeps_stored_names &= is_trace || origin == FROM_LOG;
	}
	table->keeps_stored_names &= table->follows_stored_traces;
}

/*
 * Says whether the column is log, id, seq or the like from log_events. The new log has its own of
 * those, so they are not stored. Under another name such a column is an ordinary attribute.
 */
static bool
only_places_event(const TableColumns *table, const char *name, ColumnOrigin origin)
{
	if (origin >= FROM_ATTRIBUTES || strcmp(name, column_origin_name(origin)) != 0)
		return false;
	return table->keeps_stored_names || (origin != FROM_CASE_ID && origin != FROM_CASE_NAME);
}

static ColumnUse
use_of(const TableColumns *table, const List *keys, int number, ColumnOrigin origin)
{
	const TraceRequest *request = table->request;
	const SourceColumn *column = &request->source->columns[number];

	if (is_column(request->activity, number) || (table->has_time && is_column(request->ts, number)))
		return AS_NOTHING;
	if (list_length(keys) == 1 && is_column(linitial(keys), number))
		return AS_NOTHING;
	if (!is_column(request->ts, number) &&
		(strcmp(column->name, LINE_COLUMN) == 0 || only_places_event(table, column->name, origin)))
		return AS_NOTHING;
	if (strncmp(column->name, TRACE_PREFIX, strlen(TRACE_PREFIX)) == 0)
		return AS_TRACE_ATTRIBUTE;
	return strcmp(column->name, "attributes") == 0 && column->is_json ? AS_MEMBERS : AS_ATTRIBUTE;
}

static const char *
wanted_key(const char *name)
{
	if (strcmp(name, "lifecycle") == 0)
		return XES_LIFECYCLE_KEY;
	return strcmp(name, "resource") == 0 ? XES_RESOURCE_KEY : name;
}

void
table_columns_describe(TableColumns *table, const ColumnOrigin *origins, Budget *budget)
{
	const List *keys = rule_keys(table->request->case_rule);
	UniqueNames taken;

	describe_cases(table, keys, origins);
	xes_taken_keys_init(&taken, budget);
	if (table->request->activity)
		xes_take_key(&taken, XES_NAME_KEY);
	if (table->has_time)
		xes_take_key(&taken, XES_TIME_KEY);
	for (int i = 0; i < table->count; i++)
	{
		TableColumn *column = &table->columns[i];
		Oid type = column->type->canonical.base_type;

		column->use = use_of(table, keys, i, origins[i]);
		if (column->use == AS_NOTHING)
			continue;
		column->key = xes_take_key(&taken, wanted_key(table->request->source->columns[i].name));
		column->lost_its_type = (origins[i] == FROM_MEMBER || origins[i] == FROM_ATTRIBUTES) &&
								(type == TEXTOID || type == NUMERICOID || type == JSONBOID);
	}
}
