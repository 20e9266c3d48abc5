#include "postgres.h"

#include "miscadmin.h"

#include "model/bpmn/scope.h"

/* In words of sets, and arcs, that are looked at. This much takes about a second. */
#define MAX_WORK 1000000000

/* Following an arc takes about as long as going through so many words. */
#define ARC_WORK 4

void
scope_spend(const Scope *scope, uint64 work, const BpmnElement *node)
{
	CHECK_FOR_INTERRUPTS();
	if ((*scope->work += work) > MAX_WORK)
		bpmn_refuse(ERRCODE_PROGRAM_LIMIT_EXCEEDED,
					"the process has too many states to check, around ", node, "",
					"Close each split with one join of its own kind, or check one part of the "
					"process at a time.");
}

static uint32
add_place(Scope *scope, BpmnElement *node)
{
	uint32 place = net_add_place(scope->outline, "");

	budget_reserve(scope->budget, scope->spots, scope->spot_capacity, place + 1);
	scope->spots[place] = (Spot){.node = node, .bound = 1, .rank = NOWHERE};
	return place;
}

/* These two add to the last step. NOWHERE adds nothing. */
static void
take(Scope *scope, uint32 place)
{
	Net *net = scope->outline;

	if (place != NOWHERE)
		net_add_tokens(net, &net->transitions[net->transition_count - 1].consumes, place, 1);
}

static void
give(Scope *scope, uint32 place)
{
	Net *net = scope->outline;

	if (place != NOWHERE)
		net_add_tokens(net, &net->transitions[net->transition_count - 1].produces, place, 1);
}

static Transition *
add_step(Scope *scope, StepKind kind, BpmnElement *node, uint32 from, uint32 to)
{
	uint32 step = scope->outline->transition_count;
	Transition *transition = net_add_transition(scope->outline, "", NULL);

	budget_reserve(scope->budget, scope->steps, scope->step_capacity, step + 1);
	scope->steps[step] = (Step){.kind = kind, .node = node};
	take(scope, from);
	give(scope, to);
	return transition;
}

static bool
is_join(const BpmnElement *node)
{
	return (node->kind == BPMN_PARALLEL || node->kind == BPMN_INCLUSIVE) &&
		   list_length(node->incoming) > 1;
}

static bool
only_passes_on(const BpmnElement *node)
{
	return !bpmn_is_activity(node) && !is_join(node);
}

static bool
has_own_place(const BpmnElement *flow)
{
	return flow->joins_as == NULL || flow->joins_as == flow;
}

static void
add_node_places(Scope *scope, BpmnElement *node)
{
	node->place = add_place(scope, node);
	for_each_element(flow, node->incoming)
		if (!is_join(node) && node->ends_at == NULL)
			flow->place = node->place;
		else if (node->kind == BPMN_INCLUSIVE && !flow->source->is_reached)
			flow->place = NOWHERE;
		else if (has_own_place(flow))
			flow->place = add_place(scope, node);
	for_each_element(flow, node->incoming)
		if (!has_own_place(flow))
			flow->place = flow->joins_as->place;
}

static void
add_join(Scope *scope, BpmnElement *node)
{
	bool waits_for_all = node->kind == BPMN_PARALLEL;

	for_each_element(flow, node->incoming)
		waits_for_all |= flow->joins_as != NULL;
	(void) add_step(scope, waits_for_all ? STEP_PLAIN : STEP_JOIN_ANY, node, NOWHERE, node->place);
	for_each_element(flow, node->incoming)
		if (has_own_place(flow) &&
			(!waits_for_all || node->kind == BPMN_PARALLEL || flow->joins_as))
			take(scope, flow->place);
}

/*
 * A boundary event that does not interrupt gets its token as the activity starts. The token can
 * wait, so that gives the same runs as firing at any later time. An event that leads straight to a
 * plain end changes no run, and gets no token.
 */
static uint32
start_side_flows(Scope *scope, BpmnElement *node)
{
	if (node->boundaries == NIL)
		return node->place;

	uint32 ready = add_place(scope, node);

	(void) add_step(scope, STEP_PLAIN, node, node->place, ready);
	for_each_element(event, node->boundaries)
		if (!event->interrupts &&
			(event->ends_at == NULL || event->ends_at->terminates || event->ends_at->is_caught))
			give(scope, event->place);
	return ready;
}

/*
 * Returns a place that leads to `after` by a step that can never fire. A subprocess that cannot end
 * must still lead on, so that an inclusive join waits for it.
 */
static uint32
add_barrier(Scope *scope, BpmnElement *node, uint32 after)
{
	uint32 before = add_place(scope, node);

	(void) add_step(scope, STEP_PLAIN, node, before, after);
	take(scope, add_place(scope, node));
	return before;
}

