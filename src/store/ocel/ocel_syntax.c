#include "postgres.h"

#include "mb/pg_wchar.h"
#include "utils/json.h"

#include "base/file/xml_text.h"
#include "base/memory/progress.h"
#include "base/text/excerpt.h"
#include "store/ocel/ocel_syntax.h"

#define XML_HINT "Export the log as JSON, which holds any value."

static void
charge_line(OcelWriter *writer)
{
	Size bytes = (Size) writer->line.len * LINE_COPIES;

	if (bytes > writer->charged)
	{
		budget_charge(writer->budget, bytes - writer->charged);
		writer->charged = bytes;
	}
}

static void
give_line(OcelWriter *writer)
{
	charge_line(writer);
	writer->handler(writer->state, writer->line.data, writer->line.len);
	resetStringInfo(&writer->line);
	writer->line_has_ended = false;
}

/* Finishes what came before: with a comma or a bracket, and perhaps with the end of its line. */
static void
prepare(OcelWriter *writer, bool is_sibling)
{
	if (writer->is_xml ? writer->is_tag_open : is_sibling && writer->follows_sibling)
		appendStringInfoChar(&writer->line, writer->is_xml ? '>' : ',');
	writer->is_tag_open = writer->follows_sibling = false;
	if (writer->line_has_ended)
		give_line(writer);
}

static void
append_tag(OcelWriter *writer, const char *before, const char *name, const char *after)
{
	appendStringInfoString(&writer->line, before);
	appendStringInfoString(&writer->line, name);
	appendStringInfoString(&writer->line, after);
}

static const char *
place_text(const OcelWriter *writer)
{
	const char *owner = psprintf("%s %s", writer->owner_kind, excerpt_quoted(writer->owner));

	return writer->attribute.data
			   ? psprintf("attribute %s of %s", excerpt_quoted(writer->attribute), owner)
			   : owner;
}

static void
append_as_ascii(OcelWriter *writer, pg_wchar character)
{
	if (writer->is_xml)
		appendStringInfo(&writer->line, "&#%u;", character);
	else if (character <= 0xFFFF)
		appendStringInfo(&writer->line, "\\u%04x", character);
	else
		appendStringInfo(&writer->line, "\\u%04x\\u%04x", 0xD800 + ((character - 0x10000) >> 10),
						 0xDC00 + (character & 0x3FF));
}

/* Takes text that has been escaped, and is in the database's encoding. */
static void
append_encoded(OcelWriter *writer, const char *escaped, int length)
{
	const char *utf8 = pg_server_to_any(escaped, length, PG_UTF8);
	const char *end = utf8 + (utf8 == escaped ? (Size) length : strlen(utf8));
	const char *forbidden = writer->is_xml ? xml_find_forbidden(utf8, end - utf8) : NULL;

	if (forbidden)
		ereport(ERROR, errcode(ERRCODE_CHARACTER_NOT_IN_REPERTOIRE),
				errmsg("XML cannot hold the character U+%04X, which is in %s",
					   utf8_to_unicode((const unsigned char *) forbidden), place_text(writer)),
				errhint(XML_HINT));
	if (!writer->wants_ascii)
		appendBinaryStringInfo(&writer->line, escaped, length);
	else
		for (const char *c = utf8; c < end; c += pg_utf_mblen((const unsigned char *) c))
		{
			CHECK_FOR_INTERRUPTS();
			if (IS_HIGHBIT_SET(*c))
				append_as_ascii(writer, utf8_to_unicode((const unsigned char *) c));
			else
				appendStringInfoCharMacro(&writer->line, *c);
		}
	if (utf8 != escaped)
		pfree(unconstify(char *, utf8));
	charge_line(writer);
}

/* In JSON it adds the quotes. */
static void
append_text(OcelWriter *writer, Value value)
{
	StringInfoData escaped;

	initStringInfo(&escaped);
	if (writer->is_xml)
		xml_append_escaped(&escaped, value.data, value.length);
	else
	{
		char *terminated = pnstrdup(value.data, value.length);

		escape_json(&escaped, terminated);
		pfree(terminated);
	}
	append_encoded(writer, escaped.data, escaped.len);
	pfree(escaped.data);
}

