#include "postgres.h"

#include "miscadmin.h"

#include "base/text/names.h"
#include "model/net/pnml_ends.h"

/* Each source place that might be given a token takes a pass over the net, so they are limited. */
#define MAX_ASSUMED_SOURCES 100

typedef struct Shape
{
	Net *net;
	Buckets consumers;
	Buckets producers;
	List *sources;            /* the places that arcs only leave */
	List *sinks;              /* and those that they only enter */
	bool has_sink_transition; /* a transition has no output */
} Shape;

const char *
pnml_unused_id(NameSet *ids, const char *wanted)
{
	uint32 known = name_set_count(ids);
	const char *id = wanted;

	for (uint32 number = known; name_set_add(ids, value_of_string(id)) < known; number++)
	{
		CHECK_FOR_INTERRUPTS();
		id = psprintf("%s %u", wanted, number);
	}
	return id;
}

static bool
has_any(const Buckets *transitions, uint32 place)
{
	return buckets_size(transitions, place) > 0;
}

/* A place with no arc at all is neither a source nor a sink. */
static Shape
shape_of(Net *net)
{
	Shape shape = {.net = net,
				   .consumers = net_transitions_by_place(net, true),
				   .producers = net_transitions_by_place(net, false)};

	for (uint32 place = 0; place < net->place_count; place++)
	{
		bool is_left = has_any(&shape.consumers, place);
		bool is_entered = has_any(&shape.producers, place);

		if (is_left && !is_entered)
			shape.sources = lappend_int(shape.sources, (int) place);
		else if (is_entered && !is_left)
			shape.sinks = lappend_int(shape.sinks, (int) place);
	}
	for (uint32 t = 0; t < net->transition_count; t++)
		shape.has_sink_transition |= net->transitions[t].produces.count == 0;
	return shape;
}

static const char *
ids_of(const Net *net, const List *places)
{
	List *ids = NIL;
	ListCell *place;

	foreach(place, places)
		ids = lappend(ids, unconstify(char *, net->places[lfirst_int(place)]));
	return names_for_message(ids);
}

static bool
covers(const bool *is_marked, const Bag *marking)
{
	for (uint32 i = 0; i < marking->count; i++)
		if (!is_marked[marking->items[i].place])
			return false;
	return true;
}

/*
 * Returns false only if no run can end unless this source has a token. The test gives every other
 * source a token and never takes one away, so it reaches every place that a real run could.
 */
static bool
may_end_without(const Shape *shape, uint32 source)
{
	const Net *net = shape->net;
	Budget before = budget_enter_scope(net->budget);
	bool *is_marked = budget_array0(net->budget, bool, net->place_count);
	uint32 *lacking = budget_array(net->budget, uint32, net->transition_count);
	uint32 *arrivals = budget_array(net->budget, uint32, net->arc_count + net->place_count);
	uint32 count = 0;
	bool reaches_an_end = false;
	ListCell *other;

	foreach(other, shape->sources)
		if ((uint32) lfirst_int(other) != source)
			arrivals[count++] = lfirst_int(other);
	for (uint32 t = 0; t < net->transition_count; t++)
	{
		lacking[t] = net->transitions[t].consumes.count;
		for (uint32 i = 0; lacking[t] == 0 && i < net->transitions[t].produces.count; i++)
			arrivals[count++] = net->transitions[t].produces.items[i].place;
	}
	while (count > 0)
	{
		uint32 place = arrivals[--count];

		CHECK_FOR_INTERRUPTS();
		if (is_marked[place])
			continue;
		is_marked[place] = true;
		reaches_an_end |= !has_any(&shape->consumers, place);
		for_each_in_bucket(t, shape->consumers, place)
		{
			const Bag *produces = &net->transitions[*t].produces;

			if (--lacking[*t] > 0)
				continue;
			reaches_an_end |= produces->count == 0;
			for (uint32 i = 0; i < produces->count; i++)
				arrivals[count++] = produces->items[i].place;
		}
	}

	bool may_end = net->final_count == 0 && reaches_an_end;

	for (uint32 i = 0; i < net->final_count; i++)
		may_end |= covers(is_marked, &net->finals[i]);
	budget_leave_scope(net->budget, &before);
	return may_end;
}

/* Several sources may be alternatives, so each gets a token only if every run needs it. */
static void
assume_initial(const Shape *shape)
{
	Net *net = shape->net;
	ListCell *source;

	foreach(source, shape->sources)
	{
		if (list_length(shape->sources) > MAX_ASSUMED_SOURCES ||
			may_end_without(shape, lfirst_int(source)))
			ereport(
				ERROR, errcode(ERRCODE_INVALID_XML_DOCUMENT),
				errmsg("the PNML has no initial marking, and may start in several ways"),
				errdetail("No arc leads into place \"%s\", but a run may not need a token there.",
						  net->places[lfirst_int(source)]),
				errhint("Give an <initialMarking> to each place that starts with a token."));
		net_add_tokens(net, &net->initial, lfirst_int(source), 1);
	}
	ereport(NOTICE, errmsg("the PNML has no initial marking"),
			errdetail("It is taken to be a token in each place that no arc leads into: %s.",
					  ids_of(net, shape->sources)));
}