/* Returns the place of a token that has been through the activity. */
static uint32
add_activity(Scope *scope, BpmnElement *node)
{
	uint32 ready = node->ready = start_side_flows(scope, node);
	uint32 running = node->scope ? add_place(scope, node) : NOWHERE;
	uint32 done = add_place(scope, node);

	if (node->scope)
	{
		scope->spots[running].inner = node->scope;
		(void) add_step(scope, STEP_ENTER, node, ready, running);
		(void) add_step(scope, STEP_COMPLETE, node, running,
						node->scope->stuck ? add_barrier(scope, node, done) : done);
	}
	else
		add_step(scope, STEP_PLAIN, node, ready, done)->activity = node->name;
	if (node->repeats)
		(void) add_step(scope, STEP_PLAIN, node, done, ready);
	for_each_element(event, node->boundaries)
		if (event->interrupts && node->scope)
			(void) add_step(scope, STEP_INTERRUPT, node, running, event->place);
		else if (event->interrupts)
		{
			(void) add_step(scope, STEP_PLAIN, node, ready, event->place);
			(void) add_step(scope, STEP_PLAIN, node, done, event->place);
		}
	return done;
}

static bool
is_plain(const BpmnElement *flow)
{
	return flow->source->kind == BPMN_PARALLEL ||
		   (flow->source->kind != BPMN_INCLUSIVE && !flow->has_condition && !flow->is_default);
}

static uint32
skipped_place(const BpmnElement *flow)
{
	return flow->skips_to ? flow->skips_to->place : NOWHERE;
}

/*
 * One way through a split. It takes the plain flows and `first`, which may be NULL. The conditional
 * flows after `first` are left open, each to be decided by itself when it is needed.
 */
static void
add_way_out(Scope *scope, BpmnElement *node, uint32 from, const BpmnElement *first,
			const uint32 *open)
{
	bool is_open = false;

	scope_spend(scope, (uint64) ARC_WORK * list_length(node->outgoing), node);
	(void) add_step(scope, STEP_PLAIN, node, from, NOWHERE);
	for_each_element(flow, node->outgoing)
	{
		if (flow == first || is_plain(flow))
			give(scope, flow->place);
		else
			give(scope, is_open && !flow->is_default ? open[flow_at] : skipped_place(flow));
		is_open |= flow == first && !flow->is_default;
	}
}

static void
add_split(Scope *scope, BpmnElement *node, uint32 from)
{
	uint32 *open = budget_array(scope->budget, uint32, list_length(node->outgoing));
	bool has_plain = node->outgoing == NIL;
	bool has_default = false;
	bool has_conditional = false;

	for_each_element(flow, node->outgoing)
		if (is_plain(flow))
			has_plain = true;
		else if (flow->is_default)
			has_default = true;
		else if (!has_conditional)
			has_conditional = true;
		else
		{
			open[flow_at] = add_place(scope, node);
			(void) add_step(scope, STEP_PLAIN, node, open[flow_at], flow->place);
			(void) add_step(scope, flow->skips_to ? STEP_PLAIN : STEP_SKIP, node, open[flow_at],
							skipped_place(flow));
		}
	for_each_element(flow, node->outgoing)
		if (!is_plain(flow))
			add_way_out(scope, node, from, flow, open);
	if (has_plain && !has_default)
		add_way_out(scope, node, from, NULL, open);
	budget_free(scope->budget, open);
}

/*
 * An end event that is caught has no step. Its token keeps the subprocess from completing, and so
 * only a boundary event leads on.
 */
static void
add_end(Scope *scope, BpmnElement *end, uint32 from)
{
	if (!end->is_caught && from != NOWHERE)
		(void) add_step(scope, end->terminates ? STEP_TERMINATE : STEP_PLAIN, end, from, NOWHERE);
}

/* Most tasks need only one step, which keeps the outline small. */
static bool
is_simple_task(const BpmnElement *node)
{
	return bpmn_is_activity(node) && node->scope == NULL && !node->repeats &&
		   node->boundaries == NIL && list_length(node->outgoing) == 1;
}

static void
add_node_steps(Scope *scope, BpmnElement *node)
{
	if (is_join(node))
		add_join(scope, node);
	if (node->kind == BPMN_BOUNDARY && !node->interrupts)
		(void) add_step(scope, STEP_SKIP, node, node->place, NOWHERE);
	if (node->ends_at)
	{
		add_end(scope, node->ends_at, node->place);
		for_each_element(flow, node->incoming)
			add_end(scope, node->ends_at, flow->place);
	}
	else if (node->kind == BPMN_EXCLUSIVE && node->outgoing)
		for_each_element(flow, node->outgoing)
			(void) add_step(scope, STEP_PLAIN, node, node->place, flow->place);
	else if (is_simple_task(node))
		add_step(scope, STEP_PLAIN, node, node->place,
				 ((BpmnElement *) linitial(node->outgoing))->place)
			->activity = node->name;
	else
		add_split(scope, node, bpmn_is_activity(node) ? add_activity(scope, node) : node->place);
}

