/*
 * The sections come in the order of OCEL's XML schema: the types of objects and of events, the
 * objects, and the events. Objects are merged with their values and links by id, and events with
 * their links by seq. The primary keys give those orders, so the export holds one line at a time.
 * All the cursors read under the calling statement's snapshot.
 *
 * OCEL's JSON and XML have no place for the links and values of an object that the log does not
 * list. They come last, in a section that other tools pass over.
 */
#include "postgres.h"

#include "utils/builtins.h"
#include "utils/memutils.h"

#include "base/memory/progress.h"
#include "base/table/query.h"
#include "store/ocel/ocel_catalog.h"
#include "store/ocel/ocel_export.h"
#include "store/ocel/ocel_syntax.h"

static const OcelName attributes_list = {"attributes", "attributes"};
static const OcelName links_list = {"relationships", "objects"};

/* Rows that belong to an event or an object, whose key is their first column. */
typedef struct Children
{
	QueryCursor *cursor;
	TupleTableSlot *row;
} Children;

typedef struct Export
{
	const char *log;
	OcelWriter writer;
	OcelTypes types;
	Progress *progress;
	MemoryContext per_item;
} Export;

static Value
text_at(const TupleTableSlot *row, int field)
{
	return value_of_text(row->tts_isnull[field] ? NULL : DatumGetTextPP(row->tts_values[field]));
}

static void
begin_section(Export *export, OcelName section)
{
	ocel_write_list(&export->writer, section);
	ocel_write_line_end(&export->writer);
}

static void
end_section(Export *export, OcelName section)
{
	ocel_write_list_end(&export->writer, section);
	ocel_write_line_end(&export->writer);
}

/* The item's first field is its id or its name. */
static void
begin_item(Export *export, const char *tag, const char *field, Value name)
{
	OcelWriter *writer = &export->writer;

	writer->owner_kind = tag;
	writer->owner = name;
	ocel_write_item(writer, tag);
	ocel_write_field(writer, field, name);
}

static void
end_item(Export *export, const char *tag)
{
	ocel_write_item_end(&export->writer, tag);
	ocel_write_line_end(&export->writer);
}

static void
export_types(Export *export, OcelKind kind, OcelName section, const char *tag)
{
	OcelWriter *writer = &export->writer;
	QueryArgument of_events = {BoolGetDatum(kind == OCEL_EVENT), BOOLOID, false};
	QueryCursor *cursor = query_open_with(
		"SELECT type, attribute, value_type FROM eventmine._ocel_type"
		" WHERE log = $1 AND of_events = $2 ORDER BY type, attribute IS NOT NULL, ordinal",
		export->log, &of_events, 1);
	TupleTableSlot *row = query_next(cursor);
	MemoryContext caller = MemoryContextSwitchTo(export->per_item);

	begin_section(export, section);
	while (row)
	{
		Value type = value_of_string(query_text_at(row, 0));

		begin_item(export, tag, "name", type);
		ocel_write_list(writer, attributes_list);
		while ((row = query_next(cursor)) && !row->tts_isnull[1])
		{
			ocel_types_attribute(&export->types, kind, type, text_at(row, 1))->declared =
				ocel_value_type_named(text_at(row, 2));
			ocel_write_item(writer, "attribute");
			ocel_write_field(writer, "name", text_at(row, 1));
			ocel_write_field(writer, "type", text_at(row, 2));
			ocel_write_item_end(writer, "attribute");
		}
		ocel_write_list_end(writer, attributes_list);
		end_item(export, tag);
		MemoryContextReset(export->per_item);
	}
	end_section(export, section);
	MemoryContextSwitchTo(caller);
	query_close(cursor);
}

static void
write_time(OcelWriter *writer, Datum time)
{
	char spelled[XES_TIME_BYTES];
	int length = xes_spell_time_with_offset(DatumGetTimestampTz(time), spelled);

	ocel_write_field(writer, "time", (Value){.data = spelled, .length = length});
}

/* Only the value of an object has a time. */
static void
write_attribute(Export *export, Value type, Value name, const Datum *time, const JsonbValue *value)
{
	OcelWriter *writer = &export->writer;
	OcelKind kind = time ? OCEL_OBJECT : OCEL_EVENT;
	OcelValueType declared =
		type.data ? ocel_types_attribute(&export->types, kind, type, name)->declared : OCEL_UNTYPED;

	writer->attribute = name;
	ocel_write_item(writer, "attribute");
	ocel_write_field(writer, "name", name);
	if (time)
		write_time(writer, *time);
	ocel_write_value(writer, value, declared == OCEL_UNTYPED ? OCEL_STRING : declared);
	ocel_write_item_end(writer, "attribute");
	writer->attribute = (Value){0};
}

static Children
children_open(const Export *export, const char *sql)
{
	QueryCursor *cursor = query_open(sql, export->log);

	return (Children){cursor, query_next(cursor)};
}

static int
compare_keys(const TupleTableSlot *a, const TupleTableSlot *b)
{
	if (TupleDescAttr(a->tts_tupleDescriptor, 0)->atttypid == TEXTOID)
		return value_compare(text_at(a, 0), text_at(b, 0));

	int64 left = DatumGetInt64(a->tts_values[0]);
	int64 right = DatumGetInt64(b->tts_values[0]);

	return (left > right) - (left < right);
}

/* Passes the rows of earlier parents, and says whether the next belongs to this one. */
static bool
has_child(Children *children, const TupleTableSlot *parent)
{
	int order = 1;

	while (children->row && (order = compare_keys(children->row, parent)) < 0)
		children->row = query_next(children->cursor);
	return children->row && order == 0;
}

