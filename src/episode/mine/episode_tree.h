/*
 * The episode tree. Each node adds one event to its parent's episode: in a new stage, or to the
 * last, whose activities come in order.
 *
 * A pass over the events counts, for each node, the events that start a minimal occurrence of it.
 * It takes one such event, the anchor, at a time, so no occurrence is ever kept.
 */
#ifndef EVENTMINE_EPISODE_TREE_H
#define EVENTMINE_EPISODE_TREE_H

#include "base/containers/pair_table.h"

#define TREE_ROOT 0
#define NO_NODE PG_UINT32_MAX

/* The variable window mines two blocks in one tree. */
#define MAX_PARTS 2

#define MAX_STAGE_WIDTH 64

typedef struct EpisodeNode
{
	uint32 parent;
	uint32 prefix;      /* the episode without its last stage */
	uint32 first_stage; /* the episode of that stage alone */
	uint32 activity;
	uint32 size;
	uint32 stages;
	uint32 support[MAX_PARTS];
} EpisodeNode;

/* The counters are kept apart from the nodes, so that more of them fit in the processor's cache. */
typedef struct NodeCounter
{
	uint32 last_anchor; /* the last that was counted, plus 1 */
	uint32 support;     /* in the current pass */
} NodeCounter;

typedef struct EpisodeTree
{
	Budget *budget;
	uint64 min_support;
	uint32 activity_count;
	pairs_hash *edges; /* from a node and a step to its child */

	/* With few activities, the first nodes to have children get a place for each possible one. */
	uint32 *child_table_of; /* by node: its place in those, or 0 if its children are edges */
	uint32 *child_tables;
	Size child_tables_used;
	Size child_table_capacity;

	EpisodeNode *nodes;
	NodeCounter *counters;
	uint32 count;
	Size capacity;

	/*
	 * A first stage of several events has its support worked out case by case. For each node, this
	 * has whether the case has touched it, and then a count for each of those events.
	 */
	uint32 *tallies;
	int stride;
	uint32 *touched;
	Size touched_count;
	Size touched_capacity;
} EpisodeTree;

extern EpisodeTree *episode_tree_create(uint64 min_support, uint32 activity_count, int max_width,
										Budget *budget);
extern uint32 tree_add_child(EpisodeTree *tree, uint32 parent, uint32 activity, bool starts_stage);

/* Adds what the counters have to the supports in a part. */
extern void tree_end_pass(EpisodeTree *tree, int part);

/* Adds what the tallies give to the counters. */
extern void tree_end_case(EpisodeTree *tree);

/* Hands over each node's tally instead, and clears it. The taker must add no node. */
typedef void (*TallyTaker)(void *state, uint32 node, const uint32 *counts);
extern void tree_take_tallies(EpisodeTree *tree, TallyTaker take, void *state);

/*
 * Returns a case's support: the least, over the activities of the first stage, of the events that
 * were tallied divided by how often the stage has the activity.
 */
extern uint32 tree_support_of_tally(const EpisodeTree *tree, uint32 node, const uint32 *counts);

/* By size, and then event by event. */
extern int tree_compare(const EpisodeTree *tree, uint32 a, uint32 b);

static inline uint32
tree_step(uint32 activity, bool starts_stage)
{
	return activity * 2 + starts_stage;
}

/* If the child is not there, it is added if `adds`, and otherwise the result is NO_NODE. */
static pg_attribute_always_inline uint32
tree_child(EpisodeTree *tree, uint32 parent, uint32 activity, bool starts_stage, bool adds)
{
	uint32 table = tree->child_table_of[parent];
	uint32 step = tree_step(activity, starts_stage);
	const PairEntry *edge = table > 0 ? NULL : pairs_lookup(tree->edges, pair_key(parent, step));
	uint32 child = table > 0 ? tree->child_tables[table + step] : edge ? edge->value : TREE_ROOT;

	if (likely(child != TREE_ROOT))
		return child;
	return adds ? tree_add_child(tree, parent, activity, starts_stage) : NO_NODE;
}

/* The same for a whole stage, whose activities may come in any order. */
extern uint32 tree_stage(EpisodeTree *tree, uint32 prefix, const uint32 *activities, int width,
						 bool adds);

/* NO_NODE is not frequent. */
static inline bool
tree_is_frequent(const EpisodeTree *tree, uint32 node)
{
	return node != NO_NODE &&
		   Max(tree->nodes[node].support[0], tree->nodes[node].support[1]) >= tree->min_support;
}

static inline bool
tree_starts_stage(const EpisodeTree *tree, uint32 node)
{
	return tree->nodes[node].prefix == tree->nodes[node].parent;
}

/*
 * Counts so many events, each of which starts an occurrence whose first stage is that event alone.
 */
static inline void
tree_add_support(EpisodeTree *tree, uint32 node, uint32 events)
{
	tree->counters[node].support += events;
}

/*
 * Counts so many events that each start an occurrence whose first stage has several. `place` is how
 * many of the stage's events have a lesser activity than theirs.
 */
static inline void
tree_tally(EpisodeTree *tree, uint32 node, int place, uint32 events)
{
	uint32 *tally = tree->tallies + (Size) node * tree->stride;

	Assert(node < tree->count && place >= 0 && 1 + place < tree->stride);
	if (!tally[0])
	{
		budget_reserve(tree->budget, tree->touched, tree->touched_capacity,
					   tree->touched_count + 1);
		tree->touched[tree->touched_count++] = node;
		tally[0] = true;
	}
	tally[1 + place] += events;
}

#define ALONE (-1)

typedef struct Anchor
{
	uint32 number; /* which no other event of the pass has */
	int place;     /* as for tree_tally(), or ALONE */
} Anchor;

static inline void
tree_add_anchors(EpisodeTree *tree, uint32 node, int place, uint32 anchors)
{
	if (place == ALONE)
		tree_add_support(tree, node, anchors);
	else
		tree_tally(tree, node, place, anchors);
}

static inline bool
tree_has_counted(const EpisodeTree *tree, uint32 node, Anchor anchor)
{
	return tree->counters[node].last_anchor == anchor.number + 1;
}

/*
 * Counts an anchor for a node, unless it was the last that the node counted. So all the calls for
 * one anchor must come before those for the next.
 */
static inline void
tree_count(EpisodeTree *tree, uint32 node, Anchor anchor)
{
	bool is_new = !tree_has_counted(tree, node, anchor);

	tree->counters[node].last_anchor = anchor.number + 1;
	tree_add_anchors(tree, node, anchor.place, is_new);
}

#endif
