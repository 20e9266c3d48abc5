/*
 * Resolves the ids of a PNML file's items, and makes a net of them.
 *
 * WoPeD saves a subprocess as a transition, and a page with the same id that holds a net. That net
 * has ids of its own, and repeats the places next to the transition. Each such copy is made one
 * with its original, and the transition and its arcs are left out.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "base/containers/name_map.h"
#include "model/net/pnml_ends.h"
#include "model/net/pnml_net.h"
#include "model/net/pnml_reader.h"

#define MAX_REFERENCE_CHAIN 100

typedef struct PnmlNode
{
	const PnmlItem *item;
	struct PnmlNode *original; /* of a place that a subprocess repeats */
	const PnmlItem *contents;  /* the subnet of a transition */
	uint32 number;             /* among the net's places or its transitions */
} PnmlNode;

/* An arc, with its ends resolved. */
typedef struct Link
{
	PnmlNode *place;
	PnmlNode *transition;
	bool is_input;
} Link;

typedef struct PnmlNet
{
	Net *net;
	List *items;
	NameMap nodes; /* by a subnet and an id within it */
	NameSet net_ids;
	bool has_names;
	bool has_log_events;
	bool has_collector;
	bool has_empty_final;
	bool *is_emitor; /* by transition */
} PnmlNet;

static PnmlNode **
node_slot(PnmlNet *pnml, const PnmlItem *subnet, const char *id)
{
	char *key = psprintf("%p %s", (const void *) subnet, id);
	void **slot = name_map_slot(&pnml->nodes, value_of_string(key));

	pfree(key);
	return (PnmlNode **) slot;
}

static void
declare_node(PnmlNet *pnml, const PnmlItem *item)
{
	PnmlNode **slot = node_slot(pnml, item->subnet, item->id);

	if (*slot)
		pnml_refuse(item->line, psprintf("the id \"%s\" is used again", item->id),
					PNML_EXPORT_AGAIN);
	*slot = budget_alloc(pnml->net->budget, sizeof(PnmlNode));
	**slot = (PnmlNode){.item = item};
	pnml->has_names |= item->name != NULL;
	pnml->has_log_events |= item->has_log_event;
	pnml->has_collector |= item->is_collector;
}

static PnmlNode *
find_node(PnmlNet *pnml, const char *id, const PnmlItem *user)
{
	for (int followed = 0;; followed++)
	{
		PnmlNode *node = *node_slot(pnml, user->subnet, id);

		for (const PnmlItem *subnet = user->subnet; !node && subnet; subnet = subnet->subnet)
			node = *node_slot(pnml, subnet->subnet, id);
		if (node == NULL)
		{
			pnml_refuse(user->line, psprintf("no place or transition has the id \"%s\"", id),
						PNML_EXPORT_AGAIN);
			pg_unreachable();
		}
		if (node->item->kind != PNML_REFERENCE)
			return node;
		user = node->item;
		if (followed == MAX_REFERENCE_CHAIN)
			pnml_refuse(
				user->line,
				psprintf("references go round in a cycle, or on for more than %d, at \"%s\"",
						 MAX_REFERENCE_CHAIN, id),
				"Let each name the place or transition itself.");
		id = user->target;
	}
}

static Link
link_of(PnmlNet *pnml, const PnmlItem *arc)
{
	PnmlNode *source = find_node(pnml, arc->source, arc);
	PnmlNode *target = find_node(pnml, arc->target, arc);

	if (source->item->kind == target->item->kind)
		pnml_refuse(arc->line,
					psprintf("the arc from \"%s\" to \"%s\" does not join a place and a transition",
							 arc->source, arc->target),
					PNML_EXPORT_AGAIN);
	return source->item->kind == PNML_PLACE ? (Link){source, target, true}
											: (Link){target, source, false};
}

static PnmlNode *
original_of(PnmlNode *place)
{
	while (place->original)
		place = place->original;
	return place;
}

/* A subprocess with nothing drawn in it yet stays an activity. */
static bool
is_replaced(const PnmlNode *transition)
{
	return transition->contents && transition->contents->has_transitions;
}

