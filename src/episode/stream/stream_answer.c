#include "postgres.h"

#include "base/containers/name_set.h"
#include "engine/exec/shared_names.h"
#include "episode/stream/stream_answer.h"

static inline uint32
support_at(const EpisodeTree *tree, const uint32 *supports, uint32 node)
{
	return supports ? supports[node] : tree->nodes[node].support[0];
}

StreamAnswer
stream_answer_create(const EpisodeTree *tree, const uint32 *supports, uint64 min_support,
					 const Value *names, Budget *budget)
{
	NameSet *used = budget_alloc(budget, sizeof(NameSet));
	uint32 *number_of = budget_array(budget, uint32, tree->activity_count);
	uint32 *copy_of = budget_array0(budget, uint32, tree->count);
	uint32 *frequent = budget_array(budget, uint32, tree->count);
	uint32 count = 0;

	for (uint32 node = TREE_ROOT + 1; node < tree->count; node++)
		if (support_at(tree, supports, node) >= min_support)
			frequent[count++] = node;

	/* An episode can be frequent though its parent is not, so each names its whole last stage. */
	name_set_init(used, budget);
	for (const uint32 *node = frequent; node < frequent + count; node++)
	{
		allow_cancel(node - frequent);
		for (uint32 at = *node; at != tree->nodes[*node].prefix; at = tree->nodes[at].parent)
			number_of[tree->nodes[at].activity] =
				name_set_add(used, names[tree->nodes[at].activity]);
	}

	SharedNames sorted = shared_names_create(workers_alone(budget, progress_create()), used);
	StreamAnswer answer = {episode_tree_create(min_support, sorted.count, 0, budget), sorted.names};

	for (const uint32 *node = frequent; node < frequent + count; node++)
	{
		uint32 prefix = tree->nodes[*node].prefix;
		uint32 stage[MAX_STAGE_WIDTH];
		int width = 0;

		allow_cancel(node - frequent);
		Assert(prefix == TREE_ROOT || support_at(tree, supports, prefix) >= min_support);
		for (uint32 at = *node; at != prefix; at = tree->nodes[at].parent)
			stage[width++] = sorted.places[LEADER][number_of[tree->nodes[at].activity]];
		copy_of[*node] = tree_stage(answer.tree, copy_of[prefix], stage, width, true);
		answer.tree->nodes[copy_of[*node]].support[0] = support_at(tree, supports, *node);
	}
	budget_free(budget, number_of);
	budget_free(budget, copy_of);
	budget_free(budget, frequent);
	return answer;
}
