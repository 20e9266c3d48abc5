#include "postgres.h"

#include "miscadmin.h"

#include "base/dates/date_text.h"
#include "base/datum/json_scalar.h"
#include "store/xes/xes_lines.h"
#include "store/xes/xes_stored.h"
#include "store/xes/xes_value.h"
#include "store/xes/xes_writer.h"

static void
report_damage(void)
{
	ereport(ERROR, errcode(ERRCODE_DATA_CORRUPTED),
			errmsg("the stored attributes are not as eventmine wrote them"),
			errhint("Import the log again."));
}

static JsonbContainer *
object_in(Jsonb *json)
{
	if (!JB_ROOT_IS_OBJECT(json))
		report_damage();
	return &json->root;
}

static JsonbValue *
look_up(Jsonb *json, JsonbValue key, JsonbValue *found)
{
	return json ? getKeyJsonValueFromContainer(object_in(json), key.val.string.val,
											   key.val.string.len, found)
				: NULL;
}

bool
xes_stored_has_key(const XesJson *json, const char *key)
{
	JsonbValue found;

	return look_up(json->attributes, json_word(key), &found) != NULL;
}

static bool
next_pair(JsonbIterator **pairs, JsonbValue *key, JsonbValue *value)
{
	JsonbIteratorToken token;

	CHECK_FOR_INTERRUPTS();
	while ((token = JsonbIteratorNext(pairs, key, true)) != WJB_KEY)
		if (token == WJB_DONE)
			return false;
	JsonbIteratorNext(pairs, value, true);
	return true;
}

static XesType
type_of(const XesJson *json, JsonbValue key, const JsonbValue *value)
{
	JsonbValue name;

	if (look_up(json->types, key, &name) == NULL)
		return value->type == jbvNumeric ? XES_INT
			   : value->type == jbvBool  ? XES_BOOLEAN
										 : XES_STRING;
	return name.type == jbvString
			   ? xes_type_named(pnstrdup(name.val.string.val, name.val.string.len))
			   : XES_OTHER;
}

static JsonbValue
plain_text(XesType type, JsonbValue value)
{
	Value shown = json_scalar_text(&value);

	if (shown.data == NULL || !xes_is_scalar(type))
		report_damage();
	if (type == XES_FLOAT && value.type == jbvString && shown.length > 0)
		return json_word(*shown.data == 'N' ? "NaN" : *shown.data == '-' ? "-INF" : "INF");
	return json_string(shown.data, shown.length);
}

static JsonbIterator *
pairs_of(Jsonb *json)
{
	return json ? JsonbIteratorInit(object_in(json)) : NULL;
}

/* Finds the next attribute that is not verbatim, with its value as XES spells it. */
static bool
next_plain(const XesJson *json, JsonbIterator **pairs, XesType *type, JsonbValue *key,
		   JsonbValue *value)
{
	JsonbValue xml;

	while (next_pair(pairs, key, value))
		if (look_up(json->verbatim, *key, &xml) == NULL)
		{
			*type = type_of(json, *key, value);
			*value = plain_text(*type, *value);
			return true;
		}
	return false;
}

static bool
next_verbatim(JsonbIterator **pairs, JsonbValue *xml)
{
	JsonbValue key;

	if (!next_pair(pairs, &key, xml))
		return false;
	if (xml->type != jbvString)
		report_damage();
	return true;
}

void
xes_stored_write(StringInfo out, int depth, const XesJson *json)
{
	JsonbIterator *pairs = pairs_of(json->attributes);
	XesType type;
	JsonbValue key;
	JsonbValue value;

	while (next_plain(json, &pairs, &type, &key, &value))
		xes_write_scalar(out, depth, type, key.val.string.val, key.val.string.len,
						 value.val.string.val, value.val.string.len);
	for (pairs = pairs_of(json->verbatim); next_verbatim(&pairs, &value);)
		xes_write_lines(out, depth, value.val.string.val, value.val.string.len);
}

bool
xes_stored_read(Arena *arena, const XesJson *json, XesList *nodes)
{
	JsonbIterator *pairs = pairs_of(json->attributes);
	bool has_spelling = false;
	XesType type;
	JsonbValue key;
	JsonbValue value;

	while (next_plain(json, &pairs, &type, &key, &value))
	{
		XesNode *node = xes_append(nodes, xes_node(arena, type, NULL, NULL));

		node->key_length = key.val.string.len;
		node->key = xes_copy_text(arena, key.val.string.val, node->key_length);
		node->value_length = value.val.string.len;
		node->value = xes_copy_text(arena, value.val.string.val, node->value_length);
		if (!xes_read_value(node, type == XES_DATE ? date_text_utc() : NULL))
			report_damage();
	}
	for (pairs = pairs_of(json->verbatim); next_verbatim(&pairs, &value);)
	{
		has_spelling |= value.val.string.len == 0;
		xes_lines_read(arena, value.val.string.val, value.val.string.len, nodes);
	}
	return has_spelling;
}

void
xes_stored_visit_keys(const XesJson *json, XesKeyVisitor visit, void *state)
{
	JsonbIterator *pairs = pairs_of(json->attributes);
	JsonbValue key;
	JsonbValue value;

	while (next_pair(&pairs, &key, &value))
		visit(state, json_scalar_text(&key),
			  value.type == jbvBinary ? XES_CONTAINER : type_of(json, key, &value));
}

/* This runs for every event of an export, and an iterator would decode the values too. */
bool
xes_stored_any_key(const XesJson *json, bool (*test)(Value key, bool is_nested))
{
	const JsonbContainer *object = json->attributes ? object_in(json->attributes) : NULL;
	uint32 count = object ? JsonContainerSize(object) : 0;

	for (uint32 i = 0, start = 0, end = 0; i < count; i++, start = end)
	{
		const char *keys = (const char *) &object->children[(Size) count * 2];

		JBE_ADVANCE_OFFSET(end, object->children[i]);
		if (test((Value){.data = keys + start, .length = end - start},
				 JBE_ISCONTAINER(object->children[count + i])))
			return true;
	}
	return false;
}
