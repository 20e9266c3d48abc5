#include "postgres.h"

#include "lib/stringinfo.h"
#include "miscadmin.h"

#include "base/text/excerpt.h"
#include "model/bpmn/bpmn_process.h"
#include "model/bpmn/element_map.h"
#include "model/bpmn/links.h"

#define MAX_LISTED_PROCESSES 100

typedef struct Resolver
{
	NameMap nodes;
	NameMap shared;
	NameMap catchers; /* boundary events, by their host, trigger and code */
} Resolver;

static bool
are_same(const char *a, const char *b)
{
	return a && b && strcmp(a, b) == 0;
}

static char *
list_processes(const List *processes)
{
	StringInfoData text;

	initStringInfo(&text);
	for (int i = 0; i < Min(list_length(processes), MAX_LISTED_PROCESSES); i++)
	{
		const BpmnElement *process = list_nth(processes, i);

		appendStringInfo(&text, "%s%s", i > 0 ? ", " : "", bpmn_describe(process));
		if (process->parent && process->parent->name)
			appendStringInfo(&text, " in pool %s",
							 excerpt_quoted(value_of_string(process->parent->name)));
	}
	if (list_length(processes) > MAX_LISTED_PROCESSES)
		appendStringInfo(&text, ", and %d more", list_length(processes) - MAX_LISTED_PROCESSES);
	return text.data;
}

/* Those with activities, or else those with anything in them. Many a pool is empty. */
static List *
fullest(const List *processes)
{
	List *active = NIL;
	List *drawn = NIL;

	for_each_element(process, processes)
		if (process->has_activities)
			active = lappend(active, process);
		else if (process->children)
			drawn = lappend(drawn, process);
	return active ? active : drawn;
}

/* Makes each pool the parent of its process. */
static void
put_in_pools(const BpmnFile *file, Budget *budget)
{
	NameMap processes;

	name_map_init(&processes, budget);
	for_each_element(process, file->processes)
		if (process->id)
			*element_slot(&processes, process->id) = process;
	for_each_element(pool, file->pools)
		if ((pool->target = element_find(&processes, pool->reference)) && pool->name)
			pool->target->parent = pool;
}

/* An id goes before a name. */
static List *
processes_called(const BpmnFile *file, const char *wanted)
{
	List *found = NIL;

	for_each_element(process, file->processes)
		if (are_same(process->id, wanted))
			return list_make1(process);
	for_each_element(pool, file->pools)
		if (pool->target && (are_same(pool->name, wanted) || are_same(pool->id, wanted)))
			pool->target->is_reached = true;
	for_each_element(process, file->processes)
		if (process->is_reached || are_same(process->name, wanted))
			found = lappend(found, process);
	return found;
}

static BpmnElement *
choose_process(const BpmnFile *file, const char *wanted, Budget *budget)
{
	List *all = fullest(file->processes);

	if (all == NIL)
		ereport(ERROR, errcode(ERRCODE_INVALID_XML_DOCUMENT),
				errmsg("the file has no BPMN process with anything in it"),
				errhint("Export a process or a collaboration as BPMN 2.0 XML. Choreographies, "
						"decisions and cases cannot be read."));
	put_in_pools(file, budget);

	List *found = wanted ? fullest(processes_called(file, bpmn_tidy(wanted, " ", budget))) : all;
	const char *called =
		wanted ? psprintf(" called %s", excerpt_quoted(value_of_string(wanted))) : "";

	if (found == NIL)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("the file has no process%s with anything in it", called),
				errdetail("It has %s.", list_processes(all)),
				errhint("Give a process's id, its name, or the name of its pool."));
	if (list_length(found) > 1)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("the file has %d processes%s", list_length(found), called),
				errdetail("They are %s.", list_processes(found)),
				errhint("Choose one with process => its id%s.",
						wanted ? "" : ", its name, or the name of its pool"));
	return linitial(found);
}

static void
refuse_drawing(const BpmnElement *element, const char *problem, const char *hint)
{
	bpmn_refuse(ERRCODE_INVALID_XML_DOCUMENT, "", element, problem, hint);
}

static void
refuse_feature(const BpmnElement *element, const char *problem, const char *hint)
{
	bpmn_refuse(ERRCODE_FEATURE_NOT_SUPPORTED, "", element, problem, hint);
}

