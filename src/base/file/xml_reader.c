#include "postgres.h"

#include <unicode/ucnv.h>

#include "mb/pg_wchar.h"
#include "miscadmin.h"

#include "base/file/xml_encoding.h"
#include "base/file/xml_reader.h"
#include "base/text/ascii.h"

#define PIECE_BYTES ((Size) 64 * 1024)
#define FIRST_PIECE_BYTES 1024

/* Fills up to `size` bytes, and returns 0 only at the end. */
typedef Size (*XmlInput)(void *input, char *buffer, Size size);

struct XmlReader
{
	XML_Parser parser;
	Budget *budget;
	const XmlFormat *format;
	void *state;
	int depth;
	int entities;
	bool has_root;
	bool has_unread_declarations;
	unsigned long long skipped_lines;
	uint64 bytes_given;
};

/* expat's allocator takes no argument. It holds nothing else, so an error may jump out of it. */
static Budget *expat_budget;

/* A tag can have millions of attributes, and expat calls nothing else while it reads them. */
static void *
expat_alloc(size_t bytes)
{
	CHECK_FOR_INTERRUPTS();
	return budget_alloc(expat_budget, bytes);
}

static void *
expat_resize(void *pointer, size_t bytes)
{
	return budget_resize(expat_budget, pointer, bytes);
}

static void
expat_free(void *pointer)
{
	budget_free(expat_budget, pointer);
}

unsigned long long
xml_reader_line(XmlReader *reader)
{
	return reader->skipped_lines + XML_GetCurrentLineNumber(reader->parser);
}

const char *
xml_to_server(const char *utf8, Size *length)
{
	int encoding = GetDatabaseEncoding();

	if (encoding == PG_UTF8 || encoding == PG_SQL_ASCII)
		return utf8;

	const char *converted = pg_any_to_server(utf8, (int) *length, PG_UTF8);

	if (converted != utf8)
		*length = strlen(converted);
	return converted;
}

const char *
xml_keep(const char *utf8, Budget *budget)
{
	Size length = strlen(utf8);
	const char *converted = xml_to_server(utf8, &length);

	return memcpy(budget_alloc(budget, length + 1), converted, length + 1);
}

const char *
xml_attribute(const char **attributes, const char *name)
{
	for (; *attributes; attributes += 2)
		if (strcmp(attributes[0], name) == 0)
			return attributes[1];
	return NULL;
}

/*
 * Drops a namespace prefix, but only if what is left is a name by itself. The "1" of "a:1" is not.
 */
static const char *
without_prefix(const char *name)
{
	for (const char *c = name; *c != '\0'; c++)
		if (*c == ':' && (c[1] == '_' || ascii_is_letter(c[1])))
			name = c + 1;
	return name;
}

static int
hint_at_format(const char *root)
{
	if (pg_strcasecmp(root, "html") == 0)
		return errhint("It is a web page, perhaps one that a download was sent to.");
	if (pg_strcasecmp(root, "pnml") == 0)
		return errhint("It is a Petri net in PNML. Read it with eventmine.model_from_pnml().");
	if (pg_strcasecmp(root, "definitions") == 0)
		return errhint("It looks like BPMN. Read it with eventmine.model_from_bpmn().");
	return 0;
}

static void
check_root(const XmlReader *reader, const char *name)
{
	Size length = strlen(name);

	if (pg_strcasecmp(name, reader->format->root) != 0)
		ereport(ERROR, errcode(ERRCODE_INVALID_XML_DOCUMENT),
				errmsg("the file is not %s: its root element is <%s>, not <%s>",
					   reader->format->name, xml_to_server(name, &length), reader->format->root),
				hint_at_format(name));
}

