#include "postgres.h"

#include <math.h>

#include "miscadmin.h"

#include "model/align/estimate.h"

/*
 * The most costs that the tables of one trace may hold, which is 256MB. The limit is fixed: if it
 * followed max_memory, so would the choice among alignments of equal cost.
 */
#define MAX_CELLS ((uint64) 32 * 1024 * 1024)

#define NO_STATE PG_UINT32_MAX

typedef struct LocalMove
{
	uint32 from;
	uint32 to;
	uint32 activity; /* SILENT unless the S-component owns it */
	double cost;     /* of taking it without an event */
} LocalMove;

/* An S-component as an automaton, whose states are its places. */
typedef struct ComponentAutomaton
{
	uint32 states;
	LocalMove *edges; /* by activity */
	uint32 edge_count;
	Buckets incoming; /* edges, by state */
	double *to_end;
} ComponentAutomaton;

/*
 * Bellman-Ford with a queue, backwards from the `count` waiting states: lowers the cost of each
 * state that can reach a cheaper one without an event.
 */
static void
relax(const Estimate *estimate, const ComponentAutomaton *automaton, double *row, uint32 count)
{
	uint32 *queue = estimate->waiting;

	Assert(count <= automaton->states);
	for (uint32 head = 0; count > 0; count--)
	{
		uint32 state = queue[head];

		CHECK_FOR_INTERRUPTS();
		estimate->is_waiting[state] = false;
		for_each_in_bucket(number, automaton->incoming, state)
		{
			const LocalMove *edge = &automaton->edges[*number];

			if (row[state] + edge->cost >= row[edge->from])
				continue;
			row[edge->from] = row[state] + edge->cost;
			if (!estimate->is_waiting[edge->from])
			{
				uint32 tail = head + count++;

				queue[tail >= automaton->states ? tail - automaton->states : tail] = edge->from;
				estimate->is_waiting[edge->from] = true;
			}
		}
		head = head + 1 == automaton->states ? 0 : head + 1;
	}
}

static inline uint32
lower(const Estimate *estimate, double *row, uint32 state, double cost, uint32 waiting_count)
{
	if (cost >= row[state])
		return waiting_count;
	row[state] = cost;
	if (!estimate->is_waiting[state])
		estimate->waiting[waiting_count++] = state;
	estimate->is_waiting[state] = true;
	return waiting_count;
}

/* Returns the state of the bag's one token in the S-component, or NO_STATE. */
static uint32
state_in(const Bag *bag, const uint32 *state_of)
{
	uint32 state = NO_STATE;
	uint64 tokens = 0;

	for (uint32 i = 0; i < bag->count; i++)
		if (state_of[bag->items[i].place] != NO_STATE)
		{
			state = state_of[bag->items[i].place];
			tokens += bag->items[i].count;
		}
	return tokens == 1 ? state : NO_STATE;
}

static int
compare_edges(const void *a, const void *b)
{
	uint32 first = ((const LocalMove *) a)->activity;
	uint32 second = ((const LocalMove *) b)->activity;

	return (first > second) - (first < second);
}

static void
add_edges(const Estimate *estimate, uint32 number, const uint32 *state_of)
{
	const CostedNet *net = estimate->net;
	ComponentAutomaton *automaton = &estimate->automata[number];
	Size capacity = 0;

	for (uint32 state = 0; state < automaton->states; state++)
		for_each_in_bucket(t, net->consumers, estimate->components->items[number].places[state])
		{
			uint32 activity = net->activity_of[*t];

			if (activity != SILENT && estimate->components->owner_of[activity] != number)
				activity = SILENT;
			budget_reserve(net->budget, automaton->edges, capacity, automaton->edge_count + 1);
			automaton->edges[automaton->edge_count++] =
				(LocalMove){state, state_in(&net->net->transitions[*t].produces, state_of),
							activity, missing_cost(net, activity)};
		}
	qsort(automaton->edges, automaton->edge_count, sizeof(LocalMove), compare_edges);

	uint32 *targets = budget_array(net->budget, uint32, automaton->edge_count);

	for (uint32 i = 0; i < automaton->edge_count; i++)
		targets[i] = automaton->edges[i].to;
	automaton->incoming =
		buckets_fill(net->budget, targets, NULL, automaton->edge_count, automaton->states);
	budget_free(net->budget, targets);
}

static void
build_automaton(const Estimate *estimate, uint32 number, uint32 *state_of)
{
	const Net *net = estimate->net->net;
	const SComponent *component = &estimate->components->items[number];
	ComponentAutomaton *automaton = &estimate->automata[number];
	uint32 waiting_count = 0;

	*automaton =
		(ComponentAutomaton){.states = component->place_count,
							 .to_end = budget_array(net->budget, double, component->place_count)};
	for (uint32 state = 0; state < automaton->states; state++)
	{
		state_of[component->places[state]] = state;
		automaton->to_end[state] = INFINITY;
	}
	add_edges(estimate, number, state_of);
	for (uint32 i = 0; i < net->final_count; i++)
	{
		uint32 state = state_in(&net->finals[i], state_of);

		CHECK_FOR_INTERRUPTS();
		if (state != NO_STATE)
			waiting_count = lower(estimate, automaton->to_end, state, 0, waiting_count);
	}
	relax(estimate, automaton, automaton->to_end, waiting_count);
	for (uint32 state = 0; state < automaton->states; state++)
		state_of[component->places[state]] = NO_STATE;
}