static void
attach_subnet(PnmlNet *pnml, const PnmlItem *subnet)
{
	PnmlNode *node = *node_slot(pnml, subnet->subnet, subnet->target);

	if (node && node->item->kind == PNML_TRANSITION && node->contents == NULL)
		node->contents = subnet;
	else
		pnml_refuse(subnet->line,
					psprintf("the <net> in page \"%s\" is not the subprocess of a transition",
							 subnet->target),
					"Give the page one net, and the id of the transition that the net stands for.");
}

static void
join_copy(PnmlNet *pnml, const PnmlItem *arc)
{
	Link link = link_of(pnml, arc);

	if (!is_replaced(link.transition))
		return;
	if (arc->tokens != 1)
		pnml_refuse(arc->line,
					psprintf("an arc of subprocess \"%s\" has a weight", link.transition->item->id),
					"Put the weight on an arc within the subprocess.");

	PnmlNode *copy = *node_slot(pnml, link.transition->contents, link.place->item->id);

	if (copy && copy->item->kind == PNML_PLACE && copy != original_of(link.place))
		copy->original = original_of(link.place);
}

/*
 * Notes that the subnet has an arc to or from this place. Returns true if that was not known yet.
 */
static bool
add_contact(NameSet *contacts, const PnmlItem *subnet, Link link)
{
	uintptr_t key[] = {(uintptr_t) subnet, (uintptr_t) original_of(link.place), link.is_input};
	uint32 known = name_set_count(contacts);

	return name_set_add(contacts, (Value){.data = (const char *) key, .length = sizeof(key)}) ==
		   known;
}

/* A subprocess that did not take over an arc of its transition would cut the net in two. */
static void
check_contacts(PnmlNet *pnml, const List *arcs)
{
	NameSet contacts;
	ListCell *cell;

	name_set_init(&contacts, pnml->net->budget);
	foreach(cell, arcs)
	{
		const PnmlItem *arc = lfirst(cell);

		if (arc->subnet)
			(void) add_contact(&contacts, arc->subnet, link_of(pnml, arc));
	}
	foreach(cell, arcs)
	{
		const PnmlItem *arc = lfirst(cell);
		Link link = link_of(pnml, arc);

		if (is_replaced(link.transition) && add_contact(&contacts, link.transition->contents, link))
			pnml_refuse(arc->line,
						psprintf("nothing in subprocess \"%s\" has an arc %s place \"%s\"",
								 link.transition->item->id, link.is_input ? "from" : "to",
								 link.place->item->id),
						"Open the subprocess in WoPeD, and connect its first and last places.");
	}
}

static List *
items_of_kind(const PnmlNet *pnml, PnmlKind kind)
{
	List *found = NIL;
	ListCell *cell;

	foreach(cell, pnml->items)
	{
		PnmlItem *item = lfirst(cell);

		if (item->kind == kind && (item->subnet == NULL || item->subnet->has_transitions))
			found = lappend(found, item);
	}
	return found;
}

static void
add_place(PnmlNet *pnml, const PnmlItem *item)
{
	Net *net = pnml->net;
	PnmlNode *node = *node_slot(pnml, item->subnet, item->id);

	/* A subprocess's copy of a place is left out, with its tokens, which repeat the original's. */
	if (node->original)
		return;
	node->number = net_add_place(net, pnml_unused_id(&pnml->net_ids, item->id));
	net_add_tokens(net, &net->initial, node->number, item->tokens);
	if (item->final_tokens > 0)
		net_add_tokens(net, net->final_count > 0 ? net->finals : net_add_final(net), node->number,
					   item->final_tokens);
}

static void
make_silent(Transition *transition)
{
	transition->is_silent = true;
	transition->activity = NULL;
}

static void
add_transition(PnmlNet *pnml, const PnmlItem *item, const PnmlItem *first)
{
	PnmlNode *node = *node_slot(pnml, item->subnet, item->id);

	if (item->is_subprocess && node->contents == NULL)
		pnml_refuse(
			item->line, psprintf("subprocess \"%s\" has no <page> with its <net>", item->id),
			"Save the model from WoPeD again, or remove <subprocess> to make it an activity.");
	if (item->priority != first->priority)
		pnml_refuse(
			item->line,
			psprintf("transitions \"%s\" and \"%s\" differ in priority", first->id, item->id),
			"Give all the same priority, or put the order in places and arcs.");
	if (is_replaced(node))
		return;
	node->number = pnml->net->transition_count;
	pnml->is_emitor[node->number] = item->is_emitor;

	Transition *transition = net_add_transition(pnml->net, pnml_unused_id(&pnml->net_ids, item->id),
												pnml->has_names ? item->name : item->id);

	if (item->is_silent || transition->activity == NULL ||
		(pnml->has_log_events && !item->has_log_event))
		make_silent(transition);
}