/* Start events are a choice. Any other nodes that start do so side by side. */
static void
add_starts(Scope *scope)
{
	for_each_element(node, scope->element->children)
		if (node->is_start && (node->kind == BPMN_START || scope->outline->transition_count == 0))
			(void) add_step(scope, STEP_PLAIN, scope->element, SCOPE_START, node->place);
		else if (node->is_start)
			give(scope, node->place);
}

/* A depth-first search. A place is on the stack once to be entered, and once to be left. */
static void
order_places(Scope *scope)
{
	const Net *net = scope->outline;
	uint32 *stack = budget_array(scope->budget, uint32, net->arc_count + net->place_count + 1);
	bool *is_entered = budget_array0(scope->budget, bool, net->place_count);
	uint32 *next = budget_array(scope->budget, uint32, net->place_count) + net->place_count;
	uint32 depth = 0;

	scope->order_count = 0;
	stack[depth++] = SCOPE_START;
	while (depth > 0)
	{
		uint32 place = stack[--depth];

		if (place >= net->place_count)
		{
			*--next = place - net->place_count;
			scope->order_count++;
		}
		else if (!is_entered[place])
		{
			is_entered[place] = true;
			stack[depth++] = place + net->place_count;
			for_each_in_bucket(step, scope->consumers, place)
				for_each_arc(arc, net->transitions[*step].produces)
					stack[depth++] = arc->place;
		}
	}
	scope->order = next;
	for (uint32 rank = 0; rank < scope->order_count; rank++)
		scope->spots[scope->order[rank]].rank = rank;
	budget_free(scope->budget, stack);
	budget_free(scope->budget, is_entered);
}

/*
 * Finds the nodes from which a token can only go straight to an end. Each flow into one ends by
 * itself, since branches that shared a place there would put several tokens in it.
 */
static void
find_ends(const Scope *scope)
{
	List *found = NIL;

	for_each_element(node, scope->element->children)
		if (bpmn_is_node(node) && only_passes_on(node) && node->outgoing == NIL)
			found = lappend(found, node->ends_at = node);
	for_each_element(node, found)
		for_each_element(flow, node->incoming)
			if (only_passes_on(flow->source) && list_length(flow->source->outgoing) == 1)
			{
				flow->source->ends_at = node->ends_at;
				found = lappend(found, flow->source);
			}
	list_free(found);
}

void
scope_outline(Scope *scope)
{
	Net *net = scope->outline = net_create(scope->budget);

	find_ends(scope);
	net_add_tokens(net, &net->initial, add_place(scope, scope->element), 1);
	for_each_element(node, scope->element->children)
		if (node->is_reached)
			add_node_places(scope, node);
	add_starts(scope);
	for_each_element(node, scope->element->children)
		if (node->is_reached)
			add_node_steps(scope, node);
	(void) net_finish(net);
	scope->consumers = net_transitions_by_place(net, true);
	scope->producers = net_transitions_by_place(net, false);
	scope->words = bit_set_words(net->place_count);
	order_places(scope);
	scope->joins = budget_array(scope->budget, uint32, net->transition_count);
	scope->join_count = 0;
	for (uint32 step = 0; step < net->transition_count; step++)
		if (scope->steps[step].kind == STEP_JOIN_ANY &&
			scope->spots[scope->steps[step].node->place].rank != NOWHERE)
			scope->joins[scope->join_count++] = step;
}

void
scope_add_upstream(const Scope *scope, uint64 *places, uint32 stop, uint32 barred_step)
{
	uint32 *stack = budget_array(scope->budget, uint32, scope->outline->place_count);
	uint32 depth = 0;

	for_each_member(place, places, scope->words)
		stack[depth++] = place;
	while (depth > 0)
	{
		uint32 place = stack[--depth];

		if (place == stop)
			continue;
		for_each_in_bucket(step, scope->producers, place)
		{
			const Bag *inputs = &scope->outline->transitions[*step].consumes;

			if (*step == barred_step)
				continue;
			scope_spend(scope, (uint64) ARC_WORK * inputs->count, scope->spots[place].node);
			for_each_arc(arc, *inputs)
				if (!bit_set_has(places, arc->place))
					bit_set_add(places, stack[depth++] = arc->place);
		}
	}
	budget_free(scope->budget, stack);
}
