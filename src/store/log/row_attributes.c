#include "postgres.h"

#include "utils/datum.h"

#include "base/dates/date_text.h"
#include "engine/source/value_reader.h"
#include "store/log/row_attributes.h"
#include "store/pipeline/spelling.h"
#include "store/xes/standard_keys.h"
#include "store/xes/xes_flat.h"
#include "store/xes/xes_json.h"
#include "store/xes/xes_keys.h"
#include "store/xes/xes_value.h"

static void
name_place(void *state)
{
	const AttributeReader *reader = state;

	errcontext("column \"%s\" in row %u of the source",
			   reader->table->request->source->columns[reader->column_at_hand].name,
			   reader->row_number);
}

/* As datum_node(), but an error names the value's place. */
static XesNode *
column_node(AttributeReader *reader, NodeMaker *maker, int column, const char *key, Datum datum)
{
	ErrorContextCallback context = {
		.previous = error_context_stack, .callback = name_place, .arg = reader};

	reader->column_at_hand = column;
	error_context_stack = &context;

	XesNode *node = datum_node(maker, reader->table->columns[column].type, key, datum);

	error_context_stack = context.previous;
	return node;
}

/* Returns NULL for a null. */
static XesNode *
activity_node(const TableColumns *table, NodeMaker *maker, const TupleTableSlot *row)
{
	const Attribute *activity = table->request->activity;

	if (activity == NULL || row->tts_isnull[activity->column])
		return NULL;

	Datum datum = row->tts_values[activity->column];

	if (activity->path != NIL)
	{
		JsonbValue member;

		/* As everywhere, a path gives only a scalar. */
		if (!value_reader_follow_path(DatumGetJsonbP(datum), activity->path, &member) ||
			member.type == jbvBinary)
			return NULL;
		datum = JsonbPGetDatum(JsonbValueToJsonb(&member));
	}
	return datum_string_node(maker, table->columns[activity->column].type, XES_NAME_KEY, datum);
}

static void
rename_node(NodeMaker *maker, XesNode *node, const char *prefix)
{
	const char *key = psprintf("%s%s", prefix, node->key);

	node->key_length = strlen(key);
	node->key = xes_copy_text(&maker->arena, key, node->key_length);
}

static bool
is_standard(const char *key)
{
	for (StandardKey standard = 0; standard < STANDARD_KEYS; standard++)
		if (strcmp(key, standard_key(standard)) == 0)
			return true;
	return false;
}

/* Says whether the member would show as the activity or the time, where that is null. */
static bool
would_fill_role(const TableColumns *table, const XesNode *member)
{
	TimestampTz unused;

	if (strcmp(member->key, XES_NAME_KEY) == 0)
		return table->request->activity != NULL;
	return table->has_time && strcmp(member->key, XES_TIME_KEY) == 0 &&
		   xes_time_of(member, date_text_utc(), &unused);
}

/*
 * Adds the members of the column `attributes` to an event. If another column has a member's key and
 * a different value, the member is renamed. log_events has the standard attributes both in columns
 * and in its JSON, so for those the column replaces the member.
 */
static void
add_members(const TableColumns *table, NodeMaker *maker, XesList *members, const XesNode *object,
			const XesNode *from_columns, bool are_stored)
{
	XesKeys columns = xes_keys_sort(from_columns, NULL, 0);

	for (const XesNode *member = object->children; member; member = member->next)
	{
		const XesNode *given = xes_keys_find(columns, member);

		if (given && ((are_stored && is_standard(member->key)) || xes_show_alike(given, member)))
			continue;

		XesNode *copy = xes_append(members, xes_copy_node(&maker->arena, member));

		if (given || would_fill_role(table, member))
			rename_node(maker, copy, "attributes.");
	}
}

/* A trace's attribute stays on an event only where the trace has not got that value. */
static bool
is_on_event(const TableColumn *column, Datum datum)
{
	if (column->use == AS_TRACE_ATTRIBUTE)
		return column->is_null_in_trace ||
			   !datum_image_eq(datum, column->in_trace, column->type->by_value,
							   column->type->length);
	return column->use != AS_NOTHING;
}

/*
 * A stored trace's attributes are made from its JSON first, because that keeps as objects what the
 * exported form has flattened into dotted keys.
 */
static XesList
stored_trace_attributes(NodeMaker *maker, const OriginTrace *stored)
{
	XesNode *object = stored->attributes ? datum_json_node(maker, "", stored->attributes) : NULL;

	return log_origin_restore(&maker->arena, stored->nodes, object ? object->children : NULL);
}

/*
 * One case may join several stored traces, as when they share a name. An event from a later one
 * gets that trace's attributes as its own, with the prefix case:.
 */