static void
add_arc(PnmlNet *pnml, const PnmlItem *arc)
{
	Link link = link_of(pnml, arc);
	const PnmlItem *item = link.transition->item;

	if (is_replaced(link.transition))
		return;

	Transition *transition = &pnml->net->transitions[link.transition->number];
	Bag *bag = link.is_input ? &transition->consumes : &transition->produces;

	/* WoPeD saves a XOR as one transition for each branch. */
	if (bag->count > 0 && (link.is_input ? item->is_xor_join : item->is_xor_split))
		pnml_refuse(arc->line, psprintf("XOR operator \"%s\" has several branches", item->id),
					"Save the model from WoPeD again, or draw a transition for each branch.");
	net_add_tokens(pnml->net, bag, original_of(link.place)->number, arc->tokens);

	/* The transitions before and after an operator's own place are one task, with one name. */
	if (link.is_input && link.place->item->is_in_operator && item->is_in_operator)
		make_silent(transition);
}

static void
add_final_place(PnmlNet *pnml, const PnmlItem *item, Bag *marking)
{
	const PnmlNode *node = find_node(pnml, item->target, item);

	if (node->item->kind != PNML_PLACE)
		pnml_refuse(item->line, psprintf("\"%s\" in a final marking is not a place", item->target),
					PNML_EXPORT_AGAIN);
	net_add_tokens(pnml->net, marking, node->number, item->tokens);
}

/*
 * Adds the file's final markings. An empty one is only noted, since pnml_settle_ends() must judge
 * from the net what it means.
 */
static void
add_final_markings(PnmlNet *pnml)
{
	Net *net = pnml->net;
	uint32 kept = 0;
	ListCell *cell;

	foreach(cell, pnml->items)
	{
		const PnmlItem *item = lfirst(cell);

		if (item->kind == PNML_FINAL_MARKING)
			net_add_final(net);
		else if (item->kind == PNML_FINAL_PLACE)
			add_final_place(pnml, item, &net->finals[net->final_count - 1]);
	}
	for (uint32 i = 0; i < net->final_count; i++)
		if (net->finals[i].count > 0)
			net->finals[kept++] = net->finals[i];
	pnml->has_empty_final = kept < net->final_count;
	net->final_count = kept;
}

static void
resolve_subprocesses(PnmlNet *pnml, const List *arcs)
{
	ListCell *cell;

	foreach(cell, pnml->items)
		if (((PnmlItem *) lfirst(cell))->kind == PNML_SUBNET)
			attach_subnet(pnml, lfirst(cell));
	foreach(cell, arcs)
		join_copy(pnml, lfirst(cell));
	check_contacts(pnml, arcs);
}

Net *
pnml_to_net(const char *data, Size length, bool is_utf8, Budget *budget)
{
	PnmlNet pnml = {.net = net_create(budget), .items = pnml_read(data, length, is_utf8, budget)};
	List *places = items_of_kind(&pnml, PNML_PLACE);
	List *transitions = items_of_kind(&pnml, PNML_TRANSITION);
	List *arcs = items_of_kind(&pnml, PNML_ARC);
	ListCell *cell;

	name_map_init(&pnml.nodes, budget);
	name_set_init(&pnml.net_ids, budget);
	pnml.is_emitor = budget_array(budget, bool, list_length(transitions));
	foreach(cell, pnml.items)
		if (((PnmlItem *) lfirst(cell))->id)
			declare_node(&pnml, lfirst(cell));
	resolve_subprocesses(&pnml, arcs);
	foreach(cell, places)
		add_place(&pnml, lfirst(cell));
	foreach(cell, transitions)
		add_transition(&pnml, lfirst(cell), linitial(transitions));
	foreach(cell, arcs)
		add_arc(&pnml, lfirst(cell));
	add_final_markings(&pnml);
	pnml_settle_ends(&(PnmlEnds){.net = pnml.net,
								 .ids = &pnml.net_ids,
								 .is_emitor = pnml.is_emitor,
								 .has_collector = pnml.has_collector,
								 .has_empty_final = pnml.has_empty_final});
	return net_finish(pnml.net);
}
