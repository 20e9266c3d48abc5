#include "postgres.h"

#include "miscadmin.h"

#include "store/xes/xes_keys.h"

static inline int
compare_keys(const XesNode *a, const XesNode *b)
{
	Value first = xes_key_of(a);
	Value second = xes_key_of(b);

	if (first.length != second.length)
		return first.length < second.length ? -1 : 1;
	return memcmp(first.data, second.data, first.length);
}

static inline int
compare_members(const XesMember *a, const XesMember *b)
{
	int order = compare_keys(a->node, b->node);

	return order != 0 ? order : a->place - b->place;
}

#define ST_SORT sort_members
#define ST_ELEMENT_TYPE XesMember
#define ST_COMPARE(a, b) compare_members(a, b)
#define ST_CHECK_FOR_INTERRUPTS
#define ST_SCOPE static
#define ST_DEFINE
#include "lib/sort_template.h"

XesKeys
xes_keys_sort(const XesNode *first, const XesNode *const *omitted, int omitted_count)
{
	XesKeys keys = {.members = palloc(xes_count(first) * sizeof(XesMember))};

	for (const XesNode *node = first; node; node = node->next)
	{
		bool is_omitted = false;

		for (int i = 0; i < omitted_count; i++)
			is_omitted |= node == omitted[i];
		keys.members[keys.count] = (XesMember){node, keys.count};
		keys.count += !is_omitted;
	}
	sort_members(keys.members, keys.count);
	return keys;
}

int
xes_keys_end_of_run(XesKeys keys, int first, const XesNode **last)
{
	const XesMember *members = keys.members;
	int end = first;

	*last = NULL;
	do
	{
		if (xes_is_keyed(members[end].node))
			*last = members[end].node;
	} while (++end < keys.count && compare_keys(members[first].node, members[end].node) == 0);
	return end;
}

const XesNode *
xes_keys_find(XesKeys keys, const XesNode *like)
{
	int after = 0;

	CHECK_FOR_INTERRUPTS();
	for (int end = keys.count; after < end;)
	{
		int middle = after + (end - after) / 2;

		if (compare_keys(keys.members[middle].node, like) <= 0)
			after = middle + 1;
		else
			end = middle;
	}
	while (--after >= 0 && compare_keys(keys.members[after].node, like) == 0)
		if (xes_is_keyed(keys.members[after].node))
			return keys.members[after].node;
	return NULL;
}

bool
xes_keys_repeat(XesKeys keys)
{
	for (int i = 1; i < keys.count; i++)
		if (compare_keys(keys.members[i - 1].node, keys.members[i].node) == 0)
			return true;
	return false;
}
