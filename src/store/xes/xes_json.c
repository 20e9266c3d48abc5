#include "postgres.h"

#include <math.h>

#include "miscadmin.h"
#include "utils/numeric.h"

#include "base/datum/json_scalar.h"
#include "store/xes/xes_json.h"
#include "store/xes/xes_keys.h"
#include "store/xes/xes_time.h"
#include "store/xes/xes_writer.h"

/*
 * Verbatim XML is in memory three times: as text, in the jsonb, and in its row. It is charged apart
 * from its nodes, since escapes can make it six times their size.
 */
#define VERBATIM_COPIES 3

static JsonbValue
empty_object(int room)
{
	return (JsonbValue){.type = jbvObject, .val.object.pairs = palloc(room * sizeof(JsonbPair))};
}

static void
add_pair(JsonbValue *object, const XesNode *node, JsonbValue value)
{
	Value key = xes_key_of(node);

	object->val.object.pairs[object->val.object.nPairs++] =
		(JsonbPair){.key = json_string(key.data, key.length), .value = value};
}

static JsonbValue json_of(const XesNode *node);

static JsonbValue
json_of_container(const XesNode *container)
{
	XesKeys keys = xes_keys_sort(container->children, NULL, 0);
	JsonbValue object = empty_object(keys.count);
	const XesNode *last;

	for (int first = 0; first < keys.count;)
	{
		first = xes_keys_end_of_run(keys, first, &last);
		if (last)
			add_pair(&object, last, json_of(last));
	}
	return object;
}

static JsonbValue
json_of_list(const XesNode *list)
{
	const XesNode *items = xes_list_items(list);
	JsonbValue array = {.type = jbvArray,
						.val.array.elems = palloc(xes_count(items) * sizeof(JsonbValue))};

	for (const XesNode *item = items; item; item = item->next)
		if (item->type < XES_VALUES)
			array.val.array.elems[array.val.array.nElems++] = json_of(item);
	return array;
}

/* A float's number is read from its text, which keeps the digits that a double would drop. */
static JsonbValue
json_of_float(const XesNode *node)
{
	if (!isfinite(node->as.real))
		return json_word(isnan(node->as.real) ? "NaN"
						 : node->as.real > 0  ? "Infinity"
											  : "-Infinity");

	/* A zero may be written with an exponent that is too large for numeric. */
	return json_number(node->as.real == 0 ? "0.0" : node->value);
}

static JsonbValue
json_of(const XesNode *node)
{
	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	if (node->type == XES_LIST)
		return json_of_list(node);
	if (node->type == XES_CONTAINER)
		return json_of_container(node);
	if (node->value == NULL)
		return (JsonbValue){.type = jbvNull};
	if (node->type == XES_INT)
		return (JsonbValue){.type = jbvNumeric, .val.numeric = int64_to_numeric(node->as.integer)};
	if (node->type == XES_FLOAT)
		return json_of_float(node);
	if (node->type == XES_BOOLEAN)
		return (JsonbValue){.type = jbvBool, .val.boolean = node->as.truth};
	if (node->type == XES_DATE && xes_can_spell_time(node->as.time))
	{
		char *spelt = palloc(XES_TIME_BYTES);

		return json_string(spelt, xes_spell_time(node->as.time, spelt));
	}
	return json_string(node->value, node->value_length);
}

bool
xes_is_plain(const XesNode *node)
{
	if (!xes_is_scalar(node->type) || node->key_length == 0 || node->value == NULL ||
		node->children || node->markup || node->tag)
		return false;
	if (node->type == XES_FLOAT)
		return node->as.real != 0 || !signbit(node->as.real);
	return node->type != XES_DATE || xes_can_spell_time(node->as.time);
}

/*
 * Writes the members as XML. The text is copied and the buffer freed, since that is many times the
 * size of most attributes.
 */
static JsonbValue
verbatim_of(const XesMember *members, int count, Budget *budget)
{
	StringInfoData xml;

	initStringInfo(&xml);
	for (int i = 0; i < count; i++)
		xes_write_node(&xml, 0, members[i].node);
	budget_charge(budget, (Size) xml.len * VERBATIM_COPIES);

	const char *copy = pnstrdup(xml.data, xml.len);

	pfree(xml.data);
	return json_string(copy, xml.len);
}

static Jsonb *
jsonb_unless_empty(JsonbValue *object)
{
	return object->val.object.nPairs > 0 ? JsonbValueToJsonb(object) : NULL;
}

/* The XML of all the spelling, but for what has an omitted key. */
static JsonbValue
verbatim_of_spelling(const XesNode *first, const XesNode *const *omitted, int omitted_count,
					 Budget *budget)
{
	XesMember *members = palloc(xes_count(first) * sizeof(XesMember));
	int count = 0;

	for (const XesNode *node = first; node; node = node->next)
	{
		bool is_omitted = false;

		for (int i = 0; i < omitted_count; i++)
			is_omitted |= value_compare(xes_key_of(node), xes_key_of(omitted[i])) == 0;
		members[count].node = node;
		count += !is_omitted;
	}
	return verbatim_of(members, count, budget);
}

XesJson
xes_json_from_nodes(const XesNode *first, const XesNode *const *omitted, int omitted_count,
					const XesList *spelling, Budget *budget)
{
	if (xes_count(first) == omitted_count)
		return (XesJson){0};

	XesKeys keys = xes_keys_sort(first, omitted, omitted_count);
	JsonbValue attributes = empty_object(keys.count);
	JsonbValue types = empty_object(keys.count);
	JsonbValue verbatim = empty_object(keys.count + 1);
	uint64 used_before = budget->used;

	if (spelling)
		add_pair(&verbatim, &(XesNode){0},
				 verbatim_of_spelling(spelling->first, omitted, omitted_count, budget));
	for (int start = 0, end; start < keys.count; start = end)
	{
		const XesNode *last;

		end = xes_keys_end_of_run(keys, start, &last);
		if (last)
			add_pair(&attributes, last, json_of(last));
		if (last && (last->type == XES_DATE || last->type == XES_FLOAT || last->type == XES_ID))
			add_pair(&types, last, json_word(xes_type_name(last->type)));
		if (spelling && last && last->key_length > 0)
			add_pair(&verbatim, last, json_word(""));
		else if (!spelling && (last == NULL || end - start > 1 || !xes_is_plain(last)))
			add_pair(&verbatim, keys.members[start].node,
					 verbatim_of(keys.members + start, end - start, budget));
	}
	budget_refund(budget, budget->used - used_before);
	return (XesJson){jsonb_unless_empty(&attributes), jsonb_unless_empty(&types),
					 jsonb_unless_empty(&verbatim)};
}

bool
xes_show_alike(const XesNode *a, const XesNode *b)
{
	if (a->type == b->type && xes_is_scalar(a->type) && a->value && b->value &&
		strcmp(a->value, b->value) == 0)
		return true;

	JsonbValue first = json_of(a);
	JsonbValue second = json_of(b);

	if (first.type != second.type || first.type == jbvString)
	{
		Value first_text = json_scalar_text(&first);
		Value second_text = json_scalar_text(&second);

		return first_text.data && second_text.data && value_compare(first_text, second_text) == 0;
	}
	return compareJsonbContainers(&JsonbValueToJsonb(&first)->root,
								  &JsonbValueToJsonb(&second)->root) == 0;
}