static void
on_start(void *state, const char *name, const char **attributes)
{
	XmlReader *reader = state;

	name = without_prefix(name);
	if (unlikely(!reader->has_root))
		check_root(reader, name);
	reader->has_root = true;
	if (++reader->depth > XML_MAX_DEPTH)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("elements are nested more than %d deep", XML_MAX_DEPTH),
				errhint("Look for a tag that is never closed."));
	CHECK_FOR_INTERRUPTS();
	reader->format->start(reader->state, name, attributes);
}

static void
on_end(void *state, const char *name)
{
	XmlReader *reader = state;

	reader->depth--;
	reader->format->end(reader->state);

	/*
	 * The handler may have fired a trigger, which may have run another reader with another budget.
	 */
	expat_budget = reader->budget;
}

static void
on_text(void *state, const char *piece, int length)
{
	XmlReader *reader = state;

	reader->format->text(reader->state, piece, length);
}

static void
refuse_declaration(int code, const char *what)
{
	ereport(ERROR, errcode(code), errmsg("the document's DOCTYPE %s", what),
			errhint("Remove the DOCTYPE, and write out what its entities stand for."));
}

/* Without the DTD, expat would drop an entity that it does not know from a value, unannounced. */
static void
on_doctype(void *state, const char *name, const char *system_id, const char *public_id,
		   int has_subset)
{
	check_root(state, without_prefix(name));
	if (system_id)
		refuse_declaration(ERRCODE_FEATURE_NOT_SUPPORTED,
						   "names an external DTD, which is never read");
}

/* An external DTD is announced here too, before on_doctype() can give the better message. */
static int
on_unread_declarations(void *state)
{
	((XmlReader *) state)->has_unread_declarations = true;
	return XML_STATUS_OK;
}

static void
on_doctype_end(void *state)
{
	if (((XmlReader *) state)->has_unread_declarations)
		refuse_declaration(ERRCODE_FEATURE_NOT_SUPPORTED, "uses a parameter entity");
}

static void
on_entity(void *state, const char *name, int is_parameter, const char *value, int length,
		  const char *base, const char *system_id, const char *public_id, const char *notation)
{
	XmlReader *reader = state;

	if (value == NULL)
		refuse_declaration(ERRCODE_FEATURE_NOT_SUPPORTED,
						   "declares an external entity, which is never read");
	if (is_parameter)
		refuse_declaration(ERRCODE_FEATURE_NOT_SUPPORTED, "declares a parameter entity");
	if (memchr(value, '&', length) || memchr(value, '<', length))
		refuse_declaration(ERRCODE_PROGRAM_LIMIT_EXCEEDED,
						   "declares an entity that expands to markup or to another entity");
	if (length > XML_MAX_ENTITY_BYTES)
		refuse_declaration(
			ERRCODE_PROGRAM_LIMIT_EXCEEDED,
			psprintf("declares an entity of more than %d bytes", XML_MAX_ENTITY_BYTES));
	if (++reader->entities > XML_MAX_ENTITIES)
		refuse_declaration(ERRCODE_PROGRAM_LIMIT_EXCEEDED,
						   psprintf("declares more than %d entities", XML_MAX_ENTITIES));
}

/*
 * An ATTLIST is refused because expat would add its defaults to every element, which lets a small
 * file take very long.
 */
static void
on_attribute_list(void *state, const char *element, const char *name, const char *type,
				  const char *default_value, int is_required)
{
	refuse_declaration(ERRCODE_FEATURE_NOT_SUPPORTED, "has an ATTLIST");
}

