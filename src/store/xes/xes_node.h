/*
 * An XES attribute, with everything below it. Text is in the database's encoding.
 */
#ifndef EVENTMINE_XES_NODE_H
#define EVENTMINE_XES_NODE_H

#include "datatype/timestamp.h"

#include "base/memory/arena.h"

#define XES_NAME_KEY "concept:name"
#define XES_LIFECYCLE_KEY "lifecycle:transition"
#define XES_RESOURCE_KEY "org:resource"
#define XES_TIME_KEY "time:timestamp"

typedef enum XesType
{
	XES_STRING,
	XES_DATE,
	XES_INT,
	XES_FLOAT,
	XES_BOOLEAN,
	XES_ID,
	XES_LIST,
	XES_CONTAINER,
	XES_VALUES, /* wraps a list's items */
	XES_OTHER   /* a declaration such as <global>, or an element that XES does not have */
} XesType;

typedef struct XesNode
{
	XesType type;
	uint32 key_length;
	uint32 value_length;
	const char *key;   /* NULL if the file has none */
	const char *value; /* as written; NULL if there is none. Then `as` is not set either. */
	union
	{
		TimestampTz time;
		int64 integer;
		double real;
		bool truth;
	} as;
	struct XesNode *children;
	struct XesNode *next;
	const char *tag; /* of an XES_OTHER, or of an unknown element that counts as a string */
	const char *const *markup; /* other XML attributes: names and values, then NULL. May be NULL. */
} XesNode;

/* Nodes in the order of their adding. It starts as {0}. */
typedef struct XesList
{
	XesNode *first;
	XesNode *last;
} XesList;

/* The element's name. Not for XES_OTHER. */
extern const char *xes_type_name(XesType type);

/* Returns XES_OTHER for any other name. */
extern XesType xes_type_named(const char *name);

static inline bool
xes_is_scalar(XesType type)
{
	return type < XES_LIST;
}

static inline XesNode *
xes_append(XesList *list, XesNode *node)
{
	*(list->last ? &list->last->next : &list->first) = node;
	return list->last = node;
}

static inline int
xes_count(const XesNode *first)
{
	int count = 0;

	for (const XesNode *node = first; node; node = node->next)
		count++;
	return count;
}

static inline XesList
xes_join(XesList first, XesList second)
{
	if (first.last == NULL)
		return second;
	first.last->next = second.first;
	return (XesList){first.first, second.last ? second.last : first.last};
}

/*
 * These copy the text. `value` may be NULL; if not, the caller sets `as` for a date, an int, a
 * float or a boolean. Everything taken from the arena must be a multiple of 8 bytes.
 */
extern XesNode *xes_node(Arena *arena, XesType type, const char *key, const char *value);
extern const char *xes_copy_text(Arena *arena, const char *original, Size length);
extern const char *xes_copy_string(Arena *arena, const char *original); /* takes NULL too */
extern XesNode *xes_boolean(Arena *arena, const char *key, bool truth);

/* The copy has no next, and shares its text and children. */
extern XesNode *xes_copy_node(Arena *arena, const XesNode *node);

/* A time that XES cannot spell, such as infinity, becomes a string. */
extern XesNode *xes_date(Arena *arena, const char *key, TimestampTz time);

/* A list with these items inside <values>. */
extern XesNode *xes_list(Arena *arena, const char *key, XesNode *items);

/* Returns the last attribute that has the key, or NULL. To find many, use xes_keys.h. */
extern const XesNode *xes_last_with_key(const XesNode *first, const char *key);

/* Returns a list's first item, whether or not the items are inside <values>. */
extern const XesNode *xes_list_items(const XesNode *list);

#endif
