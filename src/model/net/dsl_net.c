#include "postgres.h"

#include "miscadmin.h"
#include "utils/memutils.h"

#include "base/containers/name_set.h"
#include "base/text/names.h"
#include "model/net/dsl_net.h"
#include "model/net/dsl_reader.h"

typedef struct NetStep
{
	const DslStep *written;
	bool shares_name; /* with a step before it */
	List *before;     /* the numbers of the steps that it names */
	List *after;      /* and of those that name it */
	uint32 entry;     /* a transition, or in the old dialect a place */
	uint32 exit;
} NetStep;

typedef struct DslNetBuilder
{
	DslPipeline pipeline;
	const List *phases;
	Net *net;
	NetStep *steps;
	int count;
	int links;
} DslNetBuilder;

static const char *
name_of(const DslNetBuilder *builder, int step)
{
	return builder->steps[step].written->named.name;
}

static void
link_steps(DslNetBuilder *builder, int earlier, int later)
{
	NetStep *first = &builder->steps[earlier];

	net_check_limit(++builder->links, MAX_NET_NODES, "pipeline", "links between steps");
	first->after = lappend_int(first->after, later);
	builder->steps[later].before = lappend_int(builder->steps[later].before, earlier);
}

/* Returns the last step with each name. */
static int *
name_steps(DslNetBuilder *builder, NameSet *names)
{
	int *last_named = budget_array(builder->net->budget, int, builder->count);
	List *repeated = NIL;

	for (int step = 0; step < builder->count; step++)
	{
		const DslStep *written = list_nth(builder->pipeline.steps, step);
		uint32 known = name_set_count(names);
		uint32 name = name_set_add(names, value_of_string(written->named.name));

		builder->steps[step] = (NetStep){.written = written, .shares_name = name < known};
		if (name < known && !builder->steps[last_named[name]].shares_name)
			repeated = lappend(repeated, written->named.name);
		last_named[name] = step;
	}
	if (repeated != NIL)
		ereport(WARNING, errmsg("steps share a name: %s", names_for_message(repeated)),
				errdetail("Each is a step of its own."));
	return last_named;
}

static void
resolve_names(DslNetBuilder *builder)
{
	NameSet names;
	ListCell *cell;

	name_set_init(&names, builder->net->budget);

	const int *last_named = name_steps(builder, &names);
	uint32 known = name_set_count(&names);

	for (int step = 0; step < builder->count; step++)
		foreach(cell, builder->steps[step].written->previous)
		{
			const DslName *previous = lfirst(cell);
			uint32 name = name_set_add(&names, value_of_string(previous->name));

			CHECK_FOR_INTERRUPTS();
			if (name >= known)
				dsl_refuse(&builder->pipeline, previous->place,
						   psprintf("previous names \"%s\", which is no step", previous->name),
						   "Names are compared with their case.");
			if (builder->steps[last_named[name]].shares_name)
				dsl_refuse(&builder->pipeline, previous->place,
						   psprintf("previous names \"%s\", which several steps are called",
									previous->name),
						   "Give each of them a name of its own.");

			const List *linked = builder->steps[last_named[name]].after;

			if (linked == NIL || llast_int(linked) != step)
				link_steps(builder, last_named[name], step);
		}
}

/* Returns, for each step, how many of those before it can never run. */
static int *
count_blockers(const DslNetBuilder *builder, bool needs_all)
{
	int *blockers = budget_array(builder->net->budget, int, builder->count);
	List *ready = NIL;
	ListCell *later;

	for (int step = 0; step < builder->count; step++)
	{
		int before = list_length(builder->steps[step].before);

		blockers[step] = needs_all ? before : Min(before, 1);
		if (before == 0)
			ready = lappend_int(ready, step);
	}
	for (int i = 0; i < list_length(ready); i++)
		foreach(later, builder->steps[list_nth_int(ready, i)].after)
			if (blockers[lfirst_int(later)] > 0 && --blockers[lfirst_int(later)] == 0)
				ready = lappend_int(ready, lfirst_int(later));
	return blockers;
}

static int
blocked_before(const DslNetBuilder *builder, const int *blockers, int step)
{
	const List *before = builder->steps[step].before;
	int i = 0;

	while (blockers[list_nth_int(before, i)] == 0)
		i++;
	return list_nth_int(before, i);
}

/*
 * A step that can never run has a previous step that can never run, so following those backwards
 * finds a cycle to name in the error.
 */
static void
refuse_blocking_cycle(const DslNetBuilder *builder, bool needs_all)
{
	const int *blockers = count_blockers(builder, needs_all);
	bool *is_seen = budget_array0(builder->net->budget, bool, builder->count);
	int first = 0;
	List *cycle = NIL;

	while (first < builder->count && blockers[first] == 0)
		first++;
	if (first == builder->count)
		return;
	for (; !is_seen[first]; first = blocked_before(builder, blockers, first))
		is_seen[first] = true;
	for (int step = first; cycle == NIL || step != first;
		 step = blocked_before(builder, blockers, step))
		cycle = lappend(cycle, unconstify(char *, name_of(builder, step)));
	dsl_refuse(&builder->pipeline, builder->steps[first].written->named.place,
			   psprintf("steps wait for each other in a cycle (%s)", names_for_message(cycle)),
			   needs_all ? "A step waits for all of its previous, so none of them could start."
						 : "Let one of them follow a step outside the cycle too.");
}

