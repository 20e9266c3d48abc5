#include "postgres.h"

#include "lib/stringinfo.h"

#include "base/file/xml_reader.h"
#include "model/bpmn/bpmn_reader.h"
#include "model/net/net.h"

#define MAX_TYPE_BYTES 64

typedef struct KnownTag
{
	const char *tag;
	BpmnKind kind;
	const char *noun;
	const char *refusal;
} KnownTag;

static const KnownTag known_tags[] = {
	{"sequenceFlow", BPMN_FLOW, "flow", NULL},
	{"task", BPMN_TASK, "task", NULL},
	{"userTask", BPMN_TASK, "task", NULL},
	{"manualTask", BPMN_TASK, "task", NULL},
	{"serviceTask", BPMN_TASK, "task", NULL},
	{"scriptTask", BPMN_TASK, "task", NULL},
	{"sendTask", BPMN_TASK, "task", NULL},
	{"receiveTask", BPMN_TASK, "task", NULL},
	{"businessRuleTask", BPMN_TASK, "task", NULL},
	{"callActivity", BPMN_TASK, "call activity", NULL},
	{"subProcess", BPMN_SUBPROCESS, "subprocess", NULL},
	{"transaction", BPMN_SUBPROCESS, "transaction", NULL},
	{"adHocSubProcess", BPMN_SUBPROCESS, "ad hoc subprocess", NULL},
	{"startEvent", BPMN_START, "start event", NULL},
	{"intermediateCatchEvent", BPMN_INTERMEDIATE, "event", NULL},
	{"intermediateThrowEvent", BPMN_THROW, "event", NULL},
	{"boundaryEvent", BPMN_BOUNDARY, "boundary event", NULL},
	{"endEvent", BPMN_END, "end event", NULL},
	{"exclusiveGateway", BPMN_EXCLUSIVE, "exclusive gateway", NULL},
	{"eventBasedGateway", BPMN_EXCLUSIVE, "event-based gateway", NULL},
	{"parallelGateway", BPMN_PARALLEL, "parallel gateway", NULL},
	{"inclusiveGateway", BPMN_INCLUSIVE, "inclusive gateway", NULL},
	{"complexGateway", BPMN_UNKNOWN, "complex gateway",
	 "Draw its rule with exclusive, parallel or inclusive gateways."},
};

/* What a process or subprocess may hold that has an id or a name, but no bearing on its runs. */
static const char *const passed_over[] = {"association",
										  "auditing",
										  "category",
										  "completionCondition",
										  "correlationSubscription",
										  "dataInput",
										  "dataInputAssociation",
										  "dataObject",
										  "dataObjectReference",
										  "dataOutput",
										  "dataOutputAssociation",
										  "dataStore",
										  "dataStoreReference",
										  "documentation",
										  "extensionElements",
										  "group",
										  "humanPerformer",
										  "ioBinding",
										  "ioSpecification",
										  "itemDefinition",
										  "lane",
										  "laneSet",
										  "message",
										  "messageFlow",
										  "monitoring",
										  "performer",
										  "potentialOwner",
										  "property",
										  "resourceRole",
										  "signal",
										  "textAnnotation"};

static const char *const trigger_tags[] = {[TRIGGER_TERMINATE] = "terminateEventDefinition",
										   [TRIGGER_LINK] = "linkEventDefinition",
										   [TRIGGER_ERROR] = "errorEventDefinition",
										   [TRIGGER_ESCALATION] = "escalationEventDefinition",
										   [TRIGGER_CANCEL] = "cancelEventDefinition",
										   [TRIGGER_COMPENSATION] = "compensateEventDefinition"};

typedef struct BpmnReader
{
	Budget *budget;
	XmlReader *xml;
	BpmnFile *file;
	BpmnElement *open[XML_MAX_DEPTH];   /* NULL for an element that is not kept */
	BpmnElement *scopes[XML_MAX_DEPTH]; /* the innermost process or subprocess; NULL in a note */
	int depth;
	bool is_in_collaboration;
	uint32 element_count;
	StringInfoData text; /* of the open <eventDefinitionRef> or <target> */
} BpmnReader;

static bool
is(const char *tag, const char *wanted)
{
	return strcmp(tag, wanted) == 0;
}

static bool
ends_with(const char *text, const char *end)
{
	return strlen(text) >= strlen(end) && is(text + strlen(text) - strlen(end), end);
}

static const char *
keep_tidy(const BpmnReader *reader, const char *utf8)
{
	Size length = utf8 ? strlen(utf8) : 0;

	return utf8 ? bpmn_tidy(xml_to_server(utf8, &length), " ", reader->budget) : NULL;
}

static const char *
attribute(const BpmnReader *reader, const char **attributes, const char *name)
{
	return keep_tidy(reader, xml_attribute(attributes, name));
}

