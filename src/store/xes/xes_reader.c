/*
 * Reads an XES file in one pass, and hands its events, traces and log to the caller's handlers. For
 * import_xes() those are the handlers of log_writer.h, which store rows as they come.
 *
 * xes_read() pulls bytes from a byte_stream, which expands gzip, into expat (xml_reader.h). expat
 * calls on_start(), on_text() and on_end(), which keep a stack with a frame for each open element:
 *
 * 1. A <trace> calls begin_trace as it opens.
 * 2. An attribute becomes a node under its parent. Its value is checked against its type at once,
 *    so that an error can name the line.
 * 3. As an <event> or a <trace> closes, its nodes go to the handler event or end_trace, and are
 *    then freed. A trace's attributes may follow its events, so they come only at its end.
 * 4. Whatever is outside the traces and events is also written back as XML, and goes to the handler
 *    `header` in pieces, so that an export can repeat it.
 * 5. After the last byte, what XES has no place for is reported (xes_strays.h), and the log's own
 *    attributes go to end_log.
 *
 * If the parse fails, explain_failure() looks for a better reason, such as damaged gzip or a file
 * of another format.
 *
 * The open log, trace and event each own an arena for their nodes, of at most
 * XES_MAX_ELEMENT_BYTES. So the reader's memory follows the largest of those, and not the number of
 * events. While a handler runs, the budget is charged for what storing the nodes takes.
 */
#include "postgres.h"

#include "mb/pg_wchar.h"
#include "miscadmin.h"

#include "base/file/byte_stream.h"
#include "base/file/parse_failure.h"
#include "base/file/signature.h"
#include "base/file/xml_reader.h"
#include "base/memory/progress.h"
#include "base/text/excerpt.h"
#include "store/xes/xes_reader.h"
#include "store/xes/xes_strays.h"
#include "store/xes/xes_time.h"
#include "store/xes/xes_value.h"
#include "store/xes/xes_writer.h"

#define MAX_QUOTED_BYTES 100
#define HEADER_PIECE_BYTES 65536

typedef enum XesLevel
{
	IN_LOG,
	IN_TRACE,
	IN_EVENT,
	IN_ATTRIBUTE
} XesLevel;

/* The attributes of the open log, trace or event. */
typedef struct Owner
{
	Arena arena;
	Size bytes;
} Owner;

typedef struct Frame
{
	XesLevel level;
	Owner *owner;
	XesNode *node; /* NULL for a trace or an event */
	XesList children;
	bool in_header;
	bool has_header_child;
	uint64 left_out_before; /* of a trace or an event */
} Frame;

typedef struct XesReader
{
	Budget *budget;
	Progress *progress;
	XmlReader *xml;
	ByteStream *bytes;
	pg_tz *zone;
	const XesHandlers *handlers;
	void *state;
	bool converts;
	uint64 events;
	Owner owners[IN_ATTRIBUTE];
	Owner header_only[XML_MAX_DEPTH]; /* by depth, each for one node that only the header needs */
	StringInfoData header;
	Frame frames[XML_MAX_DEPTH];
	int depth;
	bool in_stray_text;
	XesStrays kept;
	XesStrays left_out;
} XesReader;

static const char *
shortened(const char *quoted)
{
	return excerpt(quoted, strlen(quoted), MAX_QUOTED_BYTES);
}

static const char *
keep_text(XesReader *reader, Owner *owner, const char *utf8, uint32 *kept_length)
{
	Size length = strlen(utf8);
	const char *converted = reader->converts ? xml_to_server(utf8, &length) : utf8;
	const char *kept = xes_copy_text(&owner->arena, converted, length);

	if (converted != utf8)
		pfree(unconstify(char *, converted));
	owner->bytes += length;
	if (kept_length)
		*kept_length = length;
	return kept;
}

static bool
declares_namespace(const char *name)
{
	return strcmp(name, "xmlns") == 0 || strncmp(name, "xmlns:", strlen("xmlns:")) == 0;
}

/*
 * Says whether an XML attribute is kept for the export. One with a prefix is not, except on the
 * root: it would need its namespace declared, and only the root's declarations are kept.
 */
