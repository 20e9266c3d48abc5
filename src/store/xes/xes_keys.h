/*
 * An element's attributes in the order of their keys, for finding many of them or their repeats.
 *
 * The order is that of a jsonb object, and attributes with one key keep theirs. What has no key, or
 * is no attribute, goes with the empty key.
 */
#ifndef EVENTMINE_XES_KEYS_H
#define EVENTMINE_XES_KEYS_H

#include "base/memory/value.h"
#include "store/xes/xes_node.h"

typedef struct XesMember
{
	const XesNode *node;
	int place;
} XesMember;

typedef struct XesKeys
{
	XesMember *members;
	int count;
} XesKeys;

static inline bool
xes_is_keyed(const XesNode *node)
{
	return node->key && node->type < XES_VALUES;
}

static inline Value
xes_key_of(const XesNode *node)
{
	return xes_is_keyed(node) ? (Value){.data = node->key, .length = node->key_length}
							  : value_of_string("");
}

/* Passes over the nodes in `omitted`, and allocates in the current context. */
extern XesKeys xes_keys_sort(const XesNode *first, const XesNode *const *omitted,
							 int omitted_count);

/* Returns where the members with the key of the first end, and gives their last attribute. */
extern int xes_keys_end_of_run(XesKeys keys, int first, const XesNode **last);

/* Returns the last attribute that has the key of this one, or NULL. */
extern const XesNode *xes_keys_find(XesKeys keys, const XesNode *like);

extern bool xes_keys_repeat(XesKeys keys);

#endif