static bool
is_true(const BpmnReader *reader, const char *utf8, bool otherwise)
{
	const char *value = keep_tidy(reader, utf8);

	return value ? pg_strcasecmp(value, "true") == 0 || is(value, "1") : otherwise;
}

static const char *
prefixed_attribute(const char **attributes, const char *colon_and_name)
{
	for (; *attributes; attributes += 2)
		if (ends_with(attributes[0], colon_and_name))
			return attributes[1];
	return NULL;
}

/* The schema also lets a task be written as <flowElement xsi:type="tTask">, and so on. */
static const char *
concrete_tag(const char *tag, const char **attributes, char buffer[MAX_TYPE_BYTES])
{
	if (!is(tag, "rootElement") && !is(tag, "flowElement") && !is(tag, "artifact") &&
		!is(tag, "eventDefinition") && !is(tag, "loopCharacteristics"))
		return tag;

	const char *type = prefixed_attribute(attributes, ":type");

	type = type ? bpmn_without_prefix(type) : "";
	if (type[0] != 't' || type[1] == '\0' ||
		strlcpy(buffer, type + 1, MAX_TYPE_BYTES) >= MAX_TYPE_BYTES)
		return tag;
	buffer[0] = (char) pg_ascii_tolower(buffer[0]);
	return buffer;
}

static BpmnElement *
add_element(BpmnReader *reader, List **list, BpmnKind kind, const char **attributes)
{
	BpmnElement *element = budget_alloc(reader->budget, sizeof(BpmnElement));

	net_check_limit(++reader->element_count, MAX_FILE_ITEMS, "file", "nodes and flows");
	*element = (BpmnElement){.kind = kind,
							 .noun = "process",
							 .id = attribute(reader, attributes, "id"),
							 .name = attribute(reader, attributes, "name"),
							 .line = xml_reader_line(reader->xml),
							 .parent = reader->open[reader->depth - 1]};
	*list = lappend(*list, element);
	return element;
}

static BpmnElement *
add_definition(BpmnReader *reader, List **list, const char *tag, const char **attributes)
{
	BpmnElement *definition = add_element(reader, list, BPMN_DEFINITION, attributes);

	for (Size trigger = 0; trigger < lengthof(trigger_tags); trigger++)
		if (trigger_tags[trigger] && is(tag, trigger_tags[trigger]))
			definition->trigger = trigger;
	definition->reference = attribute(
		reader, attributes, definition->trigger == TRIGGER_ERROR ? "errorRef" : "escalationRef");
	if (definition->trigger == TRIGGER_TERMINATE &&
		is_true(reader, prefixed_attribute(attributes, ":terminateAll"), false))
		definition->trigger = TRIGGER_TERMINATE_ALL;
	return definition;
}

static BpmnElement *
open_in_root(BpmnReader *reader, const char *tag, const char **attributes)
{
	reader->is_in_collaboration = is(tag, "collaboration");
	if (is(tag, "process"))
		return add_element(reader, &reader->file->processes, BPMN_PROCESS, attributes);
	if (is(tag, "error") || is(tag, "escalation"))
		add_element(reader, &reader->file->shared, BPMN_CODE, attributes)->code =
			attribute(reader, attributes, is(tag, "error") ? "errorCode" : "escalationCode");
	else if (ends_with(tag, "EventDefinition"))
		return add_definition(reader, &reader->file->shared, tag, attributes);
	return NULL;
}

static void
note_variety(const BpmnReader *reader, BpmnElement *node, const char **attributes)
{
	const char *gateway_type = xml_attribute(attributes, "eventGatewayType");

	if (node->kind == BPMN_SUBPROCESS &&
		is_true(reader, xml_attribute(attributes, "triggeredByEvent"), false))
	{
		node->noun = "event subprocess";
		node->refusal = "Put what it may interrupt in a subprocess, and draw it as the flow from a "
						"boundary event on that.";
	}
	else if (is_true(reader, xml_attribute(attributes, "isForCompensation"), false))
	{
		node->noun = "compensation activity";
		node->refusal = "Draw the steps that undo the work with ordinary flows.";
	}
	else if (gateway_type && pg_strcasecmp(gateway_type, "Parallel") == 0)
	{
		node->noun = "parallel event-based gateway";
		node->refusal = "Draw a start event and a parallel gateway in its place.";
	}
}

static const KnownTag *
find_known(const char *tag)
{
	for (Size i = 0; i < lengthof(known_tags); i++)
		if (is(tag, known_tags[i].tag))
			return &known_tags[i];
	return NULL;
}

/*
 * Some tools put notes of their own, such as <geometry>, straight in the process. An element with
 * no id, name or target can be neither a step nor a flow.
 */
static bool
is_passed_over(const char *tag, const char **attributes)
{
	for (Size i = 0; i < lengthof(passed_over); i++)
		if (is(tag, passed_over[i]))
			return true;
	return !xml_attribute(attributes, "id") && !xml_attribute(attributes, "name") &&
		   !xml_attribute(attributes, "targetRef");
}

