/*
 * OCEL 2.0 has an item's id, type and time in its tag, and its values and links in <attributes> and
 * <objects>. OCEL 1.0 has them all as children with a key, as XES does.
 */
#include "postgres.h"

#include "base/datum/json_string.h"
#include "base/text/excerpt.h"
#include "store/ocel/xml_item.h"

/* What a member of a list takes while it is made into jsonb. */
#define BYTES_PER_MEMBER 1000

/* NOLINTBEGIN(bugprone-macro-parentheses): the first `child` is being declared. */
#define for_each_child(child, node)                                                                \
	for (const XmlNode *child = (node)->children; (child); (child) = (child)->next)
/* NOLINTEND(bugprone-macro-parentheses) */

static const char *const section_tags[] = {[XML_EVENTS] = "events",
										   [XML_OBJECTS] = "objects",
										   [XML_ABSENT_OBJECTS] = "absent-objects",
										   [XML_EVENT_TYPES] = "event-types",
										   [XML_OBJECT_TYPES] = "object-types",
										   [XML_GLOBALS] = "global"};

XmlSection
xml_section_named(const char *tag)
{
	XmlSection section = 0;

	while (section < XML_OTHER && strcmp(tag, section_tags[section]) != 0)
		section++;
	return section;
}

XmlField
xml_field_named(const char *name)
{
	static const char *const names[] = {[XML_OBJECT_ID] = "object-id",
										[XML_QUALIFIER] = "qualifier",
										[XML_NAME] = "name",
										[XML_KEY] = "key",
										[XML_VALUE] = "value",
										[XML_TIME] = "time",
										[XML_ID] = "id",
										[XML_TYPE] = "type",
										[XML_RELATIONSHIP] = "relationship"};
	XmlField field = 0;

	while (field < XML_OTHER_FIELD && (*name != *names[field] || strcmp(name, names[field]) != 0))
		field++;
	return field;
}

static inline Value
either(Value first, Value second)
{
	return first.data ? first : second;
}

static Value
written_value(const XmlNode *node)
{
	return either(node->fields[XML_VALUE], node->text);
}

static void
pass_over(OcelSpool *spool, const XmlNode *node, Value name)
{
	ocel_spool_pass_over(spool, name, (OcelPlace){.number = node->line});
}

static void
pass_over_other_fields(OcelSpool *spool, const XmlNode *node)
{
	for (uint32 i = 0; i < node->other_fields; i++)
		pass_over(spool, node, node->first_other_field);
}

static bool
is_list(const XmlNode *node)
{
	return node->children || value_is(node->tag, "list") || value_is(node->tag, "container");
}

/* A list whose keys all differ is an object. Any other is an array, which keeps keys that vary. */
static bool
has_distinct_keys(const XmlNode *list, Budget *budget, bool *has_one_key)
{
	NameSet keys;
	uint32 count = 0;
	bool has_all_keys = true;

	name_set_init(&keys, budget);
	for_each_child(member, list)
	{
		Value key = member->fields[XML_KEY];

		allow_cancel(++count);
		has_all_keys &= key.data != NULL;
		(void) name_set_add_slowly(&keys, key);
	}

	uint32 distinct = name_set_count(&keys);

	name_set_free(&keys);
	*has_one_key = distinct == 1;
	return count > 0 && has_all_keys && distinct == count;
}