/* Adds the step's transitions, each leading to the next, and returns the number of the first. */
static uint32
add_phases(DslNetBuilder *builder, int step)
{
	Net *net = builder->net;
	uint32 first = net->transition_count;
	ListCell *phase;

	if (builder->phases == NIL)
		net_add_transition(net, NULL, name_of(builder, step));
	foreach(phase, builder->phases)
	{
		char *activity = psprintf("%s-%s", name_of(builder, step), (char *) lfirst(phase));
		Transition *transition = net_add_transition(net, NULL, activity);

		budget_charge(net->budget, GetMemoryChunkSpace(activity));
		if (foreach_current_index(phase) > 0)
		{
			uint32 between = net_add_place(net, NULL);

			net_add_tokens(net, &transition[-1].produces, between, 1);
			net_add_tokens(net, &transition->consumes, between, 1);
		}
	}
	return first;
}

static void
join_transitions(Net *net, uint32 earlier, uint32 later)
{
	uint32 place = net_add_place(net, NULL);

	net_add_tokens(net, &net->transitions[earlier].produces, place, 1);
	net_add_tokens(net, &net->transitions[later].consumes, place, 1);
}

/* Several first steps need a silent split, and several last ones a join. */
static void
attach_ends(DslNetBuilder *builder, bool at_start)
{
	Net *net = builder->net;
	List *ends = NIL;
	ListCell *end;

	for (const NetStep *step = builder->steps; step < builder->steps + builder->count; step++)
		if ((at_start ? step->before : step->after) == NIL)
			ends = lappend_int(ends, (int) (at_start ? step->entry : step->exit));

	uint32 outer = linitial_int(ends);

	if (list_length(ends) > 1)
	{
		outer = net->transition_count;
		net_add_silent(net);
		foreach(end, ends)
			join_transitions(net, at_start ? outer : (uint32) lfirst_int(end),
							 at_start ? (uint32) lfirst_int(end) : outer);
	}
	if (at_start)
		net_add_tokens(net, &net->transitions[outer].consumes, NET_SOURCE, 1);
	else
		net_add_tokens(net, &net->transitions[outer].produces, NET_SINK, 1);
}

/* Each step runs once, after all those before it. */
static void
build_waiting_for_all(DslNetBuilder *builder)
{
	ListCell *earlier;

	for (int step = 0; step < builder->count; step++)
	{
		builder->steps[step].entry = add_phases(builder, step);
		builder->steps[step].exit = builder->net->transition_count - 1;
	}
	for (const NetStep *step = builder->steps; step < builder->steps + builder->count; step++)
		foreach(earlier, step->before)
			join_transitions(builder->net, builder->steps[lfirst_int(earlier)].exit, step->entry);
	attach_ends(builder, true);
	attach_ends(builder, false);
}

/*
 * Tools that write the old dialect add steps named start and end to a graph that they have mined. A
 * log need not have events for those, so they may be skipped.
 */
static bool
is_marker(const NetStep *step)
{
	const char *name = step->written->named.name;

	return (step->before == NIL && strcmp(name, "start") == 0) ||
		   (step->after == NIL && strcmp(name, "end") == 0);
}

/* One step runs at a time, from one that has none before it to one that has none after. */
static void
build_waiting_for_any(DslNetBuilder *builder)
{
	Net *net = builder->net;
	bool can_end = false;
	ListCell *earlier;

	for (NetStep *step = builder->steps; step < builder->steps + builder->count; step++)
	{
		step->exit = step->after == NIL ? NET_SINK : net_add_place(net, NULL);
		can_end |= step->after == NIL;
	}
	if (!can_end)
		dsl_refuse(&builder->pipeline, builder->steps[builder->count - 1].written->named.place,
				   "the pipeline cannot end, since some step follows each",
				   "Add a step named end, whose Previous are the steps that may be last.");
	for (NetStep *step = builder->steps; step < builder->steps + builder->count; step++)
	{
		if (list_length(step->before) <= 1)
			step->entry =
				step->before ? builder->steps[linitial_int(step->before)].exit : NET_SOURCE;
		else
		{
			step->entry = net_add_place(net, NULL);
			foreach(earlier, step->before)
				net_connect(net, net_add_silent(net), builder->steps[lfirst_int(earlier)].exit,
							step->entry);
		}

		uint32 first = add_phases(builder, (int) (step - builder->steps));

		net_add_tokens(net, &net->transitions[first].consumes, step->entry, 1);
		net_add_tokens(net, &net->transitions[net->transition_count - 1].produces, step->exit, 1);
		if (is_marker(step))
			net_connect(net, net_add_silent(net), step->entry, step->exit);
	}
}

Net *
dsl_to_net(const char *written, const List *phases, Budget *budget)
{
	DslNetBuilder builder = {.pipeline = dsl_read(written, budget),
							 .phases = phases,
							 .net = net_create_workflow(budget)};

	builder.count = list_length(builder.pipeline.steps);
	builder.steps = budget_array(budget, NetStep, builder.count);
	resolve_names(&builder);

	bool needs_all = !builder.pipeline.waits_for_any || builder.links == 0;

	refuse_blocking_cycle(&builder, needs_all);
	if (builder.links == 0 && builder.count > 1)
		ereport(WARNING, errmsg("no step of the pipeline has a previous, so they are unordered"),
				errhint("The order in which steps are listed means nothing. Give a step "
						"previous: [Name] to make it wait."));
	if (needs_all)
		build_waiting_for_all(&builder);
	else
		build_waiting_for_any(&builder);
	return net_finish(builder.net);
}
