#include "postgres.h"

#include "miscadmin.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "base/datum/instant.h"
#include "base/datum/json_scalar.h"
#include "base/file/xml_reader.h"
#include "store/xes/datum_node.h"
#include "store/xes/xes_value.h"

/*
 * An export must not nest deeper than an import allows. A JSON array takes two levels of XML, and
 * some more are taken by the log, the trace and the event.
 */
#define MAX_JSON_DEPTH (XML_MAX_DEPTH / 2 - 10)

#define ITEM_KEY "item"

DatumType *
datum_type(Oid type)
{
	DatumType *described = palloc0(sizeof(DatumType));
	Oid base_type = getBaseType(type);
	Oid element = get_element_type(base_type);

	check_stack_depth();
	canonical_type_init(&described->canonical, type, CurrentMemoryContext);
	get_typlenbyvalalign(type, &described->length, &described->by_value, &described->alignment);
	described->numeric_type = XES_INT;
	if (OidIsValid(element))
		described->element = datum_type(element);
	return described;
}

static bool
is_whole(const char *number)
{
	return number[strspn(number, "-0123456789")] == '\0';
}

/*
 * A column of whole numbers that are too large for an int becomes strings, because as floats two of
 * them could become equal.
 */
static void
observe_numeric(DatumType *type, Datum datum)
{
	XesNode node = {.type = XES_INT, .value = numeric_normalize(DatumGetNumeric(datum))};

	node.value_length = strlen(node.value);
	if (!is_whole(node.value))
		type->numeric_type = XES_FLOAT;
	else if (!xes_read_value(&node, NULL))
		type->numeric_type = XES_STRING;
}

void
datum_type_observe(DatumType *type, Datum datum)
{
	if (type->canonical.base_type == NUMERICOID && type->numeric_type != XES_FLOAT)
		observe_numeric(type, datum);
	if (type->element == NULL || type->element->canonical.base_type != NUMERICOID)
		return;

	ArrayIterator elements = array_create_iterator(DatumGetArrayTypeP(datum), 0, NULL);
	bool is_null;

	while (array_iterate(elements, &datum, &is_null) && type->element->numeric_type != XES_FLOAT)
	{
		CHECK_FOR_INTERRUPTS();
		if (!is_null)
			observe_numeric(type->element, datum);
	}
}

static XesNode *
text_node(NodeMaker *maker, XesType type, const char *key, Value value)
{
	XesNode *node = xes_node(&maker->arena, type, key, NULL);

	node->value = xes_copy_text(&maker->arena, value.data, value.length);
	node->value_length = value.length;
	return node;
}

/* A number that is too large for its type becomes a string. */
static XesNode *
number_node(NodeMaker *maker, XesType type, const char *key, Value value)
{
	XesNode *node = text_node(maker, type, key, value);

	if (!xes_read_value(node, NULL))
		node->type = XES_STRING;
	return node;
}

/* A null keeps its place in a list, as a string with no value. */
static void
append_item(NodeMaker *maker, XesList *items, XesNode *item)
{
	CHECK_FOR_INTERRUPTS();
	xes_append(items, item ? item : xes_node(&maker->arena, XES_STRING, ITEM_KEY, NULL));
}

static XesNode *json_node(NodeMaker *maker, const char *key, JsonbValue *value, int depth);

static XesNode *
json_container_node(NodeMaker *maker, const char *key, JsonbContainer *container, int depth)
{
	JsonbIterator *members = JsonbIteratorInit(container);
	XesList children = {0};
	const char *member_key = NULL;
	JsonbValue value;

	check_stack_depth();
	if (depth > MAX_JSON_DEPTH)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("JSON is nested more than %d deep", MAX_JSON_DEPTH),
				errhint("Cast the column to text in a source query."));
	for (JsonbIteratorToken token; (token = JsonbIteratorNext(&members, &value, true)) != WJB_DONE;)
	{
		CHECK_FOR_INTERRUPTS();
		if (token == WJB_KEY)
			member_key = pnstrdup(value.val.string.val, value.val.string.len);
		else if (token == WJB_ELEM)
			append_item(maker, &children, json_node(maker, ITEM_KEY, &value, depth + 1));
		else if (token == WJB_VALUE && value.type != jbvNull)
			xes_append(&children, json_node(maker, member_key, &value, depth + 1));
	}
	if (JsonContainerIsArray(container))
		return xes_list(&maker->arena, key, children.first);

	XesNode *node = xes_node(&maker->arena, XES_CONTAINER, key, NULL);

	node->children = children.first;
	return node;
}