static bool
is_kept_markup(const XesReader *reader, const char *name)
{
	return reader->depth == 0 || (!declares_namespace(name) &&
								  (strchr(name, ':') == NULL || strncmp(name, "xml:", 4) == 0));
}

static void
keep_markup(XesReader *reader, Owner *owner, XesNode *node, const char **attributes)
{
	int count = 0;

	while (attributes[count])
		count += 2;

	const char **markup = arena_alloc(&owner->arena, MAXALIGN64((count + 1) * sizeof(char *)));

	owner->bytes += count * sizeof(char *);
	count = 0;
	for (const char **pair = attributes; *pair; pair += 2)
	{
		CHECK_FOR_INTERRUPTS();
		if (strcmp(*pair, "key") == 0 || strcmp(*pair, "value") == 0)
			continue;
		if (is_kept_markup(reader, *pair))
		{
			markup[count++] = keep_text(reader, owner, pair[0], NULL);
			markup[count++] = keep_text(reader, owner, pair[1], NULL);
		}
		else if (!declares_namespace(*pair))
			xes_strays_count(reader->xml, &reader->left_out);
	}
	markup[count] = NULL;
	node->markup = count > 0 ? markup : NULL;
}

static void
refuse_value(XesReader *reader, const XesNode *node)
{
	static const char *const forms[] = {
		[XES_DATE] = "A date is written as 2024-03-01T10:00:00+01:00.",
		[XES_INT] = "An int is a whole number of up to 64 bits.",
		[XES_FLOAT] = "A float is written as 1.5, 1.5E3, NaN or INF, within the range of a double.",
		[XES_BOOLEAN] = "A boolean is true, false, 1 or 0."};

	ereport(ERROR,
			errcode(node->type == XES_DATE ? ERRCODE_INVALID_DATETIME_FORMAT
										   : ERRCODE_INVALID_TEXT_REPRESENTATION),
			errmsg("attribute \"%s\" at line %llu is not a valid %s: \"%s\"",
				   shortened(node->key ? node->key : ""), xml_reader_line(reader->xml),
				   xes_type_name(node->type), shortened(node->value)),
			errdetail("%s", forms[node->type]),
			errhint("Correct the value, or make the attribute a <string>."));
}

/*
 * A date outside the years 1 to 9999 is stored as text. It is given an explicit offset, so that its
 * meaning does not depend on time_zone or on who reads it.
 */
static void
respell_far_date(Owner *owner, XesNode *node)
{
	char spelt[XES_TIME_BYTES];

	if (!xes_has_spelling_with_offset(node->as.time))
		return;
	node->value_length = xes_spell_time_with_offset(node->as.time, spelt);
	node->value = xes_copy_text(&owner->arena, spelt, node->value_length);
}

static XesNode *
read_node(XesReader *reader, Owner *owner, XesType type, const char *name, const char **attributes)
{
	XesNode *node = xes_node(&owner->arena, type, NULL, NULL);
	bool has_markup = false;

	for (const char **pair = attributes; *pair; pair += 2)
	{
		if (strcmp(*pair, "key") == 0)
			node->key = keep_text(reader, owner, pair[1], &node->key_length);
		else if (strcmp(*pair, "value") == 0)
			node->value = keep_text(reader, owner, pair[1], &node->value_length);
		else
			has_markup = true;
	}
	if (has_markup)
		keep_markup(reader, owner, node, attributes);
	if (type == XES_OTHER)
		node->tag = keep_text(reader, owner, name, NULL);
	else if (type != XES_STRING && node->value && !xes_read_value(node, reader->zone))
		refuse_value(reader, node);
	if (type == XES_DATE && node->value && !xes_can_spell_time(node->as.time))
		respell_far_date(owner, node);

	/*
	 * An element of an unknown type, such as <long>, counts as a string so that the views show its
	 * value.
	 */
	if (type == XES_OTHER && node->key && node->value && reader->depth > 0)
		node->type = XES_STRING;

	owner->bytes += sizeof(XesNode);
	if (owner->bytes > XES_MAX_ELEMENT_BYTES)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("the attributes of one event, trace or log take more than %d MB",
					   (int) (XES_MAX_ELEMENT_BYTES >> 20)),
				errhint("Keep large documents outside the log."));
	return node;
}