/* Lists the nodes and flows at any depth. */
static List *
declare(Resolver *resolver, const BpmnElement *scope, List *elements)
{
	check_stack_depth();
	for_each_element(element, scope->children)
	{
		if (element->is_misplaced)
			refuse_drawing(element, " is inside an element that is no process or subprocess",
						   "Move its tag straight into the <process> or <subProcess>.");
		if (element->is_ad_hoc && element->has_activities)
			refuse_feature(
				element, " is not supported",
				"Make it an ordinary subprocess, with gateways for the orders that it allows.");
		if (element->refusal)
			refuse_feature(element, " is not supported", element->refusal);
		elements = lappend(elements, element);
		if (bpmn_is_node(element) && element->id)
		{
			BpmnElement **slot = element_slot(&resolver->nodes, element->id);

			if (*slot)
				refuse_drawing(element, psprintf(" has the id of %s", bpmn_describe(*slot)),
							   "Give each element an id of its own.");
			*slot = element;
		}
		if (element->kind == BPMN_SUBPROCESS)
			elements = declare(resolver, element, elements);
		else
			for_each_element(definition, element->children)
				if (definition->id && !definition->is_reference)
					*element_slot(&resolver->shared, definition->id) = definition;
	}
	return elements;
}

/* Activiti and Flowable let the code itself stand in place of a reference. */
static const char *
code_of(Resolver *resolver, const BpmnElement *definition)
{
	const BpmnElement *found = element_find(&resolver->shared, definition->reference);

	return found ? found->code : definition->reference;
}

static void
resolve_definitions(Resolver *resolver, BpmnElement *event)
{
	for_each_element(definition, event->children)
	{
		const BpmnElement *meant = definition->is_reference
									   ? element_find(&resolver->shared, definition->reference)
									   : definition;

		if (meant == NULL || meant->kind != BPMN_DEFINITION)
			refuse_drawing(event, " refers to an event definition that the file lacks",
						   "Choose the event's type again, and export the diagram.");
		definition->trigger = meant->trigger;
		definition->id = meant->id;
		definition->name = meant->name;
		definition->children = meant->children;
		definition->target = element_find(&resolver->shared, meant->reference);
		definition->code = code_of(resolver, meant);
		if (meant->trigger == TRIGGER_COMPENSATION)
			refuse_feature(event, " is for compensation, which is not supported",
						   "Draw the steps that undo the work with ordinary flows.");
		if (meant->trigger == TRIGGER_TERMINATE_ALL && event->parent->kind != BPMN_PROCESS)
			refuse_feature(event, " has terminateAll, which is not supported in a subprocess",
						   "Make it an error end event, and lead from an error boundary event on "
						   "the subprocess to a terminate event.");
		event->terminates |= event->kind == BPMN_END && (meant->trigger == TRIGGER_TERMINATE ||
														 meant->trigger == TRIGGER_TERMINATE_ALL);
	}
}

static void
refuse_flow(const BpmnElement *flow, const BpmnElement *source, const BpmnElement *target,
			const char *problem, const char *hint)
{
	refuse_drawing(flow,
				   psprintf("%s%s %s", source ? psprintf(" from %s", bpmn_describe(source)) : "",
							target ? psprintf(" to %s", bpmn_describe(target)) : "", problem),
				   hint);
}

static void
resolve_flow(Resolver *resolver, BpmnElement *flow)
{
	BpmnElement *source = element_find(&resolver->nodes, flow->reference);
	BpmnElement *target = element_find(&resolver->nodes, flow->target_id);

	if (source == NULL || target == NULL)
		refuse_flow(flow, source, target, "has a loose end",
					"Connect both its ends to activities, events or gateways of the same "
					"process, or delete it.");
	if (source->parent != target->parent)
		refuse_flow(flow, source, target, "crosses the edge of a subprocess",
					"Connect it to the subprocess itself, or to a boundary event on that.");
	if (source->kind == BPMN_END)
		refuse_flow(flow, source, target, "leaves an end event",
					"Make that an intermediate event, or delete the flow.");
	if (target->kind == BPMN_BOUNDARY)
		refuse_flow(flow, source, target, "enters a boundary event",
					"Connect it to the activity that the event is on.");
	flow->is_default =
		source->default_flow && (are_same(flow->id, source->default_flow) ||
								 are_same(flow->id, bpmn_without_prefix(source->default_flow)));
	bpmn_connect(flow, source, target);
}

static bool
can_be_caught(const BpmnElement *definition)
{
	return definition->trigger == TRIGGER_ERROR || definition->trigger == TRIGGER_ESCALATION ||
		   definition->trigger == TRIGGER_CANCEL;
}

/* The ways in which a boundary event is found for an end event of the same trigger. */
typedef enum CatchMatch
{
	MATCH_EXACTLY,     /* they have one code, or else refer to one <error> or <escalation> */
	MATCH_CATCHES_ALL, /* the boundary event has no code */
	MATCH_ANY          /* for an end event that has no code */
} CatchMatch;

