/*
 * What one item of a section of an XML log means: an event, an object or a type.
 */
#ifndef EVENTMINE_XML_ITEM_H
#define EVENTMINE_XML_ITEM_H

#include "store/ocel/ocel_spool.h"

typedef enum XmlSection
{
	XML_EVENTS,
	XML_OBJECTS,
	XML_ABSENT_OBJECTS,
	XML_EVENT_TYPES,
	XML_OBJECT_TYPES,

	/* The items of these two are passed over. */
	XML_GLOBALS,
	XML_OTHER
} XmlSection;

/* The XML attributes that OCEL has. In OCEL itself, the word attribute means something else. */
typedef enum XmlField
{
	XML_OBJECT_ID,
	XML_QUALIFIER,
	XML_NAME,
	XML_KEY,
	XML_VALUE,
	XML_TIME,
	XML_ID,
	XML_TYPE,
	XML_RELATIONSHIP,
	XML_OTHER_FIELD
} XmlField;

typedef struct XmlNode
{
	Value tag;
	Value text;                    /* has no data if there are children */
	Value fields[XML_OTHER_FIELD]; /* one that the tag lacks has no data */
	Value first_other_field;       /* its name */
	uint32 other_fields;
	uint64 line;
	struct XmlNode *children;
	struct XmlNode *next;
} XmlNode;

extern XmlSection xml_section_named(const char *tag);
extern XmlField xml_field_named(const char *name);

/* It allocates in the current context. */
extern void xml_item_add(OcelSpool *spool, XmlSection section, const XmlNode *item);

#endif