XmlReader *
xml_reader_create(Budget *budget, const XmlFormat *format, void *state)
{
	static const XML_Memory_Handling_Suite memory = {expat_alloc, expat_resize, expat_free};
	XmlReader *reader = budget_alloc(budget, sizeof(XmlReader));

	expat_budget = budget;

	XML_Parser parser = XML_ParserCreate_MM(NULL, &memory, NULL);

	*reader = (XmlReader){.parser = parser, .budget = budget, .format = format, .state = state};
	XML_SetUserData(parser, reader);
	XML_SetElementHandler(parser, on_start, on_end);
	XML_SetCharacterDataHandler(parser, on_text);
	XML_SetDoctypeDeclHandler(parser, on_doctype, on_doctype_end);
	XML_SetNotStandaloneHandler(parser, on_unread_declarations);
	XML_SetEntityDeclHandler(parser, on_entity);
	XML_SetAttlistDeclHandler(parser, on_attribute_list);
	XML_SetUnknownEncodingHandler(parser, xml_encoding_describe, NULL);
	XML_SetBillionLaughsAttackProtectionMaximumAmplification(parser, XML_MAX_AMPLIFICATION);
	return reader;
}

static const char *
cure_for(enum XML_Error error)
{
	switch (error)
	{
		case XML_ERROR_INVALID_TOKEN:
			return "Look for a bare & or <, a control character, a no-break space in a tag, "
				   "or text that is not in the declared encoding.";
		case XML_ERROR_UNDEFINED_ENTITY:
			return "XML knows only &amp;, &lt;, &gt;, &quot;, &apos; and numbers such as &#160;.";
		case XML_ERROR_UNKNOWN_ENCODING:
		case XML_ERROR_INCORRECT_ENCODING:
			return "Save the file as UTF-8, and declare that in its first line.";
		case XML_ERROR_JUNK_AFTER_DOC_ELEMENT:
			return "A file holds one document. Give them one at a time.";
		default:
			return "Correct the file at that place.";
	}
}

static void
report_failure(XmlReader *reader)
{
	enum XML_Error error = XML_GetErrorCode(reader->parser);
	unsigned long long line = xml_reader_line(reader);

	if (error == XML_ERROR_AMPLIFICATION_LIMIT_BREACH)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("entities expand the document to more than %d times its size at line %llu",
					   XML_MAX_AMPLIFICATION, line),
				errhint("Write out what the entities stand for."));
	if (error == XML_ERROR_NO_ELEMENTS && !reader->has_root)
		ereport(ERROR, errcode(ERRCODE_INVALID_XML_DOCUMENT),
				errmsg("the file is empty: it has no <%s> element", reader->format->root));
	if (error == XML_ERROR_NO_ELEMENTS || error == XML_ERROR_UNCLOSED_TOKEN ||
		error == XML_ERROR_PARTIAL_CHAR || error == XML_ERROR_UNCLOSED_CDATA_SECTION)
		ereport(ERROR, errcode(ERRCODE_INVALID_XML_DOCUMENT),
				errmsg("the XML is cut short at line %llu", line),
				errhint("Copy or export the file again."));

	bool is_other_format = !reader->has_root &&
						   (error == XML_ERROR_SYNTAX || error == XML_ERROR_INVALID_TOKEN) &&
						   XML_GetCurrentLineNumber(reader->parser) == 1;

	ereport(ERROR, errcode(ERRCODE_INVALID_XML_DOCUMENT),
			errmsg("the XML is not well-formed at line %llu, column %llu", line,
				   (unsigned long long) XML_GetCurrentColumnNumber(reader->parser) + 1),
			errdetail("The parser says: %s.", XML_ErrorString(error)),
			is_other_format ? errhint("The file does not begin as %s does, with <?xml or <%s>.",
									  reader->format->name, reader->format->root)
							: errhint("%s", cure_for(error)));
}

static void
name_line(void *state)
{
	XmlReader *reader = state;

	errcontext("line %llu of the %s file", xml_reader_line(reader), reader->format->name);
}

/* Parses what has been put in expat's buffer. Nothing means the end. */
static void
parse(XmlReader *reader, Size length)
{
	ErrorContextCallback context = {
		.previous = error_context_stack, .callback = name_line, .arg = reader};

	error_context_stack = &context;
	reader->bytes_given += length;

	enum XML_Status status = XML_ParseBuffer(reader->parser, (int) length, length == 0);

	error_context_stack = context.previous;
	if (status != XML_STATUS_OK)
		report_failure(reader);
}

