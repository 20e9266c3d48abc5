#include "postgres.h"

#include "lib/stringinfo.h"

#include "base/file/xml_reader.h"
#include "model/net/net.h"
#include "model/net/pnml_reader.h"

/* What an open element is. */
typedef enum PnmlScope
{
	IN_ROOT,
	IN_NET,
	IN_PAGE,
	IN_ITEM,
	IN_FINAL_MARKINGS,
	IN_FINAL_MARKING,
	IN_NOTE,
	IN_LABEL, /* has its value in an attribute, in a <text> or a <value>, or else directly */
	IN_TEXT,
	IN_OTHER
} PnmlScope;

typedef struct PnmlReader
{
	Budget *budget;
	XmlReader *xml;
	PnmlScope scopes[XML_MAX_DEPTH];
	const char *page_ids[XML_MAX_DEPTH]; /* where the scope is a page */
	int depth;
	bool has_net;
	List *items;
	PnmlItem *subnet; /* the innermost that is open */

	/* Of the label that is open. */
	const PnmlLabel *label;
	bool is_note;
	bool has_value;
	StringInfoData text;
} PnmlReader;

static void
refuse(const PnmlReader *reader, const char *problem, const char *hint)
{
	pnml_refuse_in_handler(xml_reader_line(reader->xml), problem, hint);
}

static const char *
required(const PnmlReader *reader, const char *element, const char **attributes, const char *name)
{
	const char *value = xml_attribute(attributes, name);

	if (value == NULL)
		refuse(reader, psprintf("<%s> has no %s", element, name), "Export the model again.");
	return xml_keep(value, reader->budget);
}

static PnmlItem *
add_item(PnmlReader *reader, PnmlKind kind)
{
	PnmlItem *item = budget_alloc(reader->budget, sizeof(PnmlItem));

	net_check_limit(list_length(reader->items) + 1, MAX_FILE_ITEMS, "model", "nodes and arcs");
	*item = (PnmlItem){.kind = kind,
					   .line = xml_reader_line(reader->xml),
					   .subnet = reader->subnet,
					   .tokens = kind == PNML_ARC || kind == PNML_FINAL_PLACE};
	reader->items = lappend(reader->items, item);
	return item;
}

/* An element that is not known may change the net's runs, so passing it over is not safe. */
static PnmlScope
pass_over(const PnmlReader *reader, const char *name)
{
	PnmlScope parent = reader->scopes[reader->depth - 1];
	bool is_harmless =
		parent == IN_LABEL || parent == IN_TEXT
			? reader->is_note || strcmp(name, "graphics") == 0 || strcmp(name, "toolspecific") == 0
			: pnml_is_passed_over(name, parent == IN_ITEM);

	if (!is_harmless)
		refuse(reader,
			   psprintf("<%s> may change what the net means, and is not understood",
						xml_keep(name, reader->budget)),
			   "Only place/transition nets without colours or conditions can be read. If the "
			   "element is only a note, remove it or put it in <toolspecific>.");
	return IN_OTHER;
}

/* Some tools write labels as attributes. */
static void
apply_attributes(const PnmlReader *reader, const char **attributes, bool is_note)
{
	PnmlItem *item = llast(reader->items);

	for (; *attributes; attributes += 2)
	{
		const PnmlLabel *label = pnml_find_label(item, attributes[0], is_note);

		if (label && *attributes[1] != '\0')
			pnml_apply_label(item, label, attributes[1], reader->budget);
	}
}

static void
clear_text(PnmlReader *reader)
{
	budget_refund(reader->budget, reader->text.len);
	resetStringInfo(&reader->text);
}

static void
add_text(PnmlReader *reader, const char *piece, int length)
{
	budget_charge(reader->budget, length);
	appendBinaryStringInfo(&reader->text, piece, length);
}

static PnmlScope
open_label(PnmlReader *reader, const PnmlLabel *label, const char *value, bool is_note)
{
	reader->label = label;
	reader->is_note = is_note;
	reader->has_value = value != NULL;
	clear_text(reader);
	if (value)
		add_text(reader, value, (int) strlen(value));
	return IN_LABEL;
}

static PnmlScope
open_in_label(PnmlReader *reader, const char *name)
{
	if (strcmp(name, "text") != 0 && strcmp(name, "value") != 0)
		return pass_over(reader, name);
	if (reader->has_value && !reader->is_note)
		refuse(reader, "a label has a second value", PNML_EXPORT_AGAIN);
	reader->has_value = true;
	clear_text(reader);
	return IN_TEXT;
}

static PnmlScope
open_subnet(PnmlReader *reader)
{
	const char *page = reader->page_ids[reader->depth - 1];

	if (page == NULL)
		refuse(reader, "a <page> that holds a <net> has no id",
			   "Give it the id of the transition whose subprocess it is.");
	reader->subnet = add_item(reader, PNML_SUBNET);
	reader->subnet->target = page;
	return IN_NET;
}