static bool
is_declaration(const Frame *parent, const char *name)
{
	return parent->level == IN_LOG &&
		   (pg_strcasecmp(name, "extension") == 0 || pg_strcasecmp(name, "global") == 0 ||
			pg_strcasecmp(name, "classifier") == 0);
}

/*
 * Refuses a trace or an event in the wrong place. Keeping it as an unknown element would hide its
 * events.
 */
static void
refuse_place(XesReader *reader, const Frame *parent, const char *name)
{
	const XesNode *node = parent->node;
	const char *parent_name = node == NULL ? (parent->level == IN_TRACE ? "trace" : "event")
							  : node->tag  ? node->tag
										   : xes_type_name(node->type);

	ereport(ERROR, errcode(ERRCODE_INVALID_XML_DOCUMENT),
			errmsg("<%s> at line %llu is inside <%s>", name, xml_reader_line(reader->xml),
				   shortened(parent_name)),
			errdetail("In XES a trace is directly inside the log, and an event inside either."),
			strcmp(parent_name, "events") == 0
				? errhint("The file looks like OCEL. Read it with import_ocel.")
				: errhint("Look for a tag that is closed too late."));
}

static Frame
open_trace_or_event(XesReader *reader, XesLevel level, const char *name, const char **attributes)
{
	const Frame *parent = &reader->frames[reader->depth - 1];

	if (parent->level >= level)
		refuse_place(reader, parent, name);

	uint64 left_out = reader->left_out.count;

	for (const char **pair = attributes; *pair; pair += 2)
		if (!declares_namespace(*pair))
			xes_strays_count(reader->xml, &reader->left_out);
	if (level == IN_TRACE)
		reader->handlers->begin_trace(reader->state);
	return (Frame){.level = level, .owner = &reader->owners[level], .left_out_before = left_out};
}

static Frame
open_log(XesReader *reader, const char **attributes)
{
	Owner *owner = &reader->owners[IN_LOG];
	XesNode *log = read_node(reader, owner, XES_OTHER, "log", attributes);

	xes_write_start_tag(&reader->header, 0, log, false);
	return (Frame){
		.level = IN_LOG, .owner = owner, .node = log, .in_header = true, .has_header_child = true};
}

static Frame
open_attribute(XesReader *reader, const char *name, const char **attributes)
{
	Frame *parent = &reader->frames[reader->depth - 1];
	bool is_header_only =
		parent->in_header && (parent->owner != &reader->owners[IN_LOG] ||
							  (xes_is_scalar(parent->node->type) && parent->children.first));
	Owner *owner = is_header_only ? &reader->header_only[reader->depth] : parent->owner;
	XesType type = xes_type_named(name);
	XesNode *node = read_node(reader, owner, type, name, attributes);

	if (type == XES_OTHER && !is_declaration(parent, name))
		xes_strays_count(reader->xml, &reader->kept);
	if (parent->in_header && !parent->has_header_child)
		xes_write_start_tag(&reader->header, reader->depth - 1, parent->node, false);
	parent->has_header_child = true;
	if (!is_header_only)
		xes_append(&parent->children, node);
	return (Frame){
		.level = IN_ATTRIBUTE, .owner = owner, .node = node, .in_header = parent->in_header};
}

static Frame
open_element(XesReader *reader, const char *name, const char **attributes)
{
	if (reader->depth == 0)
		return open_log(reader, attributes);
	if ((*name | 0x20) == 'e' && pg_strcasecmp(name, "event") == 0)
		return open_trace_or_event(reader, IN_EVENT, name, attributes);
	if ((*name | 0x20) == 't' && pg_strcasecmp(name, "trace") == 0)
		return open_trace_or_event(reader, IN_TRACE, name, attributes);
	return open_attribute(reader, name, attributes);
}

static void
on_start(void *state, const char *name, const char **attributes)
{
	XesReader *reader = state;

	Assert(reader->depth < XML_MAX_DEPTH);
	reader->frames[reader->depth] = open_element(reader, name, attributes);
	reader->depth++;
	reader->in_stray_text = false;
}

static void
empty(Owner *owner)
{
	arena_reset(&owner->arena);
	owner->bytes = 0;
}

