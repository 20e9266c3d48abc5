#include "postgres.h"

#include "lib/stringinfo.h"

#include "core/xml_reader.h"
#include "process/net.h"
#include "process/pnml_reader.h"

#define SPACE " \t\r\n"
#define PLAIN_NETS "Only place/transition nets with ordinary arcs can be read."

/* What an open element is. */
typedef enum Scope
{
	IN_ROOT,
	IN_NET, /* or a page */
	IN_ITEM,
	IN_FINAL_MARKINGS,
	IN_FINAL_MARKING,
	IN_TOOL,

	/* These have their value in a <text> or a <value>, or else directly. */
	IN_NAME,
	IN_TOKENS,
	IN_FINAL_TOKENS,
	IN_CAPACITY,
	IN_ARC_TYPE,
	IN_INVISIBLE,

	IN_TEXT,
	IN_OTHER
} Scope;

typedef struct PnmlReader
{
	Budget *budget;
	XmlReader *xml;
	const char *data;
	Size length;
	Scope scopes[XML_MAX_DEPTH];
	int depth;
	bool has_net;
	List *items;
	StringInfoData text;
	bool has_text_element;
} PnmlReader;

void
pnml_refuse(unsigned long long line, const char *problem, const char *hint)
{
	ereport(ERROR, errcode(ERRCODE_INVALID_XML_DOCUMENT),
			errmsg("%s, at line %llu of the PNML", problem, line), errhint("%s", hint));
}

static void
refuse(const PnmlReader *reader, const char *problem, const char *hint)
{
	/* The message has the line already. */
	error_context_stack = error_context_stack->previous;
	pnml_refuse(xml_reader_line(reader->xml), problem, hint);
}

static const char *
keep(const PnmlReader *reader, const char *utf8)
{
	Size length = strlen(utf8);
	const char *converted = xml_to_server(utf8, &length);

	return memcpy(budget_alloc(reader->budget, length + 1), converted, length + 1);
}

static const char *
attribute(const char **attributes, const char *name)
{
	for (; *attributes; attributes += 2)
		if (strcmp(attributes[0], name) == 0)
			return attributes[1];
	return NULL;
}

static bool
has_attribute(const char **attributes, const char *name, const char *value)
{
	const char *found = attribute(attributes, name);

	return found && strcmp(found, value) == 0;
}

static const char *
required(const PnmlReader *reader, const char *element, const char **attributes, const char *name)
{
	const char *value = attribute(attributes, name);

	if (value == NULL)
		refuse(reader, psprintf("<%s> has no %s", element, name), "Export the model again.");
	return keep(reader, value);
}

static PnmlItem *
add_item(PnmlReader *reader, PnmlKind kind)
{
	PnmlItem *item = budget_alloc(reader->budget, sizeof(PnmlItem));

	if (list_length(reader->items) >= MAX_NET_ARCS + 2 * MAX_NET_NODES)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("the model has more than %d nodes and arcs", list_length(reader->items)),
				errhint("Check one part of the process at a time."));
	*item = (PnmlItem){.kind = kind,
					   .line = xml_reader_line(reader->xml),
					   .tokens = kind == PNML_ARC || kind == PNML_FINAL_PLACE};
	reader->items = lappend(reader->items, item);
	return item;
}

static void
check_arc_type(const PnmlReader *reader, const char *type)
{
	if (type && *type != '\0' && pg_strcasecmp(type, "normal") != 0)
		refuse(reader, psprintf("an arc is of type \"%s\"", keep(reader, type)), PLAIN_NETS);
}

static Scope
open_in_net(PnmlReader *reader, const char *name, const char **attributes)
{
	bool is_reference =
		strcmp(name, "referencePlace") == 0 || strcmp(name, "referenceTransition") == 0;
	PnmlItem *item;

	if (strcmp(name, "page") == 0)
		return IN_NET;
	if (pg_strcasecmp(name, "finalmarkings") == 0)
		return IN_FINAL_MARKINGS;
	if (strcmp(name, "arc") == 0)
	{
		item = add_item(reader, PNML_ARC);
		item->source = required(reader, name, attributes, "source");
		item->target = required(reader, name, attributes, "target");
		check_arc_type(reader, attribute(attributes, "type"));
		return IN_ITEM;
	}
	if (!is_reference && strcmp(name, "place") != 0 && strcmp(name, "transition") != 0)
		return IN_OTHER;
	item = add_item(reader,
					is_reference ? PNML_REFERENCE : (*name == 'p' ? PNML_PLACE : PNML_TRANSITION));
	item->id = required(reader, name, attributes, "id");
	item->is_silent = has_attribute(attributes, "invisible", "true");
	if (is_reference)
		item->target = required(reader, name, attributes, "ref");
	return IN_ITEM;
}

static Scope
open_in_item(PnmlReader *reader, const char *name, const char **attributes)
{
	PnmlItem *item = llast(reader->items);

	if (strcmp(name, "hlinscription") == 0 || strcmp(name, "hlinitialMarking") == 0)
		refuse(reader, "the net has coloured tokens", PLAIN_NETS);
	if (strcmp(name, "name") == 0)
		return IN_NAME;
	if (strcmp(name, item->kind == PNML_ARC ? "inscription" : "initialMarking") == 0)
		return IN_TOKENS;
	if (strcmp(name, "finalMarking") == 0)
		return IN_FINAL_TOKENS;
	if (item->kind == PNML_PLACE && strcmp(name, "capacity") == 0)
		return IN_CAPACITY;
	if (item->kind == PNML_ARC &&
		(pg_strcasecmp(name, "arctype") == 0 || strcmp(name, "type") == 0))
	{
		check_arc_type(reader, attribute(attributes, "value"));
		return IN_ARC_TYPE;
	}
	if (strcmp(name, "toolspecific") != 0)
		return IN_OTHER;
	item->is_silent |= has_attribute(attributes, "activity", "$invisible$");
	return IN_TOOL;
}

