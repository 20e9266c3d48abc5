/*
 * What a map is chosen from: one graph, or two that are compared, with a start and an end.
 *
 * Each graph is a side. An edge's traffic is how often it is taken in a case, added over the sides,
 * so a small group of cases has as much say in a comparison as a large one.
 */
#ifndef EVENTMINE_MAP_GRAPH_H
#define EVENTMINE_MAP_GRAPH_H

#include "process/graph/graph.h"

#define MAX_SIDES 2

typedef struct MapActivity
{
	Value name; /* with no data for the null activity */
	double traffic;
	const GraphActivity *counted[MAX_SIDES]; /* NULL on a side that lacks it */
} MapActivity;

typedef struct MapLink
{
	uint32 from;
	uint32 to;
	double traffic;
	const GraphEdge *counted[MAX_SIDES]; /* NULL from the start and to the end, too */
} MapLink;

typedef struct MapGraph
{
	Budget *budget;
	const Graph *sides[MAX_SIDES];
	uint64 empty_cases[MAX_SIDES]; /* which go straight from the start to the end */
	int side_count;
	MapActivity *activities; /* bytewise */
	uint32 activity_count;
	uint32 node_count; /* the activities, and then these two */
	uint32 start;
	uint32 end;
	MapLink *edges; /* the most traffic first */
	uint32 edge_count;
} MapGraph;

/* What one side has counted of a node or an edge. */
typedef struct MapTally
{
	uint64 count;
	uint64 cases;
	const DurationStats *times; /* the service times or the waits, or NULL if none is known */
} MapTally;

/* `second` may be NULL. Both must number their activities bytewise, with the null activity last. */
extern MapGraph *map_graph_create(const Graph *first, const Graph *second);

extern MapTally map_graph_node_tally(const MapGraph *graph, uint32 node, int side);
extern MapTally map_graph_edge_tally(const MapGraph *graph, const MapLink *edge, int side);

#endif
