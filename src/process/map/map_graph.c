#include "postgres.h"

#include "process/map/map_graph.h"

static const DurationStats *
if_any(const DurationStats *times)
{
	return times->count > 0 ? times : NULL;
}

MapTally
map_graph_node_tally(const MapGraph *graph, uint32 node, int side)
{
	if (node >= graph->activity_count)
		return (MapTally){graph->sides[side]->cases, graph->sides[side]->cases, NULL};

	const GraphActivity *counted = graph->activities[node].counted[side];

	return counted ? (MapTally){counted->events, counted->cases, if_any(&counted->service)}
				   : (MapTally){0};
}

static uint64
terminal_cases(const MapGraph *graph, const MapLink *edge, int side)
{
	bool is_from_start = edge->from == graph->start;

	if (is_from_start && edge->to == graph->end)
		return graph->empty_cases[side];

	const GraphActivity *counted =
		graph->activities[is_from_start ? edge->to : edge->from].counted[side];

	if (counted == NULL)
		return 0;
	return is_from_start ? counted->starts : counted->ends;
}

MapTally
map_graph_edge_tally(const MapGraph *graph, const MapLink *edge, int side)
{
	const GraphEdge *counted = edge->counted[side];

	if (counted)
		return (MapTally){counted->frequency, counted->cases, if_any(&counted->waits)};

	bool is_terminal = edge->from == graph->start || edge->to == graph->end;
	uint64 cases = is_terminal ? terminal_cases(graph, edge, side) : 0;

	return (MapTally){cases, cases, NULL};
}

/* Merges the sides' sorted names, and says in `nodes` where each of their activities went. */
static void
merge_activities(MapGraph *graph, uint32 *nodes[])
{
	uint32 next[MAX_SIDES] = {0};

	for (;;)
	{
		MapActivity activity = {0};
		bool has_name = false;

		allow_cancel(graph->activity_count);
		for (int side = 0; side < graph->side_count; side++)
		{
			if (next[side] == graph->sides[side]->activity_count)
				continue;

			Value name = graph_name(graph->sides[side], next[side]);
			int order = has_name ? value_compare_null_last(name, activity.name) : -1;

			if (order < 0)
				activity = (MapActivity){.name = name};
			if (order <= 0)
				activity.counted[side] = &graph->sides[side]->activities[next[side]];
			has_name = true;
		}
		if (!has_name)
			return;
		for (int side = 0; side < graph->side_count; side++)
		{
			if (activity.counted[side] == NULL)
				continue;
			nodes[side][next[side]++] = graph->activity_count;
			activity.traffic += (double) activity.counted[side]->events / graph->sides[side]->cases;
			graph->empty_cases[side] -= activity.counted[side]->starts;
		}
		graph->activities[graph->activity_count++] = activity;
	}
}

static int
compare_ends(const void *x, const void *y, void *unused)
{
	uint64 a = pair_key(((const MapLink *) x)->from, ((const MapLink *) x)->to);
	uint64 b = pair_key(((const MapLink *) y)->from, ((const MapLink *) y)->to);

	return (a > b) - (a < b);
}

static int
compare_traffic(const void *x, const void *y, void *unused)
{
	const MapLink *a = x;
	const MapLink *b = y;

	if (a->traffic != b->traffic)
		return a->traffic > b->traffic ? -1 : 1;
	return compare_ends(a, b, NULL);
}

/* Keeps the edge only if some case takes it. */
static void
add_edge(MapGraph *graph, MapLink edge)
{
	for (int side = 0; side < graph->side_count; side++)
		edge.traffic += (double) map_graph_edge_tally(graph, &edge, side).count /
						Max(graph->sides[side]->cases, 1);
	if (edge.traffic > 0)
		graph->edges[graph->edge_count++] = edge;
}

static void
merge_edges(MapGraph *graph, uint32 *nodes[])
{
	MapLink *listed = graph->edges;
	uint32 count = 0;

	for (int side = 0; side < graph->side_count; side++)
	{
		for (uint32 i = 0; i < graph->sides[side]->edge_count; i++)
		{
			const GraphEdge *edge = &graph->sides[side]->edges[i];

			allow_cancel(i);
			listed[count] = (MapLink){.from = nodes[side][edge->from], .to = nodes[side][edge->to]};
			listed[count++].counted[side] = edge;
		}
	}
	if (graph->side_count > 1)
		qsort_interruptible(listed, count, sizeof(MapLink), compare_ends, NULL);
	for (uint32 i = 0; i < count; i++)
	{
		MapLink edge = listed[i];

		allow_cancel(graph->edge_count);
		if (i + 1 < count && compare_ends(&edge, &listed[i + 1], NULL) == 0)
		{
			int other = edge.counted[0] ? 1 : 0;

			edge.counted[other] = listed[++i].counted[other];
		}
		add_edge(graph, edge);
	}
}

MapGraph *
map_graph_create(const Graph *first, const Graph *second)
{
	Budget *budget = first->budget;
	MapGraph *graph = budget_alloc(budget, sizeof(MapGraph));
	uint32 *nodes[MAX_SIDES] = {0};
	Size activities = 0;
	Size edges = 0;

	*graph = (MapGraph){.budget = budget, .sides = {first, second}, .side_count = second ? 2 : 1};
	for (int side = 0; side < graph->side_count; side++)
	{
		nodes[side] = budget_array(budget, uint32, graph->sides[side]->activity_count);
		graph->empty_cases[side] = graph->sides[side]->cases;
		activities += graph->sides[side]->activity_count;
		edges += graph->sides[side]->edge_count;
	}
	graph->activities = budget_array(budget, MapActivity, activities);
	merge_activities(graph, nodes);
	graph->start = graph->activity_count;
	graph->end = graph->activity_count + 1;
	graph->node_count = graph->activity_count + 2;

	graph->edges = budget_array(budget, MapLink, edges + 2 * (Size) graph->activity_count + 1);
	merge_edges(graph, nodes);
	for (uint32 node = 0; node < graph->activity_count; node++)
	{
		allow_cancel(node);
		add_edge(graph, (MapLink){.from = graph->start, .to = node});
		add_edge(graph, (MapLink){.from = node, .to = graph->end});
	}
	add_edge(graph, (MapLink){.from = graph->start, .to = graph->end});
	qsort_interruptible(graph->edges, graph->edge_count, sizeof(MapLink), compare_traffic, NULL);
	for (int side = 0; side < graph->side_count; side++)
		budget_free(budget, nodes[side]);
	return graph;
}