static char *
make_room(XmlReader *reader, Size bytes)
{
	char *buffer = XML_GetBuffer(reader->parser, (int) bytes);

	if (buffer == NULL)
		report_failure(reader);
	return buffer;
}

/* XML allows nothing before its declaration, but pasting and templates put blank lines there. */
static Size
read_start(XmlReader *reader, XmlInput read, void *input, char start[FIRST_PIECE_BYTES])
{
	Size length = 0;
	Size got;
	Size blank = 0;

	while (length < FIRST_PIECE_BYTES &&
		   (got = read(input, start + length, FIRST_PIECE_BYTES - length)) > 0)
		length += got;
	for (; blank + 1 < length && start[blank + 1] != '\0' && start[blank] != '\0' &&
		   strchr(" \t\r\n", start[blank]);
		 blank++)
		reader->skipped_lines += start[blank] == '\n';
	memmove(start, start + blank, length - blank);
	return length - blank;
}

/* expat scans an unfinished tag again with each piece, so pieces must grow with the tag. */
static Size
unparsed_bytes(XmlReader *reader, uint64 *parsed)
{
	*parsed = Max((int64) *parsed, (int64) XML_GetCurrentByteIndex(reader->parser));
	if (reader->bytes_given - *parsed > XML_MAX_TAG_BYTES)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("the tag or comment at line %llu is longer than %d MB",
					   xml_reader_line(reader), (int) (XML_MAX_TAG_BYTES >> 20)),
				errhint("Look for a quote that is never closed."));
	return reader->bytes_given - *parsed;
}

static void
run(XmlReader *reader, XmlInput read, void *input, bool is_utf8)
{
	char start[FIRST_PIECE_BYTES];
	Size length = read_start(reader, read, input, start);
	uint64 parsed = 0;
	UErrorCode status = U_ZERO_ERROR;

	/* An editor that adds a byte order mark leaves the declaration, which expat would believe. */
	expat_budget = reader->budget;
	XML_SetEncoding(reader->parser,
					is_utf8 ? "UTF-8"
							: ucnv_detectUnicodeSignature(start, (int) length, NULL, &status));
	memcpy(make_room(reader, FIRST_PIECE_BYTES), start, length);
	parse(reader, length);
	while (length > 0)
	{
		Size unparsed = unparsed_bytes(reader, &parsed);
		Size room = unparsed + PIECE_BYTES;
		char *buffer = make_room(reader, room);
		Size got;

		CHECK_FOR_INTERRUPTS();
		length = 0;
		do
		{
			got = read(input, buffer + length, room - length);
			length += got;
		} while (got > 0 && length < unparsed);
		parse(reader, length);
	}
}

typedef struct UnreadBytes
{
	const char *data;
	Size length;
} UnreadBytes;

static Size
read_bytes(void *input, char *buffer, Size size)
{
	UnreadBytes *unread = input;

	size = Min(size, unread->length);
	memcpy(buffer, unread->data, size);
	unread->data += size;
	unread->length -= size;
	return size;
}

static Size
read_stream(void *bytes, char *buffer, Size size)
{
	return byte_stream_read(bytes, buffer, size);
}

static unsigned long long
find_line(const void *reader)
{
	return xml_reader_line(unconstify(void *, reader));
}

ByteStream *
xml_reader_open(XmlReader *reader, const char *data, Size length)
{
	return byte_stream_open(reader->budget, data, length, (LineFinder){find_line, reader});
}

void
xml_reader_run(XmlReader *reader, ByteStream *bytes)
{
	run(reader, read_stream, bytes, false);
}

void
xml_reader_run_on_bytes(XmlReader *reader, const char *data, Size length, bool is_utf8)
{
	run(reader, read_bytes, &(UnreadBytes){data, length}, is_utf8);
}