static JsonbValue *
push_list(OcelSpool *spool, JsonbParseState **built, const XmlNode *list, Size *charged)
{
	bool has_one_key;
	bool is_object = has_distinct_keys(list, spool->budget, &has_one_key);

	check_stack_depth();
	pushJsonbValue(built, is_object ? WJB_BEGIN_OBJECT : WJB_BEGIN_ARRAY, NULL);
	for_each_child(member, list)
	{
		Value key = member->fields[XML_KEY];
		bool is_wrapped = !is_object && !has_one_key && key.data;
		JsonbValue scalar;

		CHECK_FOR_INTERRUPTS();
		budget_charge(spool->budget, BYTES_PER_MEMBER);
		*charged += BYTES_PER_MEMBER;
		if (is_wrapped)
			pushJsonbValue(built, WJB_BEGIN_OBJECT, NULL);
		if (is_object || is_wrapped)
			json_string_push(built, WJB_KEY, key.data, key.length);
		if (is_list(member))
			push_list(spool, built, member, charged);
		else
		{
			(void) ocel_value_read(written_value(member), ocel_value_type_named(member->tag),
								   spool->zone, &scalar);
			pushJsonbValue(built, is_object || is_wrapped ? WJB_VALUE : WJB_ELEM, &scalar);
		}
		if (is_wrapped)
			pushJsonbValue(built, WJB_END_OBJECT, NULL);
	}
	return pushJsonbValue(built, is_object ? WJB_END_OBJECT : WJB_END_ARRAY, NULL);
}

static void
add_keyed_value(OcelSpool *spool, const OcelHead *head, const XmlNode *node)
{
	Value name = node->fields[XML_KEY];

	if (!is_list(node))
	{
		ocel_spool_add_value(spool, head, name, OCEL_EPOCH, written_value(node),
							 ocel_value_type_named(node->tag));
		return;
	}

	JsonbParseState *built = NULL;
	Size charged = 0;
	Jsonb *whole = JsonbValueToJsonb(push_list(spool, &built, node, &charged));

	ocel_spool_add_value(spool, head, name, OCEL_EPOCH,
						 (Value){.data = (const char *) whole, .length = VARSIZE(whole)},
						 OCEL_JSONB);
	budget_refund(spool->budget, charged);
}

/* The key of a child in OCEL 1.0, without the prefix that some tools give it. */
static Value
key_of(const XmlNode *node)
{
	Value key = node->fields[XML_KEY];
	uint32 prefix = strlen("ocel:");

	if (key.length > prefix && memcmp(key.data, "ocel:", prefix) == 0)
		return (Value){.data = key.data + prefix, .length = key.length - prefix};
	return key;
}

static void
add_keyed_parts(OcelSpool *spool, const OcelHead *head, const XmlNode *node, Value key)
{
	if (value_is(key, "omap"))
		for_each_child(link, node)
			ocel_spool_add_link(spool, head, OCEL_LINK, written_value(link), (Value){0});
	else if (value_is(key, "vmap") || value_is(key, "ovmap"))
		for_each_child(value, node)
			add_keyed_value(spool, head, value);
	else
		add_keyed_value(spool, head, node);
}

/* An error names the line of the part, rather than of its event or object. */
static void
add_part(OcelSpool *spool, OcelHead head, const XmlNode *node)
{
	bool is_link = value_is(node->tag, "relationship") || value_is(node->tag, "object") ||
				   value_is(node->tag, "relobj");

	head.place.number = node->line;
	if (is_link || value_is(node->tag, "attribute"))
		pass_over_other_fields(spool, node);
	if (is_link)
		ocel_spool_add_link(spool, &head, OCEL_LINK, node->fields[XML_OBJECT_ID],
							either(node->fields[XML_QUALIFIER], node->fields[XML_RELATIONSHIP]));
	else if (!value_is(node->tag, "attribute"))
		pass_over(spool, node, node->tag);
	else if (node->children)
		ocel_refuse(&head, "has an <attribute> with elements inside it",
					"Write the value as text, with &lt; for each <.");
	else
		ocel_spool_add_value(spool, &head, node->fields[XML_NAME],
							 head.kind == OCEL_OBJECT
								 ? ocel_value_time(&head, node->fields[XML_TIME], spool->zone)
								 : OCEL_EPOCH,
							 written_value(node), ocel_value_type_named(node->fields[XML_TYPE]));
}

