/*
 * The root holds sections such as <events>, and those hold the items. This file builds a tree of
 * one item at a time, and xml_item.c turns that into a record.
 */
#include "postgres.h"

#include "mb/pg_wchar.h"

#include "base/file/byte_stream.h"
#include "base/file/xml_reader.h"
#include "base/memory/context_charge.h"
#include "store/ocel/xml_item.h"
#include "store/ocel/xml_log.h"

#define SECTION_DEPTH 2
#define ITEM_DEPTH 3

typedef struct XmlLog
{
	OcelSpool *spool;
	XmlReader *reader;
	ByteStream *bytes;
	int depth; /* the root's is 1 */
	XmlSection section;
	bool has_events;
	bool converts; /* to the database's encoding */

	/* Of one item. */
	Arena arena;
	MemoryContext per_item;
	XmlNode *open[XML_MAX_DEPTH + 1];
	XmlNode **ends[XML_MAX_DEPTH + 1]; /* where each open node's next child goes */
	OcelBuffer text;                   /* since the last start tag */
	bool is_in_leaf;
} XmlLog;

static inline Value
keep(XmlLog *log, const char *utf8, Size length)
{
	const char *converted = log->converts ? xml_to_server(utf8, &length) : utf8;

	return (Value){.data =
					   memcpy(arena_alloc(&log->arena, MAXALIGN(length + 1)), converted, length),
				   .length = (uint32) length};
}

static void
refuse_as_other(const char *what, const char *hint)
{
	ereport(ERROR, errcode(ERRCODE_INVALID_XML_DOCUMENT),
			errmsg("the file is not OCEL: it has %s", what), errhint("%s", hint));
}

static void
begin_section(XmlLog *log, const char *name)
{
	if (strcmp(name, "trace") == 0)
		refuse_as_other("traces", "Read an XES log with import_xes.");
	log->section = xml_section_named(name);
	log->has_events |= log->section == XML_EVENTS;
	if (log->section == XML_OTHER)
		ocel_spool_pass_over(log->spool, keep(log, name, strlen(name)),
							 (OcelPlace){.number = xml_reader_line(log->reader)});
}

static void
begin_node(XmlLog *log, const char *name, const char **attributes)
{
	XmlNode *node = arena_alloc(&log->arena, sizeof(XmlNode));

	*node = (XmlNode){.tag = keep(log, name, strlen(name)), .line = xml_reader_line(log->reader)};
	for (const char **pair = attributes; *pair; pair += 2)
	{
		XmlField field = xml_field_named(pair[0]);

		if (field != XML_OTHER_FIELD)
			node->fields[field] = keep(log, pair[1], strlen(pair[1]));
		else if (strncmp(pair[0], "xmlns", strlen("xmlns")) != 0 && node->other_fields++ == 0)
			node->first_other_field = keep(log, pair[0], strlen(pair[0]));
	}
	if (log->depth > ITEM_DEPTH)
	{
		*log->ends[log->depth - 1] = node;
		log->ends[log->depth - 1] = &node->next;
	}
	log->open[log->depth] = node;
	log->ends[log->depth] = &node->children;
	log->text.length = 0;
	log->is_in_leaf = true;
}

static bool
is_in_item(const XmlLog *log)
{
	return log->depth >= ITEM_DEPTH && log->section < XML_GLOBALS;
}

static void
on_start(void *state, const char *name, const char **attributes)
{
	XmlLog *log = state;
	MemoryContext caller = MemoryContextSwitchTo(log->per_item);

	if (++log->depth == SECTION_DEPTH)
		begin_section(log, name);
	else if (is_in_item(log))
		begin_node(log, name, attributes);
	MemoryContextSwitchTo(caller);
}

static void
on_end(void *state)
{
	XmlLog *log = state;
	MemoryContext caller = MemoryContextSwitchTo(log->per_item);

	if (is_in_item(log))
	{
		XmlNode *node = log->open[log->depth];

		if (log->is_in_leaf)
			node->text = log->text.length > 0 ? keep(log, log->text.data, log->text.length)
											  : value_of_string("");
		if (log->depth == ITEM_DEPTH)
			xml_item_add(log->spool, log->section, node);
	}
	MemoryContextSwitchTo(caller);
	log->is_in_leaf = false;
	if (log->depth-- <= ITEM_DEPTH)
	{
		arena_reset(&log->arena);
		reset_if_used(log->per_item);
	}
}

static void
on_text(void *state, const char *piece, int length)
{
	XmlLog *log = state;
	OcelBuffer *kept = &log->text;

	if (!log->is_in_leaf)
		return;
	if (kept->length + length > OCEL_MAX_RECORD_BYTES)
		ocel_refuse_size("the text of an element");
	budget_reserve(log->spool->budget, kept->data, kept->capacity, kept->length + length + 1);
	memcpy(kept->data + kept->length, piece, length);
	kept->length += length;
}

void
xml_log_read(OcelSpool *spool, Value file)
{
	static const XmlFormat format = {"OCEL", "log", on_start, on_end, on_text};
	Budget *budget = spool->budget;
	XmlLog *log = budget_alloc0(budget, sizeof(XmlLog));

	log->spool = spool;
	log->converts = GetDatabaseEncoding() != PG_UTF8;
	log->per_item =
		AllocSetContextCreate(budget->context, "eventmine item", ALLOCSET_DEFAULT_SIZES);
	log->reader = xml_reader_create(budget, &format, log);
	log->bytes = xml_reader_open(log->reader, file.data, file.length);
	arena_init(&log->arena, budget);
	xml_reader_run(log->reader, log->bytes);
	if (!log->has_events)
		refuse_as_other("no <events>", "Read an XES log with import_xes.");
	arena_free(&log->arena);
	budget_free(budget, log->text.data);
}