static void
hand_over(XesReader *reader, void (*handler)(void *, const XesNode *), Owner *owner,
		  const XesNode *nodes)
{
	budget_charge(reader->budget, owner->bytes * XES_STORING_FACTOR);
	handler(reader->state, nodes);
	budget_refund(reader->budget, owner->bytes * XES_STORING_FACTOR);
	empty(owner);
}

/* The log's own end tag is left to whoever writes its traces. */
static void
close_in_header(XesReader *reader, const Frame *frame)
{
	StringInfo header = &reader->header;

	if (!frame->has_header_child)
		xes_write_start_tag(header, reader->depth, frame->node, true);
	else if (frame->level != IN_LOG)
		xes_write_end_tag(header, reader->depth, frame->node);
	if (frame->owner != &reader->owners[IN_LOG])
		empty(frame->owner);
	if (header->len >= (frame->level == IN_LOG ? 1 : HEADER_PIECE_BYTES))
	{
		reader->handlers->header(reader->state, header->data, header->len);
		resetStringInfo(header);
	}
}

/* Storing an event whose values are all in some other form would make it an empty one. */
static void
check_event(XesReader *reader, const Frame *frame)
{
	for (const XesNode *node = frame->children.first; node; node = node->next)
		if (node->type != XES_OTHER)
			return;
	if (reader->left_out.count > frame->left_out_before)
		xes_strays_refuse_value(reader->xml,
								"The event has only XML attributes, or text between tags.");
}

static void
on_end(void *state)
{
	XesReader *reader = state;
	Frame *frame = &reader->frames[--reader->depth];

	reader->in_stray_text = false;
	if (frame->node)
		frame->node->children = frame->children.first;
	else if (frame->level == IN_TRACE)
		hand_over(reader, reader->handlers->end_trace, frame->owner, frame->children.first);
	else
	{
		check_event(reader, frame);
		hand_over(reader, reader->handlers->event, frame->owner, frame->children.first);
		progress_step(reader->progress, reader->events++);
	}
	if (frame->in_header)
		close_in_header(reader, frame);
}

static void
on_text(void *state, const char *piece, int length)
{
	XesReader *reader = state;

	for (int i = 0; i < length; i++)
		if (unlikely((unsigned char) piece[i] > ' ') && !reader->in_stray_text)
		{
			const XesNode *node = reader->frames[reader->depth - 1].node;

			if (node && xes_is_scalar(node->type) && node->value == NULL)
				xes_strays_refuse_value(reader->xml, "It is text between the attribute's tags.");
			xes_strays_count(reader->xml, &reader->left_out);
			reader->in_stray_text = true;
		}
}

static void
parse(void *state)
{
	XesReader *reader = state;

	xml_reader_run(reader->xml, reader->bytes);
}

static void
explain_failure(void *state)
{
	XesReader *reader = state;

	byte_stream_check_rest(reader->bytes);
	signature_refuse_for_xes(reader->bytes);
}

void
xes_read(Budget *budget, const char *data, Size length, pg_tz *zone, const XesHandlers *handlers,
		 void *state)
{
	static const XmlFormat format = {"XES", "log", on_start, on_end, on_text};
	XesReader *reader = budget_alloc(budget, sizeof(XesReader));

	*reader = (XesReader){.budget = budget,
						  .progress = progress_create(),
						  .zone = zone,
						  .handlers = handlers,
						  .state = state,
						  .converts = GetDatabaseEncoding() != PG_UTF8};
	for (XesLevel level = IN_LOG; level < IN_ATTRIBUTE; level++)
		arena_init(&reader->owners[level].arena, budget);
	for (int depth = 0; depth < XML_MAX_DEPTH; depth++)
		arena_init(&reader->header_only[depth].arena, budget);
	initStringInfo(&reader->header);
	reader->xml = xml_reader_create(budget, &format, reader);
	reader->bytes = xml_reader_open(reader->xml, data, length);
	progress_phase(reader->progress, "importing the log", "events");
	parse_or_explain(parse, explain_failure, reader);
	xes_strays_report(reader->kept, reader->left_out, reader->events > 0);
	hand_over(reader, handlers->end_log, &reader->owners[IN_LOG], reader->frames[0].children.first);
}