static XesNode *
json_node(NodeMaker *maker, const char *key, JsonbValue *value, int depth)
{
	switch (value->type)
	{
		case jbvString:
			return text_node(maker, XES_STRING, key, json_scalar_text(value));
		case jbvNumeric:
		{
			const char *digits = text_of_numeric(NumericGetDatum(value->val.numeric));

			return number_node(maker, is_whole(digits) ? XES_INT : XES_FLOAT, key,
							   value_of_string(digits));
		}
		case jbvBool:
			return xes_boolean(&maker->arena, key, value->val.boolean);
		case jbvBinary:
			return json_container_node(maker, key, value->val.binary.data, depth);
		default:
			return NULL;
	}
}

XesNode *
datum_json_node(NodeMaker *maker, const char *key, Jsonb *document)
{
	JsonbValue value = json_value_of(document);

	return json_node(maker, key, &value, 1);
}

static XesNode *
array_node(NodeMaker *maker, DatumType *element, const char *key, ArrayType *array)
{
	ArrayIterator elements = array_create_iterator(array, 0, NULL);
	XesList items = {0};
	Datum datum;
	bool is_null;

	check_stack_depth();
	while (array_iterate(elements, &datum, &is_null))
		append_item(maker, &items, is_null ? NULL : datum_node(maker, element, ITEM_KEY, datum));
	return xes_list(&maker->arena, key, items.first);
}

XesNode *
datum_string_node(NodeMaker *maker, DatumType *type, const char *key, Datum datum)
{
	Value value;

	if (!canonical_value(&type->canonical, datum, &maker->scratch, &value))
		return NULL;
	return text_node(maker, XES_STRING, key, value);
}

static XesNode *
printed_node(NodeMaker *maker, DatumType *type, XesType xes_type, const char *key, Datum datum)
{
	Value value;

	(void) canonical_value(&type->canonical, datum, &maker->scratch, &value);
	return number_node(maker, xes_type, key, value);
}

XesNode *
datum_node(NodeMaker *maker, DatumType *type, const char *key, Datum datum)
{
	Oid base_type = type->canonical.base_type;

	if (instant_is_type(base_type))
		return xes_date(&maker->arena, key, instant_of(datum, base_type));
	if (type->element && ARR_NDIM(DatumGetArrayTypeP(datum)) <= 1)
		return array_node(maker, type->element, key, DatumGetArrayTypeP(datum));
	switch (base_type)
	{
		case BOOLOID:
			return xes_boolean(&maker->arena, key, DatumGetBool(datum));
		case INT2OID:
		case INT4OID:
		case INT8OID:
			return printed_node(maker, type, XES_INT, key, datum);
		case FLOAT4OID:
		case FLOAT8OID:
			return printed_node(maker, type, XES_FLOAT, key, datum);
		case NUMERICOID:
			return number_node(maker, type->numeric_type, key,
							   value_of_string(type->numeric_type == XES_FLOAT
												   ? text_of_numeric(datum)
												   : numeric_normalize(DatumGetNumeric(datum))));
		case UUIDOID:
			return printed_node(maker, type, XES_ID, key, datum);
		case JSONOID:
		case JSONBOID:
			return datum_json_node(maker, key, canonical_jsonb(datum, base_type));
		default:
			return datum_string_node(maker, type, key, datum);
	}
}