static BpmnElement **
catcher_slot(Resolver *resolver, const BpmnElement *host, const BpmnElement *definition,
			 CatchMatch match)
{
	bool is_exact = match == MATCH_EXACTLY;
	char *key = psprintf("%p %d %d %p %s", host, definition->trigger, match,
						 is_exact && !definition->code ? definition->target : NULL,
						 is_exact && definition->code ? definition->code : "");
	BpmnElement **slot = element_slot(&resolver->catchers, key);

	pfree(key);
	return slot;
}

static void
add_catcher(BpmnElement **slot, BpmnElement *event)
{
	if (*slot == NULL || event->interrupts)
		*slot = event;
}

static void
attach(Resolver *resolver, BpmnElement *event)
{
	BpmnElement *host = element_find(&resolver->nodes, event->reference);

	if (host == NULL || !bpmn_is_activity(host) || host->parent != event->parent)
		refuse_drawing(event, " is not attached to an activity beside it",
					   "Put it on the edge of a task or a subprocess, or delete it.");
	event->host = host;
	host->boundaries = lappend(host->boundaries, event);
	for_each_element(definition, event->children)
		if (can_be_caught(definition))
		{
			add_catcher(catcher_slot(resolver, host, definition, MATCH_EXACTLY), event);
			add_catcher(catcher_slot(resolver, host, definition, MATCH_ANY), event);
			if (definition->code == NULL)
				add_catcher(catcher_slot(resolver, host, definition, MATCH_CATCHES_ALL), event);
		}
}

/* The nearest subprocess that can catch it does. Many diagrams give the end event no code. */
static bool
is_caught(Resolver *resolver, const BpmnElement *end, const BpmnElement *definition)
{
	for (const BpmnElement *host = end->parent; host->kind == BPMN_SUBPROCESS; host = host->parent)
		for (CatchMatch match = MATCH_EXACTLY;
			 match <= (definition->code ? MATCH_CATCHES_ALL : MATCH_ANY); match++)
		{
			const BpmnElement *event = *catcher_slot(resolver, host, definition, match);

			if (event)
				return event->interrupts;
		}
	return false;
}

static List *
reach(List *reached, BpmnElement *node)
{
	if (node->is_reached)
		return reached;
	node->is_reached = true;
	return lappend(reached, node);
}

static void
find_starts(const BpmnElement *scope)
{
	bool has_start_event = false;

	for_each_element(node, scope->children)
		has_start_event |= node->is_start = node->kind == BPMN_START;
	if (!has_start_event)
		for_each_element(node, scope->children)
			node->is_start = bpmn_is_node(node) && node->incoming == NIL &&
							 node->kind != BPMN_BOUNDARY && !node->catches_link;
}

static void
check_reached(const BpmnElement *scope)
{
	List *reached = NIL;

	find_starts(scope);
	for_each_element(node, scope->children)
		if (node->is_start)
			reached = reach(reached, node);
	for_each_element(node, reached)
	{
		CHECK_FOR_INTERRUPTS();
		for_each_element(flow, node->outgoing)
			reached = reach(reached, flow->target);
		for_each_element(event, node->boundaries)
			reached = reach(reached, event);
	}
	for_each_element(node, scope->children)
		if (bpmn_is_activity(node) && !node->is_reached)
			bpmn_refuse(ERRCODE_INVALID_XML_DOCUMENT, "no flow from the start reaches ", node, "",
						"Connect it to the rest of the process, or delete it.");
}

BpmnElement *
bpmn_process(const BpmnFile *file, const char *wanted, Budget *budget)
{
	BpmnElement *process = choose_process(file, wanted, budget);
	Resolver resolver;

	name_map_init(&resolver.nodes, budget);
	name_map_init(&resolver.shared, budget);
	name_map_init(&resolver.catchers, budget);
	for_each_element(element, file->shared)
		if (element->id)
			*element_slot(&resolver.shared, element->id) = element;

	const List *elements = declare(&resolver, process, NIL);

	for_each_element(element, elements)
	{
		if (element->kind != BPMN_SUBPROCESS)
			resolve_definitions(&resolver, element);
		if (element->kind == BPMN_FLOW)
			resolve_flow(&resolver, element);
		else if (element->kind == BPMN_BOUNDARY)
			attach(&resolver, element);
	}
	links_connect(elements, budget);
	for_each_element(event, elements)
		if (event->kind == BPMN_END)
			for_each_element(definition, event->children)
				event->is_caught |=
					can_be_caught(definition) && is_caught(&resolver, event, definition);
	check_reached(process);
	for_each_element(element, elements)
		if (element->has_activities)
			check_reached(element);
	return process;
}
