#include "postgres.h"

#include "miscadmin.h"
#include "utils/datetime.h"
#include "utils/timestamp.h"

#include "store/xes/xes_node.h"
#include "store/xes/xes_time.h"

static const char *const type_names[] = {
	[XES_STRING] = "string", [XES_DATE] = "date",           [XES_INT] = "int",
	[XES_FLOAT] = "float",   [XES_BOOLEAN] = "boolean",     [XES_ID] = "id",
	[XES_LIST] = "list",     [XES_CONTAINER] = "container", [XES_VALUES] = "values"};

const char *
xes_type_name(XesType type)
{
	Assert(type < XES_OTHER);
	return type_names[type];
}

XesType
xes_type_named(const char *name)
{
	for (XesType type = 0; type < XES_OTHER; type++)
		if (name[0] == type_names[type][0] && strcmp(name, type_names[type]) == 0)
			return type;

	/* ProM reads tags in any case. */
	for (XesType type = 0; type < XES_OTHER; type++)
		if (pg_strcasecmp(name, type_names[type]) == 0)
			return type;
	return XES_OTHER;
}

const char *
xes_copy_text(Arena *arena, const char *original, Size length)
{
	char *copy = memcpy(arena_alloc(arena, MAXALIGN64(length + 1)), original, length);

	copy[length] = '\0';
	return copy;
}

const char *
xes_copy_string(Arena *arena, const char *original)
{
	return original ? xes_copy_text(arena, original, strlen(original)) : NULL;
}

XesNode *
xes_node(Arena *arena, XesType type, const char *key, const char *value)
{
	XesNode *node = arena_alloc(arena, MAXALIGN64(sizeof(XesNode)));

	*node = (XesNode){.type = type};
	if (key)
	{
		node->key_length = strlen(key);
		node->key = xes_copy_text(arena, key, node->key_length);
	}
	if (value)
	{
		node->value_length = strlen(value);
		node->value = xes_copy_text(arena, value, node->value_length);
	}
	return node;
}

XesNode *
xes_copy_node(Arena *arena, const XesNode *node)
{
	XesNode *copy = arena_alloc(arena, MAXALIGN64(sizeof(XesNode)));

	*copy = *node;
	copy->next = NULL;
	return copy;
}

XesNode *
xes_boolean(Arena *arena, const char *key, bool truth)
{
	XesNode *node = xes_node(arena, XES_BOOLEAN, key, truth ? "true" : "false");

	node->as.truth = truth;
	return node;
}

XesNode *
xes_date(Arena *arena, const char *key, TimestampTz time)
{
	char spelt[MAXDATELEN + 1];
	struct pg_tm tm;
	fsec_t fraction;

	if (xes_can_spell_time(time))
	{
		xes_spell_time(time, spelt);

		XesNode *node = xes_node(arena, XES_DATE, key, spelt);

		node->as.time = time;
		return node;
	}
	if (TIMESTAMP_NOT_FINITE(time))
		EncodeSpecialTimestamp(time, spelt);
	else if (timestamp2tm(time, NULL, &tm, &fraction, NULL, NULL) == 0)
	{
		tm.tm_isdst = 0;
		EncodeDateTime(&tm, fraction, true, 0, NULL, USE_XSD_DATES, spelt);
	}
	else
		ereport(ERROR, errcode(ERRCODE_DATETIME_VALUE_OUT_OF_RANGE),
				errmsg("timestamp out of range"));
	return xes_node(arena, XES_STRING, key, spelt);
}

XesNode *
xes_list(Arena *arena, const char *key, XesNode *items)
{
	XesNode *list = xes_node(arena, XES_LIST, key, NULL);

	list->children = xes_node(arena, XES_VALUES, NULL, NULL);
	list->children->children = items;
	return list;
}

const XesNode *
xes_last_with_key(const XesNode *first, const char *key)
{
	const XesNode *last = NULL;

	CHECK_FOR_INTERRUPTS();
	for (const XesNode *node = first; node; node = node->next)
		if (node->key && *node->key == *key && node->type < XES_VALUES &&
			strcmp(node->key, key) == 0)
			last = node;
	return last;
}

const XesNode *
xes_list_items(const XesNode *list)
{
	for (const XesNode *child = list->children; child; child = child->next)
		if (child->type == XES_VALUES)
			return child->children;
	return list->children;
}
