/*
 * XES attributes as plain JSON, with what that would lose kept beside it. This is a stored format:
 * see docs/storage.md.
 */
#ifndef EVENTMINE_XES_JSON_H
#define EVENTMINE_XES_JSON_H

#include "utils/jsonb.h"

#include "store/xes/xes_node.h"

/* Each is an object by the attributes' keys, or NULL if it would be empty. */
typedef struct XesJson
{
	Jsonb *attributes; /* the last value */
	Jsonb *types;      /* the last value's XES type, if it is a date, a float or an id */
	Jsonb *verbatim;   /* the XML, if the other two cannot give it back */
} XesJson;

/* Says whether its key, type and value are all there is to it. */
extern bool xes_is_plain(const XesNode *node);

/*
 * Passes over the nodes in `omitted`. A `spelling`, unless it is NULL, is exported in place of the
 * attributes, in its own order. Refuses verbatim XML that the budget has no room to store.
 */
extern XesJson xes_json_from_nodes(const XesNode *first, const XesNode *const *omitted,
								   int omitted_count, const XesList *spelling, Budget *budget);

/* Says whether the views would show the same for both, with -> or with ->>. */
extern bool xes_show_alike(const XesNode *a, const XesNode *b);

#endif