/*
 * Says whether a case starts by firing transitions rather than from marked places. Yasper marks
 * such transitions as emitors. Otherwise a transition with no input counts as one only if the file
 * marks no source place, since mined nets have such transitions too.
 */
static bool
starts_at_transitions(const Shape *shape, const bool *is_emitor)
{
	const Net *net = shape->net;
	bool has_source_transition = false;
	ListCell *source;

	for (uint32 t = 0; t < net->transition_count; t++)
	{
		if (is_emitor[t])
			return true;
		has_source_transition |=
			net->transitions[t].consumes.count == 0 && net->transitions[t].produces.count > 0;
	}
	foreach(source, shape->sources)
		if (bag_tokens_in(&net->initial, lfirst_int(source)) > 0)
			return false;
	return has_source_transition || (net->initial.count == 0 && shape->sources == NIL);
}

/* No final marking has a token in the new place, so the transition fires exactly once. */
static void
let_fire_once(const PnmlEnds *ends, Transition *transition)
{
	Net *net = ends->net;
	uint32 place =
		net_add_place(net, pnml_unused_id(ends->ids, psprintf("before %s", transition->id)));

	net_add_tokens(net, &net->initial, place, 1);
	net_add_tokens(net, &transition->consumes, place, 1);
}

static void
settle_start(const PnmlEnds *ends, const Shape *shape)
{
	Net *net = ends->net;
	bool has_emitors = starts_at_transitions(shape, ends->is_emitor);

	if (net->initial.count == 0 && shape->sources != NIL)
		assume_initial(shape);
	for (uint32 t = 0; has_emitors && t < net->transition_count; t++)
		if (ends->is_emitor[t] || net->transitions[t].consumes.count == 0)
			let_fire_once(ends, &net->transitions[t]);
	if (net->initial.count == 0)
		ereport(ERROR, errcode(ERRCODE_INVALID_XML_DOCUMENT),
				errmsg("the PNML has no initial marking, and nothing that can only be its start"),
				errhint("Give the net a place with an <initialMarking>."));
}

/*
 * Several ends may be alternatives, or parallel, or both. A silent transition that empties each
 * sink allows all of those: a run is over when no token is left anywhere else.
 */
static void
assume_final(const PnmlEnds *ends, const Shape *shape, Bag *final)
{
	Net *net = ends->net;
	ListCell *sink;

	if (list_length(shape->sinks) == 1 && !ends->has_collector)
	{
		net_add_tokens(net, final, linitial_int(shape->sinks), 1);
		ereport(NOTICE, errmsg("the PNML has no final marking"),
				errdetail("It is taken to be a token in the place that no arc leads out of: %s.",
						  ids_of(net, shape->sinks)));
		return;
	}
	foreach(sink, shape->sinks)
	{
		const char *id =
			pnml_unused_id(ends->ids, psprintf("after %s", net->places[lfirst_int(sink)]));
		Transition *drain = net_add_transition(net, id, NULL);

		drain->is_silent = true;
		net_add_tokens(net, &drain->consumes, lfirst_int(sink), 1);
	}
	ereport(NOTICE, errmsg("the PNML has no final marking"),
			shape->sinks == NIL
				? errdetail("A run is taken to end when no token is left.")
				: errdetail("A run is taken to end when tokens are left only in the places that no "
							"arc leads out of: %s.",
							ids_of(net, shape->sinks)));
}

void
pnml_settle_ends(const PnmlEnds *ends)
{
	Net *net = net_finish(ends->net);
	Shape shape = shape_of(net);
	uint32 marked_in_file = net->initial.count;

	settle_start(ends, &shape);

	/*
	 * ProM writes a final marking of zeros when it has none. So an empty marking is believed only
	 * if the net has no sink place, or if it comes with other markings and a transition has no
	 * output.
	 */
	if (ends->has_empty_final &&
		(shape.sinks == NIL || (net->final_count > 0 && shape.has_sink_transition)))
		net_add_final(net);
	if (net->final_count > 0)
		return;
	if (shape.sinks == NIL && !shape.has_sink_transition)
		ereport(ERROR, errcode(ERRCODE_INVALID_XML_DOCUMENT),
				errmsg("the PNML has no final marking, and nothing that can only be its end"),
				errhint("Give the net <finalmarkings>."));

	Bag *final = net_add_final(net);

	assume_final(ends, &shape, final);

	/* Tokens in a place with no arc stay there. */
	for (const PlaceTokens *tokens = net->initial.items;
		 tokens < net->initial.items + marked_in_file; tokens++)
		if (!has_any(&shape.consumers, tokens->place) && !has_any(&shape.producers, tokens->place))
			net_add_tokens(net, final, tokens->place, tokens->count);
}
