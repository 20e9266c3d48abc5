#include "postgres.h"

#include "miscadmin.h"
#include "nodes/pg_list.h"
#include "utils/builtins.h"
#include "utils/numeric.h"

#include "base/datum/json_input.h"
#include "base/memory/progress.h"
#include "model/align/costed_net.h"
#include "model/align/twin_branches.h"

/* A cost with more decimals keeps a fraction after scaling, so its sums may be rounded. */
#define MAX_SCALED_DECIMALS 9

typedef struct GivenCost
{
	uint32 activity;
	bool is_missing;
	Datum cost; /* a numeric */
} GivenCost;

static double
as_double(Datum number)
{
	return DatumGetFloat8(DirectFunctionCall1(numeric_float8_no_overflow, number));
}

static List *
read_costs(CostedNet *net, Jsonb *json)
{
	JsonInput costs = json_input(
		json, "costs", "Costs look like {\"Approve\": {\"missing\": 10, \"unexpected\": 2}}.");
	static const char *const kinds[] = {"missing", "unexpected", NULL};
	List *given = NIL;
	JsonInput activity;
	JsonInput kind;

	while (json_input_next_pair(&costs, &activity))
	{
		uint32 number = name_set_add(&net->activities, value_of_string(activity.key));

		if (number < net->net_activities)
			net->is_named_in_costs[number] = true;
		json_input_allow_only(&activity, kinds);
		while (json_input_next_pair(&activity, &kind))
		{
			GivenCost *cost = budget_alloc(net->budget, sizeof(GivenCost));
			Datum sign =
				DirectFunctionCall1(numeric_sign, NumericGetDatum(json_input_number(&kind)));

			*cost = (GivenCost){number, strcmp(kind.key, "missing") == 0,
								NumericGetDatum(json_input_number(&kind))};
			if (as_double(sign) < 0)
				json_input_refuse(&kind, "must not be negative");
			if (as_double(cost->cost) > MAX_COST)
				json_input_refuse(&kind, psprintf("must be at most %g", MAX_COST));
			given = lappend(given, cost);
		}
	}
	return given;
}

static void
set_costs(CostedNet *net, const List *given)
{
	int decimals = 0;
	int64 scale = 1;
	ListCell *cell;

	foreach(cell, given)
	{
		Datum cost = ((GivenCost *) lfirst(cell))->cost;
		int own = DatumGetInt32(DirectFunctionCall1(numeric_min_scale, cost));

		CHECK_FOR_INTERRUPTS();
		for (; decimals < Min(own, MAX_SCALED_DECIMALS); decimals++)
			scale *= 10;
	}
	net->scale = (double) scale;
	net->costed_activities = name_set_count(&net->activities);
	net->costs = budget_array(net->budget, MoveCosts, net->costed_activities);
	for (uint32 activity = 0; activity < net->costed_activities; activity++)
		net->costs[activity] = (MoveCosts){net->scale, net->scale};
	foreach(cell, given)
	{
		const GivenCost *cost = lfirst(cell);
		MoveCosts *costs = &net->costs[cost->activity];

		CHECK_FOR_INTERRUPTS();
		*(cost->is_missing ? &costs->missing : &costs->unexpected) = as_double(
			DirectFunctionCall2(numeric_mul, cost->cost, NumericGetDatum(int64_to_numeric(scale))));
	}
	net->least_cost = MAX_COST * net->scale;
	for (const MoveCosts *costs = net->costs; costs < net->costs + net->net_activities; costs++)
		net->least_cost = Min(net->least_cost, Min(costs->unexpected, costs->missing));
}

CostedNet *
costed_net_create(Net *net, Jsonb *costs)
{
	CostedNet *costed = budget_alloc(net->budget, sizeof(CostedNet));

	twin_branches_order(net);
	*costed = (CostedNet){.net = net,
						  .budget = net->budget,
						  .activity_of = budget_array(net->budget, uint32, net->transition_count),
						  .consumers = net_transitions_by_place(net, true),
						  .producers = net_transitions_by_place(net, false)};
	name_set_init(&costed->activities, net->budget);
	for (uint32 t = 0; t < net->transition_count; t++)
		costed->activity_of[t] =
			net->transitions[t].is_silent
				? SILENT
				: name_set_add(&costed->activities, value_of_string(net->transitions[t].activity));
	costed->net_activities = name_set_count(&costed->activities);
	costed->by_activity = buckets_fill(net->budget, costed->activity_of, NULL,
									   net->transition_count, costed->net_activities);
	costed->is_named_in_costs = budget_array0(net->budget, bool, costed->net_activities);
	set_costs(costed, costs ? read_costs(costed, costs) : NIL);
	return costed;
}

uint32 *
costed_net_number(CostedNet *net, const Value *names, uint32 count)
{
	uint32 *numbers = budget_array(net->budget, uint32, count);

	for (uint32 i = 0; i < count; i++)
	{
		allow_cancel(i);
		numbers[i] = name_set_add(&net->activities, names[i]);
	}
	return numbers;
}

static bool
are_equal(const Bag *a, const Bag *b)
{
	return a->count == b->count &&
		   (a->count == 0 || memcmp(a->items, b->items, a->count * sizeof(PlaceTokens)) == 0);
}

bool
have_same_arcs(const Transition *a, const Transition *b)
{
	return are_equal(&a->consumes, &b->consumes) && are_equal(&a->produces, &b->produces);
}