static void
write_links(OcelWriter *writer, Children *links, const TupleTableSlot *parent)
{
	ocel_write_list(writer, links_list);
	for (; has_child(links, parent); links->row = query_next(links->cursor))
	{
		ocel_write_item(writer, "relationship");
		ocel_write_field(writer, writer->is_xml ? "object-id" : "objectId", text_at(links->row, 1));
		ocel_write_field(writer, "qualifier", text_at(links->row, 2));
		ocel_write_item_end(writer, "relationship");
	}
	ocel_write_list_end(writer, links_list);
}

static void
write_object_values(Export *export, Children *values, const TupleTableSlot *object)
{
	ocel_write_list(&export->writer, attributes_list);
	for (; has_child(values, object); values->row = query_next(values->cursor))
	{
		Jsonb *whole = DatumGetJsonbP(values->row->tts_values[3]);
		JsonbValue value = json_value_of(whole);

		write_attribute(export, text_at(object, 1), text_at(values->row, 1),
						&values->row->tts_values[2], &value);
	}
	ocel_write_list_end(&export->writer, attributes_list);
}

/* Writes those that are listed, or those that are not. Returns whether there are any others. */
static bool
export_objects(Export *export, OcelName section, const char *tag, bool are_listed)
{
	QueryCursor *objects = query_open(
		"SELECT id, type FROM eventmine._ocel_object WHERE log = $1 ORDER BY id", export->log);
	Children values =
		children_open(export, "SELECT object_id, name, ts, value FROM eventmine._ocel_value"
							  " WHERE log = $1 ORDER BY object_id, ordinal");
	Children links = children_open(
		export, "SELECT source_id, target_id, coalesce(qualifier, '')"
				" FROM eventmine._ocel_object_link WHERE log = $1 ORDER BY source_id, ordinal");
	MemoryContext caller = MemoryContextSwitchTo(export->per_item);
	bool has_others = false;
	uint64 done = 0;

	progress_phase(export->progress, "exporting the log", "objects");
	begin_section(export, section);
	for (TupleTableSlot *object; (object = query_next(objects));)
	{
		progress_step(export->progress, done++);
		if (object->tts_isnull[1] == are_listed)
		{
			has_others = true;
			continue;
		}
		begin_item(export, tag, "id", text_at(object, 0));
		if (are_listed)
			ocel_write_field(&export->writer, "type", text_at(object, 1));
		write_object_values(export, &values, object);
		write_links(&export->writer, &links, object);
		end_item(export, tag);
		MemoryContextReset(export->per_item);
	}
	end_section(export, section);
	MemoryContextSwitchTo(caller);
	query_close(links.cursor);
	query_close(values.cursor);
	query_close(objects);
	return has_others;
}

static void
write_event_values(Export *export, Value activity, Jsonb *attributes)
{
	JsonbIterator *members = JsonbIteratorInit(&attributes->root);
	JsonbValue name;
	JsonbValue value;

	ocel_write_list(&export->writer, attributes_list);
	(void) JsonbIteratorNext(&members, &name, true);
	while (JsonbIteratorNext(&members, &name, true) == WJB_KEY)
	{
		(void) JsonbIteratorNext(&members, &value, true);
		write_attribute(export, activity, json_scalar_text(&name), NULL, &value);
	}
	ocel_write_list_end(&export->writer, attributes_list);
}

static void
export_events(Export *export, OcelName section)
{
	QueryCursor *events = query_open("SELECT seq, id, activity, ts, attributes"
									 " FROM eventmine._ocel_event WHERE log = $1 ORDER BY seq",
									 export->log);
	Children links =
		children_open(export, "SELECT seq, object_id, coalesce(qualifier, '')"
							  " FROM eventmine._ocel_link WHERE log = $1 ORDER BY seq, ordinal");
	MemoryContext caller = MemoryContextSwitchTo(export->per_item);
	uint64 done = 0;

	progress_phase(export->progress, "exporting the log", "events");
	begin_section(export, section);
	for (TupleTableSlot *event; (event = query_next(events));)
	{
		begin_item(export, "event", "id", text_at(event, 1));
		ocel_write_field(&export->writer, "type", text_at(event, 2));
		write_time(&export->writer, event->tts_values[3]);
		write_event_values(export, text_at(event, 2), DatumGetJsonbP(event->tts_values[4]));
		write_links(&export->writer, &links, event);
		end_item(export, "event");
		MemoryContextReset(export->per_item);
		progress_step(export->progress, done++);
	}
	end_section(export, section);
	MemoryContextSwitchTo(caller);
	query_close(links.cursor);
	query_close(events);
}

void
ocel_export(const char *log, bool is_xml, LineHandler handler, void *state)
{
	Budget *budget = budget_create();
	MemoryContext caller = MemoryContextSwitchTo(budget->context);
	Export export = {.log = log,
					 .progress = progress_create(),
					 .per_item = AllocSetContextCreate(budget->context, "eventmine item",
													   ALLOCSET_DEFAULT_SIZES)};

	log_require(&ocel_logs, log);
	ocel_types_init(&export.types, budget);
	ocel_writer_begin(&export.writer, is_xml, budget, handler, state);
	export_types(&export, OCEL_OBJECT, (OcelName){"objectTypes", "object-types"}, "object-type");
	export_types(&export, OCEL_EVENT, (OcelName){"eventTypes", "event-types"}, "event-type");

	bool has_absent = export_objects(&export, (OcelName){"objects", "objects"}, "object", true);

	export_events(&export, (OcelName){"events", "events"});
	if (has_absent)
		(void) export_objects(&export, (OcelName){"absentObjects", "absent-objects"},
							  "absent-object", false);
	ocel_writer_end(&export.writer);
	MemoryContextSwitchTo(caller);
	budget_destroy(budget);
}
