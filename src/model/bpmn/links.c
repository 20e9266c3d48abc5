#include "postgres.h"

#include "model/bpmn/element_map.h"
#include "model/bpmn/links.h"

typedef struct Catchers
{
	Budget *budget;
	NameMap by_id;   /* catching events, by their own id and their link's */
	NameMap by_name; /* the first catching event with each name in each scope */
	NameMap repeats; /* the second one */
} Catchers;

static const BpmnElement *
link_of(const BpmnElement *event)
{
	if (event->kind != BPMN_SUBPROCESS)
		for_each_element(definition, event->children)
			if (definition->trigger == TRIGGER_LINK)
				return definition;
	return NULL;
}

/* Some tools write both sides with one tag, so the flows decide where they can. */
static bool
throws(const BpmnElement *event)
{
	if ((event->incoming == NIL) != (event->outgoing == NIL))
		return event->outgoing == NIL;
	return event->kind == BPMN_THROW || event->kind == BPMN_END;
}

static char *
name_key(const Catchers *catchers, const BpmnElement *event, const char *name)
{
	return psprintf("%p %s", event->parent, name ? bpmn_tidy(name, "", catchers->budget) : "");
}

static void
add_name(Catchers *catchers, BpmnElement *event, const char *name)
{
	const char *key = name_key(catchers, event, name);
	BpmnElement **slot = element_slot(&catchers->by_name, key);

	if (*slot)
		slot = element_slot(&catchers->repeats, key);
	*slot = event;
}

static void
add_catcher(Catchers *catchers, BpmnElement *event, const BpmnElement *link)
{
	event->catches_link = true;
	if (event->id)
		*element_slot(&catchers->by_id, event->id) = event;
	if (link->id)
		*element_slot(&catchers->by_id, link->id) = event;
	add_name(catchers, event, link->name);
	if (link->name == NULL && event->name)
		add_name(catchers, event, event->name);
}

static BpmnElement *
find_by_name(Catchers *catchers, const BpmnElement *event, const char *name)
{
	const char *key = name_key(catchers, event, name);
	BpmnElement *found = *element_slot(&catchers->by_name, key);
	const BpmnElement *other = *element_slot(&catchers->repeats, key);

	if (other)
		bpmn_refuse(ERRCODE_INVALID_XML_DOCUMENT, "", event,
					psprintf(" throws a link that could lead to %s or to %s", bpmn_describe(found),
							 bpmn_describe(other)),
					"Give each link a name of its own.");
	return found;
}

static BpmnElement *
find_catcher(Catchers *catchers, const BpmnElement *event, const BpmnElement *link)
{
	BpmnElement *found = link->name ? find_by_name(catchers, event, link->name) : NULL;

	for_each_element(target, link->children)
		found = found ? found : element_find(&catchers->by_id, target->reference);
	if (found == NULL && link->name == NULL && event->name)
		found = find_by_name(catchers, event, event->name);
	if (found == NULL && link->name == NULL)
		found = find_by_name(catchers, event, NULL);
	return found && found->parent == event->parent ? found : NULL;
}

static void
follow(Catchers *catchers, BpmnElement *event)
{
	BpmnElement *catcher = find_catcher(catchers, event, link_of(event));

	/* A link on an end or a start event may also lead to another process. */
	if (catcher == NULL && event->kind == BPMN_END)
		return;
	if (catcher == NULL)
		bpmn_refuse(
			ERRCODE_INVALID_XML_DOCUMENT, "", event, " throws a link that no event catches",
			"Give its link's name to a catching link event in the same process or subprocess.");
	if (catcher->kind == BPMN_START)
		catcher->kind = BPMN_INTERMEDIATE;
	bpmn_connect(budget_alloc0(catchers->budget, sizeof(BpmnElement)), event, catcher);
}

void
links_connect(const List *elements, Budget *budget)
{
	Catchers catchers = {.budget = budget};
	List *throwers = NIL;

	name_map_init(&catchers.by_id, budget);
	name_map_init(&catchers.by_name, budget);
	name_map_init(&catchers.repeats, budget);
	for_each_element(event, elements)
	{
		const BpmnElement *link = event->kind == BPMN_BOUNDARY ? NULL : link_of(event);

		if (link && throws(event))
			throwers = lappend(throwers, event);
		else if (link)
			add_catcher(&catchers, event, link);
	}
	for_each_element(event, throwers)
		follow(&catchers, event);
}