void
ocel_writer_begin(OcelWriter *writer, bool is_xml, Budget *budget, LineHandler handler, void *state)
{
	*writer = (OcelWriter){.is_xml = is_xml,
						   .wants_ascii = export_wants_ascii(),
						   .budget = budget,
						   .handler = handler,
						   .state = state};
	initStringInfo(&writer->line);
	if (is_xml)
	{
		appendStringInfoString(&writer->line, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>");
		give_line(writer);
	}
	ocel_write_item(writer, "log");
	ocel_write_line_end(writer);
}

void
ocel_writer_end(OcelWriter *writer)
{
	ocel_write_item_end(writer, "log");
	give_line(writer);
}

void
ocel_write_list(OcelWriter *writer, OcelName list)
{
	prepare(writer, true);
	if (writer->is_xml)
		append_tag(writer, "<", list.xml, "");
	else
		append_tag(writer, "\"", list.json, "\":[");
	writer->is_tag_open = true;
}

static void
write_end(OcelWriter *writer, const char *tag, const char *bracket)
{
	bool is_empty = writer->is_tag_open;

	writer->is_tag_open = false;
	writer->line_has_ended &= !is_empty;
	prepare(writer, false);
	if (!writer->is_xml)
		appendStringInfoString(&writer->line, bracket);
	else if (is_empty)
		appendStringInfoString(&writer->line, "/>");
	else
		append_tag(writer, "</", tag, ">");
	writer->follows_sibling = true;
}

void
ocel_write_list_end(OcelWriter *writer, OcelName list)
{
	write_end(writer, list.xml, "]");
}

void
ocel_write_item(OcelWriter *writer, const char *tag)
{
	CHECK_FOR_INTERRUPTS();
	prepare(writer, true);
	if (writer->is_xml)
		append_tag(writer, "<", tag, "");
	else
		appendStringInfoChar(&writer->line, '{');
	writer->is_tag_open = true;
}

void
ocel_write_item_end(OcelWriter *writer, const char *tag)
{
	write_end(writer, tag, "}");
}

static void
write_key(OcelWriter *writer, const char *name)
{
	prepare(writer, true);
	append_tag(writer, "\"", name, "\":");
	writer->follows_sibling = true;
}

void
ocel_write_field(OcelWriter *writer, const char *name, Value value)
{
	if (writer->is_xml)
		append_tag(writer, " ", name, "=\"");
	else
		write_key(writer, name);
	append_text(writer, value);
	if (writer->is_xml)
		appendStringInfoChar(&writer->line, '"');
}

/* Under the type string, any other value names its own type, as OCEL's schema allows. */
static void
write_xml_value(OcelWriter *writer, const JsonbValue *value, OcelValueType declared)
{
	if (value->type == jbvBinary)
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("XML cannot hold the value of %s, which is %s", place_text(writer),
					   JsonContainerIsObject(value->val.binary.data) ? "an object" : "an array"),
				errhint(XML_HINT));
	if (declared == OCEL_STRING && value->type != jbvString)
		ocel_write_field(writer, "type",
						 value_of_string(value->type == jbvBool ? "boolean" : "float"));
	if (value->type == jbvNull)
		return;
	prepare(writer, false);
	append_text(writer, json_scalar_text(value));
}

/* OCEL's schema wants a string for every value, so it gets one wherever that loses nothing. */
static void
write_json_value(OcelWriter *writer, const JsonbValue *value, OcelValueType declared)
{
	write_key(writer, "value");
	if (value->type == jbvNull)
		appendStringInfoString(&writer->line, "null");
	else if (value->type == jbvBinary)
	{
		const char *nested = JsonbToCString(NULL, value->val.binary.data, 0);

		append_encoded(writer, nested, (int) strlen(nested));
	}
	else if (value->type == jbvString || declared != OCEL_STRING)
		append_text(writer, json_scalar_text(value));
	else
		appendStringInfoString(&writer->line, json_scalar_text(value).data);
}

void
ocel_write_value(OcelWriter *writer, const JsonbValue *value, OcelValueType declared)
{
	if (writer->is_xml)
		write_xml_value(writer, value, declared);
	else
		write_json_value(writer, value, declared);
	charge_line(writer);
}
