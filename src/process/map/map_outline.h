/*
 * The nodes and edges that a map shows, from top to bottom.
 */
#ifndef EVENTMINE_MAP_OUTLINE_H
#define EVENTMINE_MAP_OUTLINE_H

#include "process/map/map_edges.h"

/*
 * Far more than can be laid out. It bounds the time that the order takes, and the labels and the
 * text, which are outside the budget.
 */
#define MAX_MAP_EDGES 10000

/* The places of the nodes. The activities follow, from the top down. */
#define MAP_START 0
#define MAP_END 1
#define MAP_FIRST_ACTIVITY 2

typedef enum Course
{
	COURSE_MAIN,
	COURSE_DOWN,
	COURSE_LOOP, /* from an activity to itself */
	COURSE_BACK  /* to an activity from which edges lead down to where it comes from */
} Course;

typedef struct OutlineEdge
{
	uint32 from; /* a place */
	uint32 to;
	Course course;
	const MapLink *link; /* NULL if it stands for the rest of a main path that is too long */
} OutlineEdge;

typedef struct MapOutline
{
	const MapGraph *graph;
	uint32 *nodes; /* the graph's numbers, by place */
	uint32 node_count;
	OutlineEdge *edges; /* by where they come from, then by course, then the most traffic first */
	uint32 edge_count;
	bool is_cut; /* one edge has no link */
} MapOutline;

extern MapOutline map_outline_create(const MapGraph *graph, uint32 max_edges);

/* The same, of edges that are chosen already. They must lead from the start to every node. */
extern MapOutline map_outline_of_choice(const MapGraph *graph, MapChoice choice);

/* Refuses more than MAX_MAP_EDGES. */
extern void map_check_edge_count(uint64 edges, const char *hint);

#endif