static PnmlScope
open_in_net(PnmlReader *reader, const char *name, const char **attributes)
{
	PnmlItem *item;

	if (strcmp(name, "page") == 0)
	{
		const char *id = xml_attribute(attributes, "id");

		reader->page_ids[reader->depth] = id ? xml_keep(id, reader->budget) : NULL;
		return IN_PAGE;
	}
	if (pg_strcasecmp(name, "finalmarkings") == 0 && reader->subnet == NULL)
		return IN_FINAL_MARKINGS;
	if (strcmp(name, "arc") == 0)
	{
		item = add_item(reader, PNML_ARC);
		item->source = required(reader, name, attributes, "source");
		item->target = required(reader, name, attributes, "target");
	}
	else if (strcmp(name, "referencePlace") == 0 || strcmp(name, "referenceTransition") == 0)
	{
		item = add_item(reader, PNML_REFERENCE);
		item->target = required(reader, name, attributes, "ref");
	}
	else if (strcmp(name, "place") == 0)
		item = add_item(reader, PNML_PLACE);
	else if (strcmp(name, "transition") == 0)
		item = add_item(reader, PNML_TRANSITION);
	else
		return pass_over(reader, name);
	if (item->kind != PNML_ARC)
		item->id = required(reader, name, attributes, "id");
	if (item->kind == PNML_TRANSITION && reader->subnet)
		reader->subnet->has_transitions = true;
	apply_attributes(reader, attributes, false);
	return IN_ITEM;
}

static PnmlScope
open_in_item(PnmlReader *reader, const char *name, const char **attributes)
{
	const PnmlLabel *label = pnml_find_label(llast(reader->items), name, false);

	if (label)
		return open_label(reader, label, xml_attribute(attributes, "value"), false);
	if (strcmp(name, "toolspecific") != 0)
		return pass_over(reader, name);
	apply_attributes(reader, attributes, true);
	return IN_NOTE;
}

/* ProM's stochastic nets have <property key="invisible">, and WoPeD <operator type="104"/>. */
static PnmlScope
open_in_note(PnmlReader *reader, const char *name, const char **attributes)
{
	const char *key = xml_attribute(attributes, "key");
	const PnmlLabel *label = pnml_find_label(llast(reader->items), key ? key : name, true);
	const char *value = xml_attribute(attributes, strcmp(name, "operator") == 0 ? "type" : "value");

	return label ? open_label(reader, label, value, true) : IN_OTHER;
}

static PnmlScope
open_element(PnmlReader *reader, PnmlScope parent, const char *name, const char **attributes)
{
	switch (parent)
	{
		case IN_ROOT:
			if (strcmp(name, "net") != 0)
				return pass_over(reader, name);
			if (reader->has_net)
				refuse(reader, "there is a second <net>", "Give one net at a time.");
			reader->has_net = true;
			return IN_NET;
		case IN_PAGE:
			return strcmp(name, "net") == 0 ? open_subnet(reader)
											: open_in_net(reader, name, attributes);
		case IN_NET:
			return open_in_net(reader, name, attributes);
		case IN_ITEM:
			return open_in_item(reader, name, attributes);
		case IN_NOTE:
			return open_in_note(reader, name, attributes);
		case IN_LABEL:
			return open_in_label(reader, name);
		case IN_FINAL_MARKINGS:
			if (strcmp(name, "marking") != 0)
				return pass_over(reader, name);
			add_item(reader, PNML_FINAL_MARKING);
			return IN_FINAL_MARKING;
		case IN_FINAL_MARKING:
			if (strcmp(name, "place") != 0)
				return pass_over(reader, name);
			add_item(reader, PNML_FINAL_PLACE)->target =
				required(reader, name, attributes, "idref");
			return open_in_item(reader, name, attributes);
		case IN_TEXT:
			return pass_over(reader, name);
		case IN_OTHER:
			break;
	}
	return IN_OTHER;
}

static void
on_start(void *state, const char *name, const char **attributes)
{
	PnmlReader *reader = state;
	PnmlScope scope = reader->depth == 0 ? IN_ROOT
										 : open_element(reader, reader->scopes[reader->depth - 1],
														name, attributes);

	reader->scopes[reader->depth++] = scope;
}

static void
on_text(void *state, const char *piece, int length)
{
	PnmlReader *reader = state;
	PnmlScope scope = reader->scopes[reader->depth - 1];

	if (scope == IN_TEXT || (scope == IN_LABEL && !reader->has_value))
		add_text(reader, piece, length);
}

static void
on_end(void *state)
{
	PnmlReader *reader = state;
	PnmlScope scope = reader->scopes[--reader->depth];

	if (scope == IN_LABEL)
		pnml_apply_label(llast(reader->items), reader->label, reader->text.data, reader->budget);
	else if (scope == IN_NET && reader->subnet)
		reader->subnet = reader->subnet->subnet;
}

List *
pnml_read(const char *data, Size length, bool is_utf8, Budget *budget)
{
	static const XmlFormat format = {"PNML", "pnml", on_start, on_end, on_text};
	PnmlReader reader = {.budget = budget};

	initStringInfo(&reader.text);
	reader.xml = xml_reader_create(budget, &format, &reader);
	xml_reader_run_on_bytes(reader.xml, data, length, is_utf8);
	if (!reader.has_net)
		pnml_refuse(xml_reader_line(reader.xml), "there is no <net>", "Export the model again.");
	return reader.items;
}
