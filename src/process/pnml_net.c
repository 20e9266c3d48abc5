#include "postgres.h"

#include "miscadmin.h"

#include "core/name_set.h"
#include "core/names.h"
#include "process/pnml_net.h"
#include "process/pnml_reader.h"

#define MAX_REFERENCE_CHAIN 100
#define EXPORT_AGAIN "Correct the file, or export the model again."

typedef struct PnmlNode
{
	const PnmlItem *item;
	uint32 number; /* among the net's places or its transitions */
} PnmlNode;

typedef struct PnmlNet
{
	Net *net;
	NameSet ids;
	PnmlNode *nodes; /* by id */
	uint32 node_count;
} PnmlNet;

static void
add_node(PnmlNet *pnml, const PnmlItem *item)
{
	Net *net = pnml->net;
	PnmlNode node = {.item = item};

	if (name_set_add(&pnml->ids, value_of_string(item->id)) < pnml->node_count)
		pnml_refuse(item->line, psprintf("the id \"%s\" is used again", item->id), EXPORT_AGAIN);
	if (item->kind == PNML_PLACE)
	{
		node.number = net_add_place(net, item->id);
		net_add_tokens(net, &net->initial, node.number, item->tokens);
		if (item->final_tokens > 0)
			net_add_tokens(net, net->final_count > 0 ? net->finals : net_add_final(net),
						   node.number, item->final_tokens);
	}
	else if (item->kind == PNML_TRANSITION)
	{
		const char *activity = item->name ? item->name : item->id;

		node.number = net->transition_count;
		net_add_transition(net, item->id, item->is_silent ? NULL : activity)->is_silent =
			item->is_silent;
	}
	pnml->nodes[pnml->node_count++] = node;
}

static PnmlNode
find_node(PnmlNet *pnml, const char *id, const PnmlItem *user)
{
	for (int followed = 0;; followed++)
	{
		uint32 number = name_set_add(&pnml->ids, value_of_string(id));

		if (number >= pnml->node_count)
			pnml_refuse(user->line, psprintf("no place or transition has the id \"%s\"", id),
						EXPORT_AGAIN);
		if (pnml->nodes[number].item->kind != PNML_REFERENCE)
			return pnml->nodes[number];
		user = pnml->nodes[number].item;
		if (followed == MAX_REFERENCE_CHAIN)
			pnml_refuse(
				user->line,
				psprintf("references go round in a cycle, or on for more than %d, at \"%s\"",
						 MAX_REFERENCE_CHAIN, id),
				"Let each name the place or transition itself.");
		id = user->target;
	}
}

static void
add_arc(PnmlNet *pnml, const PnmlItem *arc)
{
	Net *net = pnml->net;
	PnmlNode source = find_node(pnml, arc->source, arc);
	PnmlNode target = find_node(pnml, arc->target, arc);

	if (source.item->kind == target.item->kind)
		pnml_refuse(arc->line,
					psprintf("the arc from \"%s\" to \"%s\" does not join a place and a transition",
							 arc->source, arc->target),
					EXPORT_AGAIN);
	if (source.item->kind == PNML_PLACE)
		net_add_tokens(net, &net->transitions[target.number].consumes, source.number, arc->tokens);
	else
		net_add_tokens(net, &net->transitions[source.number].produces, target.number, arc->tokens);
}

/* ProM writes a marking of zeros when there is none, so only a token begins one. */
static void
add_final_place(PnmlNet *pnml, const PnmlItem *item, Bag **marking)
{
	PnmlNode node = find_node(pnml, item->target, item);

	if (node.item->kind != PNML_PLACE)
		pnml_refuse(item->line, psprintf("\"%s\" in a final marking is not a place", item->target),
					EXPORT_AGAIN);
	if (item->tokens == 0)
		return;
	if (*marking == NULL)
		*marking = net_add_final(pnml->net);
	net_add_tokens(pnml->net, *marking, node.number, item->tokens);
}

/* Puts a token in each place that no arc leads into, or at the end that none leads out of. */
static void
assume_marking(Net *net, Bag *marking, bool is_final)
{
	const char *which = is_final ? "final" : "initial";
	bool *has_arc = budget_array0(net->budget, bool, net->place_count);
	List *marked = NIL;

	for (uint32 t = 0; t < net->transition_count; t++)
	{
		const Bag *arcs = is_final ? &net->transitions[t].consumes : &net->transitions[t].produces;

		for (uint32 i = 0; i < arcs->count; i++)
			has_arc[arcs->items[i].place] = true;
	}
	for (uint32 place = 0; place < net->place_count; place++)
		if (!has_arc[place])
		{
			net_add_tokens(net, marking, place, 1);
			marked = lappend(marked, unconstify(char *, net->places[place]));
		}
	if (marked == NIL)
		ereport(ERROR, errcode(ERRCODE_INVALID_XML_DOCUMENT),
				errmsg("the PNML has no %s marking, and no place that can only be its %s", which,
					   is_final ? "end" : "start"),
				errhint("Give the net %s.",
						is_final ? "<finalmarkings>" : "a place with an <initialMarking>"));
	ereport(list_length(marked) == 1 ? NOTICE : WARNING,
			errmsg("the PNML has no %s marking", which),
			errdetail("It is taken to be a token in each place that no arc leads %s: %s.",
					  is_final ? "out of" : "into", names_for_message(marked)));
}

Net *
pnml_to_net(const char *data, Size length, bool is_utf8, Budget *budget)
{
	List *items = pnml_read(data, length, is_utf8, budget);
	PnmlNet pnml = {.net = net_create(budget),
					.nodes = budget_array(budget, PnmlNode, list_length(items))};
	Bag *final = NULL;
	ListCell *cell;

	name_set_init(&pnml.ids, budget);
	foreach(cell, items)
		if (((PnmlItem *) lfirst(cell))->id)
			add_node(&pnml, lfirst(cell));
	foreach(cell, items)
	{
		const PnmlItem *item = lfirst(cell);

		CHECK_FOR_INTERRUPTS();
		if (item->kind == PNML_ARC)
			add_arc(&pnml, item);
		else if (item->kind == PNML_FINAL_MARKING)
			final = NULL;
		else if (item->kind == PNML_FINAL_PLACE)
			add_final_place(&pnml, item, &final);
	}
	if (pnml.net->initial.count == 0)
		assume_marking(pnml.net, &pnml.net->initial, false);
	if (pnml.net->final_count == 0)
		assume_marking(pnml.net, net_add_final(pnml.net), true);
	return net_finish(pnml.net);
}
