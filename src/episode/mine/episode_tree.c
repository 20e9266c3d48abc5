#include "postgres.h"

#include "base/memory/progress.h"
#include "episode/mine/episode_tree.h"

#define MAX_CANDIDATES 16000000
#define FIRST_NODES 64
#define MOST_TABULATED_ACTIVITIES 256
#define MOST_TABULATED_CHILDREN (1024 * 1024)

static uint32
add_node(EpisodeTree *tree, EpisodeNode node)
{
	if (tree->count > MAX_CANDIDATES)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("there are more than %d episodes to count", MAX_CANDIDATES),
				errhint("Raise min_support, or lower max_size, max_width, max_span or within."));
	if (tree->count == tree->capacity)
	{
		Budget *budget = tree->budget;

		budget_reserve(budget, tree->nodes, tree->capacity, Max(tree->count + 1, FIRST_NODES));
		tree->counters =
			budget_resize(budget, tree->counters, tree->capacity * sizeof(NodeCounter));
		tree->child_table_of =
			budget_resize(budget, tree->child_table_of, tree->capacity * sizeof(uint32));
		tree->tallies =
			budget_resize(budget, tree->tallies, tree->capacity * tree->stride * sizeof(uint32));
	}
	tree->counters[tree->count] = (NodeCounter){0};
	tree->child_table_of[tree->count] = 0;
	memset(tree->tallies + (Size) tree->count * tree->stride, 0, tree->stride * sizeof(uint32));
	tree->nodes[tree->count] = node;
	return tree->count++;
}

EpisodeTree *
episode_tree_create(uint64 min_support, uint32 activity_count, int max_width, Budget *budget)
{
	EpisodeTree *tree = budget_alloc(budget, sizeof(EpisodeTree));

	*tree =
		(EpisodeTree){.budget = budget,
					  .min_support = min_support,
					  .activity_count = activity_count,
					  .edges = pair_table_create(budget),
					  .child_tables_used =
						  activity_count <= MOST_TABULATED_ACTIVITIES ? 1 : MOST_TABULATED_CHILDREN,
					  .stride = 1 + max_width};
	(void) add_node(tree, (EpisodeNode){0});
	return tree;
}

/*
 * A node's children are all in its table, or all among the edges. That holds because no table is
 * handed out again once one has been refused.
 */
static void
link_child(EpisodeTree *tree, uint32 parent, uint32 step, uint32 child)
{
	uint32 *table = &tree->child_table_of[parent];
	Size table_size = (Size) tree->activity_count * 2;
	bool is_there;

	if (*table == 0 && tree->child_tables_used < MOST_TABULATED_CHILDREN)
	{
		*table = (uint32) tree->child_tables_used;
		tree->child_tables_used += table_size;
		budget_reserve(tree->budget, tree->child_tables, tree->child_table_capacity,
					   tree->child_tables_used);
		memset(tree->child_tables + *table, 0, table_size * sizeof(uint32));
	}
	if (*table > 0)
		tree->child_tables[*table + step] = child;
	else
		pairs_insert(tree->edges, pair_key(parent, step), &is_there)->value = child;
}

uint32
tree_add_child(EpisodeTree *tree, uint32 parent, uint32 activity, bool starts_stage)
{
	Assert(parent < tree->count && activity < tree->activity_count);

	/* The activities of a stage come in order, so each episode has just one node. */
	Assert(starts_stage || (parent != TREE_ROOT && activity >= tree->nodes[parent].activity));

	const EpisodeNode *above = &tree->nodes[parent];
	uint32 stages = above->stages + starts_stage;
	uint32 child =
		add_node(tree, (EpisodeNode){.parent = parent,
									 .prefix = starts_stage ? parent : above->prefix,
									 .first_stage = stages == 1 ? tree->count : above->first_stage,
									 .activity = activity,
									 .size = above->size + 1,
									 .stages = stages});

	link_child(tree, parent, tree_step(activity, starts_stage), child);
	return child;
}

uint32
tree_stage(EpisodeTree *tree, uint32 prefix, const uint32 *activities, int width, bool adds)
{
	uint32 sorted[MAX_STAGE_WIDTH];
	uint32 node = prefix;

	Assert(width >= 1 && width <= MAX_STAGE_WIDTH);
	if (width == 2)
	{
		node = tree_child(tree, node, Min(activities[0], activities[1]), true, adds);
		return node == NO_NODE
				   ? node
				   : tree_child(tree, node, Max(activities[0], activities[1]), false, adds);
	}
	for (int i = 0; i < width; i++)
	{
		int place = i;

		for (; place > 0 && sorted[place - 1] > activities[i]; place--)
			sorted[place] = sorted[place - 1];
		sorted[place] = activities[i];
	}
	for (int i = 0; i < width && node != NO_NODE; i++)
		node = tree_child(tree, node, sorted[i], i == 0, adds);
	return node;
}

uint32
tree_support_of_tally(const EpisodeTree *tree, uint32 node, const uint32 *counts)
{
	uint32 support = PG_UINT32_MAX;
	uint32 multiplicity = 0;

	for (const EpisodeNode *event = &tree->nodes[tree->nodes[node].first_stage]; event->size > 0;
		 event = &tree->nodes[event->parent])
	{
		multiplicity++;
		if (event->size > 1 && tree->nodes[event->parent].activity == event->activity)
			continue;
		support = Min(support, counts[event->size - 1] / multiplicity);
		multiplicity = 0;
	}
	return support;
}

void
tree_end_pass(EpisodeTree *tree, int part)
{
	Assert(part >= 0 && part < MAX_PARTS && tree->touched_count == 0);
	for (uint32 node = 0; node < tree->count; node++)
	{
		allow_cancel(node);
		tree->nodes[node].support[part] += tree->counters[node].support;
		tree->counters[node] = (NodeCounter){0};
	}
}

void
tree_take_tallies(EpisodeTree *tree, TallyTaker take, void *state)
{
	while (tree->touched_count > 0)
	{
		uint32 node = tree->touched[--tree->touched_count];
		uint32 *tally = tree->tallies + (Size) node * tree->stride;

		allow_cancel(tree->touched_count + 1);
		take(state, node, tally + 1);
		memset(tally, 0, tree->stride * sizeof(uint32));
	}
}

static void
add_support_of_tally(void *tree, uint32 node, const uint32 *counts)
{
	tree_add_support(tree, node, tree_support_of_tally(tree, node, counts));
}

void
tree_end_case(EpisodeTree *tree)
{
	tree_take_tallies(tree, add_support_of_tally, tree);
}

int
tree_compare(const EpisodeTree *tree, uint32 a, uint32 b)
{
	const EpisodeNode *nodes = tree->nodes;

	if (nodes[a].size != nodes[b].size)
		return nodes[a].size < nodes[b].size ? -1 : 1;
	while (nodes[a].parent != nodes[b].parent)
	{
		a = nodes[a].parent;
		b = nodes[b].parent;
	}
	if (nodes[a].activity != nodes[b].activity)
		return nodes[a].activity < nodes[b].activity ? -1 : 1;
	return (int) tree_starts_stage(tree, b) - (int) tree_starts_stage(tree, a);
}