/* In OCEL 1.0 a child may give the id, the type or the time. Returns where that goes, or NULL. */
static Value *
head_field(const XmlNode *child, OcelHead *head, Value *time)
{
	Value key = key_of(child);
	bool is_event = head->kind == OCEL_EVENT;

	if (value_is(key, "id"))
		return &head->id;
	if (value_is(key, is_event ? "activity" : "type"))
		return &head->type;
	return is_event && value_is(key, "timestamp") ? time : NULL;
}

static void
add_record(OcelSpool *spool, XmlSection section, const XmlNode *item)
{
	OcelHead head = {.kind = section == XML_EVENTS ? OCEL_EVENT : OCEL_OBJECT,
					 .id = item->fields[XML_ID],
					 .type = item->fields[XML_TYPE],
					 .ts = NO_INSTANT,
					 .place.number = item->line};
	Value time = item->fields[XML_TIME];

	pass_over_other_fields(spool, item);
	for_each_child(child, item)
	{
		Value *field = head_field(child, &head, &time);

		if (field && field->data)
			ocel_refuse(&head, psprintf("has its %s twice", excerpt_quoted(key_of(child))), NULL);
		if (field)
			*field = written_value(child);
	}
	if (head.kind == OCEL_EVENT)
		head.ts = ocel_event_time(&head, time, spool->zone);
	for_each_child(child, item)
	{
		if (value_is(child->tag, "attributes") || value_is(child->tag, "objects") ||
			value_is(child->tag, "relationships"))
			for_each_child(part, child)
				add_part(spool, head, part);
		else if (key_of(child).data == NULL)
			add_part(spool, head, child);
		else if (head_field(child, &head, &time) == NULL)
			add_keyed_parts(spool, &head, child, key_of(child));
	}
	if (section == XML_ABSENT_OBJECTS)
	{
		head.type = (Value){0};
		ocel_spool_add(spool, &head);
	}
	else
		ocel_spool_add_listed(spool, &head);
}

static Value
declared_name(const XmlNode *node)
{
	Value name = node->fields[XML_NAME];

	if (name.data == NULL)
		ereport(ERROR, errcode(ERRCODE_DATA_EXCEPTION),
				errmsg("the <%s> on line %llu has no name",
					   excerpt(node->tag.data, node->tag.length, QUOTED_BYTES),
					   (unsigned long long) node->line),
				errhint("Correct the file at that place."));
	return name;
}

static void
declare_attributes(OcelSpool *spool, OcelKind kind, Value type, const XmlNode *parent)
{
	for_each_child(child, parent)
	{
		CHECK_FOR_INTERRUPTS();
		if (value_is(child->tag, "attributes"))
			declare_attributes(spool, kind, type, child);
		else if (value_is(child->tag, "attribute"))
			ocel_types_attribute(&spool->types, kind, type, declared_name(child))->declared =
				ocel_value_type_named(child->fields[XML_TYPE]);
		else
			pass_over(spool, child, child->tag);
	}
}

void
xml_item_add(OcelSpool *spool, XmlSection section, const XmlNode *item)
{
	/* An item's tag is the singular of its section's. */
	Value tag = value_of_string(section_tags[section]);

	tag.length--;
	if (value_compare(item->tag, tag) != 0)
		ereport(ERROR, errcode(ERRCODE_DATA_EXCEPTION),
				errmsg("the <%s> on line %llu does not belong in the <%s> of OCEL",
					   excerpt(item->tag.data, item->tag.length, QUOTED_BYTES),
					   (unsigned long long) item->line, section_tags[section]),
				errhint("Correct the file at that place."));
	if (section != XML_EVENT_TYPES && section != XML_OBJECT_TYPES)
	{
		add_record(spool, section, item);
		return;
	}

	OcelKind kind = section == XML_EVENT_TYPES ? OCEL_EVENT : OCEL_OBJECT;

	(void) ocel_types_add(&spool->types, kind, declared_name(item));
	declare_attributes(spool, kind, declared_name(item), item);
}