static void
index_memberships(Estimate *estimate)
{
	const SComponents *components = estimate->components;
	Budget *budget = estimate->net->budget;
	uint32 count = 0;

	for (uint32 component = 0; component < components->count; component++)
		count += components->items[component].place_count;

	uint32 *places = budget_array(budget, uint32, count);

	estimate->member_components = budget_array(budget, uint32, count);
	estimate->member_states = budget_array(budget, uint32, count);
	count = 0;
	for (uint32 component = 0; component < components->count; component++)
		for (uint32 state = 0; state < components->items[component].place_count; state++, count++)
		{
			places[count] = components->items[component].places[state];
			estimate->member_components[count] = component;
			estimate->member_states[count] = state;
		}
	estimate->memberships =
		buckets_fill(budget, places, NULL, count, estimate->net->net->place_count);
	budget_free(budget, places);
}

Estimate *
estimate_create(const CostedNet *net, const SComponents *components)
{
	uint32 places = net->net->place_count;
	Estimate *estimate = budget_alloc(net->budget, sizeof(Estimate));
	uint32 *state_of = budget_array(net->budget, uint32, places);

	*estimate =
		(Estimate){.net = net,
				   .components = components,
				   .automata = budget_array(net->budget, ComponentAutomaton, components->count),
				   .waiting = budget_array(net->budget, uint32, places),
				   .is_waiting = budget_array0(net->budget, bool, places)};
	memset(state_of, 0xFF, places * sizeof(uint32));
	for (uint32 component = 0; component < components->count; component++)
		build_automaton(estimate, component, state_of);
	budget_free(net->budget, state_of);
	index_memberships(estimate);
	return estimate;
}

void
estimate_locate(const Estimate *estimate, const Bag *marking, uint32 *states)
{
	for (uint32 i = 0; i < marking->count; i++)
		for_each_in_bucket(member, estimate->memberships, marking->items[i].place)
			states[estimate->member_components[*member]] = estimate->member_states[*member];
}

static const LocalMove *
first_edge_of(const ComponentAutomaton *automaton, uint32 activity)
{
	uint32 low = 0;

	for (uint32 high = automaton->edge_count; low < high;)
	{
		uint32 middle = (low + high) / 2;

		if (automaton->edges[middle].activity < activity)
			low = middle + 1;
		else
			high = middle;
	}
	return automaton->edges + low;
}

/* Makes the row for before an event from the row for after it. */
static void
step_back(const Estimate *estimate, const ComponentAutomaton *automaton, uint32 activity,
		  const double *after, double *row)
{
	const LocalMove *first = first_edge_of(automaton, activity);
	const LocalMove *end = first;
	uint32 waiting_count = 0;

	while (end < automaton->edges + automaton->edge_count && end->activity == activity)
		end++;

	/* A transition outside the S-component can match the event while the token stays. */
	double skipping = end - first == buckets_size(&estimate->net->by_activity, activity)
						  ? unexpected_cost(estimate->net, activity)
						  : 0;

	for (uint32 state = 0; state < automaton->states; state++)
		row[state] = after[state] + skipping;
	for (const LocalMove *edge = first; edge < end; edge++)
		waiting_count = lower(estimate, row, edge->from, after[edge->to], waiting_count);
	relax(estimate, automaton, row, waiting_count);
}

void
estimate_prepare(Estimate *estimate, const uint32 *trace, uint32 length, bool is_open)
{
	const uint32 *owner_of = estimate->components->owner_of;
	uint32 width = estimate->components->count;
	uint64 row_count = ((uint64) length + 1) * width;
	uint64 cells = 0;

	for (uint32 component = 0; component < width; component++)
		cells += estimate->automata[component].states;
	for (uint32 i = 0; i < length; i++)
		if (owner_of[trace[i]] != NO_COMPONENT)
			cells += estimate->automata[owner_of[trace[i]]].states;
	estimate->width = cells + row_count > MAX_CELLS ? 0 : width;
	budget_reserve(estimate->budget, estimate->rows, estimate->row_capacity,
				   estimate->width > 0 ? row_count : 1);
	if (estimate->width == 0)
		return;
	budget_reserve(estimate->budget, estimate->costs, estimate->cost_capacity, cells);

	uint32 *rows = estimate->rows + (Size) length * width;
	uint32 used = 0;

	for (uint32 component = 0; component < width; used += estimate->automata[component++].states)
	{
		const ComponentAutomaton *automaton = &estimate->automata[component];

		rows[component] = used;
		for (uint32 state = 0; state < automaton->states; state++)
			estimate->costs[used + state] =
				is_open && !isinf(automaton->to_end[state]) ? 0 : automaton->to_end[state];
	}
	for (uint32 i = length; i-- > 0;)
	{
		uint32 component = owner_of[trace[i]];

		CHECK_FOR_INTERRUPTS();
		Assert(trace[i] < estimate->net->net_activities);
		rows = memcpy(rows - width, rows, width * sizeof(uint32));
		if (component == NO_COMPONENT)
			continue;
		step_back(estimate, &estimate->automata[component], trace[i],
				  estimate->costs + rows[component], estimate->costs + used);
		rows[component] = used;
		used += estimate->automata[component].states;
	}
}

void
estimate_use_budget(Estimate *estimate, Budget *budget)
{
	estimate->budget = budget;
	estimate->costs = NULL;
	estimate->rows = NULL;
	estimate->cost_capacity = estimate->row_capacity = 0;
}

double
estimate_to_end(const Estimate *estimate, const uint32 *states)
{
	double rest = 0;

	for (uint32 component = 0; component < estimate->components->count; component++)
		rest += estimate->automata[component].to_end[states[component]];
	return rest;
}