static bool
is_scope(const BpmnElement *element)
{
	return element->kind == BPMN_PROCESS || element->kind == BPMN_SUBPROCESS;
}

static BpmnElement *
open_in_process(BpmnReader *reader, BpmnElement *parent, const char *tag, const char **attributes)
{
	static const KnownTag unknown = {
		.kind = BPMN_UNKNOWN,
		.refusal =
			"It is not part of a BPMN 2.0 process. If it is only a note, remove it or put it "
			"in <extensionElements>."};
	const KnownTag *known = find_known(tag);

	if (known == NULL && is_passed_over(tag, attributes))
		return NULL;
	known = known ? known : &unknown;

	BpmnElement *node = add_element(reader, &parent->children, known->kind, attributes);

	node->noun = known->noun ? known->noun : xml_keep(tag, reader->budget);
	node->refusal = known->refusal;
	node->reference =
		attribute(reader, attributes, known->kind == BPMN_FLOW ? "sourceRef" : "attachedToRef");
	node->target_id = attribute(reader, attributes, "targetRef");
	node->default_flow = attribute(reader, attributes, "default");
	node->interrupts = is_true(reader, xml_attribute(attributes, "cancelActivity"), true);
	node->is_ad_hoc = is(tag, "adHocSubProcess");
	note_variety(reader, node, attributes);
	parent->has_activities |= bpmn_is_activity(node);
	return node;
}

static BpmnElement *
open_in_element(BpmnReader *reader, BpmnElement *parent, const char *tag, const char **attributes)
{
	bool is_event = parent->kind >= BPMN_START && parent->kind <= BPMN_END;

	if (bpmn_is_activity(parent) &&
		(ends_with(tag, "LoopCharacteristics") || is(tag, "loopCharacteristics")))
		parent->repeats = true;
	else if (is_scope(parent))
		return open_in_process(reader, parent, tag, attributes);
	else if (parent->kind == BPMN_FLOW && is(tag, "conditionExpression"))
		parent->has_condition = true;
	else if (is_event && ends_with(tag, "EventDefinition"))
		return add_definition(reader, &parent->children, tag, attributes);
	else if (is_event ? is(tag, "eventDefinitionRef")
					  : parent->trigger == TRIGGER_LINK && is(tag, "target"))
	{
		BpmnElement *definition =
			add_element(reader, &parent->children, BPMN_DEFINITION, attributes);

		definition->is_reference = true;
		return definition;
	}
	return NULL;
}

static void
on_start(void *state, const char *tag, const char **attributes)
{
	BpmnReader *reader = state;
	BpmnElement *parent = reader->depth > 0 ? reader->open[reader->depth - 1] : NULL;
	BpmnElement *scope = reader->depth > 0 ? reader->scopes[reader->depth - 1] : NULL;
	BpmnElement *element = NULL;
	char buffer[MAX_TYPE_BYTES];

	tag = concrete_tag(tag, attributes, buffer);
	if (scope && scope != parent && find_known(tag) && xml_attribute(attributes, "id"))
		open_in_process(reader, scope, tag, attributes)->is_misplaced = true;
	else if (parent)
		element = open_in_element(reader, parent, tag, attributes);
	else if (reader->depth == 1)
		element = open_in_root(reader, tag, attributes);
	else if (reader->depth == 2 && reader->is_in_collaboration && is(tag, "participant"))
		add_element(reader, &reader->file->pools, BPMN_POOL, attributes)->reference =
			attribute(reader, attributes, "processRef");
	if (element && is_scope(element))
		scope = element;
	else if (is(tag, "extensionElements") || is(tag, "documentation"))
		scope = NULL;
	reader->scopes[reader->depth] = scope;
	reader->open[reader->depth++] = element;
}

static void
on_text(void *state, const char *piece, int length)
{
	BpmnReader *reader = state;
	const BpmnElement *element = reader->open[reader->depth - 1];

	if (element && element->is_reference)
	{
		budget_charge(reader->budget, length);
		appendBinaryStringInfo(&reader->text, piece, length);
	}
}

static void
on_end(void *state)
{
	BpmnReader *reader = state;
	BpmnElement *element = reader->open[--reader->depth];

	if (element && element->is_reference)
	{
		element->reference = keep_tidy(reader, reader->text.data);
		budget_refund(reader->budget, reader->text.len);
		resetStringInfo(&reader->text);
	}
}

BpmnFile *
bpmn_read(Value bytes, bool is_utf8, Budget *budget)
{
	static const XmlFormat format = {"BPMN", "definitions", on_start, on_end, on_text};
	BpmnReader reader = {.budget = budget, .file = budget_alloc0(budget, sizeof(BpmnFile))};

	initStringInfo(&reader.text);
	reader.xml = xml_reader_create(budget, &format, &reader);
	xml_reader_run_on_bytes(reader.xml, bytes.data, bytes.length, is_utf8);
	return reader.file;
}