static bool
has_value(Scope scope)
{
	return scope >= IN_NAME && scope < IN_TEXT;
}

static Scope
open_element(PnmlReader *reader, Scope parent, const char *name, const char **attributes)
{
	if (parent == IN_ROOT && strcmp(name, "net") == 0)
	{
		if (reader->has_net)
			refuse(reader, "there is a second <net>", "Give one net at a time.");
		reader->has_net = true;
		return IN_NET;
	}
	if (parent == IN_NET)
		return open_in_net(reader, name, attributes);
	if (parent == IN_ITEM)
		return open_in_item(reader, name, attributes);
	if (parent == IN_TOOL && has_attribute(attributes, "key", "invisible"))
		return IN_INVISIBLE;
	if (parent == IN_FINAL_MARKINGS && strcmp(name, "marking") == 0)
	{
		add_item(reader, PNML_FINAL_MARKING);
		return IN_FINAL_MARKING;
	}
	if (parent == IN_FINAL_MARKING && strcmp(name, "place") == 0)
	{
		add_item(reader, PNML_FINAL_PLACE)->target = required(reader, name, attributes, "idref");
		return IN_TOKENS;
	}
	return has_value(parent) && (strcmp(name, "text") == 0 || strcmp(name, "value") == 0)
			   ? IN_TEXT
			   : IN_OTHER;
}

static void
on_start(void *state, const char *name, const char **attributes)
{
	PnmlReader *reader = state;
	Scope scope = reader->depth == 0
					  ? IN_ROOT
					  : open_element(reader, reader->scopes[reader->depth - 1], name, attributes);

	reader->scopes[reader->depth++] = scope;
	if (has_value(scope) || scope == IN_TEXT)
	{
		budget_refund(reader->budget, reader->text.len);
		resetStringInfo(&reader->text);
		reader->has_text_element = scope == IN_TEXT;
	}
}

static void
on_text(void *state, const char *piece, int length)
{
	PnmlReader *reader = state;
	Scope scope = reader->scopes[reader->depth - 1];

	if (scope == IN_TEXT || (has_value(scope) && !reader->has_text_element))
	{
		budget_charge(reader->budget, length);
		appendBinaryStringInfo(&reader->text, piece, length);
	}
}

static char *
trimmed(char *start)
{
	char *end = start + strlen(start);

	while (end > start && strchr(SPACE, end[-1]))
		*--end = '\0';
	return start + strspn(start, SPACE);
}

/* PIPE writes "Default,1". */
static uint32
read_tokens(const PnmlReader *reader, const char *written, uint32 least)
{
	const char *digits = written + (strncmp(written, "Default,", 8) == 0 ? 8 : 0);
	unsigned long count = strtoul(digits, NULL, 10);

	if (*digits == '\0' || digits[strspn(digits, "0123456789")] != '\0' || count < least ||
		count > MAX_TOKENS)
		refuse(reader, psprintf("\"%s\" is not a number of tokens", keep(reader, written)),
			   psprintf("It must be a whole number from %u to %d.", least, MAX_TOKENS));
	return (uint32) count;
}

static void
on_end(void *state)
{
	PnmlReader *reader = state;
	Scope scope = reader->scopes[--reader->depth];

	if (!has_value(scope))
		return;

	PnmlItem *item = llast(reader->items);
	char *value = reader->text.data;

	/* A name's spaces are its own, unless it has been put on a line by itself. */
	if (scope != IN_NAME || *value == '\n')
		value = trimmed(value);
	if (scope == IN_NAME && *value != '\0')
		item->name = keep(reader, value);
	else if (scope == IN_TOKENS && *value != '\0')
		item->tokens = read_tokens(reader, value, item->kind == PNML_ARC);
	else if (scope == IN_FINAL_TOKENS)
		item->final_tokens = read_tokens(reader, value, 0);
	else if (scope == IN_CAPACITY && value[strspn(value, "0")] != '\0')
		refuse(reader, psprintf("place \"%s\" has a capacity", item->id),
			   "Remove it, or add a place that holds a token for each free slot.");
	else if (scope == IN_ARC_TYPE)
		check_arc_type(reader, value);
	else if (scope == IN_INVISIBLE)
		item->is_silent |= pg_strcasecmp(value, "true") == 0;
}

static Size
read_data(void *state, char *buffer, Size size)
{
	PnmlReader *reader = state;

	size = Min(size, reader->length);
	memcpy(buffer, reader->data, size);
	reader->data += size;
	reader->length -= size;
	return size;
}

List *
pnml_read(const char *data, Size length, bool is_utf8, Budget *budget)
{
	static const XmlFormat format = {"PNML", "pnml", on_start, on_end, on_text};
	PnmlReader reader = {.budget = budget, .data = data, .length = length};

	initStringInfo(&reader.text);
	reader.xml = xml_reader_create(budget, &format, &reader);
	xml_reader_run(reader.xml, read_data, &reader, is_utf8);
	if (!reader.has_net)
		pnml_refuse(xml_reader_line(reader.xml), "there is no <net>", "Export the model again.");
	return reader.items;
}
