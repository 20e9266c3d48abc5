#include "postgres.h"

#include "miscadmin.h"

#include "base/containers/union_find.h"
#include "model/net/net_fusion.h"

typedef struct Fusion
{
	uint32 *forest;    /* of the places */
	uint32 *consumers; /* counted by root */
	uint32 *producers;
	uint32 *numbers; /* by root, in the new net */
} Fusion;

/* Returns whether the transition is no longer needed. */
static bool
fuse_around(const Fusion *fusion, const Transition *transition)
{
	if (!transition->is_silent || !bag_is_one_token(&transition->consumes) ||
		!bag_is_one_token(&transition->produces))
		return false;

	uint32 from = union_find_root(fusion->forest, transition->consumes.items[0].place);
	uint32 to = union_find_root(fusion->forest, transition->produces.items[0].place);
	bool is_only_consumer = fusion->consumers[from] == 1;
	bool is_only_producer = fusion->producers[to] == 1;

	/* Nothing may come to give to the source, or to take from the sink. */
	if (from != to &&
		(!(is_only_consumer || is_only_producer) || (from == NET_SOURCE && !is_only_producer) ||
		 (to == NET_SINK && !is_only_consumer) || (from == NET_SOURCE && to == NET_SINK)))
		return false;

	uint32 root = Min(from, to);

	if (from != to)
	{
		(void) union_find_join(fusion->forest, from, to);
		fusion->consumers[root] += fusion->consumers[Max(from, to)];
		fusion->producers[root] += fusion->producers[Max(from, to)];
	}
	fusion->consumers[root]--;
	fusion->producers[root]--;
	return true;
}

static void
count_arcs(uint32 *counts, const Bag *arcs)
{
	for (uint32 i = 0; i < arcs->count; i++)
		counts[arcs->items[i].place]++;
}

static void
copy_arcs(const Fusion *fusion, Net *fused, Bag *to, const Bag *from)
{
	for (uint32 i = 0; i < from->count; i++)
		net_add_tokens(fused, to,
					   fusion->numbers[union_find_root(fusion->forest, from->items[i].place)],
					   from->items[i].count);
}

Net *
net_fuse(const Net *net)
{
	Budget *budget = net->budget;
	Fusion fusion = {.forest = budget_array0(budget, uint32, net->place_count),
					 .consumers = budget_array0(budget, uint32, net->place_count),
					 .producers = budget_array0(budget, uint32, net->place_count),
					 .numbers = budget_array(budget, uint32, net->place_count)};
	bool *is_gone = budget_array(budget, bool, net->transition_count);
	Net *fused = net_create_workflow(budget);

	for (uint32 t = 0; t < net->transition_count; t++)
	{
		count_arcs(fusion.consumers, &net->transitions[t].consumes);
		count_arcs(fusion.producers, &net->transitions[t].produces);
	}
	for (uint32 t = 0; t < net->transition_count; t++)
	{
		CHECK_FOR_INTERRUPTS();
		is_gone[t] = fuse_around(&fusion, &net->transitions[t]);
	}
	for (uint32 place = 0; place < net->place_count; place++)
		if (union_find_root(fusion.forest, place) == place)
			fusion.numbers[place] = place <= NET_SINK ? place : net_add_place(fused, NULL);
	for (uint32 t = 0; t < net->transition_count; t++)
	{
		if (is_gone[t])
			continue;

		Transition *copy = net_add_transition(fused, NULL, net->transitions[t].activity);

		copy->is_silent = net->transitions[t].is_silent;
		copy_arcs(&fusion, fused, &copy->consumes, &net->transitions[t].consumes);
		copy_arcs(&fusion, fused, &copy->produces, &net->transitions[t].produces);
	}
	return net_finish(fused);
}
