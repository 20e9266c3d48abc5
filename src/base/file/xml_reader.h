/*
 * Streams an XML document through expat, in memory from the budget.
 *
 * Nothing outside the document is read. Entities may only stand for short plain text, which rules
 * out both their blowing up and the recursion that overflows expat's stack before 2.7. Every error,
 * a handler's too, names the line.
 */
#ifndef EVENTMINE_XML_READER_H
#define EVENTMINE_XML_READER_H

#include "base/file/byte_stream.h"
#include "base/memory/budget.h"

#define XML_MAX_DEPTH 200
#define XML_MAX_ENTITIES 1000
#define XML_MAX_ENTITY_BYTES 1024
#define XML_MAX_AMPLIFICATION 10
#define XML_MAX_TAG_BYTES ((Size) 128 * 1024 * 1024)

typedef struct XmlReader XmlReader;

typedef struct XmlFormat
{
	const char *name; /* for messages */
	const char *root; /* the name that the outermost element must have */

	/* Text is UTF-8. Names have lost their prefix; attributes are names and values, then NULL. */
	void (*start)(void *state, const char *name, const char **attributes);
	void (*end)(void *state);
	void (*text)(void *state, const char *piece, int length);
} XmlFormat;

extern XmlReader *xml_reader_create(Budget *budget, const XmlFormat *format, void *state);

/* Opens a file, which may be gzipped. An error in that names the line which the reader is at. */
extern ByteStream *xml_reader_open(XmlReader *reader, const char *data, Size length);
extern void xml_reader_run(XmlReader *reader, ByteStream *bytes);

/* `is_utf8` overrides what the document declares. */
extern void xml_reader_run_on_bytes(XmlReader *reader, const char *data, Size length, bool is_utf8);

/* In a handler, the line of its tag. Otherwise the line at which the input has got to. */
extern unsigned long long xml_reader_line(XmlReader *reader);

/* Converts a handler's text to the database's encoding. May allocate in the current context. */
extern const char *xml_to_server(const char *utf8, Size *length);

/* The same, for terminated text that must outlive the handler. */
extern const char *xml_keep(const char *utf8, Budget *budget);

/* Returns the value, or NULL. */
extern const char *xml_attribute(const char **attributes, const char *name);

#endif