static void
add_of_other_trace(AttributeReader *reader, NodeMaker *maker, const TupleTableSlot *row,
				   XesList *own)
{
	const OriginTrace *stored = log_origin_trace(reader->origin, row);

	if (stored->case_id == reader->origin_case_id)
		return;

	XesKeys given = xes_keys_sort(own->first, NULL, 0);

	for (XesNode *node = stored_trace_attributes(maker, stored).first; node; node = node->next)
	{
		XesNode *copy = xes_copy_node(&maker->arena, node);

		rename_node(maker, copy, TRACE_PREFIX);
		if (xes_keys_find(given, copy) == NULL)
			xes_append(own, copy);
	}
}

static RowAttributes
spelt_flat(NodeMaker *maker, XesList nodes, bool may_repeat)
{
	if (xes_are_flat(nodes.first) &&
		!(may_repeat && xes_keys_repeat(xes_keys_sort(nodes.first, NULL, 0))))
		return (RowAttributes){.nodes = nodes};
	return (RowAttributes){nodes, xes_flatten(&maker->arena, nodes.first), true};
}

static bool
has_step_container(const XesNode *first)
{
	for (const XesNode *node = first; node; node = node->next)
		if (node->type == XES_CONTAINER &&
			spelling_is_step_key((Value){.data = node->key, .length = node->key_length}, true))
			return true;
	return false;
}

RowAttributes
row_attributes_of_event(AttributeReader *reader, NodeMaker *maker, const TupleTableSlot *row,
						TimestampTz time)
{
	const TableColumns *table = reader->table;
	XesList own = {0};
	XesList untyped = {0};
	XesList members = {0};
	const XesNode *object = NULL;
	bool are_stored = false;
	XesNode *node;

	for (int i = 0; i < table->count; i++)
	{
		const TableColumn *column = &table->columns[i];

		if (row->tts_isnull[i] || !is_on_event(column, row->tts_values[i]) ||
			!(node = column_node(reader, maker, i, column->key, row->tts_values[i])))
			continue;
		if (column->use == AS_MEMBERS && node->type == XES_CONTAINER && object == NULL)
		{
			object = node;
			are_stored = column->lost_its_type;
		}
		else
			xes_append(column->lost_its_type ? &untyped : &own, node);
	}
	if ((node = activity_node(table, maker, row)))
		xes_append(&own, node);
	if (time != NO_INSTANT)
		xes_append(&own, xes_date(&maker->arena, XES_TIME_KEY, time));
	if (untyped.first)
		own = xes_join(log_origin_retype(reader->origin, row, &maker->arena, untyped.first), own);
	if (table->follows_stored_traces)
		add_of_other_trace(reader, maker, row, &own);
	if (object)
		add_members(table, maker, &members, object, own.first, are_stored);
	if (are_stored && members.first)
		members = log_origin_retype(reader->origin, row, &maker->arena, members.first);

	/* The phase of a stored pipeline keeps its containers, or it would be a phase no more. */
	if (are_stored && has_step_container(members.first))
		return (RowAttributes){.nodes = xes_join(members, own)};
	return spelt_flat(maker, xes_join(members, own), members.first || reader->origin);
}

static bool
has_trace_column(const TableColumns *table, const char *key)
{
	for (int i = 0; i < table->count; i++)
		if (table->columns[i].use == AS_TRACE_ATTRIBUTE &&
			strcmp(table->columns[i].key + strlen(TRACE_PREFIX), key) == 0)
			return true;
	return false;
}

RowAttributes
row_attributes_of_trace(AttributeReader *reader, NodeMaker *maker, const TupleTableSlot *first_row,
						const char *name)
{
	const TableColumns *table = reader->table;
	const OriginTrace *stored =
		reader->origin ? log_origin_first_trace(reader->origin, first_row) : NULL;
	XesList own = {0};
	XesList untyped = {0};

	for (int i = 0; i < table->count; i++)
	{
		TableColumn *column = &table->columns[i];

		column->is_null_in_trace = column->use != AS_TRACE_ATTRIBUTE || first_row->tts_isnull[i];
		if (column->is_null_in_trace)
			continue;
		column->in_trace =
			datumCopy(first_row->tts_values[i], column->type->by_value, column->type->length);

		XesNode *node =
			column_node(reader, maker, i, column->key + strlen(TRACE_PREFIX), column->in_trace);

		if (node)
			xes_append(column->lost_its_type ? &untyped : &own, node);
	}
	if (stored)
		own = xes_join(log_origin_restore(&maker->arena, stored->nodes, untyped.first), own);
	if (stored && table->follows_stored_traces)
	{
		reader->origin_case_id = stored->case_id;
		name = table->keeps_stored_names && stored->name ? stored->name : name;
		for (XesNode *node = stored_trace_attributes(maker, stored).first; node; node = node->next)
			if (!has_trace_column(table, node->key) &&
				(table->keeps_stored_names || strcmp(node->key, XES_NAME_KEY) != 0))
				xes_append(&own, xes_copy_node(&maker->arena, node));
	}
	if (xes_last_with_key(own.first, XES_NAME_KEY) == NULL)
		xes_append(&own, xes_node(&maker->arena, XES_STRING, XES_NAME_KEY, name));
	return spelt_flat(maker, own, stored != NULL);
}
